"""`sql`: a person's own query, with a view ready for each table."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import duckdb

from clinvar_gkm.contracts.registry import CHANGE_TABLES
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.mirror.source import Location, Source
from clinvar_gkm.questions.database import Database, literal, open_database

if TYPE_CHECKING:
    import pyarrow as pa

RELEASES = "releases"
_ASKS_FOR_CATALOG = re.compile(
    r"\bshow\s+(all\s+)?tables\b|information_schema|duckdb_(views|columns)", re.IGNORECASE
)


def view_names(source: Source) -> list[str]:
    return sorted([*source.table_names, *CHANGE_TABLES, RELEASES], key=str.lower)


@contextmanager
def connection_for(query: str, source: Location | Source) -> Iterator[duckdb.DuckDBPyConnection]:
    """A connection with the views that the query names, so that no other table is fetched."""
    if not query.strip():
        raise ClinvarGkmError("The query is empty.")
    words = set(re.findall(r"\w+", query.lower()))
    with open_database(source) as database:
        if not database.source.table_names:
            database.table("variants")  # which says how to get them
        for name in view_names(database.source):
            if name.lower() in words or _ASKS_FOR_CATALOG.search(query):
                _create_view(database, name)
        yield database.sql


def sql(query: str, source: Location | Source) -> "pa.Table":
    import pyarrow as pa

    with connection_for(query, source) as connection:
        rows = connection.sql(query)
        return pa.table({}) if rows is None else rows.to_arrow_table()


def _create_view(database: Database, name: str) -> None:
    source, period = database.source, database.source.whole_history()
    if name == RELEASES:
        rows = ", ".join(
            f"(DATE '{entry.release}', {literal(source.line)}, '{entry.content_sha256}')"
            for entry in source.releases
        )
        scan = f"(VALUES {rows}) AS listed(release, line, content_sha256)"
    elif name not in CHANGE_TABLES:
        scan = database.table(name)
    elif period.releases:
        scan = database.changes(name, period)
    else:
        from clinvar_gkm.deltas.change_log import CHANGE_LOG_SCHEMA
        from clinvar_gkm.tables.changes import CHANGE_SCHEMAS

        database.sql.register(name, CHANGE_SCHEMAS.get(name, CHANGE_LOG_SCHEMA).empty_table())
        return
    database.sql.execute(f'CREATE VIEW "{name}" AS FROM {scan}')
