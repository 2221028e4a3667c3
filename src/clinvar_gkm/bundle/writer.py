"""Writing a bundle from lines and blocks that arrive in file order."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from clinvar_gkm.bundle.blocks import CLOSING, OPENING, Block, BundleError, block_ends, compress, joint, scan
from clinvar_gkm.bundle.records import Record, line_of
from clinvar_gkm.bundle.sections import SCHEMA_VERSION, SECTIONS

BlockEnds = Callable[[list[bytes]], list[int]]


class BundleWriter:
    def __init__(self, file: BinaryIO, schema_version: str, limit: int | None, ends: BlockEnds) -> None:
        self._file, self._limit, self._ends = file, limit, ends
        self._written = OPENING
        self._section = ""
        self._pending: list[bytes] = []
        file.write(joint(OPENING, OPENING, schema_version.encode()))

    def add_lines(self, section: str, lines: list[bytes]) -> None:
        self._enter(section)
        start = 0
        for end in self._ends(lines):
            self._pending += lines[start:end]
            self._flush(closed=True)
            start = end
        self._pending += lines[start:]

    def add_block(self, block: Block) -> None:
        """Add another bundle's block, without inflating it where it would come out the same."""
        self._enter(block.section)
        if self._pending or not block.closed:
            self.add_lines(block.section, block.lines())
        else:
            self._write(block.compressed(), block.text_size, block.first_key, block.records, closed=True)

    def finish(self) -> None:
        self._flush(closed=False)
        self._file.write(joint(self._written, CLOSING))

    def _enter(self, section: str) -> None:
        if section != self._section:
            self._flush(closed=False)
            self._section = section

    def _flush(self, closed: bool) -> None:
        if self._pending:
            self._write(*compress(self._pending), len(self._pending), closed)
            self._pending = []

    def _write(self, data: bytes, text_size: int, first_key: bytes, records: int, closed: bool) -> None:
        section = SECTIONS.index(self._section)
        self._file.write(joint(self._written, section, first_key, records, len(data), text_size, closed))
        self._file.write(data)
        self._written = section
        if self._limit is not None and self._file.tell() > self._limit:
            raise BundleError(f"The bundle grew past {self._limit:,} bytes, which its inputs cannot explain.")


@contextmanager
def bundle_writer(
    path: Path, schema_version: str = SCHEMA_VERSION, limit: int | None = None, ends: BlockEnds = block_ends
) -> Iterator[BundleWriter]:
    with path.open("wb", buffering=1 << 20) as file:
        writer = BundleWriter(file, schema_version, limit, ends)
        yield writer
        writer.finish()


def join_pieces(pieces: Iterable[Path], path: Path, schema_version: str = SCHEMA_VERSION) -> None:
    """Join bundles that hold consecutive key ranges, removing each once it is copied."""
    with bundle_writer(path, schema_version) as writer:
        for piece in pieces:
            for block in scan(piece)[1]:
                writer.add_block(block)
            piece.unlink()


def write_records(
    sections: Mapping[str, Mapping[str, Record]], path: Path, schema_version: str = SCHEMA_VERSION
) -> None:
    """Write a bundle that fits in memory."""
    with bundle_writer(path, schema_version) as writer:
        for section in SECTIONS:
            writer.add_lines(section, sorted(line_of(*item) for item in sections.get(section, {}).items()))
