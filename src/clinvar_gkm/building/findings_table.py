"""The findings table: every logged breach of a contract, once, in order."""

from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa

from clinvar_gkm.contracts.checks import Finding
from clinvar_gkm.tables.parquet import (
    ROWS_PER_GROUP,
    batch_of_rows,
    sql_connection,
    table_writer,
    write_table,
)

FINDINGS_SCHEMA = pa.schema(dict.fromkeys(Finding._fields, pa.string()))


class FindingsLog:
    """Keeps findings on disk: a change at NCBI can give one for every record."""

    def __init__(self, scratch: Path) -> None:
        self._unsorted = scratch / "findings.parquet"
        self._writer = table_writer(self._unsorted, FINDINGS_SCHEMA)
        self._held: list[Finding] = []

    def add(self, findings: Iterable[Finding]) -> None:
        self._held += findings
        if len(self._held) >= ROWS_PER_GROUP:
            self._flush()

    def write(self, path: Path) -> dict[str, int]:
        """Write the table, and return the count for each check."""
        self._flush()
        self._writer.close()
        with sql_connection(self._unsorted.parent) as sql:
            rows = sql.read_parquet(str(self._unsorted)).distinct().order("ALL")
            write_table(path, FINDINGS_SCHEMA, rows.to_arrow_reader(ROWS_PER_GROUP))
            counts = sql.execute(
                'SELECT "check", count(*) FROM read_parquet(?) GROUP BY ALL ORDER BY ALL', [str(path)]
            )
            return dict(counts.fetchall())

    def close(self) -> None:
        self._writer.close()

    def _flush(self) -> None:
        self._writer.write_batch(batch_of_rows(self._held, FINDINGS_SCHEMA))
        self._held = []
