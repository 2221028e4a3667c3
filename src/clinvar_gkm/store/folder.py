"""A store in a folder. Names that start with a dot are its own workings, and are not listed."""

import os
import shutil
import stat
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.files import scratch_folder
from clinvar_gkm.store.base import CHUNK_BYTES, DEFAULT_HEADERS, Headers, ObjectInfo, Store, checked_path
from clinvar_gkm.store.errors import ConflictError, MissingError


def _version(status: os.stat_result) -> str:
    return f"{status.st_ino}-{status.st_mtime_ns}-{status.st_size}"


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class FolderStore(Store):
    def __init__(self, root: Path) -> None:
        self.root = root.expanduser().absolute()
        self.location = str(self.root)
        if self.root.is_file():
            raise ClinvarGkmError(f"{root} is a file, and a store is a folder.")

    def local_path(self, path: str) -> Path:
        return self.root / checked_path(path)

    def stat(self, path: str) -> ObjectInfo | None:
        with self._errors(path):
            try:
                status = self.local_path(path).stat()
            except (FileNotFoundError, NotADirectoryError):
                return None
        return ObjectInfo(path, status.st_size, _version(status)) if stat.S_ISREG(status.st_mode) else None

    def list(self, folder: str = "") -> Iterator[ObjectInfo]:
        def refuse(error: OSError) -> None:
            if not isinstance(error, FileNotFoundError | NotADirectoryError):
                raise ClinvarGkmError(f"{error.filename} cannot be listed: {error.strerror}.") from error

        paths: list[str] = []
        top = self.local_path(folder.rstrip("/")) if folder else self.root
        for parent, folders, names in os.walk(top, onerror=refuse, followlinks=True):
            folders[:] = [name for name in folders if name[0] != "."]
            inside = Path(parent).relative_to(self.root)
            paths += ((inside / name).as_posix() for name in names if name[0] != ".")
        return filter(None, map(self.stat, sorted(paths)))

    def stream(self, path: str, start: int = 0, version: str | None = None) -> Generator[bytes, None, None]:
        # Opening a named pipe would wait for ever, so only regular files count.
        if self.stat(path) is None:
            raise MissingError(f"{self.url(path)} does not exist.")
        with self._errors(path), self.local_path(path).open("rb") as file:
            file.seek(start)
            while True:
                chunk = file.read(CHUNK_BYTES)
                # Checked throughout, because other programs edit files in place.
                if version and _version(os.fstat(file.fileno())) != version:
                    raise ConflictError(f"{self.url(path)} has changed.")
                if not chunk:
                    return
                yield chunk

    def write(
        self,
        path: str,
        content: Path | bytes,
        *,
        replaces: str | None = None,
        headers: Headers = DEFAULT_HEADERS,
    ) -> None:
        target = self.local_path(path)
        with self._errors(path), scratch_folder(self.root) as scratch:
            partial = scratch / "partial"
            if isinstance(content, Path):
                shutil.copyfile(content, partial)
            else:
                partial.write_bytes(content)
            # The kernel's file times are too coarse to tell quick writes apart.
            os.utime(partial, ns=(time.time_ns(),) * 2)
            _flush(partial)
            with self._lock():
                found = self.stat(path)
                if (found.version if found else None) != replaces:
                    raise ConflictError(f"{self.url(path)} {'has changed' if replaces else 'exists'}.")
                target.parent.mkdir(parents=True, exist_ok=True)
                partial.replace(target)
                # After a power cut, an index must not have outlived the files that it names.
                for folder in Path(path).parents:
                    _flush(self.root / folder)

    def delete(self, path: str) -> None:
        with self._errors(path), self._lock():
            self.local_path(path).unlink(missing_ok=True)
            with suppress(OSError):  # stops at the first folder that is not empty
                for folder in Path(path).parents[:-1]:
                    (self.root / folder).rmdir()

    def _lock(self) -> FileLock:
        return FileLock(self.root / ".lock")

    @contextmanager
    def _errors(self, path: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            kind = MissingError if isinstance(error, FileNotFoundError) else ClinvarGkmError
            raise kind(f"{self.url(path)}: {error.strerror}.") from error
