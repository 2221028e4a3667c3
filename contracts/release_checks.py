"""The gate's checks that hold a staged release's files against each other and against its baseline."""

from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path

import pyarrow.dataset as ds
from clinvar_gkm.contracts import registry
from clinvar_gkm.contracts.gate_report import CheckResult, verdict
from clinvar_gkm.contracts.plausibility import AcceptedException, check_plausibility
from clinvar_gkm.contracts.table_checks import derived_table_problems, shape_problems
from clinvar_gkm.deltas.change_log import CHANGE_LOG_SCHEMA
from clinvar_gkm.deltas.diff import change_log_of
from clinvar_gkm.deltas.manifest import DeltaManifest
from clinvar_gkm.deltas.verify import verify_delta

from clinvar_gkm.bundle.reader import Bundle, open_bundle
from clinvar_gkm.staging.folder import StagedRelease
from clinvar_gkm.staging.manifest import ReleaseManifest
from clinvar_gkm.staging.stages import comparison_of, delta_paths, fulls_of, published_delta_path
from clinvar_gkm.staging.workings import Workings
from clinvar_gkm.tables.changes import CHANGE_SCHEMAS, change_tables
from clinvar_gkm.tables.deriving import FlatJob
from clinvar_gkm.tables.flat import FLAT_SCHEMAS, attach_tables, flat_batches
from clinvar_gkm.tables.parquet import sql_connection
from clinvar_gkm.tables.reclassifications import REMOVED
from clinvar_gkm.tables.sections import table_path
from clinvar_gkm.workers import Workers


def plausibility_of(
    staged: StagedRelease, exceptions: Sequence[AcceptedException], today: date
) -> CheckResult:
    if staged.manifest.baseline_release is None:
        return CheckResult(
            name="plausibility", status="skipped", detail="a line's first release has no baseline"
        )
    log, submissions = (
        ds.dataset(staged.path(registry.CHANGE_TABLE, name))
        for name in ("gkm_change_log", "submission_changes")
    )
    removed = {
        "variation": log.count_rows(
            filter=(ds.field("section") == "variation") & (ds.field("change_type") == "D")
        ),
        "scv": submissions.count_rows(filter=ds.field("change") == REMOVED),
    }
    baseline = ReleaseManifest.read(Workings(staged.folder).baseline_manifest)
    return check_plausibility(staged.manifest, baseline, removed, list(exceptions), today)


def check_replay(staged: StagedRelease, full: Bundle, scratch: Path) -> CheckResult:
    release = staged.manifest
    problems = []
    if (full.counts(), full.schema_version) != (release.records, release.schema_version):
        problems.append("the full does not have the counts and schema version in release.json")
    if release.baseline_release is None:
        if full.content_sha256() != release.content_sha256:
            problems.append("the full does not have the content hash in release.json")
        return verdict("replay", "a line's first release has no delta; its content hash is checked", problems)
    paths = delta_paths(staged)
    delta = DeltaManifest.read(paths.manifest)
    shared = ("release", "baseline_release", "content_sha256", "baseline_content_sha256", "schema_version")
    problems += [
        f"the two manifests differ in {name}"
        for name in shared
        if getattr(delta, name) != getattr(release, name)
    ]
    if (delta.counts, delta.compare_release) != (release.changes, release.release):
        problems.append("the two manifests differ in their counts or dates")
    if (delta.bundle.path, delta.bundle.name) != (published_delta_path(release), paths.delta.name):
        problems.append("the delta's manifest gives another path than the one that it is published at")
    verification = verify_delta(Workings(staged.folder).baseline_full, full, paths, scratch)
    detail = (
        f"the full of {release.baseline_release} plus the delta, against the new full: {verification.summary}"
    )
    return verdict("replay", detail, problems + verification.problems)


def check_tables(
    staged: StagedRelease, full: Bundle, of_records: list[str], scratch: Path, workers: Workers
) -> CheckResult:
    """`of_records` is what the pass over the records found in the section tables."""
    problems = [*of_records, *shape_problems(full, staged.tables)]
    # The other tables are derived again from those, which is worth doing only if they are right.
    problems = problems or _derived_problems(staged, full, scratch, workers)
    return verdict(
        "tables", "every row against its record; the flat and change tables derived again", problems
    )


def _derived_problems(staged: StagedRelease, full: Bundle, scratch: Path, workers: Workers) -> list[str]:
    with workers.beside(_flat_table_problems, FlatJob(staged.tables, scratch)) as of_flat_tables:
        of_changes = []
        if staged.manifest.baseline_release:
            with open_bundle(Workings(staged.folder).baseline_full, scratch) as baseline:
                of_changes = [*_change_table_problems(staged, baseline, full, scratch, workers)]
        return of_flat_tables() + of_changes


def _flat_table_problems(job: FlatJob) -> list[str]:
    with sql_connection(job.scratch) as sql:
        attach_tables(sql, job.tables)
        return [
            problem
            for name, schema in FLAT_SCHEMAS.items()
            for problem in derived_table_problems(
                table_path(job.tables, name), schema, flat_batches(sql, name)
            )
        ]


def _change_table_problems(
    staged: StagedRelease, baseline: Bundle, full: Bundle, scratch: Path, workers: Workers
) -> Iterator[str]:
    comparison = comparison_of(staged, baseline, full)
    log = change_log_of(*fulls_of(staged, baseline, full), scratch, workers)
    yield from derived_table_problems(comparison.change_log, CHANGE_LOG_SCHEMA, log)
    with change_tables(comparison, scratch, workers) as tables:
        for name, batches in tables.items():
            yield from derived_table_problems(
                staged.path(registry.CHANGE_TABLE, name), CHANGE_SCHEMAS[name], batches
            )
