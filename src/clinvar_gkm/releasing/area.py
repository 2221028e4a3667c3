"""Where releases are staged: `STAGING/STORE-HASH/DATE-SNAPSHOT/`, one run at a time in each.

The snapshot is in the name, so no run ever replaces a waiting release with one made from other inputs.
"""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout
from pydantic import Field

from clinvar_gkm.settings import Settings
from clinvar_gkm.store.base import Store

_SNAPSHOT_DIGITS = 12
_NAME = re.compile(rf"(\d{{4}}-\d\d-\d\d)-([0-9a-f]{{{_SNAPSHOT_DIGITS}}})")


def _default_staging() -> Path:
    # Not the temporary folder, which is often held in memory and emptied while a release awaits approval.
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "clinvar-gkm" / "staging"


class ReleaseSettings(Settings):
    store: str | None = None
    staging: Path = Field(default_factory=_default_staging)
    exceptions: Path | None = None


class FolderName(NamedTuple):
    release: date
    # The start of the id.
    snapshot: str


def staging_root(given: Path | None) -> Path:
    return (given or ReleaseSettings.load().staging).expanduser().absolute()


def area_of(store: Store, staging: Path | None) -> Path:
    return staging_root(staging) / hashlib.sha256(store.location.encode()).hexdigest()[:8]


def folder_in(area: Path, release: date, snapshot: str) -> Path:
    return area / f"{release}-{snapshot[:_SNAPSHOT_DIGITS]}"


def name_of(folder: Path) -> FolderName | None:
    """None for a folder that someone else named, which is never removed."""
    with suppress(ValueError):
        if found := _NAME.fullmatch(folder.name):
            return FolderName(date.fromisoformat(found[1]), found[2])
    return None


def _lock_of(folder: Path) -> FileLock:
    # Beside the folder, because it outlives it. A thread that holds it may take it again.
    return FileLock(folder.resolve().with_name(f".{folder.name}.lock"), is_singleton=True)


@contextmanager
def held(folder: Path, on_wait: Callable[[str], None]) -> Iterator[None]:
    """Keep other runs out of a staged folder. The system frees it if this process is killed."""
    lock = _lock_of(folder)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        on_wait(f"Waiting for another run, which is using {folder}")
        lock.acquire()
    try:
        yield
    finally:
        if not folder.exists() and lock.lock_counter == 1:
            Path(lock.lock_file).unlink(missing_ok=True)
        lock.release()


def discard(folder: Path) -> None:
    if name_of(folder):
        shutil.rmtree(folder, ignore_errors=True)


def discard_outdated(area: Path, published: date) -> None:
    """Remove what can no longer be published, unless a run is using it."""
    for folder in area.glob("*/"):
        name = name_of(folder)
        if name and name.release <= published:
            with suppress(Timeout), _lock_of(folder).acquire(blocking=False) as lock:
                discard(folder)
                if lock.lock_counter == 1:
                    Path(lock.lock_file).unlink(missing_ok=True)
