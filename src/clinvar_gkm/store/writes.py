"""Writes that are safe to repeat, whoever else is writing and whichever replies get lost."""

import hashlib
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from clinvar_gkm.staging.manifest import FileDigest
from clinvar_gkm.store.base import DEFAULT_HEADERS, Headers, Store
from clinvar_gkm.store.errors import ConflictError, TransientError, WrongBytesError, retried

_UPDATE_ATTEMPTS = 8


def holds(store: Store, path: str, digest: FileDigest) -> bool:
    """Whether the stored file has exactly these bytes, found by reading it back."""

    def attempt() -> bool:
        info = store.stat(path)
        if info is None or info.size != digest.size:
            return False
        running = hashlib.sha256()
        with closing(store.stream(path)) as chunks:
            for chunk in chunks:
                running.update(chunk)
        return running.hexdigest() == digest.sha256

    return retried(attempt)


def upload(
    store: Store, path: str, source: Path, digest: FileDigest, headers: Headers = DEFAULT_HEADERS
) -> None:
    """Make `path` hold `source`, checked by reading it back. Raises ConflictError if it holds other bytes."""

    def create() -> bool:
        with suppress(ConflictError):
            if store.stat(path) is None:
                store.write(path, source, headers=headers)
                return True
        return False

    created = retried(create)
    if holds(store, path, digest):
        return
    if created:
        raise WrongBytesError(
            f"{store.url(path)} read back with another hash than {source} should have: "
            "the file changed, or was damaged on its way. Run the command again."
        )
    raise ConflictError(f"{store.url(path)} exists, with other content than {source}.")


def update(
    store: Store, path: str, change: Callable[[bytes | None], bytes], headers: Headers = DEFAULT_HEADERS
) -> None:
    """Replace a small file with `change(its bytes)`, starting again if someone else wrote first.

    After a lost reply `change` sees its own result, and must then return it as it is.
    """

    def attempt() -> None:
        old, version = store.read_with_version(path)
        new = change(old)
        try:
            if new != old:
                store.write(path, new, replaces=version, headers=headers)
        except ConflictError as error:
            raise TransientError(f"Others keep changing {store.url(path)}. Try again.") from error

    retried(attempt, _UPDATE_ATTEMPTS)
