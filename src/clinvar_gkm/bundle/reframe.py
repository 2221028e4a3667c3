"""Reading a bundle that lost its framing, say to `gunzip` and `gzip`, by the line layout alone."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import orjson

from clinvar_gkm.bundle.blocks import MAX_RECORD_BYTES, BundleError
from clinvar_gkm.bundle.records import KEY_PATTERN
from clinvar_gkm.bundle.sections import SECTIONS
from clinvar_gkm.bundle.writer import BundleWriter, bundle_writer
from clinvar_gkm.compressed import check_expansion, open_compressed

_VERSION = re.compile(rb'  "schema_version": "([\w.+-]{1,64})"(,?)\n')
_SECTION = re.compile(rb'  "(\w+)": \{\n')
_RECORD = re.compile(rb'    "(' + KEY_PATTERN + rb')": \{')
_BATCH_BYTES = 1 << 20
_MAX_KEY_BYTES = 512


class _Lines:
    def __init__(self, file: BinaryIO, position: Callable[[], int], path: Path) -> None:
        self._file, self._position, self._path = file, position, path
        self._number = self._size = self._checked = 0

    def read(self) -> bytes:
        self._number += 1
        line = self._file.readline(MAX_RECORD_BYTES)
        self._size += len(line)
        if self._size - self._checked > _BATCH_BYTES:
            self._checked = self._size
            check_expansion(self._path, self._size, self._position())
        if len(line) == MAX_RECORD_BYTES:
            raise self.error(f"the line is longer than the limit of {MAX_RECORD_BYTES >> 20} MB")
        if line.endswith(b"\r\n"):
            raise self.error("it has Windows line ends, and a bundle's lines end in LF")
        return line

    def error(self, cause: str) -> BundleError:
        return BundleError(f"{self._path}, line {self._number}: {cause}.")

    def unexpected(self, line: bytes, expected: str) -> BundleError:
        found = repr(line[:60].decode(errors="replace")) if line else "the end of the file"
        return self.error(f"not in a bundle's line layout: expected {expected}, found {found}")


def reframe(source: Path, target: Path) -> None:
    """Write the same text with framing. Anything but the exact layout, sorted by key, is refused."""
    with open_compressed(source) as (file, position):
        lines = _Lines(file, position, source)
        if (line := lines.read()).startswith((BOM_UTF8, BOM_UTF16_LE, BOM_UTF16_BE)):
            raise lines.error("it has a byte order mark, and a bundle is UTF-8 without one")
        if line != b"{\n":
            raise lines.unexpected(line, "'{' alone")
        if not (version := _VERSION.fullmatch(line := lines.read())):
            raise lines.unexpected(line, "schema_version")
        with bundle_writer(target, version[1].decode()) as writer:
            if version[2]:
                _copy_sections(lines, writer)
            for expected, name in ((b"}\n", "'}' and a line end"), (b"", "the end of the file")):
                if (line := lines.read()) != expected:
                    raise lines.unexpected(line, name)


def _copy_sections(lines: _Lines, writer: BundleWriter) -> None:
    remaining = iter(SECTIONS)
    while True:
        if not (opened := _SECTION.fullmatch(line := lines.read())):
            raise lines.unexpected(line, "a section")
        section = opened[1].decode()
        if section not in remaining:
            raise lines.error(f"section {section} is unknown, repeated or out of order")
        batch: list[bytes] = []
        size = 0
        for record in chain(_records(lines), [b""]):
            if not record or size > _BATCH_BYTES:
                writer.add_lines(section, batch)
                batch, size = [], 0
            batch.append(record)
            size += len(record)
        if (line := lines.read()) == b"  }\n":
            return
        if line != b"  },\n":
            raise lines.unexpected(line, "the section's end")


def _records(lines: _Lines) -> Iterator[bytes]:
    previous = b""
    while True:
        line = lines.read()
        if not (start := _RECORD.match(line)) or not line.endswith((b"},\n", b"}\n")):
            raise lines.unexpected(line, "a whole record")
        key = start[1]
        if len(key) > _MAX_KEY_BYTES:
            raise lines.error(f"the key is longer than the limit of {_MAX_KEY_BYTES} bytes")
        _check_json(key, line[start.end() - 1 :].removesuffix(b",\n"), lines)
        if key <= previous:
            fault = "is a duplicate" if key == previous else "is out of order: records must be sorted by key"
            raise lines.error(f"key {key.decode(errors='replace')} {fault}")
        previous = key
        if line.endswith(b"}\n"):
            yield line[:-1]
            return
        yield line[:-2]


def _check_json(key: bytes, record: bytes, lines: _Lines) -> None:
    """Here, where the line is known, so that no later reader meets a record that it cannot parse."""
    try:
        key.decode()
        orjson.dumps(orjson.loads(record))  # writing is what has the lower limit on depth
    except (ValueError, orjson.JSONEncodeError) as error:
        if re.search("recursion|depth", str(error), re.IGNORECASE):
            raise lines.error("the record is nested past the depth limit of 254") from None
        raise lines.error(f"the record is not JSON in UTF-8: {str(error).partition(':')[0]}") from None
