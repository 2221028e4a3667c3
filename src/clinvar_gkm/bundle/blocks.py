"""The gzip framing that lets a bundle be read, compared and copied in pieces.

A bundle is ordinary gzip, made of many members, as BGZF is. Members alternate:

- a *joint* holds the few bytes of punctuation that lead to the next records. Its header's extra field
  says which section they are in, how many there are, their size and their first key;
- a *block* holds whole record lines of one section.

Whether a block ends after a line depends on that line alone. So the file's bytes follow from its
content, however the work was divided, and a block that no change touches is the same in both weeks.
"""

import struct
from bisect import bisect_left
from dataclasses import dataclass
from io import BytesIO
from itertools import accumulate
from pathlib import Path

from isal import isal_zlib
from xxhash import xxh32_intdigest

from clinvar_gkm.bundle.records import LINE_SEPARATOR, key_of
from clinvar_gkm.bundle.sections import SECTIONS
from clinvar_gkm.compressed import INFLATE_ERROR
from clinvar_gkm.errors import ClinvarGkmError

FRAMING_VERSION = 1
MEAN_BLOCK_BYTES = 1 << 18
SCRATCH_BLOCK_BYTES = 1 << 17
MAX_RECORD_BYTES = 1 << 26
MAX_BLOCK_BYTES = 2 * MAX_RECORD_BYTES
OPENING, CLOSING = 254, 255  # in place of a section's number, in the first and the last joint

_SEPARATOR_BYTES = len(LINE_SEPARATOR)
_GZIP = 31  # zlib's code for a gzip wrapper, which has no time or name in it
_LEVEL = 2
_ODDS_PER_BYTE = (1 << 32) // MEAN_BLOCK_BYTES
_HEADER = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff"
_SUBFIELD = b"GK"
# gzip header, extra length, subfield, its length; then version, section, records, sizes, closed.
# The label and a checksum follow.
JOINT_HEAD = struct.Struct("<10sH2sHBBIII?")
_CRC = struct.Struct("<I")
_OWN_FIELDS = JOINT_HEAD.size - 16


class BundleError(ClinvarGkmError):
    """A file is not a well-formed bundle."""


@dataclass(frozen=True, slots=True)
class Block:
    path: Path
    section: str
    first_key: bytes
    records: int
    offset: int
    size: int
    text_size: int
    # It ends where its last line says to, not merely because the section or file did.
    closed: bool

    def compressed(self) -> bytes:
        with self.path.open("rb", buffering=0) as file:
            file.seek(self.offset)
            return file.read(self.size)

    def text(self) -> bytes:
        inflater = isal_zlib.decompressobj(_GZIP)
        try:
            text = inflater.decompress(self.compressed(), self.text_size + 1)
        except INFLATE_ERROR as error:
            raise self._damaged(str(error)) from error
        if not inflater.eof or inflater.unused_data or len(text) != self.text_size:
            raise self._damaged("it is not of the stated size")
        return text

    def lines(self) -> list[bytes]:
        return self.lines_in(self.text())

    def lines_in(self, text: bytes) -> list[bytes]:
        # Reading lines finds their ends with memchr, many times faster than `split` does.
        *whole, last = BytesIO(text).readlines() or [b""]
        lines = [line[:-_SEPARATOR_BYTES] for line in whole] + [last]
        if len(lines) != self.records or not lines[0].startswith(b'    "%b"' % self.first_key):
            raise self._damaged("it does not hold the stated records")
        return lines

    def _damaged(self, cause: str) -> BundleError:
        return BundleError(
            f"{self.path} is damaged in section {self.section}, at byte {self.offset}: {cause}"
        )


def block_ends(lines: list[bytes]) -> list[int]:
    """The positions after which a block ends. A line's chance is in proportion to its length."""
    return [end for end, line in enumerate(lines, 1) if xxh32_intdigest(line) < len(line) * _ODDS_PER_BYTE]


def even_block_ends(lines: list[bytes]) -> list[int]:
    """For scratch files, whose bytes need not follow from their content: it saves hashing each line."""
    sizes = [*accumulate(map(len, lines))]
    limits = range(SCRATCH_BLOCK_BYTES, sum(sizes[-1:]) + SCRATCH_BLOCK_BYTES, SCRATCH_BLOCK_BYTES)
    return sorted({min(bisect_left(sizes, limit) + 1, len(lines)) for limit in limits})


def compress(lines: list[bytes]) -> tuple[bytes, int, bytes]:
    """A block's bytes, its size as text, and its first key."""
    text = LINE_SEPARATOR.join(lines)
    return isal_zlib.compress(text, _LEVEL, _GZIP), len(text), key_of(lines[0])


def punctuation(previous: int, section: int, label: bytes) -> bytes:
    """What stands between two blocks in the text. The opening joint's label is the schema version."""
    if section == OPENING:
        return b'{\n  "schema_version": "%b"' % label
    if section == previous:
        return LINE_SEPARATOR
    close = b"" if previous == OPENING else b"\n  }"
    return close + (b"\n}\n" if section == CLOSING else b',\n  "%b": {\n' % SECTIONS[section].encode())


def joint(
    previous: int,
    section: int,
    label: bytes = b"",
    records: int = 0,
    size: int = 0,
    text_size: int = 0,
    closed: bool = False,
) -> bytes:
    text = punctuation(previous, section, label)
    length = _OWN_FIELDS + len(label) + _CRC.size
    head = JOINT_HEAD.pack(
        _HEADER, length + 4, _SUBFIELD, length, FRAMING_VERSION, section, records, size, text_size, closed
    )
    # gzip's own checksum covers the text alone.
    header = head + label + _CRC.pack(isal_zlib.crc32(head + label))
    stored = struct.pack("<BHH", 1, len(text), len(text) ^ 0xFFFF) + text
    return header + stored + struct.pack("<II", isal_zlib.crc32(text), len(text))


def is_framed(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(JOINT_HEAD.size)
    return head.startswith(_HEADER) and head[12:14] == _SUBFIELD and head[16:17] == bytes([FRAMING_VERSION])


def scan(path: Path) -> tuple[str, list[Block]]:
    """The schema version and every block, from the joints alone."""
    blocks: list[Block] = []
    version, previous = None, OPENING
    with path.open("rb", buffering=512) as file:
        while previous != CLOSING:
            place = f"byte {file.tell()}"
            head = file.read(JOINT_HEAD.size)
            if len(head) < JOINT_HEAD.size:
                raise BundleError(f"{path} ends early: the file is truncated.")
            _, _, _, length, _, section, records, size, text_size, closed = JOINT_HEAD.unpack(head)
            label = file.read(max(length - _OWN_FIELDS - _CRC.size, 0))
            if version is None:
                in_order = section == OPENING
            else:
                in_order = section == CLOSING or previous % OPENING <= section < len(SECTIONS)
            if not in_order or text_size > MAX_BLOCK_BYTES or size > MAX_BLOCK_BYTES or length > 1024:
                raise BundleError(f"{path} is damaged at {place}.")
            expected = joint(previous, section, label, records, size, text_size, closed)
            if head + label + file.read(len(expected) - len(head) - len(label)) != expected:
                raise BundleError(f"{path} is damaged or truncated at {place}.")
            if section == OPENING:
                version = label.decode(errors="replace")
            elif section != CLOSING:
                blocks.append(
                    Block(path, SECTIONS[section], label, records, file.tell(), size, text_size, closed)
                )
                file.seek(size, 1)
            previous = section
        if file.read(1):
            raise BundleError(f"{path} has data after the bundle's end.")
    return version or "", blocks
