"""Local files: hashes, outputs that appear whole or not at all, and scratch folders."""

import hashlib
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from clinvar_gkm.errors import ClinvarGkmError

SCRATCH_PREFIX = ".clinvar-gkm-scratch-"
# Only a sweep holds a new lock, for a moment. Where no file can be made, filelock would try for ever.
_SECONDS_TO_LOCK = 10


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A private folder, removed on exit. Folders that killed processes left in `parent` go first."""
    parent = (parent or Path(tempfile.gettempdir())).absolute()
    parent.mkdir(parents=True, exist_ok=True)
    remove_abandoned_scratch(parent)
    # The lock comes before its folder and goes after it, so a kill at any moment leaves one to find.
    lock = parent / f"{SCRATCH_PREFIX}{secrets.token_hex(8)}.lock"
    with FileLock(lock, timeout=_SECONDS_TO_LOCK):
        try:
            lock.with_suffix("").mkdir(mode=0o700)
            yield lock.with_suffix("")
        finally:
            _remove(lock)


def remove_abandoned_scratch(parent: Path) -> None:
    for lock in parent.glob(f"{SCRATCH_PREFIX}*.lock"):
        # It may be in use, or another user's.
        with suppress(Timeout, OSError), FileLock(lock, blocking=False):
            _remove(lock)


def _remove(lock: Path) -> None:
    shutil.rmtree(lock.with_suffix(""), ignore_errors=True)
    lock.unlink(missing_ok=True)


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse, before any work, an output file that cannot be written or would destroy an input."""
    if path.is_dir():
        raise ClinvarGkmError(f"{path} is a folder. Name the file to write.")
    if path.exists() and any(path.samefile(each) for each in inputs):
        raise ClinvarGkmError(f"{path} is an input, and would be overwritten. Name another file to write.")


@contextmanager
def atomic_output(path: Path) -> Iterator[Path]:
    """A temporary path to write to, which replaces `path` only if the block succeeds."""
    with scratch_folder(path.parent) as folder:
        partial = folder / path.name
        yield partial
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        partial.replace(path)
