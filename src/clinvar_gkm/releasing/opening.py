"""A snapshot as the files of a build, and a published release's manifest, which names its snapshot."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from clinvar_gkm.building.sources import Sources
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.files import scratch_folder
from clinvar_gkm.inputs.manifest import Snapshot
from clinvar_gkm.inputs.snapshots import SnapshotStore
from clinvar_gkm.publishing.lines import current_line, find_line
from clinvar_gkm.releasing.area import name_of
from clinvar_gkm.releasing.preflight import sources_of
from clinvar_gkm.staging.folder import StagedRelease
from clinvar_gkm.staging.manifest import ReleaseManifest
from clinvar_gkm.store.base import Store
from clinvar_gkm.store.index import LineIndex, Release, read_line


@contextmanager
def opened(snapshots: SnapshotStore, snapshot: Snapshot, parent: Path, *, verify: bool) -> Iterator[Sources]:
    """An error inside the block names each input by where it came from, not by its short-lived copy."""
    with scratch_folder(parent) as scratch:
        files = snapshots.open(snapshot.id, scratch, verify=verify)
        try:
            yield sources_of(files)
        except ClinvarGkmError as error:
            message = str(error)
            for each in snapshot.inputs.values():
                if each.role:
                    message = message.replace(str(files[each.role]), each.origin)
            error.args = (message,)
            raise


def manifest_of(store: Store, release: Release) -> ReleaseManifest:
    return ReleaseManifest.parse(store.read(release.manifest.path), store.url(release.manifest.path))


def snapshot_of(manifest: ReleaseManifest, snapshots: SnapshotStore) -> Snapshot:
    if manifest.snapshot is None:
        raise ClinvarGkmError(f"Release {manifest.release} names no input snapshot, so it cannot be rebuilt.")
    try:
        return snapshots.get(manifest.snapshot)
    except ClinvarGkmError as error:
        raise ClinvarGkmError(f"Release {manifest.release} cannot be rebuilt. {error}") from error


def open_staged(folder: Path, store: Store) -> StagedRelease | None:
    """None if the folder is gone because it was published to this store."""
    if folder.exists():
        return StagedRelease.open(folder)
    name, index = name_of(folder), find_line(store, current_line(store))
    published = index.find(name.release) if index and name else None
    if name and published and (manifest_of(store, published).snapshot or "").startswith(name.snapshot):
        return None
    raise ClinvarGkmError(
        f"{folder} does not exist on this machine. A release is published from where it was staged."
    )


def snapshots_only_of(store: Store, index: LineIndex) -> list[str]:
    """The snapshots of this line's releases that the current line has no use for."""

    def used_by(line: LineIndex) -> set[str]:
        return {snapshot for each in line.releases if (snapshot := manifest_of(store, each).snapshot)}

    return sorted(used_by(index) - used_by(read_line(store)))
