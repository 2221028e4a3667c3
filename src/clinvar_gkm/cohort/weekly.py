"""A saved query, asked of each release in turn. The tables already written say which releases are due."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from clinvar_gkm.cohort.index import refuse_release_store
from clinvar_gkm.cohort.query import Query
from clinvar_gkm.cohort.run import Answer, Request, Run, started
from clinvar_gkm.documents import Document
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.files import scratch_folder
from clinvar_gkm.mirror.source import open_source
from clinvar_gkm.store import TransientError, open_store
from clinvar_gkm.store.writes import update

_FAILURE = "failure.txt"


class Summary(Document):
    """What a week's table covers, and what it may lack."""

    period: str | None
    assembly: str
    inputs: dict[str, str]
    samples: int
    carrier_rows: int
    carrier_samples: int
    notes: list[str]


class Weekly:
    def __init__(
        self,
        source: str,
        cohort: str,
        query: Path,
        results: str | None = None,
        index: str | None = None,
        reference: Path | None = None,
    ) -> None:
        self.cohort, self.index = cohort, index
        self._source, self._query, self._reference = source, query.expanduser(), reference
        self._results = open_store(results or f"{open_store(cohort).location}/carriers")
        refuse_release_store(self._results)

    def due(self, announced: date | None) -> list[date]:
        """The announced release and any since the last table, so events may be lost, late or repeated."""
        source = open_source(self._source)
        if announced and announced > source.release:
            raise TransientError(f"Release {announced} was announced, and {source.location} lacks it so far.")
        # A line's first release has nothing before it to differ from.
        releases = [each.release for each in source.releases[1:]]
        written = {file.path for file in self._results.list(self._query.stem)}
        done = [each for each in releases if self._table(each) in written]
        last = max(done, default=announced or source.release)
        return [each for each in releases if each not in done and (each >= last or each == announced)]

    @contextmanager
    def started(self, release: date) -> Iterator[Run]:
        query = Query.from_yaml(self._query)
        if query.changed_since or query.changed_until:
            raise ClinvarGkmError(f"{self._query}: remove its dates. A weekly run covers one release.")
        period = open_source(self._source).period(until=release)
        query = query.model_copy(update={"changed_since": period.since, "changed_until": period.until})
        with scratch_folder() as folder:
            table = folder / "carriers.tsv"
            request = Request(self.cohort, query, self._source, None, table, self.index, self._reference)
            with started(request) as run:
                yield run

    def deliver(self, release: date, answer: Answer) -> None:
        """The table goes last, because it marks the release as done."""
        summary = Summary.model_validate(answer, from_attributes=True)
        self._write(f"{release}.json", summary.to_bytes())
        self._results.write(self._table(release), answer.carriers)

    def record_failure(self, cause: Exception) -> str:
        expected = isinstance(cause, ClinvarGkmError | OSError)
        text = f"{cause}\n" if expected else "".join(traceback.format_exception(cause))
        return self._write(_FAILURE, text.encode(errors="replace"))

    def clear_failure(self) -> None:
        if self._results.stat(path := f"{self._query.stem}/{_FAILURE}"):
            self._results.delete(path)

    def _table(self, release: date) -> str:
        return f"{self._query.stem}/{release}.carriers.tsv"

    def _write(self, name: str, content: bytes) -> str:
        update(self._results, path := f"{self._query.stem}/{name}", lambda _: content)
        return self._results.url(path)
