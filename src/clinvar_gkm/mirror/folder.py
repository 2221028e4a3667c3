"""A synced folder. One write of `mirror.json` moves it from one whole copy to the next.

mirror.json             the release, and every file that belongs to it
clinvar-gkm.json.gz     a link to the copy's bundle
tables                  a link to the copy's tables
copies/DATE-HASH/       the bundle and tables of one release
changes/DATE/           each release's change tables
"""

import fcntl
import os
import shutil
import weakref
from contextlib import suppress
from pathlib import Path

from clinvar_gkm.documents import Document
from clinvar_gkm.store.index import Name, Release, StoredFile, StorePath

STATE_NAME = "mirror.json"
BUNDLE_NAME = "clinvar-gkm.json.gz"
TABLES_NAME = "tables"
COPIES_NAME = "copies"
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
    # By the file's hash.
    change_tables: dict[str, KeptFile]

    @property
    def entry(self) -> Release:
        return self.releases[-1]

    def files(self) -> list[KeptFile]:
        return [*filter(None, [self.bundle]), *self.tables.values(), *self.change_tables.values()]


def read_mirror(folder: Path) -> Mirror | None:
    path = folder / STATE_NAME
    return Mirror.read(path) if path.is_file() else None


def hold(copy: Path, reader: object) -> None:
    """Keep a sync from removing this copy for as long as `reader` lives."""
    with suppress(OSError):  # a file system without locks is still readable
        descriptor = os.open(copy / _READERS_LOCK, os.O_RDONLY)
        weakref.finalize(reader, os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_SH)


def open_copy(copy: Path) -> None:
    copy.mkdir(parents=True, exist_ok=True)
    (copy / _READERS_LOCK).touch()


def remove_unless_held(copy: Path) -> None:
    with suppress(BlockingIOError), (copy / _READERS_LOCK).open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        shutil.rmtree(copy, ignore_errors=True)
