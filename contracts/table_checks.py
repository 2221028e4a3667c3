"""Whether the Parquet tables say what the bundle says."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, zip_longest
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from clinvar_gkm.bundle.reader import Bundle
from clinvar_gkm.bundle.sections import SECTIONS
from clinvar_gkm.tables.columns import SECTION_COLUMNS
from clinvar_gkm.tables.parquet import batches_in, row_groups
from clinvar_gkm.tables.sections import table_path

UNREADABLE = (OSError, pa.ArrowException)


class TableRows:
    """Reads a section's table from some row on, to compare it with the bundle block by block."""

    def __init__(self, path: Path, first_row: int) -> None:
        self._path, self._groups = path, _groups_from(path, first_row)
        self._held: pa.Table | None = None

    def differs_from(self, expected: pa.RecordBatch) -> str | None:
        try:
            held = self._held
            while held is None or len(held) < len(expected):
                if (group := next(self._groups, None)) is None:
                    return f"{self._path.name} has too few rows"
                held = group if held is None else pa.concat_tables([held, group])
        except UNREADABLE as error:
            return f"{self._path.name} cannot be read: {error}"
        self._held = held[len(expected) :]
        return first_difference(self._path, held[: len(expected)], pa.Table.from_batches([expected]))


def _groups_from(path: Path, row: int) -> Iterator[pa.Table]:
    status = path.stat()
    metadata, starts = _layout(path, (status.st_ino, status.st_size, status.st_ctime_ns))
    with pq.ParquetFile(path, metadata=metadata, page_checksum_verification=True) as file:
        for number in range(bisect_right(starts, row) - 1, metadata.num_row_groups):
            yield file.read_row_group(number, use_threads=False)[max(row - starts[number], 0) :]


@lru_cache(maxsize=1)
def _layout(path: Path, _version: tuple[int, ...]) -> tuple[pq.FileMetaData, list[int]]:
    """With each row group's first row. Hundreds of jobs read one table, whose footer has megabytes."""
    metadata = pq.read_metadata(path)
    counts = (metadata.row_group(number).num_rows for number in range(metadata.num_row_groups))
    return metadata, [*accumulate(counts, initial=0)]


def first_difference(path: Path, found: pa.Table, expected: pa.Table) -> str | None:
    if found.equals(expected):
        return None
    if found.schema != expected.schema:
        return f"{path.name} does not have the declared columns and types"
    for ours, theirs in zip_longest(found.to_pylist(), expected.to_pylist()):
        if ours is None or theirs is None:
            return f"{path.name} has too {'few' if ours is None else 'many'} rows"
        if columns := [name for name in ours if ours[name] != theirs[name]]:
            key = next((theirs[name] for name in ("id", "scv", "variation_id") if name in theirs), "")
            column = columns[0]
            return f"{path.name}, row {key}: {column} is {ours[column]!r:.80}, not {theirs[column]!r:.80}"
    return f"{path.name} differs"


def shape_problems(bundle: Bundle, folder: Path) -> Iterator[str]:
    """Rows beyond the bundle's, and the tables of absent sections, which no record leads the gate to."""
    counts = bundle.counts()
    for section in SECTIONS:
        path = table_path(folder, section)
        try:
            if pq.read_schema(path) != SECTION_COLUMNS[section].schema:
                yield f"{path.name} does not have the declared columns and types"
            if (rows := pq.read_metadata(path).num_rows) != counts.get(section, 0):
                yield f"{path.name} has {rows:,} rows, and the bundle {counts.get(section, 0):,} records"
        except UNREADABLE as error:
            yield f"{path.name} cannot be read: {error}"


def derived_table_problems(
    path: Path, schema: pa.Schema, derived_again: Iterable[pa.RecordBatch]
) -> Iterator[str]:
    if pq.read_schema(path) != schema:
        yield f"{path.name} does not have the declared columns and types"
        return
    empty = schema.empty_table()
    pairs = zip_longest(
        row_groups(schema, batches_in(path)), row_groups(schema, derived_again), fillvalue=empty
    )
    if problem := next(filter(None, (first_difference(path, *pair) for pair in pairs)), None):
        yield problem
