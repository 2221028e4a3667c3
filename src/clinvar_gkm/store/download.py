"""The one way to fetch a file: it resumes, stops at the stated size, and gets its name only when right."""

import glob
import hashlib
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.store.errors import ATTEMPTS, TransientError, WrongBytesError, retried

# Yields a source's bytes from an offset on, and raises TransientError where another try may help.
Fetch = Callable[[int], Generator[bytes, None, None]]

# A transfer that breaks after this much has made headway, and gets a fresh set of attempts.
_HEADWAY_BYTES = 1 << 20


@dataclass(frozen=True)
class Downloaded:
    size: int
    sha256: str


def capped(chunks: Iterable[bytes], limit: int | None, source: str) -> Iterator[bytes]:
    seen = 0
    for chunk in chunks:
        seen += len(chunk)
        if limit is not None and seen > limit:
            raise WrongBytesError(f"{source} is larger than it should be, so the transfer was stopped.")
        yield chunk


def download(
    fetch: Fetch,
    target: Path,
    *,
    source: str,
    size: int | None = None,
    sha256: str | None = None,
    md5: str | None = None,
    version: str | None = None,
    advance: Callable[[int], None] | None = None,
    attempts: int = ATTEMPTS,
) -> Downloaded:
    """Write what `fetch` yields to `target`, checked against whichever of size and hashes are given.

    An interrupted download leaves a hidden partial file, which the next call resumes. That needs a hash,
    or a `version` that `fetch` insists on; without one, nothing shows that two pieces are of the same
    file, so each attempt starts from the beginning. `source` names the file in messages.
    """
    identity = sha256 or md5 or (version and f"{source} {version}")
    tag = hashlib.sha256(f"{identity} {size}".encode()).hexdigest()[:16]
    partial = target.with_name(f".{target.name}.{tag}.part")
    expected = {name: value.lower() for name, value in (("sha256", sha256), ("md5", md5)) if value}
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_name(f".{target.name}.lock")) as lock:
        for other in target.parent.glob(f".{glob.escape(target.name)}.{'?' * len(tag)}.part"):
            if other != partial:
                other.unlink()
        try:
            with partial.open("a+b") as file:
                transfer = _Transfer(fetch, file, source, size, expected, bool(identity), advance)
                result = transfer.run(attempts)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        except ClinvarGkmError as error:
            if not (identity and isinstance(error, TransientError)):
                partial.unlink()
            raise
        finally:
            # filelock notices that a lock file was removed while it waited, and locks the new one.
            Path(lock.lock_file).unlink(missing_ok=True)
    return result


@dataclass
class _Transfer:
    fetch: Fetch
    file: BinaryIO
    source: str
    size: int | None
    expected: dict[str, str]
    resumable: bool
    advance: Callable[[int], None] | None
    _reported: int = 0

    def run(self, attempts: int) -> Downloaded:
        self._start_over(keep=self.resumable)
        inherited = self._done
        try:
            return self._finish(attempts)
        except WrongBytesError:
            if not inherited:
                raise
        # The fault may lie in what an earlier run left.
        self._start_over(keep=False)
        return self._finish(attempts)

    def _start_over(self, keep: bool) -> None:
        self._hashes = {name: hashlib.new(name, usedforsecurity=False) for name in {"sha256", *self.expected}}
        self._done = 0
        if not keep:
            self.file.truncate(0)
        self.file.seek(0)
        while chunk := self.file.read(1 << 20):
            self._count(chunk)

    def _count(self, chunk: bytes) -> None:
        for running in self._hashes.values():
            running.update(chunk)
        self._done += len(chunk)
        if self.advance and self._done > self._reported:
            self.advance(self._done - self._reported)
            self._reported = self._done

    def _finish(self, attempts: int) -> Downloaded:
        while not retried(self._attempt, attempts):
            pass
        if self.size is not None and self._done != self.size:
            raise WrongBytesError(f"{self.source} has {self._done:,} bytes, and should have {self.size:,}.")
        for name, wanted in self.expected.items():
            if (found := self._hashes[name].hexdigest()) != wanted:
                raise WrongBytesError(f"{self.source} has the {name} {found}, and should have {wanted}.")
        return Downloaded(self._done, self._hashes["sha256"].hexdigest())

    def _attempt(self) -> bool:
        """Whether the source came to its end. False means that it broke off after making headway."""
        if not self.resumable:
            self._start_over(keep=False)
        start = self._done
        remaining = None if self.size is None else self.size - start
        if start and remaining is not None and remaining <= 0:
            return True
        try:
            with closing(self.fetch(start)) as chunks:
                for chunk in capped(chunks, remaining, self.source):
                    self.file.write(chunk)
                    self._count(chunk)
        except TransientError:
            if not self.resumable or self._done - start < _HEADWAY_BYTES:
                raise
            return False
        return True
