"""From a snapshot to a staged folder that has passed the gate, for releases, rebuilds and backfills."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path

from clinvar_gkm.contracts import registry
from clinvar_gkm.contracts.gate_report import GateReport
from clinvar_gkm.contracts.plausibility import AcceptedException
from clinvar_gkm.flows.maintainer import step, terminal
from clinvar_gkm.tasks.staging import gate, stage
from clinvar_gkm.tasks.workers import flow_workers

from clinvar_gkm.building.sources import Sources
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.inputs.manifest import Snapshot
from clinvar_gkm.inputs.snapshots import SnapshotStore
from clinvar_gkm.releasing import preflight
from clinvar_gkm.releasing.area import area_of, discard
from clinvar_gkm.staging.folder import StagedRelease
from clinvar_gkm.staging.plan import plan_release
from clinvar_gkm.staging.stages import STAGES
from clinvar_gkm.staging.workings import Journal, Workings
from clinvar_gkm.store.base import Store
from clinvar_gkm.store.index import LineIndex


@dataclass(frozen=True)
class Setup:
    """What every release of one run has in common."""

    store: Store
    snapshots: SnapshotStore
    area: Path
    workers: int | None
    exceptions: Sequence[AcceptedException]


def set_up(
    store: Store, staging: Path | None, snapshots: str | None, workers: int | None, exceptions: Path | None
) -> Setup:
    preflight.check_places(store, staging, snapshots)
    accepted = preflight.accepted_exceptions(exceptions)
    return Setup(store, SnapshotStore(snapshots), area_of(store, staging), workers, accepted)


@dataclass(frozen=True)
class Candidate:
    """A release to be staged."""

    release: date
    snapshot: Snapshot
    sources: Sources
    folder: Path
    line: str
    # Gives the baseline. With None there is no delta.
    index: LineIndex | None
    missed_releases: Sequence[date] = ()


def stage_release(setup: Setup, candidate: Candidate, *, gated: bool = True) -> StagedRelease:
    """The caller holds the folder. A release that fails the gate raises, and stays staged."""
    folder = candidate.folder
    step(f"Staging release {candidate.release} in {folder}")
    # New processes for each stage, so that none carries the memory of the stages before.
    new_workers = partial(flow_workers, setup.workers, candidate.sources.size())
    try:
        plan = plan_release(
            folder,
            candidate.sources,
            candidate.release,
            setup.store,
            candidate.line,
            candidate.index,
            inputs=candidate.snapshot.by_role(),
            snapshot=candidate.snapshot.id,
            missed_releases=candidate.missed_releases,
        )
        for name in STAGES:
            step(f"  {name}{', kept from an earlier run' if name in _finished(folder) else ''}")
            with new_workers() as workers:
                stage(name, plan, workers)
    except ClinvarGkmError:
        if not _finished(folder):
            discard(folder)
        raise
    staged = StagedRelease.open(folder)
    if gated and not _has_passed(staged):
        step("  gate")
        with new_workers() as workers:
            _insist_on_pass(staged, gate(staged, workers, setup.exceptions))
    return staged


def _finished(folder: Path) -> list[str]:
    journal = Workings(folder).journal
    return list(Journal.read(journal).finished) if journal.exists() else []


def _has_passed(staged: StagedRelease) -> bool:
    """A verdict stands while the files do, unless it rests on an exception, which may have expired."""
    with suppress(ClinvarGkmError):
        staged.passed_files()
        checks = GateReport.read(staged.path(registry.GATE_REPORT)).checks
        return all(check.status != "accepted" for check in checks)
    return False


def _insist_on_pass(staged: StagedRelease, report: GateReport) -> None:
    failed = [check for check in report.checks if check.status == "failed"]
    if not failed:
        return
    if shown := terminal.get():
        shown.gate(report)
    advice = (
        "If the change is real, accept it in an exceptions file and run this again with --exceptions FILE."
        if [check.name for check in failed] == ["plausibility"]
        else "Running this again builds it afresh."
    )
    raise ClinvarGkmError(
        f"Release {staged.manifest.release} failed the gate ({', '.join(check.name for check in failed)}), "
        f"and was not published. The report is {staged.path(registry.REPORT_PAGE)}\n{advice}"
    )
