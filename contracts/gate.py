"""The gate: every check, on the very bytes that would be published.

The cheap checks go first. One that fails does not stop the rest, so a report names every kind of fault.
"""

import errno
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from pathlib import Path

from clinvar_gkm.contracts import registry
from clinvar_gkm.contracts.determinism import check_determinism
from clinvar_gkm.contracts.file_checks import check_checksums, check_registry
from clinvar_gkm.contracts.gate_report import MOST_PROBLEMS_SHOWN, CheckResult, GateReport, verdict
from clinvar_gkm.contracts.plausibility import AcceptedException
from clinvar_gkm.contracts.record_pass import PassResult, check_records, pass_jobs
from clinvar_gkm.contracts.references import dangling_pointers
from clinvar_gkm.contracts.release_checks import check_replay, check_tables, plausibility_of
from clinvar_gkm.contracts.toolkit import check_toolkit

from clinvar_gkm.bundle.reader import Bundle, open_bundle
from clinvar_gkm.bundle.sections import SCHEMA_VERSION, UPSTREAM_SCHEMA_VERSION
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.files import scratch_folder
from clinvar_gkm.staging.figures import measured
from clinvar_gkm.staging.folder import StagedRelease, digest_of
from clinvar_gkm.staging.report import write_report_page
from clinvar_gkm.staging.workings import Journal, Workings
from clinvar_gkm.workers import WorkerKilledError, Workers, alongside

CHECKS = (
    "registry",
    "checksums",
    "plausibility",
    "layout",
    "schema",
    "references",
    "tables",
    "replay",
    "determinism",
    "toolkit",
)
_OF_RECORDS = ("layout", "schema", "references")


def gate_bundle(path: Path, workers: Workers, exhaustive: bool = False) -> GateReport:
    """The checks that apply to a full bundle on its own."""
    digest, checksum = digest_of(path), path.with_name(f"{path.name}.sha256")
    checks = []
    if checksum.exists():
        agrees = checksum.read_text().split()[:1] == [digest.sha256]
        checks.append(
            verdict("checksums", checksum.name, [] if agrees else [f"{path.name} has another hash"])
        )
    with ExitStack() as stack:
        scratch = stack.enter_context(scratch_folder())
        try:
            full = stack.enter_context(open_bundle(path, scratch))
        except ClinvarGkmError as error:
            checks += _unreadable(error, (*_OF_RECORDS, "toolkit"))
        else:
            result, records = _check_records(full, None, None, scratch, workers)
            checks += [*records, _toolkit(records, full, None, result, workers, exhaustive)]
    return GateReport(passed=_all_pass(checks), checks=checks, files={path.name: digest})


def gate_staged(
    staged: StagedRelease,
    workers: Workers,
    exceptions: Sequence[AcceptedException] = (),
    exhaustive: bool = False,
) -> GateReport:
    """Run every check, and write the report and its page into the staged folder."""
    report_path, page = staged.path(registry.GATE_REPORT), staged.path(registry.REPORT_PAGE)
    report_path.unlink(missing_ok=True)
    page.unlink(missing_ok=True)
    workings = Workings(staged.folder)
    with measured(staged.folder) as figures, scratch_folder(workings.scratch) as scratch:
        files = staged.digests()
        checks = [
            check_registry(staged, list(files)),
            _attempt("checksums", partial(check_checksums, staged, files)),
            _attempt("plausibility", partial(plausibility_of, staged, exceptions, datetime.now(UTC).date())),
            *_check_content(staged, scratch, workers, exhaustive),
        ]
    journal = Journal.read(workings.journal)
    journal.finished["gate"] = figures
    journal.write(workings.journal)
    report = GateReport(
        passed=_all_pass(checks),
        checks=sorted(checks, key=lambda check: CHECKS.index(check.name)),
        stages=journal.finished,
        files=files,
    )
    write_report_page(staged, report, page)
    report.files[registry.REPORT_PAGE.path(staged.manifest.release)] = digest_of(page)
    report.write(report_path)
    return report


def _check_content(
    staged: StagedRelease, scratch: Path, workers: Workers, exhaustive: bool
) -> Iterator[CheckResult]:
    with ExitStack() as stack:
        try:
            full = stack.enter_context(open_bundle(staged.path(registry.FULL), scratch))
            has_delta = staged.manifest.baseline_release is not None
            delta = (
                stack.enter_context(open_bundle(staged.path(registry.DELTA), scratch)) if has_delta else None
            )
        except (ClinvarGkmError, FileNotFoundError) as error:
            yield from _unreadable(error, CHECKS[CHECKS.index("layout") :])
            return
        with alongside(partial(_attempt, "replay", partial(check_replay, staged, full, scratch))) as replay:
            result, records = _check_records(full, delta, staged.tables, scratch, workers)
            yield from records
            yield _attempt(
                "tables", partial(check_tables, staged, full, result.problems["tables"], scratch, workers)
            )
            yield _attempt("determinism", partial(check_determinism, full, Workings(staged.folder)))
            yield _toolkit(records, full, delta, result, workers, exhaustive)
        yield replay.result()


def _check_records(
    full: Bundle, delta: Bundle | None, tables: Path | None, scratch: Path, workers: Workers
) -> tuple[PassResult, list[CheckResult]]:
    of_full = pass_jobs(full, tables, scratch / "full")
    of_delta = pass_jobs(delta, None, scratch / "delta") if delta else []
    result = check_records([*of_full, *of_delta], workers)
    problems = result.problems
    if full.schema_version not in (SCHEMA_VERSION, UPSTREAM_SCHEMA_VERSION):
        problems["schema"].append(f"schema_version is {full.schema_version}, not {SCHEMA_VERSION}")
    unresolved = islice(dangling_pointers(of_full, of_delta, workers), MOST_PROBLEMS_SHOWN + 1)
    dangling = _attempt("references", lambda: verdict("", "", [*unresolved]))
    records = f"{sum(full.counts().values()):,} records" + (
        f", and {sum(delta.counts().values()):,} in the delta" if delta else ""
    )
    return result, [
        verdict("layout", "lines, key order, ids and empty values", problems["layout"]),
        verdict("schema", records, problems["schema"]),
        verdict("references", "every pointer and VRS digest", problems["references"] + dangling.problems),
    ]


def _toolkit(
    earlier: list[CheckResult],
    full: Bundle,
    delta: Bundle | None,
    result: PassResult,
    workers: Workers,
    exhaustive: bool,
) -> CheckResult:
    if not _all_pass(earlier):
        return CheckResult(name="toolkit", status="skipped", detail="the records failed cheaper checks")
    return _attempt(
        "toolkit", partial(check_toolkit, full, delta, result.examples.values(), workers, exhaustive)
    )


def _attempt(name: str, check: Callable[[], CheckResult]) -> CheckResult:
    """Damaged files can make a check fail in any way, and each way is the same verdict."""
    try:
        return check()
    except Exception as error:
        # A failing machine says nothing about the files.
        if (
            isinstance(error, WorkerKilledError | MemoryError)
            or getattr(error, "errno", None) == errno.ENOSPC
        ):
            raise
        return verdict(name, "it could not be completed", [str(error) or repr(error)])


def _unreadable(error: Exception, names: Sequence[str]) -> list[CheckResult]:
    skipped = [
        CheckResult(name=name, status="skipped", detail="the bundle cannot be read") for name in names[1:]
    ]
    return [verdict(names[0], "the bundle cannot be read", [str(error)]), *skipped]


def _all_pass(checks: Sequence[CheckResult]) -> bool:
    return all(check.status != "failed" for check in checks)
