"""The interface that every store offers.

A path is relative to the store's root, with `/` between its parts. There is no plain overwrite:
a write either creates a file or replaces one known version of it, whole or not at all.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.store.download import Downloaded, capped, download
from clinvar_gkm.store.errors import ConflictError, MissingError, TransientError, retried

CHUNK_BYTES = 1 << 20
DOCUMENT_LIMIT = 64 << 20


@dataclass(frozen=True)
class ObjectInfo:
    path: str
    size: int
    # Opaque, and changes when the content does: an ETag, a generation or a file's time.
    version: str


@dataclass(frozen=True)
class Headers:
    """What a bucket tells browsers and caches about a file."""

    content_type: str = "application/octet-stream"
    cache_control: str = "no-cache"


DEFAULT_HEADERS = Headers()


def checked_path(path: str) -> str:
    """Refuse a path that could lead out of the folder that it is joined to, on any system."""
    if {"", ".", ".."} & set(path.split("/")) or re.search(r"[\\\x00-\x1f]|^[A-Za-z]:", path):
        raise ClinvarGkmError(f"{path!r} is not a plain path inside a store.")
    return path


class Store(ABC):
    # What `open_store` takes to open it again, less any password.
    location: str

    @abstractmethod
    def stat(self, path: str) -> ObjectInfo | None:
        """The file's size and version, or None if there is none."""

    @abstractmethod
    def list(self, folder: str = "") -> Iterator[ObjectInfo]:
        """Every file under `folder`, at any depth, in order of path."""

    @abstractmethod
    def stream(self, path: str, start: int = 0, version: str | None = None) -> Generator[bytes, None, None]:
        """The bytes from `start` on. Raises MissingError, or ConflictError if it is not `version`."""

    @abstractmethod
    def write(
        self,
        path: str,
        content: Path | bytes,
        *,
        replaces: str | None = None,
        headers: Headers = DEFAULT_HEADERS,
    ) -> None:
        """Create a file, or replace the version named. Raises ConflictError otherwise.

        A retry can conflict with its own first attempt: `store.writes` deals with that.
        """

    @abstractmethod
    def delete(self, path: str) -> None:
        """Remove a file if it is there."""

    def url(self, path: str) -> str:
        return f"{self.location}/{checked_path(path)}"

    def local_path(self, path: str) -> Path | None:
        """Where the file is on this machine, in a folder store. Its bytes have not been checked."""
        return None

    def link_or_download(self, path: str, target: Path, *, size: int, sha256: str) -> Path:
        """Put a file at `target`. In a folder store that is a link, whose bytes have not been checked."""
        if local := self.local_path(path):
            target.symlink_to(local.resolve(strict=True))
        else:
            self.download(path, target, size=size, sha256=sha256)
        return target

    def read(self, path: str, limit: int = DOCUMENT_LIMIT, version: str | None = None) -> bytes:
        """A small file, whole. One of over `limit` bytes is refused."""

        def attempt() -> bytes:
            with closing(self.stream(path, version=version)) as chunks:
                return b"".join(capped(chunks, limit, self.url(path)))

        return retried(attempt)

    def read_with_version(self, path: str) -> tuple[bytes, str] | tuple[None, None]:
        """A small file and the version to replace it by, or two Nones."""

        def attempt() -> tuple[bytes, str] | tuple[None, None]:
            info = self.stat(path)
            try:
                return (self.read(path, version=info.version), info.version) if info else (None, None)
            except (ConflictError, MissingError) as error:
                raise TransientError(f"{self.url(path)} keeps changing while it is read.") from error

        return retried(attempt)

    def download(
        self,
        path: str,
        target: Path,
        *,
        size: int,
        sha256: str | None = None,
        version: str | None = None,
        advance: Callable[[int], None] | None = None,
    ) -> Downloaded:
        """Copy a file to `target`, resuming and checking as `download.download` does."""
        return download(
            lambda start: self.stream(path, start, version),
            target,
            source=self.url(path),
            size=size,
            sha256=sha256,
            version=version,
            advance=advance,
        )


class BucketStore(Store):
    """A store under a prefix of a bucket."""

    def __init__(self, scheme: str, bucket: str, prefix: str) -> None:
        self.prefix = f"{prefix.strip('/')}/".lstrip("/")
        self.location = f"{scheme}://{bucket}/{self.prefix}".rstrip("/")

    def key(self, path: str) -> str:
        return self.prefix + checked_path(path)

    def folder_key(self, folder: str) -> str:
        return f"{self.key(folder.rstrip('/'))}/" if folder else self.prefix
