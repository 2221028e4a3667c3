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


class DamagedFile(ClinvarGkmError):
    """A compressed file is cut short or corrupt."""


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
        except (gzip.BadGzipFile, INFLATE_ERROR, zlib.error, lzma.LZMAError) as error:
            raise DamagedFile(f"{path} is damaged: {error}. Download it again.") from error
