"""Cutting a ClinVar XML file into chunks of whole records, without parsing them.

What stands around the records (a release, an `efetch` reply, the user's own root, or nothing) is
checked once. Chunks are parsed without it, so no DTD is read and no entity is ever loaded.
"""

import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import BinaryIO, NamedTuple

from lxml import etree

from clinvar_gkm.compressed import open_compressed
from clinvar_gkm.contracts.checks import Check
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.progress import Advance

CHUNK_BYTES = 1 << 24
# ClinVar's largest record is 3 MB.
MAX_XML_RECORD_BYTES = 1 << 26
_MAX_HEAD_BYTES = 1 << 20
_KNOWN_MAJOR = "2"
_COMMENT = re.compile(rb"<!--.*?-->", re.DOTALL)
_DECLARATION = re.compile(rb"(?:\xef\xbb\xbf)?\s*(<\?xml\s[^>]*>)?")
_FIRST_RECORD = re.compile(rb"<!--.*?-->|<(VariationArchive|ClinVarSet)[\s>]", re.DOTALL)
_DATE = re.compile(rb"""\s(?:ReleaseDate|Dated)\s*=\s*["']([^"']*)""")
_XSD = re.compile(rb"(ClinVar_[VR]CV|variation_archive|clinvar_public)_(\d+)\.\d+\.xsd")
_HOLDER = b'<r xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">'
_PARSER = etree.XMLParser(
    remove_blank_text=True, remove_comments=True, remove_pis=True, resolve_entities=False, collect_ids=False
)


class Format(NamedTuple):
    name: str
    record: bytes


VCV, RCV = Format("VCV", b"VariationArchive"), Format("RCV", b"ClinVarSet")


@dataclass(frozen=True)
class Chunk:
    path: Path
    # Of `data`, in the uncompressed file.
    offset: int
    declaration: bytes
    data: bytes

    def records(self) -> Iterator[tuple[int, bytes]]:
        """Each record's place in the chunk, and its XML with whatever stands before it."""
        start = 0
        while start < len(self.data):
            end = record_end(self.data, VCV, start, last=False) or len(self.data)
            yield start, self.data[start:end]
            start = end

    def parse(self, xml: bytes) -> "etree._Element":
        """An element that holds this part of the chunk."""
        return etree.fromstring(b"".join((self.declaration, _HOLDER, xml, b"</r>")), _PARSER)

    def malformed(self, position: int, error: etree.XMLSyntaxError) -> ClinvarGkmError:
        return _malformed(self.path, f", line {self.line_at(position) + (error.lineno or 1) - 1}", error)

    def line_at(self, position: int) -> int:
        """Reads the file again: only an error needs a line number."""
        remaining, line = self.offset + position, 1
        with open_compressed(self.path) as (file, _):
            while remaining and (data := file.read(min(remaining, CHUNK_BYTES))):
                line += data.count(b"\n")
                remaining -= len(data)
        return line


def record_end(data: bytes, kind: Format, start: int, last: bool) -> int:
    """Where the first or last whole record after `start` ends; 0 if none does."""
    tag = b"</" + kind.record
    low, high = start, len(data)
    while (found := data.rfind(tag, start, high) if last else data.find(tag, low)) >= 0:
        end = data.find(b">", found) + 1
        if end and not data[found + len(tag) : end - 1].strip() and not _is_quoted(data, start, found):
            return end
        low, high = found + 1, found
    return 0


def _is_quoted(data: bytes, start: int, position: int) -> bool:
    """Whether `position` is inside a comment or CDATA section."""
    while (start := data.find(b"!", start, position) + 1) > 0:
        for opening, closing in ((b"<!--", b"-->"), (b"<![CDATA[", b"]]>")):
            if data.startswith(opening, max(start - 2, 0)):
                start = data.find(closing, start, position)
                if start < 0:
                    return True
                break
    return False


def without_comments(data: bytes) -> bytes:
    return _COMMENT.sub(b"", data) if b"<!--" in data else data


class XmlFile:
    def __init__(self, path: Path, kind: Format) -> None:
        self.path, self._kind = path, kind
        with open_compressed(path) as (file, _):
            self._head = self._find_head(self._read(file, _MAX_HEAD_BYTES))
        preamble = without_comments(self._head)
        if (xsd := _XSD.search(preamble)) and xsd[2].decode() != _KNOWN_MAJOR:
            age = "the format that ClinVar used before 2024" if xsd[2] == b"1" else "newer than this program"
            raise Check.UNKNOWN_XSD_VERSION.broken(
                f"{path} follows {xsd[0].decode()}, which is {age}. XSD version {_KNOWN_MAJOR} is needed."
            )
        self.release_date = self._date_in(preamble)

    def chunks(self, advance: Advance = lambda _: None) -> Generator[Chunk, None, None]:
        """`advance` is told the bytes read of the file as it is on disk."""
        declared = _DECLARATION.match(self._head)
        declaration = b" ".join((declared[1] or b"").split()) if declared else b""
        with open_compressed(self.path) as (file, position):
            offset, rest, reported = len(self._read(file, len(self._head))), b"", 0
            while more := self._read(file, CHUNK_BYTES):
                rest += more
                if end := record_end(rest, self._kind, 0, last=True):
                    yield Chunk(self.path, offset, declaration, rest[:end])
                    offset, rest = offset + end, rest[end:]
                elif len(rest) > MAX_XML_RECORD_BYTES:
                    raise ClinvarGkmError(
                        f"{self.path}: the record at byte {offset:,} passes the limit of "
                        f"{MAX_XML_RECORD_BYTES >> 20} MB. ClinVar's largest is about 3 MB."
                    )
                advance(position() - reported)
                reported = position()
        self._check_frame(rest)

    def _read(self, file: BinaryIO, size: int) -> bytes:
        try:
            return file.read(size)
        except EOFError:
            raise self._ends_early("its compression is cut short") from None

    def _find_head(self, data: bytes) -> bytes:
        first = next((found for found in _FIRST_RECORD.finditer(data) if found[1]), None)
        if first and first[1] == self._kind.record:
            return data[: first.start()]
        if first:
            other, advice = (
                (RCV, "pass it with --rcv") if self._kind is VCV else (VCV, "--rcv takes ClinVarRCVRelease")
            )
            raise Check.MALFORMED_XML.broken(
                f"{self.path} is {other.name} XML, and {self._kind.name} XML is needed here: {advice}."
            )
        if not data.strip():
            raise Check.FILE_ENDS_EARLY.broken(f"{self.path} is empty.")
        if data.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise Check.MALFORMED_XML.broken(
                f"{self.path} is saved as UTF-16. Save it as UTF-8, as NCBI does."
            )
        start = " ".join(data[:200].decode(errors="replace").split())[:100]
        raise Check.FILE_ENDS_EARLY.broken(
            f"{self.path} holds no {self._kind.record.decode()} record: it is cut short, or is not "
            f"ClinVar {self._kind.name} XML. It starts: {start!r}"
        )

    def _date_in(self, preamble: bytes) -> date | None:
        if not (stated := _DATE.search(preamble)):
            return None
        text = stated[1].decode(errors="replace")
        try:
            return date.fromisoformat(text[:10])
        except ValueError:
            raise Check.MALFORMED_XML.broken(
                f"{self.path} is dated {text!r}, which is not YYYY-MM-DD."
            ) from None

    def _check_frame(self, tail: bytes) -> None:
        if b"<" + self._kind.record in without_comments(tail):
            raise self._ends_early("its last record is not closed")
        declared = _DECLARATION.match(self._head)
        frame = (declared[1] or b"") + self._head[declared.end() :] if declared else self._head
        parser = etree.XMLPullParser(resolve_entities=False)
        try:
            parser.feed(frame + b"<records/>" + tail)
        except etree.XMLSyntaxError as error:
            raise _malformed(self.path, ", outside its records", error) from None
        try:
            parser.close()
        except etree.XMLSyntaxError:
            raise self._ends_early("its root element is not closed") from None

    def _ends_early(self, cause: str) -> ClinvarGkmError:
        return Check.FILE_ENDS_EARLY.broken(
            f"{self.path} ends early: {cause}, so it is truncated. Download it again."
        )


def _malformed(path: Path, place: str, error: etree.XMLSyntaxError) -> ClinvarGkmError:
    # libxml2's own line numbers count from the record's start.
    cause = re.sub(r",? line \d+(, column \d+)?", "", error.msg).strip()
    return Check.MALFORMED_XML.broken(f"{path}{place}: malformed XML: {cause}.")
