"""Files and folders at a provider, whichever protocol reaches them."""

from collections.abc import Generator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote, urljoin, urlsplit

import httpx
from lxml import etree, html

from clinvar_gkm.inputs import ftp
from clinvar_gkm.store import MissingError, Store, TransientError, open_store
from clinvar_gkm.store.base import DOCUMENT_LIMIT
from clinvar_gkm.store.download import capped
from clinvar_gkm.store.errors import retried
from clinvar_gkm.store.web import stream_url, version_of, web_client, web_errors, without_secrets

# These say which part of a shared sheet is exported. Any other parameter may be a token.
_RECORDED_PARAMETERS = ("format", "gid", "output", "sheet")
# The titles that Apache and nginx, and Python's http.server, give a folder's page.
_LISTING_TITLES = ("index of", "directory listing")


@dataclass(frozen=True)
class Description:
    size: int | None
    # Changes when the file does. None where the provider gives nothing of the kind.
    version: str | None


class Location:
    """A local path or an object in a bucket."""

    def __init__(self, address: str, headers: Mapping[str, str]) -> None:
        self._address, self._headers = address.rstrip("/") if "://" not in address else address, headers
        self.origin = self._address

    @property
    def name(self) -> str:
        return self._address.rpartition("/")[2]

    def child(self, name: str) -> "Location":
        return type(self)(f"{self._address.rstrip('/')}/{name}", self._headers)

    def with_suffix(self, suffix: str) -> "Location":
        return type(self)(self._address + suffix, self._headers)

    def describe(self) -> Description:
        if (info := self._store().stat(self.name)) is None:
            raise MissingError(f"{self.origin} does not exist, or is not a file.")
        return Description(info.size, info.version)

    def stream(self, start: int, version: str | None) -> Generator[bytes, None, None]:
        return self._store().stream(self.name, start, version)

    def names(self) -> list[str]:
        if "://" not in self._address:
            return [path.name for path in Path(self._address).iterdir() if path.is_file()]
        return [info.path for info in open_store(self._address).list()]

    def read(self) -> bytes:
        with closing(self.stream(0, None)) as chunks:
            return b"".join(capped(chunks, DOCUMENT_LIMIT, self.origin))

    def _store(self) -> Store:
        return open_store(self._address.rpartition("/")[0] or "/")


class _Url(Location):
    def __init__(self, address: str, headers: Mapping[str, str]) -> None:
        super().__init__(address, headers)
        with web_errors("The address"):
            self._url = httpx.URL(address)
        kept = {key: value for key, value in self._url.params.items() if key in _RECORDED_PARAMETERS}
        self.origin = without_secrets(self._url) + (f"?{httpx.QueryParams(kept)}" if kept else "")

    @property
    def name(self) -> str:
        return self._url.path.rpartition("/")[2]

    def child(self, name: str) -> Location:
        return self._at(f"{self._url.path.rstrip('/')}/{name}")

    def with_suffix(self, suffix: str) -> Location:
        return self._at(self._url.path + suffix)

    def _at(self, path: str) -> Location:
        return type(self)(str(self._url.copy_with(path=quote(path))), self._headers)


class _FtpLocation(_Url):
    def describe(self) -> Description:
        return Description(*ftp.describe(self._address))

    def stream(self, start: int, version: str | None) -> Generator[bytes, None, None]:
        return ftp.stream(self._address, start, version)

    def names(self) -> list[str]:
        return ftp.names(self._address)


class _WebLocation(_Url):
    def describe(self) -> Description:
        # A GET that is left unread, because signed addresses and sheet exports refuse HEAD.
        with self._client() as client, web_errors(self.origin), client.stream("GET", self._url) as response:
            length, version = (
                response.raise_for_status().headers.get("Content-Length", ""),
                version_of(response),
            )
        # With no version the reply may be made anew each time, and so have another size.
        return Description(int(length) if version and length.isdecimal() else None, version or None)

    def stream(self, start: int, version: str | None) -> Generator[bytes, None, None]:
        # One reply is of one version. Only joining two needs them to agree.
        with self._client() as client:
            yield from stream_url(client, self._url, start, version if start else None)

    def names(self) -> list[str]:
        folder = self._url.path.rstrip("/") + "/"
        try:
            page = html.document_fromstring(self._at(folder).read())
        except etree.ParserError:
            raise TransientError(f"{self.origin} sent an empty page, not a folder listing.") from None
        names = set()
        for link in page.iter("a"):
            with suppress(ValueError):
                path = unquote(urlsplit(urljoin(quote(folder), link.get("href", ""))).path)
                if path.startswith(folder) and (name := path.removeprefix(folder)) and "/" not in name:
                    names.add(name)
        # An error page sent with status 200 must not pass for an empty folder.
        title = " ".join((page.findtext(".//title") or page.findtext(".//h1") or "").split())
        if not names and not title.lower().startswith(_LISTING_TITLES):
            raise TransientError(f"{self.origin} sent a page that is not a folder listing: {title[:80]!r}.")
        return list(names)

    def _client(self) -> httpx.Client:
        client = web_client()
        client.headers.update(self._headers)
        return client


def open_location(address: str, base: Path, headers: Mapping[str, str] | None = None) -> Location:
    """A relative path is taken from the folder `base`."""
    scheme, separator, _ = address.partition("://")
    if not separator:
        return Location(str((base / Path(address).expanduser()).absolute()), {})
    kinds: dict[str, type[Location]] = {"http": _WebLocation, "https": _WebLocation, "ftp": _FtpLocation}
    return kinds.get(scheme, Location)(address, headers or {})


def list_names(folder: Location) -> list[str]:
    return retried(folder.names)
