"""Reading a bundle: whole sections in order, or single records by key."""

import hashlib
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Self

from clinvar_gkm.bundle.blocks import CLOSING, OPENING, Block, is_framed, punctuation, scan
from clinvar_gkm.bundle.records import (
    Record,
    key_of,
    line_start,
    pointer,
    pointer_target,
    pointers_in,
    record_of,
)
from clinvar_gkm.bundle.reframe import reframe
from clinvar_gkm.bundle.sections import SECTIONS
from clinvar_gkm.compressed import check_expansion
from clinvar_gkm.files import scratch_folder
from clinvar_gkm.progress import Advance

first_key = attrgetter("first_key")


@dataclass(frozen=True)
class Bundle:
    path: Path
    schema_version: str
    # Every section, in file order; an absent one has no blocks.
    sections: dict[str, list[Block]]

    @classmethod
    def framed(cls, path: Path) -> Self:
        """Open a bundle that this package wrote. `open_bundle` takes any."""
        version, blocks = scan(path.absolute())
        sections: dict[str, list[Block]] = {section: [] for section in SECTIONS}
        for block in blocks:
            sections[block.section].append(block)
        return cls(path, version, sections)

    def counts(self) -> dict[str, int]:
        return {
            name: sum(block.records for block in blocks) for name, blocks in self.sections.items() if blocks
        }

    def text_size(self) -> int:
        return sum(text_size(blocks) for blocks in self.sections.values())

    def content_sha256(self, advance: Advance = lambda _: None) -> str:
        """The SHA-256 of the uncompressed bytes."""
        digest = hashlib.sha256(punctuation(OPENING, OPENING, self.schema_version.encode()))
        previous = OPENING
        for number, blocks in enumerate(self.sections.values()):
            for block in blocks:
                digest.update(punctuation(previous, number, b""))
                digest.update(block.text())
                previous = number
                advance(block.text_size)
        digest.update(punctuation(previous, CLOSING, b""))
        return digest.hexdigest()

    def records(self, section: str) -> Iterator[tuple[str, Record]]:
        for block in self.sections[section]:
            for line in block.lines():
                yield key_of(line).decode(), record_of(line)

    def lines_for(self, section: str, sorted_keys: Iterable[bytes]) -> Iterator[bytes]:
        """The lines of those keys that the section has. Each block is inflated once at most."""
        blocks = self.sections[section]
        held, lines = -1, []
        for key in sorted_keys:
            number = bisect_right(blocks, key, key=first_key) - 1
            if number != held:
                held, lines = number, blocks[number].lines()
            start = line_start(key)
            position = bisect_left(lines, start)
            if position < len(lines) and lines[position].startswith(start):
                yield lines[position]

    def get(self, section: str, keys: Iterable[str]) -> dict[str, Record]:
        lines = self.lines_for(section, sorted(key.encode() for key in keys))
        return {key_of(line).decode(): record_of(line) for line in lines}

    def resolve(self, pointers: Iterable[str]) -> dict[str, Record]:
        """The records that these pointers lead to. A dangling pointer is left out."""
        keys = defaultdict(set)
        for section, key in map(pointer_target, pointers):
            keys[section].add(key)
        return {
            pointer(section, key): record
            for section in keys.keys() & self.sections
            for key, record in self.get(section, keys[section]).items()
        }

    def closure(
        self, pointers: Iterable[str], edit: Callable[[Record], None] = lambda _: None
    ) -> dict[str, dict[str, Record]]:
        """By section and key: the records at these pointers, and all that their own pointers lead to.

        `edit` may change each record before its pointers are followed.
        """
        found: dict[str, dict[str, Record]] = defaultdict(dict)
        seen = wanted = set(pointers)
        while wanted:
            records = self.resolve(wanted)
            for target, record in records.items():
                section, key = pointer_target(target)
                edit(record)
                found[section][key] = record
            wanted = set(pointers_in(records)) - seen
            seen = seen | wanted
        return dict(found)


@contextmanager
def open_bundle(path: Path, scratch: Path | None = None) -> Iterator[Bundle]:
    """Open any bundle. One that was unzipped or zipped again is first copied to `scratch`, framed."""
    if is_framed(path):
        bundle = Bundle.framed(path)
        check_expansion(path, bundle.text_size(), path.stat().st_size)
        yield bundle
        return
    with scratch_folder(scratch) as folder:
        reframe(path, folder / path.name)
        yield Bundle.framed(folder / path.name)


def text_size(blocks: Iterable[Block]) -> int:
    return sum(block.text_size for block in blocks)


def batched(blocks: Sequence[Block], batch_bytes: int) -> Iterator[list[Block]]:
    """Consecutive blocks, in groups of about `batch_bytes` of text."""
    batch, size = [], 0
    for block in blocks:
        batch.append(block)
        size += block.text_size
        if size >= batch_bytes:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
