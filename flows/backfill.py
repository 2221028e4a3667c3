"""The `backfill` flow: rebuild releases into a new line, gate each, and on approval switch readers to it."""

import hashlib
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from clinvar_gkm.flows.failures import report_crash, reporting_failure
from clinvar_gkm.flows.maintainer import Answer, ask, step, tell
from clinvar_gkm.flows.staging import Candidate, Setup, set_up, stage_release
from clinvar_gkm.tasks.bigquery import load_bigquery
from clinvar_gkm.tasks.events import announce
from clinvar_gkm.tasks.inputs import snapshot_files
from clinvar_gkm.tasks.publishing import switch_line, upload_and_commit
from prefect import flow

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.inputs.manifest import Snapshot
from clinvar_gkm.publishing.lines import find_line, revision_of
from clinvar_gkm.releasing import preflight
from clinvar_gkm.releasing.area import discard, folder_in, held
from clinvar_gkm.releasing.history import describe_switch, history_of, line_for, with_xml, without_roles
from clinvar_gkm.releasing.opening import manifest_of, opened, snapshot_of
from clinvar_gkm.store.index import LineIndex, read_line


@flow(name="backfill", on_crashed=[report_crash])
def backfill(
    store: str | None = None,
    since: date | None = None,
    xml: list[Path] | None = None,
    snapshot: list[str] | None = None,
    without: list[str] | None = None,
    skip_approval: bool = False,
    exceptions: Path | None = None,
    workers: int | None = None,
    staging: Path | None = None,
    snapshots: str | None = None,
) -> str | None:
    """Rebuild published releases into a new line. Returns the line, once it is the current one.

    Args:
        store: Where they are published. By default CLINVAR_GKM_STORE.
        since: The first date to rebuild. By default the line's first. The range ends with the newest.
        xml: VCV XML files, each to replace that of the release of its date, or to add that release.
        snapshot: Snapshot ids, each to replace all the inputs of the release of its date, or to add it.
        without: Optional inputs to leave out, by role.
        skip_approval: Switch to the new line without asking.
        exceptions: A YAML list of accepted plausibility exceptions. By default CLINVAR_GKM_EXCEPTIONS.
        workers: Worker processes. By default one for each core.
        staging: Where releases are staged. By default CLINVAR_GKM_STAGING.
        snapshots: Where snapshots are kept. By default CLINVAR_GKM_SNAPSHOTS.
    """
    with reporting_failure() as subject:
        target = preflight.publishable_store(store)
        subject.store, old = target.location, read_line(target)
        setup = set_up(target, staging, snapshots, workers, exceptions)
        announce(target.location)
        if line := old.superseded_by:
            tell(f"Only finishing the switch to {line}, which an earlier backfill began.")
        else:
            replacements = _replacements(setup, old, xml or (), snapshot or ())
            history = history_of(target, old, setup.snapshots, since, replacements)
            history = without_roles(history, without or (), setup.snapshots)
            line, done = line_for(target, history)
            step(f"Rebuilding {len(history) - done} of {len(history)} release(s) into {line}")
            for release in list(history)[done:]:
                subject.release = release
                _add_to_line(setup, old, line, release, history[release])
            if not _is_approved(old, read_line(target, line), target.location, skip_approval):
                return None
        switch_line(target.location, line)
        tell(
            f"{line} is now the current line of {target.location}. {old.line} is frozen, and keeps its files."
        )
        announce(target.location)
        load_bigquery(target.location)
        return line


def _replacements(
    setup: Setup, old: LineIndex, xml: Sequence[Path], ids: Sequence[str]
) -> dict[date, Snapshot]:
    found = [_from_xml(setup, old, path) for path in xml] + [_from_snapshot(setup, each) for each in ids]
    days = [day for day, _ in found]
    if twice := [day for day in days if days.count(day) > 1]:
        raise ClinvarGkmError(f"Two replacements are dated {twice[0]}. Give one.")
    return dict(found)


def _from_xml(setup: Setup, old: LineIndex, path: Path) -> tuple[date, Snapshot]:
    day, others = preflight.date_of_replacement({"vcv": path}), None
    if entry := old.find(day):
        manifest = manifest_of(setup.store, entry)
        others = snapshot_of(manifest, setup.snapshots) if set(manifest.inputs) != {"vcv"} else None
    return day, with_xml(snapshot_files({"vcv": path}, setup.snapshots.location), others, setup.snapshots)


def _from_snapshot(setup: Setup, wanted: str) -> tuple[date, Snapshot]:
    snapshot = setup.snapshots.get(wanted)
    with opened(setup.snapshots, snapshot, setup.area, verify=False) as sources:
        return preflight.date_of_replacement({"vcv": sources.vcv[0]}), snapshot


def _add_to_line(setup: Setup, old: LineIndex, line: str, release: date, snapshot: Snapshot) -> None:
    folder = folder_in(setup.area / f"backfill-r{revision_of(line)}", release, snapshot.id)
    with held(folder, step), opened(setup.snapshots, snapshot, setup.area, verify=True) as sources:
        index, entry = find_line(setup.store, line), old.find(release)
        earlier = [each.release for each in (index.releases if index else ()) if each.release < release]
        # A gap is on record only while the release still follows the one that it followed.
        missed = entry.missed_releases if entry and earlier[-1:] == [entry.baseline_release] else []
        staged = stage_release(setup, Candidate(release, snapshot, sources, folder, line, index, missed))
        upload_and_commit(staged, setup.store.location, backfill=True)
        discard(folder)


def _is_approved(old: LineIndex, new: LineIndex, store: str, skip_approval: bool) -> bool:
    changes = describe_switch(old, new)
    heading = f"Every release of {new.line} passed the gate. The reports are at {store}/{new.line}/index.html"
    tell("\n  ".join([heading, *changes]))
    if skip_approval:
        return True
    key = hashlib.sha256(" ".join(str(each.id) for each in new.releases).encode()).hexdigest()[:32]
    answer = ask(f"Switch the readers of {store} to {new.line}?", "\n- ".join([heading, *changes]), key)
    if answer is not Answer.YES:
        tell(f"Readers still use {old.line}. To switch, run this again with --yes; nothing is built twice.")
    return answer is Answer.YES
