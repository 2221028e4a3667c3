"""How every Parquet file is written, and the DuckDB connection that sorts and joins them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq

from clinvar_gkm.files import scratch_folder

if TYPE_CHECKING:
    import duckdb

TABLE_FORMAT_VERSION = 1
ROWS_PER_GROUP = 1 << 15
_FORMAT_KEY = "clinvar_gkm.format_version"
# Nearly every value of these differs, so a dictionary would only cost time.
_UNIQUE_COLUMNS = frozenset({"id", "pk", "record", "proposition", "old_hash", "new_hash"})
_SQL_MEMORY = "768MB"
KEYS_PER_SLICE = 1 << 17


def table_writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    path.parent.mkdir(parents=True, exist_ok=True)
    return pq.ParquetWriter(
        path,
        schema.with_metadata({_FORMAT_KEY: str(TABLE_FORMAT_VERSION)}),
        compression="zstd",
        compression_level=1,
        use_dictionary=[name for name in schema.names if name not in _UNIQUE_COLUMNS],
        write_statistics=[name for name in schema.names if name != "record"],
        write_page_checksum=True,
    )


def write_table(path: Path, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    with table_writer(path, schema) as writer:
        for group in row_groups(schema, batches):
            writer.write_table(group)


def row_groups(schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Groups of a fixed size, so that a file's bytes do not depend on how its rows were batched."""
    held = schema.empty_table()
    for batch in batches:
        held = pa.concat_tables([held, pa.Table.from_batches([batch.cast(schema)])])
        while len(held) >= ROWS_PER_GROUP:
            yield held[:ROWS_PER_GROUP].combine_chunks()
            held = held[ROWS_PER_GROUP:]
    if len(held):
        yield held.combine_chunks()


def arrays_of_rows(rows: Sequence[tuple[Any, ...]], types: Collection[pa.DataType]) -> list[pa.Array]:
    columns = zip(*rows, strict=True) if rows else [()] * len(types)
    return [pa.array(column, kind) for column, kind in zip(columns, types, strict=True)]


def batch_of_rows(rows: Sequence[tuple[Any, ...]], schema: pa.Schema) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays(arrays_of_rows(rows, schema.types), schema=schema)


def batches_in(path: Path, columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
    with pq.ParquetFile(path, page_checksum_verification=True) as file:
        for group in range(file.num_row_groups):
            yield from file.read_row_group(group, columns, use_threads=False).to_batches()


def slices(sql: "duckdb.DuckDBPyConnection", keys: str) -> list[tuple[Any, Any]]:
    """The first and the last of each stretch of a query's distinct keys, in order.

    DuckDB cannot spill every step of a join or sort of nested columns, and runs out of memory near a
    million rows. So each query takes only a slice's rows.
    """
    return sql.execute(f"""
        SELECT min(key), max(key)
        FROM (SELECT key, row_number() OVER (ORDER BY key) - 1 AS place FROM ({keys}) AS keys(key))
        GROUP BY place // {KEYS_PER_SLICE} ORDER BY ALL
    """).fetchall()


@contextmanager
def sql_connection(scratch: Path | None) -> Iterator["duckdb.DuckDBPyConnection"]:
    """A connection with bounded memory, which spills to `scratch` and never downloads an extension."""
    import duckdb

    with scratch_folder(scratch) as spill:
        config: dict[str, Any] = {
            "memory_limit": _SQL_MEMORY,
            "threads": 2,  # each thread needs its own share of that memory
            "temp_directory": str(spill / "spill"),
            "autoinstall_known_extensions": False,
            "preserve_insertion_order": False,
        }
        with duckdb.connect(config=config) as connection:
            connection.execute("SET enable_progress_bar = false")
            yield connection
