"""From keys to Variation IDs. The tables are sorted by `id`, so any other key takes a scan of its column.

A release lists some ten HGVS expressions for each variation, too many to scan for one question. A sync, or
else the first such question, sorts their hashes into a file in the cache, of which one row group is read.
"""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import duckdb

from clinvar_gkm.files import atomic_output
from clinvar_gkm.mirror.cache import folder_for
from clinvar_gkm.questions.database import FEW, Database, among, literal, scan_of
from clinvar_gkm.questions.identifiers import NAME_DECORATION

Pairs = list[tuple[str, int]]
NAME_AS_HGVS = f"lower(regexp_replace(name, '{NAME_DECORATION}', '\\1', 'g'))"
_HGVS = "lower(unnest(hgvs))"


def pairs_in(
    database: Database, table: str, key: str, keys: Collection[str], variation: str = "variation_id"
) -> Pairs:
    """Each of `keys` that the expression `key` has in a row of `table`, with that row's variation."""
    return database.tuples(f"FROM (SELECT {key} AS key, {variation} FROM {table}) WHERE {among('key', keys)}")


def by_hgvs(database: Database, keys: Collection[str]) -> Pairs:
    index = hgvs_index(database) if len(keys) <= FEW else None
    if index is None:
        found = pairs_in(database, database.table("variation"), _HGVS, keys)
    else:
        query = f"SELECT variation_id FROM {scan_of([index])} WHERE key = hash"
        found = [(key, each) for key in keys for each in database.values(f"{query}({literal(key)})")]
    # A haplotype's name is an expression that its list may lack.
    if rest := set(keys) - {key for key, _ in found}:
        found += pairs_in(database, database.table("variants"), NAME_AS_HGVS, rest)
    return found


def hgvs_index(database: Database) -> Path | None:
    source = database.source
    # DuckDB's hash may change with its version.
    path = folder_for(source.location) / f"{source.table_hash('variation')}-hgvs-{duckdb.__version__}.parquet"
    if not path.exists():
        rows = f"SELECT hash({_HGVS}) AS key, variation_id FROM {database.table('variation')} ORDER BY key"
        with suppress(OSError), atomic_output(path) as partial:  # without a writable cache, scan
            database.sql.execute("SET memory_limit = '512MB'")
            database.sql.execute(f"COPY ({rows}) TO {literal(str(partial))} (FORMAT parquet)")
            database.sql.execute("RESET memory_limit")
    return path if path.exists() else None
