"""What a backfill rebuilds: each release of the current line from its snapshot, or from a replacement."""

from collections.abc import Collection, Mapping
from datetime import date

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.inputs.manifest import Snapshot
from clinvar_gkm.inputs.snapshots import SnapshotStore
from clinvar_gkm.publishing import next_line
from clinvar_gkm.publishing.lines import find_line
from clinvar_gkm.releasing.opening import manifest_of, snapshot_of
from clinvar_gkm.store.base import Store
from clinvar_gkm.store.index import LineIndex, Release
from clinvar_gkm.version import code_version

# Oldest first.
History = dict[date, Snapshot]


def published_release(store: Store, index: LineIndex, release: date | None) -> Release:
    """By default the newest."""
    if found := (index.find(release) if release else index.newest):
        return found
    dates = ", ".join(str(each.release) for each in index.releases[-8:]) or "none"
    raise ClinvarGkmError(
        f"{store.url(index.line)} has no release {release or 'yet'}. Its newest releases: {dates}."
    )


def releases_since(store: Store, index: LineIndex, since: date | None) -> list[Release]:
    newest = published_release(store, index, None).release
    if since and since > newest:
        raise ClinvarGkmError(f"--since {since} is after {newest}, the newest release in {store.location}.")
    return [each for each in index.releases if not since or each.release >= since]


def history_of(
    store: Store,
    index: LineIndex,
    snapshots: SnapshotStore,
    since: date | None,
    replacements: Mapping[date, Snapshot],
) -> History:
    """Every snapshot is found now, so that a missing one costs no work."""
    if since and (early := [day for day in replacements if day < since]):
        raise ClinvarGkmError(f"The replacement for {early[0]} is before --since {since}.")
    history = dict(replacements)
    # Newest first, so that the advice names a date that works.
    for release in reversed(releases_since(store, index, since)):
        try:
            if release.release not in history:
                history[release.release] = snapshot_of(manifest_of(store, release), snapshots)
        except ClinvarGkmError as error:
            raise ClinvarGkmError(
                f"{error} Give its inputs with --xml or --snapshot, or start after it with --since."
            ) from error
    return dict(sorted(history.items()))


def without_roles(history: History, roles: Collection[str], snapshots: SnapshotStore) -> History:
    """The same releases from fewer inputs. Each gets a snapshot of its own, which shares the files."""
    droppable = {role for snapshot in history.values() for role in snapshot.by_role()} - {"vcv"}
    if unknown := set(roles) - droppable:
        raise ClinvarGkmError(
            f"These releases have no optional input {min(unknown)!r}. "
            f"They have: {', '.join(sorted(droppable)) or 'none'}."
        )
    return {
        day: snapshots.commit({name: each for name, each in old.inputs.items() if each.role not in roles})
        for day, old in (history.items() if roles else ())
    } or history


def with_xml(xml: Snapshot, old: Snapshot | None, snapshots: SnapshotStore) -> Snapshot:
    """A release's other inputs, with this VCV XML."""
    others = {name: each for name, each in old.inputs.items() if each.role != "vcv"} if old else {}
    return snapshots.commit(others | xml.inputs)


def line_for(store: Store, history: History) -> tuple[str, int]:
    """The line to fill, and how many of the releases it has.

    An interrupted backfill's line is continued only if this code made it from these very snapshots.
    """
    line = next_line(store)
    index = find_line(store, line)
    manifests = [manifest_of(store, each) for each in (index.releases if index else ())]
    done = [(each.release, each.snapshot, each.code_version) for each in manifests]
    wanted = [(day, snapshot.id, code_version()) for day, snapshot in history.items()]
    return (line, len(done)) if done == wanted[: len(done)] else (next_line(store, fresh=True), 0)


def describe_switch(old: LineIndex, new: LineIndex) -> list[str]:
    """One line for each release of either, as readers would find it after the switch."""
    lines = []
    for day in sorted({each.release for each in (*old.releases, *new.releases)}):
        before, after = old.find(day), new.find(day)
        if before and after:
            state = "same content" if before.content_sha256 == after.content_sha256 else "content changes"
        else:
            state = "added" if after else f"left behind in {old.line}"
        lines.append(f"{day}  {state}")
    return lines
