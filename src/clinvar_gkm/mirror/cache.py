"""What questions keep between runs: files fetched from a remote store, and which local ones were checked.

Everything here can be made again, so the folder may be deleted at any time.
"""

import hashlib
import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from clinvar_gkm.files import sha256_of
from clinvar_gkm.store import MissingError, Store, WrongBytesError
from clinvar_gkm.store.index import StoredFile

_FORMAT = "v1"


def cache_folder() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "clinvar-gkm"
    return Path(os.environ.get("CLINVAR_GKM_CACHE") or usual).expanduser() / _FORMAT


def folder_for(location: str) -> Path:
    return cache_folder() / "stores" / hashlib.sha256(location.encode()).hexdigest()[:16]


def checked(path: Path, file: StoredFile, advice: str) -> Path:
    """`path`, if it has the stated bytes. It is hashed once, and again whenever it has been touched."""
    if not path.is_file():
        raise MissingError(f"{path} does not exist. {advice}")
    mark, stamp = _mark_of(path), _stamp(path, file)
    with suppress(OSError):
        if mark.read_text(encoding="utf-8") == stamp:
            return path
    if path.stat().st_size != file.size or sha256_of(path) != file.sha256:
        raise WrongBytesError(f"{path} does not have its published size and hash. {advice}")
    _remember(mark, stamp)
    return path


def fetched(store: Store, file: StoredFile) -> Path:
    """A store's file on this machine, checked: in place for a folder, and otherwise in the cache."""
    if local := store.local_path(file.path):
        return checked(local, file, "The store is damaged.")
    target = _cached_as(store, file)
    with suppress(MissingError, WrongBytesError):
        return checked(target, file, "")
    from clinvar_gkm.progress import progress  # slow to import, and most questions fetch nothing

    with progress(f"Fetching {file.name}", file.size) as advance:
        store.download(file.path, target, size=file.size, sha256=file.sha256, advance=advance)
    _remember(_mark_of(target), _stamp(target, file))
    return target


def is_at_hand(store: Store, file: StoredFile) -> bool:
    return store.local_path(file.path) is not None or _cached_as(store, file).exists()


def keep_only(location: str, hashes: Collection[str]) -> None:
    """Let go of what came from a location's other files, such as last week's tables."""
    with suppress(OSError):
        for path in list(folder_for(location).iterdir()):
            if path.is_file() and path.name.lstrip(".").partition("-")[0] not in hashes:
                _mark_of(path).unlink(missing_ok=True)
                path.unlink()


def _cached_as(store: Store, file: StoredFile) -> Path:
    return folder_for(store.location) / f"{file.sha256}-{file.name}"


def _mark_of(path: Path) -> Path:
    return cache_folder() / "checked" / hashlib.sha256(os.fsencode(path.absolute())).hexdigest()[:32]


def _stamp(path: Path, file: StoredFile) -> str:
    status = path.stat()
    return f"{file.sha256} {status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _remember(mark: Path, stamp: str) -> None:
    with suppress(OSError):  # without a writable cache, the file is hashed each time
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.write_text(stamp, encoding="utf-8")
