"""Beginning to stage a release: what it is made from, what it follows, and whether it may."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from hashlib import sha256
from pathlib import Path

from clinvar_gkm.building.sources import Sources
from clinvar_gkm.bundle.sections import SCHEMA_VERSION
from clinvar_gkm.contracts import registry
from clinvar_gkm.contracts.gate_report import GateReport
from clinvar_gkm.deltas.manifest import CheckpointFull
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.staging.folder import StagedRelease, digest_of
from clinvar_gkm.staging.manifest import InputFile, ReleaseManifest
from clinvar_gkm.staging.workings import Journal, Workings
from clinvar_gkm.store.base import Store
from clinvar_gkm.store.index import LineIndex, Release, StoredFile
from clinvar_gkm.version import code_version


@dataclass(frozen=True)
class Plan:
    folder: Path
    sources: Sources
    checkpoint: CheckpointFull | None = None


def release_date_of(sources: Sources, given: date | None) -> date:
    stated = sources.release_date()
    if stated and given and stated != given:
        raise ClinvarGkmError(
            f"{sources.vcv[0]} is the release of {stated}, and --release-date says {given}."
        )
    if day := stated or given:
        return day
    raise ClinvarGkmError(
        f"{sources.vcv[0]} states no release date. Give one with --release-date YYYY-MM-DD."
    )


def plan_release(
    folder: Path,
    sources: Sources,
    release: date,
    store: Store,
    line: str,
    index: LineIndex | None,
    *,
    inputs: dict[str, InputFile] | None = None,
    snapshot: str | None = None,
    missed_releases: Sequence[date] = (),
) -> Plan:
    """Prepare `folder`, keeping the stages that an earlier run of the same plan finished.

    The baseline is the newest release in `index` before this one. `inputs` saves hashing the sources again.
    """
    earlier = [each for each in (index.releases if index else ()) if each.release < release]
    baseline = earlier[-1] if earlier else None
    paths = {"vcv": sources.vcv[0], **sources.optional()}
    manifest = ReleaseManifest(
        release=release,
        line=line,
        schema_version=SCHEMA_VERSION,
        code_version=code_version(),
        content_sha256="",
        records={},
        findings={},
        inputs=inputs
        or {role: InputFile(name=path.name, **dict(digest_of(path))) for role, path in paths.items()},
        snapshot=snapshot,
        baseline_release=baseline.release if baseline else None,
        baseline_content_sha256=baseline.content_sha256 if baseline else None,
        missed_releases=list(missed_releases),
    )
    folder = folder.absolute()
    workings, fingerprint = Workings(folder), sha256(manifest.to_bytes()).hexdigest()
    same_plan = workings.journal.exists() and Journal.read(workings.journal).fingerprint == fingerprint
    if not same_plan or _found_faulty(StagedRelease(folder, manifest)):
        _empty(folder)
        workings.journal.parent.mkdir(parents=True)
        if baseline:
            _fetch_baseline(store, baseline, manifest, workings)
        Journal(fingerprint=fingerprint, manifest=manifest).write(workings.journal)
    return Plan(folder, sources, _checkpoint(index, baseline.release) if index and baseline else None)


def _found_faulty(staged: StagedRelease) -> bool:
    """Plausibility judges ClinVar's data and not the files, so building them again would not help."""
    report = staged.path(registry.GATE_REPORT)
    checks = GateReport.read(report).checks if report.exists() else []
    return any(check.status == "failed" and check.name != "plausibility" for check in checks)


def _empty(folder: Path) -> None:
    if Workings(folder).journal.parent.is_dir():
        shutil.rmtree(folder)
    elif folder.exists() and any(folder.iterdir()):
        raise ClinvarGkmError(f"{folder} holds other files. Stage a release in a new or empty folder.")


def _fetch_baseline(store: Store, baseline: Release, manifest: ReleaseManifest, workings: Workings) -> None:
    _fetch(store, baseline.manifest, workings.baseline_manifest)
    if dropped := ReleaseManifest.read(workings.baseline_manifest).inputs.keys() - manifest.inputs.keys():
        raise ClinvarGkmError(
            f"Release {baseline.release} was built with the input {', '.join(sorted(dropped))}, and this one "
            "has none. Records would change for that reason alone. Give the input, "
            "or backfill a new line without it."
        )
    if baseline.full is None:
        raise ClinvarGkmError(
            f"The store no longer holds the full bundle of {baseline.release}, the baseline."
        )
    _fetch(store, baseline.full, workings.baseline_full)


def _fetch(store: Store, file: StoredFile, target: Path) -> None:
    # The gate checks the baseline's content hash, so a link is as safe as a copy.
    store.link_or_download(file.path, target, size=file.size, sha256=file.sha256)


def _checkpoint(index: LineIndex, baseline: date) -> CheckpointFull | None:
    monthlies = [each for each in index.datasets.monthly if each.source_release <= baseline]
    if not monthlies:
        return None
    newest = monthlies[-1]
    return CheckpointFull(
        path=newest.path, release=newest.source_release, month=newest.release, sha256=newest.sha256
    )
