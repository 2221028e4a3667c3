"""DuckDB over a source's tables. A table is opened, and so fetched and checked, only when it is asked for."""

import glob
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.files import scratch_folder
from clinvar_gkm.mirror.source import Location, Period, Source, open_source

if TYPE_CHECKING:
    import pyarrow as pa

Row = dict[str, Any]
# Up to this many values are written into a filter, which lets DuckDB skip row groups.
FEW = 64


@dataclass(frozen=True)
class Database:
    source: Source
    sql: duckdb.DuckDBPyConnection

    def table(self, name: str) -> str:
        """What stands for the table in a query."""
        return scan_of([self.source.table(name)])

    def changes(self, name: str, period: Period) -> str:
        """The same for a change table, over a period that has at least one release."""
        return scan_of(self.source.change_tables(name, period))

    def tuples(self, query: str) -> list[tuple[Any, ...]]:
        return self.sql.execute(query).fetchall()

    def values(self, query: str) -> list[Any]:
        return [row[0] for row in self.tuples(query)]

    def rows(self, query: str) -> list[Row]:
        found = self.tuples(query)
        names = [column[0] for column in self.sql.description]
        return [dict(zip(names, row, strict=True)) for row in found]


@contextmanager
def open_database(location: Location | Source) -> Iterator[Database]:
    """Not `parquet.sql_connection`: pyarrow's import would take a fifth of the time that `show` has."""
    source = open_source(location)
    with scratch_folder() as spill:
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "temp_directory": str(spill / "spill"),
        }
        with duckdb.connect(config=config) as sql:
            sql.execute("SET enable_progress_bar = false; SET parquet_metadata_cache = true")
            try:
                yield Database(source, sql)
            except duckdb.Error as error:
                raise ClinvarGkmError(f"The query on {source.location} failed. {error}") from error


def read_columns(path: Path, columns: list[str]) -> "pa.Table":
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            return file.read(columns).select(columns)
    except (pa.ArrowException, KeyError) as error:
        raise ClinvarGkmError(f"{path} is not the table that its name says: {error}") from error


def literal(value: str | int) -> str:
    return str(value) if isinstance(value, int) else "'" + value.replace("'", "''") + "'"


def scan_of(paths: Iterable[Path]) -> str:
    listed = ", ".join(literal(glob.escape(str(path))) for path in paths)
    return f"read_parquet([{listed}], hive_partitioning = false)"


def among(expression: str, values: Collection[str] | Collection[int]) -> str:
    """A condition that `expression` is one of `values`, none of which has a line break."""
    if not values:
        return "false"
    if len(values) <= FEW:
        return f"{expression} IN ({', '.join(map(literal, values))})"
    kind = "BIGINT" if isinstance(next(iter(values)), int) else "VARCHAR"
    joined = literal("\n".join(map(str, values)))
    return f"{expression} IN (SELECT unnest(string_split({joined}, chr(10)))::{kind})"


def of_variations(variation_ids: Collection[int]) -> str:
    """A condition on `variants` or `variation`, which are sorted by `id`."""
    if len(variation_ids) > FEW:
        return among("variation_id", variation_ids)
    return among("id", [f"clinvar:{each}" for each in variation_ids])
