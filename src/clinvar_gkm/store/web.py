"""A store on a web server, for reading."""

import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import httpx

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.store.base import DEFAULT_HEADERS, Headers, ObjectInfo, Store, checked_path
from clinvar_gkm.store.errors import ConflictError, MissingError, TransientError, error_for_status, retried

TIMEOUT_SECONDS = 60


def without_secrets(url: str | httpx.URL) -> str:
    return str(httpx.URL(url).copy_with(userinfo=b"", query=None, fragment=None))


def web_client() -> httpx.Client:
    # Hashes and ranges are of the stored bytes, so the server must not compress them.
    headers = {"Accept-Encoding": "identity", "User-Agent": "clinvar-gkm"}
    return httpx.Client(headers=headers, timeout=TIMEOUT_SECONDS, follow_redirects=True)


@contextmanager
def web_errors(source: str) -> Iterator[None]:
    """Turn httpx's errors, whose text can hold a whole URL, into ours, which name only `source`."""
    try:
        yield
    except httpx.HTTPStatusError as error:
        status, wait = error.response.status_code, error.response.headers.get("Retry-After", "")
        message = f"{source} answered {status} {httpx.codes.get_reason_phrase(status)}."
        raise error_for_status(status, message, int(wait) if wait.isdecimal() else 0) from None
    except httpx.TransportError as error:
        raise TransientError(f"The connection to {source} failed: {error or 'timed out'}") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise ClinvarGkmError(f"{source}: {error}") from None


def version_of(response: httpx.Response) -> str:
    return str(response.headers.get("ETag") or response.headers.get("Last-Modified", ""))


def stream_url(
    client: httpx.Client, url: str | httpx.URL, start: int = 0, version: str | None = None
) -> Generator[bytes, None, None]:
    """A URL's bytes from `start` on, whether or not the server knows ranges."""
    source = without_secrets(url)
    headers = {"Range": f"bytes={start}-"} if start else {}
    with web_errors(source), client.stream("GET", url, headers=headers) as response:
        if start and response.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
            return
        response.raise_for_status()
        if version and version_of(response) != version:
            raise ConflictError(f"{source} has changed.")
        sent_from = re.match(r"bytes (\d{1,18})-", response.headers.get("Content-Range", ""))
        skip = start - (int(sent_from[1]) if sent_from else 0)
        if skip < 0:
            raise ClinvarGkmError(f"{source} sent another part of the file than was asked for.")
        for chunk in response.iter_raw():
            if skip < len(chunk):
                yield chunk[skip:]
            skip = max(0, skip - len(chunk))


class WebStore(Store):
    def __init__(self, address: str) -> None:
        with web_errors("The store's address"):
            # People copy the address of the page or the index that they are looking at.
            url = httpx.URL(re.sub(r"/index\.(html|json)$", "", address))
        self._root = url.copy_with(path=url.path.rstrip("/") + "/")
        self._client = web_client()
        self.location = without_secrets(url).rstrip("/")

    def _address(self, path: str) -> httpx.URL:
        return self._root.copy_with(path=quote(self._root.path + checked_path(path)))

    def stat(self, path: str) -> ObjectInfo | None:
        def attempt() -> httpx.Response:
            with web_errors(self.url(path)):
                return self._client.head(self._address(path)).raise_for_status()

        try:
            response = retried(attempt)
        except MissingError:
            return None
        if not response.headers.get("Content-Length", "").isdecimal():
            raise ClinvarGkmError(f"The server does not state the size of {self.url(path)}.")
        return ObjectInfo(path, int(response.headers["Content-Length"]), version_of(response))

    def stream(self, path: str, start: int = 0, version: str | None = None) -> Generator[bytes, None, None]:
        return stream_url(self._client, self._address(path), start, version)

    def list(self, folder: str = "") -> Iterator[ObjectInfo]:
        raise self._cannot("listed")

    def write(
        self,
        path: str,
        content: Path | bytes,
        *,
        replaces: str | None = None,
        headers: Headers = DEFAULT_HEADERS,
    ) -> None:
        raise self._cannot("written to")

    def delete(self, path: str) -> None:
        raise self._cannot("written to")

    def _cannot(self, verb: str) -> ClinvarGkmError:
        return ClinvarGkmError(
            f"{self.location} is a web address, which cannot be {verb}. Give the folder or bucket behind it."
        )
