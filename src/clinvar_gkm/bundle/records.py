"""Records as values and as lines: pointers, extensions, empty members and the one JSON encoding.

A line is `    "<key>": <record>`, without the comma that separates it from the next. No key holds a
character that sorts before its closing quote, so sorting lines sorts their keys.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from clinvar_gkm.bundle.sections import PROPOSITIONS

Record = dict[str, Any]

POINTER_PREFIX = "#/"
# Every member that holds a pointer or a list of them, and the sections that it may lead to.
# Free text never stands under these names.
POINTER_TARGETS = {
    "sequenceReference": ("sequenceReference",),
    "location": ("location",),
    "allele": ("allele",),
    "members": ("allele", "copyNumberCount", "copyNumberChange"),
    "gene": ("gene",),
    "concepts": ("condition", "conditionSet", "therapy"),
    "subject": ("variation",),
    "object": ("condition", "conditionSet", "therapy", "therapyGroup"),
    "conditionQualifier": ("condition", "conditionSet"),
    "proposition": tuple(PROPOSITIONS),
    "hasEvidenceLines": ("evidenceLine",),
    "contributor": ("submitter",),
    "targetProposition": ("propositionSomaticClinicalImpact",),
    "hasEvidenceItems": ("scv", "vcv", "rcv"),
}
KEY_PATTERN = rb'[^\x00-"\\]+'
LINE_SEPARATOR = b",\n"
_KEY_START = len(b'    "')
_AFTER_KEY = len(b'": ')
_SORTED = orjson.OPT_SORT_KEYS
# No free text starts as a pointer does, and a quote inside a text has a backslash before it.
_POINTER = re.compile(rb'"#/(?<!\\"#/)(\w+)/([^"\\]+)"')


def pointer(section: str, key: str) -> str:
    return f"{POINTER_PREFIX}{section}/{key}"


def pointer_target(text: str) -> tuple[str, str]:
    """The section and the key that a pointer leads to."""
    _, section, key = text.split("/", 2)
    return section, key


def pointers_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        if value.startswith(POINTER_PREFIX):
            yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from pointers_in(item)


def targets_in(line: bytes) -> list[tuple[bytes, bytes]]:
    """The section and the key of each pointer in a line, without parsing it."""
    return _POINTER.findall(line)


def without_empty(members: Record) -> Record:
    """Drop members that are null or empty; `0` and `false` stay.

    Records are built from the leaves up, so one level at a time is enough.
    """
    return {name: value for name, value in members.items() if value or value == 0}


def extension_list(values: Record) -> list[Record]:
    """Extensions in the given order, without the empty ones."""
    return [{"name": name, "value": value} for name, value in without_empty(values).items()]


def extension_values(record: Record) -> Record:
    return {extension["name"]: extension["value"] for extension in record.get("extensions", ())}


def encode(value: Any) -> bytes:
    return orjson.dumps(value, option=_SORTED)


def encoded(value: Any) -> orjson.Fragment:
    """A value encoded once, to embed in many records."""
    # Copied, because orjson's result keeps its 4 KB buffer however short it is.
    return orjson.Fragment(bytes(memoryview(encode(value))))


def line_of(key: str, record: Record) -> bytes:
    return b'    "%b": %b' % (key.encode(), orjson.dumps(record, None, _SORTED))


def line_start(key: bytes) -> bytes:
    """What the line with this key starts with. It sorts after every line with a smaller key."""
    return b'    "%b"' % key


def key_of(line: bytes) -> bytes:
    return line[_KEY_START : line.index(b'"', _KEY_START)]


def keys_of(lines: Iterable[bytes]) -> list[bytes]:
    return [line[_KEY_START : line.index(b'"', _KEY_START)] for line in lines]


def split_lines(lines: list[bytes]) -> tuple[list[bytes], list[bytes]]:
    """The lines' keys, and their records' JSON."""
    parts = [line.partition(b'": ') for line in lines]
    return [part[0][_KEY_START:] for part in parts], [part[2] for part in parts]


def json_of(line: bytes) -> bytes:
    return line[line.index(b'"', _KEY_START) + _AFTER_KEY :]


def record_of(line: bytes) -> Record:
    record: Record = orjson.loads(json_of(line))
    return record
