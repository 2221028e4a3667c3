"""A VCF file as its header and chunks of rows. Whatever follows INFO is carried along unread."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinvar_gkm.compressed import open_compressed
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.vcf import bgzf
from clinvar_gkm.vcf.assemblies import assembly_by_length, assembly_in_words, assembly_named
from clinvar_gkm.vcf.equivalence import LONGEST_MNV
from clinvar_gkm.vcf.sites import Mask, Numbers, lengths, mask, numbers

# A file of many samples is read in four times as much, so that a chunk still has many rows.
CHUNK_BYTES = 1 << 20
LONGEST_LINE = 256 << 20
FIXED_COLUMNS = ("#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO")
CHROM, POS, _, REF, ALT, _, FILTER, INFO = range(len(FIXED_COLUMNS))
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_ATTRIBUTE = re.compile(r'(\w+)=("(?:[^"\\]|\\.)*"|[^,>]*)')
_MOST_NEIGHBOURS = 200


@dataclass(frozen=True)
class Header:
    source: str
    # The lines that start with ##, without their ends.
    meta: list[bytes]
    columns: list[str]

    @property
    def samples(self) -> list[str]:
        return self.columns[len(FIXED_COLUMNS) + 1 :]

    def declared(self, kind: str) -> dict[str, dict[str, str]]:
        """The attributes of each `##contig`, `##INFO` or such line, by its ID."""
        lines = (line for line in self.meta if line.startswith(f"##{kind}=<".encode()))
        entries = (
            dict(_ATTRIBUTE.findall(line.decode(errors="replace").partition("<")[2])) for line in lines
        )
        return {entry["ID"]: entry for entry in entries if "ID" in entry}

    @cached_property
    def contigs(self) -> dict[str, int | None]:
        stated = {name: entry.get("length", "") for name, entry in self.declared("contig").items()}
        return {name: (int(text) or None) if text.isdecimal() else None for name, text in stated.items()}

    def assembly(self, stated: str | None = None) -> str:
        """Contig lengths decide; then what the user states; then the header's words. Nothing is guessed."""
        stated = assembly_named(stated) if stated else None
        proven = assembly_by_length(self.contigs, self.source)
        if proven and stated not in (None, proven):
            raise ClinvarGkmError(f"{self.source} has the contigs of {proven}, and --assembly says {stated}.")
        if found := stated or self.named_assembly():
            return found
        raise ClinvarGkmError(
            f"{self.source} does not say whether it is on GRCh38 or GRCh37: its header has no chromosome "
            "lengths, and does not name exactly one of the two. Give --assembly."
        )

    def named_assembly(self) -> str | None:
        mentions = [entry.get("assembly", "") for entry in self.declared("contig").values()]
        named = (line for line in self.meta if line.lower().startswith((b"##reference=", b"##assembly=")))
        mentions += (line.decode(errors="replace") for line in named)
        return assembly_by_length(self.contigs, self.source) or assembly_in_words(" ".join(mentions))


class Rows(NamedTuple):
    """Rows as places in a chunk's text, so that only the cells that are asked for are copied."""

    data: bytes
    # Where each cell of the chunk starts, and then where the chunk ends. A cell ends one before the next.
    starts: Numbers
    width: int
    # For each row: its first cell's place in `starts`, its line number and POS.
    first: Numbers
    line: Numbers
    pos: Numbers

    def column(self, place: int, last: int | None = None) -> pa.Array:
        """One column, or the text from it to the column `last`."""
        return self.cells(self.first + place, self.first + (last or place))

    def cells(self, first: Numbers, last: Numbers) -> pa.Array:
        return slices(self.data, self.starts[first], self.starts[last + 1] - 1)

    def lines(self, from_column: int = 0) -> pa.Array:
        """With their ends."""
        return slices(self.data, self.starts[self.first + from_column], self.starts[self.first + self.width])

    def take(self, places: Numbers) -> "Rows":
        """The places must rise."""
        return self._replace(first=self.first[places], line=self.line[places], pos=self.pos[places])

    def alleles(self) -> pa.RecordBatch:
        """A row for each ALT value: `row` (its row's place here), `contig`, `pos`, `ref` and `alt`."""
        alts = pc.split_pattern(self.column(ALT).view(pa.string()), ",")
        row = numbers(pc.list_parent_indices(alts))
        contig, ref = (self.column(place).view(pa.string()).take(row) for place in (CHROM, REF))
        columns = {"row": row, "contig": contig, "pos": self.pos[row], "ref": ref, "alt": alts.flatten()}
        return pa.record_batch(columns)


class Chunk(NamedTuple):
    """Whole lines, not yet parsed, so that several threads can share that work."""

    header: Header
    first_line: int
    data: bytes

    def rows(self) -> Rows:
        data = self.data.replace(b"\r\n", b"\n") if b"\r" in self.data else self.data
        data += b"" if data.endswith(b"\n") else b"\n"
        codes = np.frombuffer(data, np.uint8)
        # One pass finds tabs (9) and line ends (10), and the rare lower codes.
        breaks = np.flatnonzero(codes <= ord("\n"))
        if (found := codes[breaks]).min() < ord("\t"):
            breaks, found = breaks[found >= ord("\t")], found[found >= ord("\t")]
        starts, last = np.append(0, breaks + 1), np.flatnonzero(found == ord("\n"))
        first = np.append(0, last[:-1] + 1)
        filled = np.flatnonzero(breaks[last] > starts[first])
        line, first, last = filled + self.first_line, first[filled], last[filled]

        def refuse(wrong: Mask, cause: str) -> None:
            if wrong.any():
                raise ClinvarGkmError(f"{self.header.source}, line {line[wrong.argmax()]}: {cause}.")

        width = len(self.header.columns)
        refuse(codes[starts[first]] == ord("#"), "a header line among the rows, as when two files are joined")
        refuse(last - first + 1 != width, f"the row does not have the header's {width} tab-separated columns")
        rows = Rows(data, starts, width, first, line, line)
        pos = rows.column(POS).view(pa.string())
        refuse(~mask(pc.ascii_is_decimal(pos)) | (lengths(pos) > 18), "POS is not a whole number")
        for place in (CHROM, REF, ALT):
            values = rows.column(place).view(pa.string())
            unusable = ~mask(pc.ascii_is_printable(values)) | (lengths(values) == 0)
            unusable |= lengths(pc.ascii_trim_whitespace(values)) < lengths(values)
            refuse(unusable, f"{FIXED_COLUMNS[place].lstrip('#')} is empty, padded or not plain text")
        return rows._replace(pos=numbers(pos.cast(pa.int64())))


def slices(data: bytes | memoryview, starts: Numbers, ends: Numbers) -> pa.Array:
    """`data[start:end]` for each of these spans, which are in order and do not overlap."""
    offsets = np.zeros(2 * len(starts) + 1, np.int32)
    offsets[1::2], offsets[2::2] = starts, ends
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    with_gaps = pa.Array.from_buffers(pa.binary(), 2 * len(starts), buffers)
    return with_gaps.take(np.arange(1, len(with_gaps), 2, dtype=np.int32))


def joined(texts: pa.Array) -> memoryview:
    """All of the texts, one after another, with no copy. The array must not be a slice of another."""
    return memoryview(texts.buffers()[2] or b"")[: int(lengths(texts).sum())]


class Vcf(NamedTuple):
    header: Header
    chunks: Iterator[Chunk]
    # How many of the file's own bytes have been read.
    position: Callable[[], int]


def is_vcf(path: Path) -> bool:
    with open_compressed(path) as (file, _):
        start = file.read(64).removeprefix(_BYTE_ORDER_MARK).lstrip()
    return start.startswith((b"##fileformat=VCF", b"#CHROM\tPOS\tID\tREF\tALT\tQUAL", b"BCF\x02"))


@contextmanager
def open_vcf(path: Path, source: str | None = None) -> Iterator[Vcf]:
    """`source` is what messages call the file."""
    source = source or str(path)
    refuse_cut_bgzf(path, source)
    with open_compressed(path) as (file, position):
        header, lines = _read_header(file, source)
        yield Vcf(header, _chunks(file, header, lines + 1), position)


def refuse_cut_bgzf(path: Path, source: str) -> None:
    """Cut between two blocks, it would still be a valid gzip file."""
    if not path.is_file():
        path.stat()
        raise ClinvarGkmError(f"{source} is not a file.")
    with path.open("rb") as file:
        start = file.read(len(bgzf.END))
        if start[:4] == bgzf.END[:4] and start[12:14] == b"BC":
            file.seek(-len(start), 2)
            if file.read() != bgzf.END:
                raise ClinvarGkmError(f"{source} is truncated: it lacks the block that ends a bgzip file.")


def _read_header(file: BinaryIO, source: str) -> tuple[Header, int]:
    meta = []
    for number, raw in enumerate(iter(lambda: file.readline(LONGEST_LINE), b""), 1):
        line = raw.removeprefix(_BYTE_ORDER_MARK).rstrip(b"\r\n")
        if line.startswith(b"BCF\x02"):
            raise ClinvarGkmError(f"{source} is BCF. Convert it with: bcftools view -Oz")
        if b"\r" in line:
            raise ClinvarGkmError(f"{source} is not VCF text whose lines end in LF or CR LF.")
        if line.startswith(b"##"):
            meta.append(line)
        elif line:
            columns = line.decode(errors="surrogateescape").rstrip("\t").split("\t")
            if tuple(columns[: len(FIXED_COLUMNS)]) != FIXED_COLUMNS:
                raise ClinvarGkmError(
                    f"{source}, line {number}: expected a VCF's header in UTF-8, "
                    f"with {' '.join(FIXED_COLUMNS)} separated by tabs."
                )
            return Header(source, meta, columns), number
    raise ClinvarGkmError(f"{source} is not a VCF: it has no #CHROM line.")


def _chunks(file: BinaryIO, header: Header, line: int) -> Iterator[Chunk]:
    held, size = b"", CHUNK_BYTES * (4 if len(header.samples) > 8 else 1)
    while block := file.read(max(size, len(held))):
        held += block
        cut = _cut(held)
        if len(held) - held.rfind(b"\n") > LONGEST_LINE:
            raise ClinvarGkmError(f"{header.source} has a row of over {LONGEST_LINE >> 20} MiB.")
        if cut:
            yield Chunk(header, line, held[:cut])
            line, held = line + held.count(b"\n", 0, cut), held[cut:]
    if held:
        yield Chunk(header, line, held)


def _cut(data: bytes) -> int:
    """Where a line starts, near the end: in a gap, if there is one, so that a split MNV stays together."""
    last = start = data.rfind(b"\n") + 1
    later = None
    for _ in range(_MOST_NEIGHBOURS):
        if start == 0:
            return last if len(data) > 16 * CHUNK_BYTES else 0
        end, start = start, data.rfind(b"\n", 0, start - 1) + 1
        found = re.match(rb"[^\t]*\t(\d{1,18})\t", data[start : start + 256])
        position = int(found[1]) if found else -LONGEST_MNV
        if later is not None and abs(later - position) >= LONGEST_MNV:
            return end
        later = position
    return last
