"""A record as it was in an earlier release, from whichever published file still has it.

The change log gives each state's hash, and a state is used only if it has that hash.
"""

from collections.abc import Iterator
from datetime import date
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

from clinvar_gkm.bundle.reader import Bundle
from clinvar_gkm.bundle.records import Record, json_of, record_of
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.mirror.cache import is_at_hand
from clinvar_gkm.questions.database import Database
from clinvar_gkm.questions.record_lines import BundleLines, RecordLines, record_lines
from clinvar_gkm.store.index import Release, StoredFile

# A larger file is downloaded only on request: a full is several gigabytes.
UNASKED_BYTES = 500_000_000


class State(NamedTuple):
    section: str
    key: str
    sha256: str
    # The release that wrote it, or None if it dates from the line's start.
    since: date | None
    # The release that replaced it, or None if it still stands.
    until: date | None


class PastRecords:
    def __init__(self, database: Database, download: bool) -> None:
        self._database, self._download = database, download
        self._opened: dict[StoredFile, RecordLines | str] = {}
        # Why some states could not be had.
        self.obstacles: set[str] = set()

    def get(self, state: State) -> Record | None:
        obstacles = []
        for place in self._places(state):
            if isinstance(place, str):
                obstacles.append(place)
                continue
            for line in place.with_keys(state.section, [state.key]):
                if sha256(json_of(line)).hexdigest() == state.sha256:
                    return record_of(line)
        self.obstacles.update(obstacles or ["The store no longer has a file that holds them."])
        return None

    def _places(self, state: State) -> Iterator[RecordLines | str]:
        """Where to look, cheapest first. A text says why a place cannot be looked in."""
        if state.until is None and self._database.source.is_local:
            yield self._newest
        if isinstance(self._published, str):
            yield self._published
            return
        start, end = state.since or date.min, state.until or date.max
        standing = [entry for entry in self._published if start <= entry.release < end]
        deltas = [entry.delta for entry in standing if entry.release == state.since]
        # The oldest full first: the line's first is kept for good, and answers for the most records.
        for file in filter(None, (*deltas, *(entry.full for entry in standing))):
            if file not in self._opened:
                self._opened[file] = self._open(file)
            yield self._opened[file]

    @cached_property
    def _newest(self) -> RecordLines:
        return record_lines(self._database)

    @cached_property
    def _published(self) -> list[Release] | str:
        try:
            return self._database.source.published()
        except ClinvarGkmError as error:
            return str(error)

    def _open(self, file: StoredFile) -> RecordLines | str:
        source = self._database.source
        if not (self._download or file.size <= UNASKED_BYTES or is_at_hand(source.store, file)):
            return f"Give --download to fetch the files of over {UNASKED_BYTES // 10**6} MB that hold them."
        try:
            return BundleLines(Bundle.framed(source.fetch(file)))
        except ClinvarGkmError as error:
            return str(error)
