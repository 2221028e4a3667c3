"""Deriving a release's change tables from its baseline, its own tables and its change log.

The baseline's tables are not needed. They are the new ones, with each changed record put back.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from clinvar_gkm.bundle.reader import Bundle
from clinvar_gkm.bundle.records import Record
from clinvar_gkm.bundle.sections import PROPOSITIONS
from clinvar_gkm.bundle.writer import bundle_writer
from clinvar_gkm.files import scratch_folder
from clinvar_gkm.tables.columns import DATE
from clinvar_gkm.tables.flat import (
    FLAT_QUERIES,
    FLAT_SCHEMAS,
    IDENTITY_COLUMNS,
    JOINED_SECTIONS,
    SPDIS,
    attach_tables,
)
from clinvar_gkm.tables.parquet import slices, sql_connection
from clinvar_gkm.tables.reclassifications import RECLASSIFICATION_COLUMNS, STATE_COLUMNS, reclassifications_of
from clinvar_gkm.tables.sections import write_section_tables
from clinvar_gkm.tables.submission_changes import SUBMISSION_CHANGE_COLUMNS, submission_change
from clinvar_gkm.workers import Workers

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_RELEASES = {"baseline_release": DATE, "compare_release": DATE}
CHANGE_SCHEMAS = {
    "reclassifications": pa.schema(_RELEASES | RECLASSIFICATION_COLUMNS | IDENTITY_COLUMNS),
    "submission_changes": pa.schema(_RELEASES | SUBMISSION_CHANGE_COLUMNS | IDENTITY_COLUMNS),
}
_ROWS_PER_BATCH = 4096
_IDENTITY = ", ".join(IDENTITY_COLUMNS)
_STATE = ", ".join(STATE_COLUMNS)
_SUBMISSION = """
    id, scv, version, variation_id, submitter_id, submitter, condition, kind, classification, review_status,
    stars, assertion_type, significance
"""
_SIDES = "CASE WHEN was.id IS NOT NULL THEN was END AS old, CASE WHEN now.id IS NOT NULL THEN now END AS new"

_TOUCHED = f"""
    CREATE TABLE touched_variations AS
        SELECT variation_id FROM before_variation
        UNION SELECT variation_id FROM new_variation
        WHERE id IN (SELECT pk FROM log WHERE section = 'variation');
    CREATE TABLE touched_scvs AS
        SELECT accession FROM before_scv
        UNION SELECT accession FROM new_scv
        WHERE id IN (SELECT pk FROM log WHERE section = 'scv')
            OR proposition IN (
                SELECT pk FROM log WHERE section IN {tuple(PROPOSITIONS)} AND change_type = 'U'
            );
"""
_VARIATION_PAIRS = f"""
    SELECT coalesce(now.variation_id, was.variation_id) AS key, key AS variation_id, {_SIDES}
    FROM (SELECT id, variation_id, {_STATE} FROM before_variation WHERE variation_id IN (FROM slice)) AS was
    FULL JOIN (SELECT id, variation_id, {_STATE} FROM new_variation WHERE variation_id IN (FROM slice)) AS now
        ON was.id = now.id
"""
_SUBMISSION_PAIRS = f"""
    WITH scv AS (FROM old_scv WHERE accession IN (FROM slice))
    SELECT coalesce(now.scv, was.scv) AS key, coalesce(now.variation_id, was.variation_id) AS variation_id,
        {_SIDES}
    FROM (SELECT {_SUBMISSION} FROM ({FLAT_QUERIES["submissions"]})) AS was
    FULL JOIN (SELECT {_SUBMISSION} FROM new_submissions WHERE scv IN (FROM slice)) AS now
        ON was.scv = now.scv
"""
_IDENTITIES = f"""
    SELECT {_IDENTITY} FROM new_variants WHERE variation_id IN (SELECT variation_id FROM pairs)
    UNION ALL SELECT {_IDENTITY} FROM (
        WITH variation AS (
            FROM before_variation
            WHERE variation_id IN (SELECT variation_id FROM pairs)
                AND id IN (SELECT pk FROM log WHERE section = 'variation' AND change_type = 'D')
        ), spdis AS ({SPDIS})
        FROM ({FLAT_QUERIES["variants"]})
    )
"""


@dataclass(frozen=True)
class Comparison:
    old: Bundle
    new: Bundle
    baseline_release: date
    release: date
    # The folder of the new bundle's tables.
    tables: Path
    change_log: Path


@contextmanager
def change_tables(
    comparison: Comparison, scratch: Path, workers: Workers
) -> Iterator[dict[str, Iterator[pa.RecordBatch]]]:
    """Each change table's rows, by its name. Read one to its end before the next."""
    with scratch_folder(scratch) as folder, sql_connection(scratch) as sql:
        sql.read_parquet(str(comparison.change_log)).create_view("log")
        write_section_tables(
            _records_before(comparison.old, sql, folder / "before.gz"), folder, workers, JOINED_SECTIONS
        )
        attach_tables(sql, folder, JOINED_SECTIONS, "before_")
        attach_tables(sql, comparison.tables, [*JOINED_SECTIONS, *FLAT_SCHEMAS], "new_")
        for section in JOINED_SECTIONS:
            sql.execute(f"""
                CREATE VIEW {"old_scv" if section == "scv" else section} AS
                FROM new_{section} ANTI JOIN (SELECT pk FROM log WHERE section = '{section}') ON id = pk
                UNION ALL FROM before_{section}
            """)
        sql.execute(_TOUCHED)
        yield {
            "reclassifications": _reclassifications(sql, comparison),
            "submission_changes": _submission_changes(sql, comparison),
        }


def _records_before(old: Bundle, sql: "DuckDBPyConnection", path: Path) -> Bundle:
    """The old versions of the records that were updated or deleted."""
    with bundle_writer(path) as writer:
        for section in JOINED_SECTIONS:
            changed = sql.sql(
                f"SELECT pk::BLOB FROM log WHERE section = '{section}' AND change_type != 'A' ORDER BY pk"
            )
            keys = (key for batch in changed.to_arrow_reader(_ROWS_PER_BATCH) for key in batch[0].to_pylist())
            lines = old.lines_for(section, keys)
            while batch := list(islice(lines, _ROWS_PER_BATCH)):
                writer.add_lines(section, batch)
    return Bundle.framed(path)


def _pairs(sql: "DuckDBPyConnection", touched: str, query: str) -> Iterator[pa.RecordBatch]:
    """The old and new side of each touched key, in order, with its variation's identity."""
    for ends in slices(sql, f"FROM {touched}"):
        sql.execute(
            f"CREATE OR REPLACE TABLE slice AS FROM {touched} AS keys(key) WHERE key BETWEEN ? AND ?", ends
        )
        sql.execute(f"CREATE OR REPLACE TABLE pairs AS {query}")
        sql.execute(f"CREATE OR REPLACE TABLE identities AS {_IDENTITIES}")
        rows = sql.sql("FROM pairs JOIN identities USING (variation_id) ORDER BY key")
        yield from rows.to_arrow_reader(_ROWS_PER_BATCH)


def _reclassifications(sql: "DuckDBPyConnection", comparison: Comparison) -> Iterator[pa.RecordBatch]:
    for pairs in _pairs(sql, "touched_variations", _VARIATION_PAIRS):
        sides = zip(pairs["old"].to_pylist(), pairs["new"].to_pylist(), strict=True)
        found = [
            (number, row) for number, (old, new) in enumerate(sides) for row in reclassifications_of(old, new)
        ]
        identities = pairs.take(pa.array([number for number, _ in found], pa.int32()))
        yield _joined("reclassifications", [row for _, row in found], identities, comparison)


def _submission_changes(sql: "DuckDBPyConnection", comparison: Comparison) -> Iterator[pa.RecordBatch]:
    for pairs in _pairs(sql, "touched_scvs", _SUBMISSION_PAIRS):
        sides = list(zip(pairs["old"].to_pylist(), pairs["new"].to_pylist(), strict=True))
        _add_records([old for old, new in sides if old and new], comparison.old)
        _add_records([new for old, new in sides if old and new], comparison.new)
        yield _joined("submission_changes", [submission_change(*side) for side in sides], pairs, comparison)


def _add_records(submissions: list[Record], bundle: Bundle) -> None:
    statements = bundle.get("scv", (row["id"] for row in submissions))
    propositions = bundle.resolve(statement["proposition"] for statement in statements.values())
    for row in submissions:
        row["statement"] = statements[row["id"]]
        row["proposition"] = propositions[row["statement"]["proposition"]]


def _joined(
    name: str, rows: list[Record], identities: pa.RecordBatch, comparison: Comparison
) -> pa.RecordBatch:
    releases = {"baseline_release": comparison.baseline_release, "compare_release": comparison.release}
    arrays = [
        identities[field.name].cast(field.type)
        if field.name in IDENTITY_COLUMNS
        else pa.array([releases.get(field.name) or row[field.name] for row in rows], field.type)
        for field in CHANGE_SCHEMAS[name]
    ]
    return pa.RecordBatch.from_arrays(arrays, schema=CHANGE_SCHEMAS[name])
