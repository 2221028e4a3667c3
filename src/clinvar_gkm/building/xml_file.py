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

from clinvar_gkm.compressed import check_expansion, open_compressed
from clinvar_gkm.contracts.checks import Check
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.progress import Advance

# Small enough to stay in the processor's cache while it is cut and copied.
CHUNK_BYTES = 1 << 20
# ClinVar's largest record is 3 MB.
MAX_XML_RECORD_BYTES = 1 << 26
# Before the first record, and again after the last.
_MAX_FRAME_BYTES = 1 << 20
_KNOWN_MAJOR = "2"
_QUOTES = ((b"<!--", b"-->"), (b"<![CDATA[", b"]]>"))
_TAG_END = re.compile(rb"\s*>")
_DECLARATION = re.compile(rb"(\xef\xbb\xbf)?\s*(<\?xml\s[^>]*>)?")
_FIRST_RECORD = re.compile(rb"<(VariationArchive|ClinVarSet)[\s>]")
_DATE = re.compile(rb"""\s(?:ReleaseDate|Dated)\s*=\s*["']([^"']*)""")
_XSD = re.compile(rb"(ClinVar_[VR]CV|variation_archive|clinvar_public)_(\d+)\.\d+\.xsd")
# libxml2's own limits, which it words as advice to programmers.
_PARSER_LIMITS = {
    "Excessive depth": "elements are nested past the depth limit of 256",
    "XML_PARSE_HUGE": "a text or attribute passes the limit of 10 MB",
}
_OTHER_FORMS = {
    (b"\xff\xfe", b"\xfe\xff", b"<\0", b"\0<", b"\0\0\xfe\xff"): (
        "saved as UTF-16 or UTF-32. Save it as UTF-8, as NCBI does"
    ),
    (b"PK\x03\x04",): "a zip archive. Unpack it first",
}
IN_A_NAMESPACE = "its records are in an XML namespace, and ClinVar's are in none. Remove the namespace."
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
        data, tag, start = self.data, b"</" + VCV.record, 0
        for low, high in unquoted(data):
            while (low := data.find(tag, low, high)) >= 0:
                low += len(tag)
                if closed := _TAG_END.match(data, low):
                    yield start, data[start : closed.end()]
                    start = closed.end()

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


def unquoted(data: bytes) -> Iterator[tuple[int, int]]:
    """The start and end of each stretch outside comments and CDATA sections."""
    low = at = 0
    # One rare byte is found many times faster than `<!` is.
    while (at := data.find(b"!", at) + 1) > 0:
        for opening, closing in _QUOTES:
            if data.startswith(opening, max(at - 2, 0)):
                yield low, at - 2
                if (at := data.find(closing, at - 2 + len(opening))) < 0:
                    return
                low = at = at + len(closing)
                break
    yield low, len(data)


def _without_quoted(data: bytes) -> bytes:
    return b"".join(data[low:high] for low, high in unquoted(data) if low < high)


def _end_of_records(data: bytes, kind: Format) -> int:
    """Where the last whole record ends; 0 if none does."""
    tag, end = b"</" + kind.record, 0
    for low, high in unquoted(data):
        while (high := data.rfind(tag, low, high)) >= 0:
            if closed := _TAG_END.match(data, high + len(tag)):
                end = closed.end()
                break
    return end


class XmlFile:
    def __init__(self, path: Path, kind: Format) -> None:
        self.path, self._kind = path, kind
        if path.is_fifo():
            raise ClinvarGkmError(f"{path} is a pipe, and XML is read more than once. Name the file itself.")
        with open_compressed(path) as (file, _):
            self._head = self._find_head(self._read(file, _MAX_FRAME_BYTES))
        preamble = _without_quoted(self._head)
        if (xsd := _XSD.search(preamble)) and xsd[2].decode() != _KNOWN_MAJOR:
            age = "the format that ClinVar used before 2024" if xsd[2] == b"1" else "newer than this program"
            raise Check.UNKNOWN_XSD_VERSION.broken(
                f"{path} follows {xsd[0].decode()}, which is {age}. XSD version {_KNOWN_MAJOR} is needed."
            )
        self.release_date = self._date_in(preamble)
        declared = _DECLARATION.match(self._head)
        assert declared
        # A byte order mark outranks the declaration, which an editor leaves as it was.
        self._declaration = declared[1] or b" ".join((declared[2] or b"").split())
        self._opening = self._declaration + self._head[declared.end() :]
        self._parse_frame(b"")

    def chunks(self, advance: Advance = lambda _: None) -> Generator[Chunk, None, None]:
        """`advance` is told the bytes read of the file as it is on disk."""
        with open_compressed(self.path) as (file, position):
            offset, rest, reported = len(self._read(file, len(self._head))), b"", 0
            # Doubling keeps the searches through a long record in proportion to it.
            while more := self._read(
                file, min(max(CHUNK_BYTES, len(rest)), MAX_XML_RECORD_BYTES - len(rest))
            ):
                rest += more
                check_expansion(self.path, offset + len(rest), position())
                if end := _end_of_records(rest, self._kind):
                    yield Chunk(self.path, offset, self._declaration, rest[:end])
                    offset, rest = offset + end, rest[end:]
                elif len(rest) >= MAX_XML_RECORD_BYTES:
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
        first = next(filter(None, (_FIRST_RECORD.search(data, *span) for span in unquoted(data))), None)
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
        for signatures, cause in _OTHER_FORMS.items():
            if data.startswith(signatures):
                raise Check.MALFORMED_XML.broken(f"{self.path} is {cause}.")
        if re.search(rb"<[\w.-]{1,64}:" + self._kind.record, data):
            raise Check.MALFORMED_XML.broken(f"{self.path}: {IN_A_NAMESPACE}")
        start = " ".join(data[:200].decode(errors="replace").split())[:100]
        raise Check.FILE_ENDS_EARLY.broken(
            f"{self.path} holds no {self._kind.record.decode()} record in its first megabyte: "
            f"it is cut short, or is not ClinVar {self._kind.name} XML. It starts: {start!r}"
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
        markup = _without_quoted(tail).strip()
        if b"<" + self._kind.record in markup:
            raise self._ends_early("its last record is not closed")
        if len(markup) > _MAX_FRAME_BYTES:
            raise Check.MALFORMED_XML.broken(
                f"{self.path}: what follows its last record passes the limit of {_MAX_FRAME_BYTES >> 20} MB."
            )
        parser = self._parse_frame(tail)
        try:
            parser.close()
        except etree.XMLSyntaxError:
            raise self._ends_early("its root element is not closed") from None

    def _parse_frame(self, tail: bytes) -> etree.XMLPullParser:
        parser = etree.XMLPullParser(events=(), resolve_entities=False, remove_comments=True)
        try:
            parser.feed(self._opening + b"<records/>" + tail)
        except etree.XMLSyntaxError as error:
            raise self._bad_frame(error) from None
        return parser

    def _bad_frame(self, error: etree.XMLSyntaxError) -> ClinvarGkmError:
        if re.search(rb"(?i)utf-?(16|32)", self._declaration):
            return Check.MALFORMED_XML.broken(
                f'{self.path} declares an encoding that it is not saved in. Make it encoding="UTF-8".'
            )
        return _malformed(self.path, ", outside its records", error)

    def _ends_early(self, cause: str) -> ClinvarGkmError:
        return Check.FILE_ENDS_EARLY.broken(
            f"{self.path} ends early: {cause}, so it is truncated. Download it again."
        )


def _malformed(path: Path, place: str, error: etree.XMLSyntaxError) -> ClinvarGkmError:
    # libxml2's own line numbers count from the record's start.
    cause = re.sub(r",? line \d+(, column \d+)?", "", error.msg).strip()
    cause = next((ours for theirs, ours in _PARSER_LIMITS.items() if theirs in cause), cause)
    return Check.MALFORMED_XML.broken(f"{path}{place}: malformed XML: {cause}.")
