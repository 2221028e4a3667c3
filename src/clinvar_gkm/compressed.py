"""Opening an input that may be compressed, with one wording for a damaged or short file."""

import gzip
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from isal import isal_zlib
from xopen import xopen

from clinvar_gkm.errors import ClinvarGkmError

INFLATE_ERROR: type[Exception] = isal_zlib.error  # type: ignore[assignment]
# ClinVar's XML is 13 times its gzip. Only padding compresses this well, so it is not worth waiting for.
MOST_EXPANSION = 200
_ALWAYS_ALLOWED_BYTES = 1 << 27


class DamagedFile(ClinvarGkmError):
    """A compressed file is cut short or corrupt."""


def check_expansion(path: Path, content_bytes: int, file_bytes: int) -> None:
    if content_bytes > max(_ALWAYS_ALLOWED_BYTES, MOST_EXPANSION * file_bytes):
        raise ClinvarGkmError(
            f"{path} passes the limit on decompressed size: over {_ALWAYS_ALLOWED_BYTES >> 20} MB, and over "
            f"{MOST_EXPANSION} times its compressed size. If it is what you meant, decompress it first."
        )


@contextmanager
def open_compressed(path: Path) -> Iterator[tuple[BinaryIO, Callable[[], int]]]:
    """Yield the content, and a function that tells how many of the file's own bytes are read."""
    # By descriptor, so that the content decides the format and a misleading name does not.
    with path.open("rb") as named, open(named.fileno(), "rb", closefd=False) as raw:
        try:
            with xopen(raw, "rb", threads=0) as content:
                yield content, raw.tell
        except EOFError as error:
            raise DamagedFile(f"{path} ends early: the file is truncated. Download it again.") from error
        except Exception as error:
            if not _is_damage(error):
                raise
            raise DamagedFile(f"{path} is damaged: {error}. Download it again.") from error


def _is_damage(error: Exception) -> bool:
    return (
        isinstance(error, (gzip.BadGzipFile, INFLATE_ERROR, zlib.error, lzma.LZMAError))
        # bz2 has no error class of its own, and zstd's module depends on the Python version.
        or (isinstance(error, OSError) and error.args == ("Invalid data stream",))
        or type(error).__name__ == "ZstdError"
    )
