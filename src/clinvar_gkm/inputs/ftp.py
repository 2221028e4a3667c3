"""A folder on an FTP server, through ftplib."""

import ftplib
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from urllib.parse import unquote, urlsplit

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.store.base import CHUNK_BYTES
from clinvar_gkm.store.errors import ConflictError, MissingError, TransientError
from clinvar_gkm.store.web import TIMEOUT_SECONDS, without_secrets


@contextmanager
def _session(url: str) -> Iterator[tuple[ftplib.FTP, str]]:
    parts, source = urlsplit(url), without_secrets(url)
    try:
        with closing(ftplib.FTP(timeout=TIMEOUT_SECONDS)) as ftp:
            ftp.connect(parts.hostname or "", parts.port or ftplib.FTP_PORT)
            ftp.login(unquote(parts.username or ""), unquote(parts.password or ""))
            ftp.voidcmd("TYPE I")
            yield ftp, unquote(parts.path)
    except ftplib.error_perm as error:
        kind = MissingError if str(error).startswith("550") else ClinvarGkmError
        raise kind(f"{source} answered {error}") from None
    except ftplib.all_errors as error:
        raise TransientError(f"The connection to {source} failed: {str(error) or 'closed'}") from None


def _describe(ftp: ftplib.FTP, path: str) -> tuple[int | None, str]:
    size = ftp.size(path)
    return size, f"{size} {ftp.voidcmd(f'MDTM {path}')}"


def describe(url: str) -> tuple[int | None, str]:
    """The file's size and version."""
    with _session(url) as (ftp, path):
        return _describe(ftp, path)


def names(url: str) -> list[str]:
    with _session(url) as (ftp, path):
        ftp.cwd(path or "/")
        try:
            return [name.rpartition("/")[2] for name in ftp.nlst()]
        except (ftplib.error_perm, ftplib.error_temp) as error:
            # How ProFTPD and others say that the folder is empty.
            if "no files" in str(error).lower():
                return []
            raise


def stream(url: str, start: int, version: str | None) -> Generator[bytes, None, None]:
    def check_version() -> None:
        if version and _describe(ftp, path)[1] != version:
            raise ConflictError(f"{without_secrets(url)} has changed.")

    with _session(url) as (ftp, path):
        check_version()
        size, received = ftp.size(path), start
        with ftp.transfercmd(f"RETR {path}", rest=start or None) as connection:
            while chunk := connection.recv(CHUNK_BYTES):
                received += len(chunk)
                yield chunk
        ftp.voidresp()
        check_version()
        # A data connection that is cut looks like the end of the file.
        if size and received < size:
            raise EOFError("the transfer ended early")
