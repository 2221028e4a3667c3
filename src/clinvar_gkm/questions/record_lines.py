"""A release's records by key, from its bundle or, in a folder that has none, from its tables."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator
from typing import Protocol

from clinvar_gkm.bundle.reader import Bundle, first_key
from clinvar_gkm.bundle.records import line_start
from clinvar_gkm.questions.database import Database, among


class RecordLines(Protocol):
    def with_keys(self, section: str, keys: Collection[str]) -> Iterator[bytes]:
        """The lines of those keys that the section has, in order."""

    def of_accessions(self, section: str, accessions: Collection[str]) -> Iterator[bytes]:
        """The lines of every statement of these VCVs or RCVs, in order."""


class BundleLines:
    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle

    def with_keys(self, section: str, keys: Collection[str]) -> Iterator[bytes]:
        return self._bundle.lines_for(section, sorted(key.encode() for key in keys))

    def of_accessions(self, section: str, accessions: Collection[str]) -> Iterator[bytes]:
        blocks = self._bundle.sections[section]
        held, lines = -1, []
        for accession in sorted(accessions):
            # An accession is followed by a dot, and `/` is the next character.
            low, high = f"{accession}.".encode(), f"{accession}/".encode()
            first = max(bisect_right(blocks, low, key=first_key) - 1, 0)
            for number in range(first, bisect_left(blocks, high, key=first_key)):
                if number != held:
                    held, lines = number, blocks[number].lines()
                yield from lines[bisect_left(lines, line_start(low)) : bisect_left(lines, line_start(high))]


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
