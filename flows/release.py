"""The `weekly-release` flow: snapshot, stage, gate, and hand over to `publish`.

A week is staged against the week before it as published, so each waits for the approval of the last.
Every week that is due is snapshotted first, because NCBI may remove it during that wait.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from clinvar_gkm.flows.failures import Subject, report_crash, reporting_failure
from clinvar_gkm.flows.maintainer import step, tell, terminal
from clinvar_gkm.flows.publish import catch_up, publish
from clinvar_gkm.flows.staging import Candidate, Setup, set_up, stage_release
from clinvar_gkm.tasks.events import announce
from clinvar_gkm.tasks.handover import announce_staged
from clinvar_gkm.tasks.inputs import list_weekly_releases, snapshot_files, snapshot_inputs
from prefect import flow
from prefect.runtime import deployment

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.inputs.configuration import Selection
from clinvar_gkm.inputs.manifest import Snapshot
from clinvar_gkm.publishing import check_publishable, head_of
from clinvar_gkm.publishing.lines import current_line, find_line
from clinvar_gkm.publishing.rules import check_date
from clinvar_gkm.releasing import preflight
from clinvar_gkm.releasing.area import discard, discard_outdated, folder_in, held
from clinvar_gkm.releasing.opening import manifest_of, opened
from clinvar_gkm.releasing.weeks import has_same_xml, missed_weeks, weeks_due, weeks_kept
from clinvar_gkm.staging.plan import release_date_of
from clinvar_gkm.store.index import Release


@dataclass(frozen=True)
class _Week:
    snapshot: Snapshot
    release_date: date | None = None
    from_ncbi: bool = False
    # A snapshot that this run has just hashed need not be read twice.
    just_taken: bool = False


@flow(name="weekly-release", on_crashed=[report_crash])
def weekly_release(
    store: str | None = None,
    skip_approval: bool = False,
    files: dict[str, Path] | None = None,
    snapshot: str | None = None,
    release_date: date | None = None,
    add: list[str] | None = None,
    skip: list[str] | None = None,
    exceptions: Path | None = None,
    workers: int | None = None,
    staging: Path | None = None,
    snapshots: str | None = None,
) -> list[date]:
    """Stage each of NCBI's weeks that the store lacks. Returns the releases that the store then has of them.

    Args:
        store: Where to publish. By default CLINVAR_GKM_STORE.
        skip_approval: Publish whatever passes the gate, without asking.
        files: Local inputs by role (vcv, rcv, reference, genes), in place of NCBI's.
        snapshot: The id of a snapshot, in place of NCBI's files.
        release_date: For XML that states none.
        add: Optional steps of inputs.yaml to run.
        skip: Steps of inputs.yaml to leave out.
        exceptions: A YAML list of accepted plausibility exceptions. By default CLINVAR_GKM_EXCEPTIONS.
        workers: Worker processes. By default one for each core.
        staging: Where releases are staged. By default CLINVAR_GKM_STAGING.
        snapshots: Where snapshots are kept. By default CLINVAR_GKM_SNAPSHOTS.
    """
    with reporting_failure() as subject:
        preflight.check_one_source(files, snapshot, release_date, bool(add or skip))
        if deployment.id:
            preflight.check_absolute(store=store, staging=staging, snapshots=snapshots)
        target = preflight.publishable_store(store)
        subject.store = target.location
        setup = set_up(target, staging, snapshots, workers, exceptions)
        announce(target.location)
        if files:
            weeks = [_from_files(setup, files, release_date)]
        elif snapshot:
            weeks = [_Week(setup.snapshots.get(snapshot), release_date)]
        else:
            weeks = _from_ncbi(setup, Selection(add=add or (), skip=skip or ()))
        published: list[date] = []
        for week in weeks:
            if not (release := _release(setup, week, skip_approval, subject)):
                break
            published.append(release)
        if (waiting := len(weeks) - len(published) - 1) > 0:
            tell(f"{waiting} later week(s) are in snapshots, to be staged once this one is published.")
        return published


def _from_files(setup: Setup, files: Mapping[str, Path], release_date: date | None) -> _Week:
    preflight.check_files(files, release_date, setup.store)
    step(f"Keeping a snapshot of the inputs in {setup.snapshots.location}")
    return _Week(snapshot_files(files, setup.snapshots.location), release_date, just_taken=True)


def _from_ncbi(setup: Setup, selection: Selection) -> list[_Week]:
    if "vcv-monthly" in selection.add:
        return [_Week(snapshot_inputs(None, setup.snapshots.location, selection), just_taken=True)]
    if newest := head_of(setup.store).newest:
        discard_outdated(setup.area, newest.release)
    offered, kept = list_weekly_releases(), weeks_kept(setup.snapshots.all(), selection)
    weeks = []
    for week in weeks_due([*offered, *kept], newest.release if newest else None):
        snapshot = kept.get(week)
        if week in offered:
            step(f"Taking a snapshot of {week.name} into {setup.snapshots.location}")
            fresh = snapshot_inputs(week, setup.snapshots.location, selection)
            # Gene tables change daily, which is no reason to replace a release that awaits approval.
            if snapshot is None or not has_same_xml(snapshot, fresh):
                snapshot = fresh
            elif snapshot.id != fresh.id and fresh.taken > snapshot.taken:
                setup.snapshots.remove([fresh])
        assert snapshot, "a week is offered or kept"
        weeks.append(_Week(snapshot, from_ncbi=True))
    if not weeks and newest:
        catch_up(setup.store)
        tell(f"{setup.store.location} is up to date: NCBI has no weekly release after {newest.release}.")
    elif not weeks:
        raise ClinvarGkmError(
            "NCBI offers no weekly release, as happens at the start of a month. Wait for the next, "
            "or take the monthly one: --with vcv-monthly --with rcv-monthly"
        )
    return weeks


def _release(setup: Setup, week: _Week, skip_approval: bool, subject: Subject) -> date | None:
    """The release's date if the store has it afterwards, and None if it is only staged."""
    store, snapshot = setup.store, week.snapshot
    with opened(setup.snapshots, snapshot, setup.area, verify=not week.just_taken) as sources:
        subject.release = release = release_date_of(sources, week.release_date)
        folder = folder_in(setup.area, release, snapshot.id)
        with held(folder, step):
            # Read only now, because the run that was waited for may have published.
            line = current_line(store)
            index = find_line(store, line)
            if index and (entry := index.find(release)):
                _confirm_same(setup, Candidate(release, snapshot, sources, folder, line, None), entry)
            else:
                if index:
                    check_date(index, release)
                baseline = index.newest.release if index and index.newest else None
                missed = missed_weeks(baseline, release) if week.from_ncbi else []
                if missed:
                    tell(f"NCBI no longer offers {len(missed)} week(s) between {baseline} and {release}.")
                candidate = Candidate(release, snapshot, sources, folder, line, index, missed)
                if not _stage_and_hand_over(setup, candidate, skip_approval):
                    return None
    discard_outdated(setup.area, release)
    return release


def _stage_and_hand_over(setup: Setup, candidate: Candidate, skip_approval: bool) -> bool:
    staged = stage_release(setup, candidate)
    check_publishable(staged.manifest, setup.store)
    by_deployment = bool(deployment.id) and not (skip_approval or terminal.get())
    announce_staged(staged, setup.store.location, by_deployment)
    if by_deployment:
        tell(f"Release {candidate.release} passed the gate. The publish deployment asks for its approval.")
        return False
    return publish(staged.folder, setup.store.location, skip_approval)


def _confirm_same(setup: Setup, candidate: Candidate, entry: Release) -> None:
    """Refuse other content under a published date. Other input bytes can still give the same content."""
    published = manifest_of(setup.store, entry).inputs
    given = candidate.snapshot.by_role()
    if {role: file.sha256 for role, file in published.items()} != {
        role: file.sha256 for role, file in given.items()
    }:
        step(f"Release {entry.release} was published from other inputs. Building these, to compare")
        try:
            check_publishable(stage_release(setup, candidate, gated=False).manifest, setup.store)
        finally:
            discard(candidate.folder)
    catch_up(setup.store)
    tell(f"Release {entry.release} is already published in {setup.store.location}. Nothing changed.")
