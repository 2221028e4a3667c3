"""A store in a Google Cloud Storage bucket. A file's version is its generation."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from google.api_core.exceptions import Forbidden, GoogleAPICallError, RetryError, Unauthorized
from google.auth.exceptions import GoogleAuthError, TransportError
from google.cloud.storage import Client
from google.cloud.storage.exceptions import DataCorruption
from google.cloud.storage.retry import DEFAULT_RETRY

from clinvar_gkm.errors import ClinvarGkmError, import_extra
from clinvar_gkm.settings import PREFIX, GoogleSettings
from clinvar_gkm.store.base import DEFAULT_HEADERS, BucketStore, Headers, ObjectInfo
from clinvar_gkm.store.errors import ConflictError, MissingError, TransientError, error_for_status

# The library holds this much in memory, and asks for or sends each piece separately.
PIECE_BYTES = 32 << 20
_RETRY = DEFAULT_RETRY.with_timeout(30)


def credentials_block() -> Any:
    """The prefect-gcp GcpCredentials block that the settings name, or None."""
    name = GoogleSettings.load().gcp_credentials_block
    if name is None:
        return None
    # The library's one use of Prefect, so that every command that opens a store honours the block.
    prefect_gcp = import_extra("prefect_gcp", "gcp")
    try:
        return prefect_gcp.GcpCredentials.load(name, _sync=True)
    except (ValueError, RuntimeError, GoogleAuthError) as error:
        raise ClinvarGkmError(
            f"{PREFIX}GCP_CREDENTIALS_BLOCK: the GcpCredentials block {name!r} could not be loaded "
            f"({type(error).__name__}). Check PREFECT_API_URL and: prefect block ls"
        ) from None


@contextmanager
def google_errors(source: str) -> Iterator[None]:
    try:
        yield
    except GoogleAPICallError as error:
        raise error_for_status(error.code or 500, f"{source}: {error.message}") from None
    # The errors of `requests` are OSErrors.
    except (RetryError, TransportError, DataCorruption, OSError) as error:
        raise TransientError(f"{source}: the transfer failed ({type(error).__name__}).") from None
    except GoogleAuthError as error:
        raise ClinvarGkmError(
            f"{source}: there are no usable Google credentials ({type(error).__name__}). "
            f"Set GOOGLE_APPLICATION_CREDENTIALS or {PREFIX}GCP_CREDENTIALS_BLOCK."
        ) from None


class GcsStore(BucketStore):
    def __init__(self, bucket: str, prefix: str = "", client: Any = None) -> None:
        super().__init__("gs", bucket, prefix)
        with google_errors(self.location):
            if client is None:
                block = credentials_block()
                client = block.get_cloud_storage_client() if block else Client(project=None)
        self.bucket = client.bucket(bucket)
        self._bucket_seen = False

    def stat(self, path: str) -> ObjectInfo | None:
        with google_errors(self.url(path)):
            blob = self.bucket.get_blob(self.key(path), retry=_RETRY)
        if blob is None:
            self._check_bucket()
        return ObjectInfo(path, blob.size, str(blob.generation)) if blob else None

    def _check_bucket(self) -> None:
        """A missing file and a missing bucket both answer 404. Only the second does so to a listing."""
        if self._bucket_seen:
            return
        try:
            # A reader may lack the right to list, and then the file's own answer stands.
            with google_errors(self.location), suppress(Forbidden, Unauthorized):
                next(iter(self.bucket.list_blobs(prefix=self.prefix, max_results=1, retry=_RETRY)), None)
        except MissingError:
            raise ClinvarGkmError(f"{self.location}: there is no bucket named {self.bucket.name}.") from None
        self._bucket_seen = True

    def list(self, folder: str = "") -> Iterator[ObjectInfo]:
        with google_errors(self.location):
            for blob in self.bucket.list_blobs(prefix=self.folder_key(folder), retry=_RETRY):
                if not blob.name.endswith("/"):  # consoles make these to stand for folders
                    yield ObjectInfo(blob.name.removeprefix(self.prefix), blob.size, str(blob.generation))

    def stream(self, path: str, start: int = 0, version: str | None = None) -> Generator[bytes, None, None]:
        found = self.stat(path)
        if found is None:
            raise MissingError(f"{self.url(path)} does not exist.")
        if version and found.version != version:
            raise ConflictError(f"{self.url(path)} has changed.")
        for offset in range(start, found.size, PIECE_BYTES):
            blob = self.bucket.blob(self.key(path), generation=int(found.version))
            end = min(offset + PIECE_BYTES, found.size) - 1
            try:
                with google_errors(self.url(path)):
                    piece = blob.download_as_bytes(
                        start=offset, end=end, raw_download=True, checksum=None, retry=_RETRY
                    )
            except MissingError:
                # Its generation is gone. Whoever asked for none in particular can read the new one.
                raise (ConflictError if version else TransientError)(
                    f"{self.url(path)} has changed."
                ) from None
            yield piece

    def write(
        self,
        path: str,
        content: Path | bytes,
        *,
        replaces: str | None = None,
        headers: Headers = DEFAULT_HEADERS,
    ) -> None:
        blob = self.bucket.blob(self.key(path), chunk_size=PIECE_BYTES)
        blob.cache_control = headers.cache_control
        send = blob.upload_from_filename if isinstance(content, Path) else blob.upload_from_string
        with google_errors(self.url(path)):
            # Generation 0 means that there is no such file yet.
            send(content, headers.content_type, if_generation_match=int(replaces or 0), retry=_RETRY)

    def delete(self, path: str) -> None:
        with suppress(MissingError), google_errors(self.url(path)):
            self.bucket.delete_blob(self.key(path), retry=_RETRY)
