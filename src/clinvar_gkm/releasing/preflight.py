"""Mistakes that show before any work. A command looks for them before it starts a server; a flow, again."""

import tempfile
from collections import deque
from collections.abc import Mapping
from datetime import date
from pathlib import Path

from clinvar_gkm.building.sources import Sources
from clinvar_gkm.building.xml_file import RCV, VCV, XmlFile
from clinvar_gkm.contracts.plausibility import AcceptedException, read_exceptions
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.inputs.settings import InputSettings
from clinvar_gkm.inputs.snapshots import SnapshotStore
from clinvar_gkm.publishing.lines import current_line, find_line
from clinvar_gkm.publishing.rules import check_date
from clinvar_gkm.releasing.area import ReleaseSettings, staging_root
from clinvar_gkm.settings import GoogleSettings, PublishingSettings
from clinvar_gkm.staging.plan import release_date_of
from clinvar_gkm.store import Store, open_store
from clinvar_gkm.store.folder import FolderStore

# Reading this much through takes less time than a server needs to start.
_READ_THROUGH_BYTES = 1 << 25


def store_location(given: str | None) -> str:
    """The store given, or else the one in the settings."""
    location = ReleaseSettings.load().store if given is None else given
    if location is None:
        raise ClinvarGkmError("No store is named. Give one, or set CLINVAR_GKM_STORE.")
    return location


def named_store(location: str | None) -> Store:
    return open_store(without_secret(store_location(location)))


def without_secret(location: str) -> str:
    """Prefect stores and shows a run's parameters, so a location must not carry credentials."""
    _, separator, rest = location.partition("://")
    if separator and ("@" in rest or "?" in rest):
        raise ClinvarGkmError(
            "A store's address may have no user, password or query here, because Prefect records it. "
            "Put credentials in the environment."
        )
    return location


def publishable_store(location: str | None) -> Store:
    store = named_store(location)
    if store.location.lower().startswith(("http://", "https://")):
        raise ClinvarGkmError(f"{store.location} can only be read. Publish to a folder, s3:// or gs://.")
    if isinstance(store, FolderStore):
        _check_writable(store.root, "The store")
    PublishingSettings.load()
    GoogleSettings.load()
    return store


def check_places(store: Store, staging: Path | None, snapshots: str | None) -> None:
    """Staged releases are unapproved and snapshots hold what NCBI may withdraw, so neither may be public."""
    root = staging_root(staging)
    snapshot_store = SnapshotStore(snapshots and without_secret(snapshots))
    check_outside(store, str(root), "The staging folder", "--staging")
    check_outside(store, snapshot_store.location, "The snapshot store", "--snapshots")
    _check_writable(root, "The staging folder")


def check_absolute(**places: str | Path | None) -> None:
    """A worker gives each run a temporary folder to work in, and removes it with whatever was put there.

    Each place is named as its parameter is. For None, the setting of that name is checked.
    """
    settings = dict(ReleaseSettings.load()) | dict(InputSettings.load())
    for name, given in places.items():
        place = str(given or settings.get(name) or "")
        if place and "://" not in place and not Path(place).expanduser().is_absolute():
            raise ClinvarGkmError(
                f"`{name}` is the relative path {place}, and a deployment's run has no folder of its own "
                "that lasts. Give an absolute path."
            )


def check_outside(store: Store, location: str, what: str, option: str) -> None:
    if _resolved(location).startswith(_resolved(store.location)):
        raise ClinvarGkmError(
            f"{what} {location} is inside the public store {store.location}. Give another with {option}."
        )


def _resolved(location: str) -> str:
    return (location if "://" in location else str(Path(location).resolve())).rstrip("/") + "/"


def _check_writable(folder: Path, what: str) -> None:
    try:
        nearest = next(each for each in (folder, *folder.parents) if each.exists())
        tempfile.TemporaryFile(dir=nearest, prefix=".").close()
    except OSError as error:
        raise ClinvarGkmError(f"{what} {folder} cannot be written to: {error.strerror}.") from error


def accepted_exceptions(path: Path | None) -> list[AcceptedException]:
    path = path or ReleaseSettings.load().exceptions
    return read_exceptions(path) if path else []


def sources_of(files: Mapping[str, Path]) -> Sources:
    if "vcv" not in files:
        raise ClinvarGkmError(f"The inputs ({', '.join(files) or 'none'}) include no VCV XML.")
    return Sources((files["vcv"],), **{role: path for role, path in files.items() if role != "vcv"})


def date_of_files(files: Mapping[str, Path], given: date | None) -> date:
    """The release's date, once each file is seen to be there and the XML to be of the right kind."""
    for path in files.values():
        if path.exists() and not path.is_file():
            raise ClinvarGkmError(f"{path} is not a file.")
        path.open("rb").close()
    for role, kind in (("vcv", VCV), ("rcv", RCV)):
        if role in files:
            xml = XmlFile(files[role], kind)
            if xml.path.stat().st_size <= _READ_THROUGH_BYTES:
                deque(xml.chunks(), maxlen=0)
    return release_date_of(sources_of(files), given)


def check_files(files: Mapping[str, Path], given: date | None, store: Store) -> None:
    release = date_of_files(files, given)
    if index := find_line(store, current_line(store)):
        check_date(index, release)


def check_one_source(
    files: Mapping[str, Path] | None, snapshot: str | None, given: date | None, steps_chosen: bool
) -> None:
    """An option that would have no effect is refused, so that nobody believes that it had one."""
    if files and snapshot:
        raise ClinvarGkmError("Give either input files or --snapshot, not both.")
    if files and "vcv" not in files:
        raise ClinvarGkmError(
            f"--{next(iter(files))} goes with an XML file. Without one, inputs.yaml names the inputs."
        )
    if steps_chosen and (files or snapshot):
        raise ClinvarGkmError(
            "--with and --without choose what to fetch, so they go with no XML or snapshot."
        )
    if given and not (files or snapshot):
        raise ClinvarGkmError(
            "--release-date goes with an XML file or a snapshot. NCBI's releases are dated."
        )


def check_output_folder(output: Path | None, store: Store, dry_run: bool) -> None:
    if output is None:
        return
    if dry_run:
        raise ClinvarGkmError("--dry-run keeps no files, so it does not go with --output.")
    if output.exists() and (output.is_file() or any(output.iterdir())):
        raise ClinvarGkmError(f"{output} holds other files. Give a new or empty folder.")
    check_outside(store, str(output), "The output folder", "--output")
    _check_writable(output.absolute(), "The output folder")


def date_of_replacement(files: Mapping[str, Path]) -> date:
    if sources_of(files).release_date() is None:
        raise ClinvarGkmError(f"{files['vcv']} states no release date, so it cannot replace a release's XML.")
    return date_of_files(files, None)
