"""The stages that fill a staged release's folder, in order. A finished stage is not run again."""

import shutil
from collections.abc import Callable
from pathlib import Path

from clinvar_gkm.building.build import build_bundle
from clinvar_gkm.bundle.reader import Bundle, open_bundle
from clinvar_gkm.contracts import registry
from clinvar_gkm.contracts.determinism import save_slice
from clinvar_gkm.contracts.schema import SCHEMA_FILE
from clinvar_gkm.deltas.diff import DeltaPaths, Full, write_delta
from clinvar_gkm.files import sha256_of
from clinvar_gkm.staging.figures import Figures, measured
from clinvar_gkm.staging.folder import StagedRelease, checksum_line
from clinvar_gkm.staging.manifest import ReleaseManifest
from clinvar_gkm.staging.plan import Plan
from clinvar_gkm.staging.workings import Journal, Workings
from clinvar_gkm.tables.changes import CHANGE_SCHEMAS, Comparison, change_tables
from clinvar_gkm.tables.deriving import write_tables
from clinvar_gkm.tables.parquet import write_table
from clinvar_gkm.workers import Workers, alongside


def run_stage(name: str, plan: Plan, workers: Workers) -> Figures:
    """Run one of `STAGES`. After the last, the folder is ready for the gate."""
    path = Workings(plan.folder).journal
    journal = Journal.read(path)
    if name not in journal.finished:
        with measured(plan.folder) as figures:
            STAGES[name](StagedRelease(plan.folder, journal.manifest), plan, workers)
        journal.finished[name] = figures
        journal.write(path)
    return journal.finished[name]


def _build(staged: StagedRelease, plan: Plan, workers: Workers) -> None:
    manifest, workings = staged.manifest, Workings(staged.folder)
    full, findings = staged.path(registry.FULL), staged.path(registry.FINDINGS)
    built = build_bundle(plan.sources, full, findings, workers, manifest.release, workings.lookups)
    manifest.records, manifest.findings = built.records, built.findings
    save_slice(plan.sources.vcv[0], workings.input_slice)
    shutil.copyfile(SCHEMA_FILE, staged.path(registry.BUNDLE_SCHEMA))


def _tables(staged: StagedRelease, _plan: Plan, workers: Workers) -> None:
    full = Bundle.framed(staged.path(registry.FULL))

    def hash_full() -> str:
        _write_checksum(full.path, staged.path(registry.FULL_CHECKSUM))
        return full.content_sha256()

    with alongside(hash_full) as content:
        write_tables(full, staged.tables, Workings(staged.folder).scratch, workers)
    staged.manifest.content_sha256 = content.result()


def _diff(staged: StagedRelease, plan: Plan, workers: Workers) -> None:
    manifest, workings = staged.manifest, Workings(staged.folder)
    if manifest.baseline_release:
        paths = delta_paths(staged)
        with open_bundle(workings.baseline_full, workings.scratch) as baseline:
            old, new = fulls_of(staged, baseline, Bundle.framed(staged.path(registry.FULL)))
            delta = write_delta(old, new, paths, workers, published_delta_path(manifest), plan.checkpoint)
            manifest.changes = delta.counts
            with change_tables(
                comparison_of(staged, baseline, new.bundle), workings.scratch, workers
            ) as tables:
                for name, batches in tables.items():
                    write_table(staged.path(registry.CHANGE_TABLE, name), CHANGE_SCHEMAS[name], batches)
        _write_checksum(paths.delta, staged.path(registry.DELTA_CHECKSUM))
    manifest.write(staged.path(registry.RELEASE_MANIFEST))


def delta_paths(staged: StagedRelease) -> DeltaPaths:
    change_log = staged.path(registry.CHANGE_TABLE, "gkm_change_log")
    return DeltaPaths(staged.path(registry.DELTA), staged.path(registry.DELTA_MANIFEST), change_log)


def published_delta_path(manifest: ReleaseManifest) -> str:
    return f"{manifest.line}/{registry.DELTA.path(manifest.release)}"


def fulls_of(staged: StagedRelease, baseline: Bundle, full: Bundle) -> tuple[Full, Full]:
    manifest = staged.manifest
    assert manifest.baseline_content_sha256
    old = Full(baseline, manifest.baseline_content_sha256, manifest.baseline_release)
    return old, Full(full, manifest.content_sha256, manifest.release)


def comparison_of(staged: StagedRelease, baseline: Bundle, full: Bundle) -> Comparison:
    manifest = staged.manifest
    assert manifest.baseline_release
    change_log = delta_paths(staged).change_log
    return Comparison(baseline, full, manifest.baseline_release, manifest.release, staged.tables, change_log)


def _write_checksum(file: Path, target: Path) -> None:
    target.write_text(checksum_line(sha256_of(file), file.name))


STAGES: dict[str, Callable[[StagedRelease, Plan, Workers], None]] = {
    "build": _build,
    "tables": _tables,
    "diff": _diff,
}
