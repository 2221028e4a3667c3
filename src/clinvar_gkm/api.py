"""The bundle commands as functions. None needs a Prefect server. Bad input raises `ClinvarGkmError`."""

import os
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.files import check_output, scratch_folder
from clinvar_gkm.workers import alongside, local_workers

# Each function imports what it needs, so that a quick command does not wait for a slow one's libraries.
if TYPE_CHECKING:
    from clinvar_gkm.building.build import BuildResult
    from clinvar_gkm.contracts.gate_report import GateReport
    from clinvar_gkm.deltas.manifest import DeltaManifest

PathLike = str | os.PathLike[str]
# A diff gets through about this many times more bytes than a build, so it needs workers later.
_DIFF_SPEEDUP = 100


def build(
    xml: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    rcv: PathLike | None = None,
    reference: PathLike | None = None,
    genes: PathLike | None = None,
    workers: int | None = None,
) -> "BuildResult":
    """Turn VCV XML into the bundle `output`. For `NAME.json.gz`, findings go to `NAME.findings.parquet`."""
    from clinvar_gkm.building.build import build_bundle
    from clinvar_gkm.building.sources import Sources

    sources = Sources(_paths(xml), *(Path(path) if path else None for path in (rcv, reference, genes)))
    bundle = Path(output)
    check_output(bundle, [*sources.vcv, *sources.optional().values()])
    findings = bundle.with_name(bundle.name.removesuffix(".gz").removesuffix(".json") + ".findings.parquet")
    with local_workers(workers, sources.size()) as pool:
        return build_bundle(sources, bundle, findings, pool)


def diff(
    old: PathLike,
    new: PathLike,
    output: PathLike,
    *,
    baseline_release: date | None = None,
    release: date | None = None,
    workers: int | None = None,
) -> "DeltaManifest":
    """Write `delta.json.gz`, `manifest.json` and `gkm_change_log.parquet` to the folder `output`."""
    from clinvar_gkm.bundle.reader import open_bundle
    from clinvar_gkm.deltas.apply import content_hash
    from clinvar_gkm.deltas.diff import DeltaPaths, Full, write_delta
    from clinvar_gkm.deltas.manifest import CHANGE_LOG_NAME, DELTA_NAME, MANIFEST_NAME

    folder = Path(output).absolute()
    with (
        scratch_folder(folder if folder.is_dir() else folder.parent) as scratch,
        open_bundle(Path(old), scratch) as before,
        open_bundle(Path(new), scratch) as after,
        local_workers(workers, after.path.stat().st_size // _DIFF_SPEEDUP) as pool,
    ):
        with alongside(before.content_sha256) as old_hash:
            new_hash = content_hash(after, "Hashing")
        paths = DeltaPaths(scratch / DELTA_NAME, scratch / MANIFEST_NAME, scratch / CHANGE_LOG_NAME)
        manifest = write_delta(
            Full(before, old_hash.result(), baseline_release), Full(after, new_hash, release), paths, pool
        )
        folder.mkdir(exist_ok=True)
        for name in (DELTA_NAME, CHANGE_LOG_NAME, MANIFEST_NAME):
            (scratch / name).replace(folder / name)
    return manifest


def apply(base: PathLike, deltas: PathLike | Sequence[PathLike], output: PathLike) -> "DeltaManifest":
    """Replay deltas on `base`, oldest first. Returns the last manifest, whose content `output` has."""
    from clinvar_gkm.deltas.apply import apply_deltas

    return apply_deltas(Path(base), _paths(deltas), Path(output))


def gate(
    path: PathLike,
    *,
    exceptions: PathLike | None = None,
    exhaustive: bool = False,
    workers: int | None = None,
) -> "GateReport":
    """Check a staged release's folder, or a lone full bundle. The report's `passed` is the verdict."""
    from clinvar_gkm.contracts import registry
    from clinvar_gkm.contracts.gate import gate_bundle, gate_staged
    from clinvar_gkm.contracts.plausibility import read_exceptions
    from clinvar_gkm.staging.folder import StagedRelease

    path = Path(path)
    if not path.is_dir():
        with local_workers(workers, path.stat().st_size) as pool:
            return gate_bundle(path, pool, exhaustive)
    staged, accepted = StagedRelease.open(path), read_exceptions(Path(exceptions)) if exceptions else []
    full = staged.path(registry.FULL)
    with local_workers(workers, full.stat().st_size if full.exists() else 0) as pool:
        return gate_staged(staged, pool, accepted, exhaustive)


def _paths(given: PathLike | Sequence[PathLike]) -> tuple[Path, ...]:
    paths = (Path(given),) if isinstance(given, str | os.PathLike) else tuple(map(Path, given))
    if not paths:
        raise ClinvarGkmError("No input file is given.")
    return paths
