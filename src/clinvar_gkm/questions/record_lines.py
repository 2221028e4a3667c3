"""A release's records by key, from its bundle or, in a folder that has none, from its tables."""

import os
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

from clinvar_gkm.bundle.blocks import Block
from clinvar_gkm.bundle.reader import Bundle, batched
from clinvar_gkm.bundle.records import LINE_SEPARATOR, line_start
from clinvar_gkm.questions.database import Database, among

# From one key, up to but not including another.
_Range = tuple[bytes, bytes]
_THREADS = min(os.cpu_count() or 1, 4)
# With more, the allocator returns each batch to the system and faults the next one in.
_BYTES_PER_THREAD = 1 << 20


class RecordLines(Protocol):
    def with_keys(self, section: str, keys: Collection[str]) -> Iterator[bytes]:
        """The lines of those keys that the section has, in order."""

    def of_accessions(self, section: str, accessions: Collection[str]) -> Iterator[bytes]:
        """The lines of every statement of these VCVs or RCVs, in order."""


class BundleLines:
    """A gene's records lie all over a bundle, a few to a block. So blocks are inflated side by side, and
    searched without being split into lines."""

    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle

    def with_keys(self, section: str, keys: Collection[str]) -> Iterator[bytes]:
        # No key has a character that sorts before `#`.
        return self._within(section, sorted((key.encode(), f"{key}#".encode()) for key in keys))

    def of_accessions(self, section: str, accessions: Collection[str]) -> Iterator[bytes]:
        # An accession is followed by a dot, and `/` is the next character.
        return self._within(
            section, sorted((f"{each}.".encode(), f"{each}/".encode()) for each in accessions)
        )

    def _within(self, section: str, ranges: list[_Range]) -> Iterator[bytes]:
        blocks = self._bundle.sections[section]
        first_keys = [block.first_key for block in blocks]
        by_block: dict[int, list[_Range]] = defaultdict(list)
        for low, high in ranges:
            for number in range(max(bisect_right(first_keys, low) - 1, 0), bisect_left(first_keys, high)):
                by_block[number].append((low, high))
        for text, own in zip(_texts([blocks[number] for number in by_block]), by_block.values(), strict=True):
            end = 0
            for low, high in own:
                start = end = _first_line_from(text, line_start(low), end)
                limit = line_start(high)
                while end < len(text) and text[end : end + len(limit)] < limit:
                    end = _next_line(text, end)
                if start < end:
                    yield from text[start:end].removesuffix(LINE_SEPARATOR).split(LINE_SEPARATOR)


def _texts(blocks: list[Block]) -> Iterator[bytes]:
    """A batch at a time: a thread that ran beside the caller would mostly wait for the interpreter's lock."""
    with ThreadPoolExecutor(_THREADS) as pool:
        for batch in batched(blocks, _THREADS * _BYTES_PER_THREAD):
            shares = batched(batch, _BYTES_PER_THREAD)
            for texts in list(pool.map(lambda share: [*map(Block.text, share)], shares)):
                yield from texts


def _first_line_from(text: bytes, start: bytes, low: int) -> int:
    """Where the first line that does not sort before `start` begins. `low` is a line's beginning."""
    high, middle = len(text), low  # wanted records often follow each other
    while low < high:
        if text[middle : middle + len(start)] < start:
            low = _next_line(text, middle)
        else:
            high = middle
        middle = text.rfind(b"\n", low, (low + high) // 2) + 1 or low
    return low


def _next_line(text: bytes, place: int) -> int:
    return text.find(b"\n", place) + 1 or len(text)


class TableLines:
    def __init__(self, database: Database) -> None:
        self._database = database

    def with_keys(self, section: str, keys: Collection[str]) -> Iterator[bytes]:
        return self._lines(section, among("id", keys))

    def of_accessions(self, section: str, accessions: Collection[str]) -> Iterator[bytes]:
        table, chosen = self._database.table(section), among("split_part(id, '.', 1)", accessions)
        return self.with_keys(section, self._database.values(f"SELECT id FROM {table} WHERE {chosen}"))

    def _lines(self, section: str, condition: str) -> Iterator[bytes]:
        query = f"SELECT id, record FROM {self._database.table(section)} WHERE {condition} ORDER BY id"
        with self._database.sql.cursor() as cursor:
            cursor.execute(query)
            while rows := cursor.fetchmany(1024):
                yield from (b"%b: %b" % (line_start(key.encode()), text.encode()) for key, text in rows)


def record_lines(database: Database) -> RecordLines:
    source = database.source
    return BundleLines(Bundle.framed(source.bundle())) if source.has_bundle else TableLines(database)
