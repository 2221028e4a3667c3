"""A synced folder. One write of `mirror.json` moves it from one whole copy to the next.

mirror.json             the release, and every file that belongs to it
clinvar-gkm.json.gz     a link to the copy's bundle
tables, changes         links to its tables, and to the change tables of each release so far
copies/DATE-XXXXXXXX/   one release's files
.downloads/             what an unfinished sync has fetched
"""

import fcntl
import os
import secrets
import shutil
import weakref
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from pathlib import Path

from clinvar_gkm.documents import Document
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.files import remove_abandoned_scratch, scratch_folder
from clinvar_gkm.store.index import ROOT_INDEX, Name, Release, StoredFile, StorePath

STATE_NAME = "mirror.json"
BUNDLE_NAME = "clinvar-gkm.json.gz"
TABLES_NAME = "tables"
CHANGES_NAME = "changes"
COPIES_NAME = "copies"
DOWNLOADS_NAME = ".downloads"
_LINKS = BUNDLE_NAME, TABLES_NAME, CHANGES_NAME
_READERS_LOCK = ".readers"


class KeptFile(StoredFile, frozen=True):
    """A file whose hash was checked. Its path is relative to the synced folder."""

    modified_ns: int

    def is_untouched(self, folder: Path) -> bool:
        try:
            status = (folder / self.path).stat()
        except FileNotFoundError:
            return False
        return (status.st_size, status.st_mtime_ns) == (self.size, self.modified_ns)


class Mirror(Document):
    # Without any password.
    store: str
    line: StorePath
    # The line's entries, oldest first. The last is the release that the folder holds.
    releases: list[Release]
    copy_folder: StorePath
    bundle: KeptFile | None
    tables: dict[Name, KeptFile]
    change_tables: list[KeptFile]

    @property
    def entry(self) -> Release:
        return self.releases[-1]

    def files(self) -> list[KeptFile]:
        return [*filter(None, [self.bundle]), *self.tables.values(), *self.change_tables]


def read_mirror(folder: Path) -> Mirror | None:
    path = folder / STATE_NAME
    return Mirror.read(path) if path.is_file() else None


def hold(copy: Path, reader: object) -> None:
    """Keep a sync from removing this copy for as long as `reader` lives."""
    with suppress(OSError):  # a file system without locks is still readable
        descriptor = os.open(copy / _READERS_LOCK, os.O_RDONLY)
        weakref.finalize(reader, os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_SH)


def claim(folder: Path) -> None:
    """Make `folder` a synced folder, unless that would put someone's files at risk."""
    if folder.is_file():
        raise ClinvarGkmError(f"{folder} is a file. Name a folder to sync into.")
    # Looked at first: another sync makes these only after it has written the state.
    taken = [name for name in (*_LINKS, COPIES_NAME, ROOT_INDEX) if os.path.lexists(folder / name)]
    if (folder / DOWNLOADS_NAME).exists() and COPIES_NAME in taken:
        taken.remove(COPIES_NAME)  # a first sync has begun
    if taken and not (folder / STATE_NAME).exists():
        raise _foreign(folder, taken[0])
    (folder / DOWNLOADS_NAME).mkdir(parents=True, exist_ok=True)


def check_links(folder: Path, mirror: Mirror) -> None:
    """A program that follows links copies them as files. Anything else in their place is someone's own."""
    ours = {Path(file.path).relative_to(mirror.copy_folder) for file in mirror.files()}
    for link in (folder / name for name in _LINKS):
        if link.exists() and not link.is_symlink():
            for path in link.rglob("*") if link.is_dir() else [link]:
                if not path.is_dir() and path.relative_to(folder) not in ours:
                    raise _foreign(folder, path.relative_to(folder))


def _foreign(folder: Path, name: Path | str) -> ClinvarGkmError:
    return ClinvarGkmError(
        f"{folder} already has {name}, which sync did not make. Move it, or name another folder."
    )


def new_copy(folder: Path, release: date) -> Path:
    copy = folder / COPIES_NAME / f"{release}-{secrets.token_hex(4)}"
    copy.mkdir(parents=True)
    (copy / _READERS_LOCK).touch()
    return copy


def clear_downloads(folder: Path, but: Iterable[StoredFile] = ()) -> None:
    resumable = {file.sha256 for file in but}
    for path in (folder / DOWNLOADS_NAME).iterdir():
        if path.name not in resumable:
            shutil.rmtree(path, ignore_errors=True)


def tidy(folder: Path) -> None:
    """Point the links at the copy that `mirror.json` names, and then remove every other copy."""
    remove_abandoned_scratch(folder)
    mirror = read_mirror(folder)
    if mirror:
        for name in _LINKS:
            _link(folder, name, Path(mirror.copy_folder, name))
    for copy in folder.glob(f"{COPIES_NAME}/????-??-??-????????"):
        if not (mirror and copy == folder / mirror.copy_folder):
            _remove_unless_held(copy)


def _link(folder: Path, name: str, target: Path) -> None:
    link = folder / name
    if link.is_dir() and not link.is_symlink():  # the folder was copied by a program that follows links
        shutil.rmtree(link)
    if not (folder / target).exists():
        link.unlink(missing_ok=True)
    elif not link.is_symlink() or link.readlink() != target:
        with scratch_folder(folder) as scratch:
            (scratch / name).symlink_to(target)
            (scratch / name).replace(link)


def _remove_unless_held(copy: Path) -> None:
    with suppress(BlockingIOError), (copy / _READERS_LOCK).open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        shutil.rmtree(copy, ignore_errors=True)
