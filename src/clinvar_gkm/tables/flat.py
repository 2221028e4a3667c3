"""`variants` and `submissions`: flat tables for people who think in coordinates, genes and stars.

They are joins of the section tables, which the queries find under the sections' names.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from clinvar_gkm.bundle.sections import PROPOSITIONS, SECTIONS
from clinvar_gkm.tables.columns import DATE, INTEGER, SECTION_COLUMNS, TEXT
from clinvar_gkm.tables.parquet import ROWS_PER_GROUP, slices
from clinvar_gkm.tables.sections import table_path
from clinvar_gkm.tables.variation_columns import (
    KIND_PREFIXES,
    PLACEMENT_FIELDS,
    PLACEMENTS,
    VARIATION_COLUMNS,
)
from clinvar_gkm.vocabulary import kind_of

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_ASSEMBLIES = {"grch38": "GRCh38", "grch37": "GRCh37"}
_TEXTS = pa.list_(TEXT)
_CLASSIFICATION_COLUMNS = {
    name: kind for name, kind in VARIATION_COLUMNS.items() if name.startswith(tuple(KIND_PREFIXES.values()))
}

# What identifies a variation to a person. The change tables repeat these.
IDENTITY_COLUMNS = {
    "variation_id": INTEGER,
    "name": TEXT,
    "genes": _TEXTS,
    "rsids": _TEXTS,
    "vrs_id": TEXT,
    "spdi": TEXT,
    **{f"{prefix}_{name}": kind for prefix in _ASSEMBLIES for name, kind in PLACEMENT_FIELDS.items()},
    "placements": PLACEMENTS,
}
FLAT_SCHEMAS = {
    "variants": pa.schema(
        {
            "id": TEXT,
            **IDENTITY_COLUMNS,
            **{
                name: VARIATION_COLUMNS[name]
                for name in (
                    "variation_type",
                    "consequences",
                    "member_variation_ids",
                    "replaces",
                    "rcv_classifications",
                )
            },
            **_CLASSIFICATION_COLUMNS,
        }
    ),
    "submissions": pa.schema(
        {
            "id": TEXT,
            "scv": TEXT,
            "version": INTEGER,
            "variation_id": INTEGER,
            **dict.fromkeys(("submitter_id", "submitter", "condition_id", "condition", "kind"), TEXT),
            **{
                name: SECTION_COLUMNS["scv"].types[name]
                for name in (
                    "classification",
                    "review_status",
                    "stars",
                    "contributes",
                    "rcv",
                    "rcv_source",
                    "assertion_type",
                    "significance",
                    "drug",
                )
            },
            **dict.fromkeys(("date_submitted", "date_created", "date_evaluated"), DATE),
        }
    ),
}

_COORDINATES = ", ".join(
    f"{prefix}.{name} AS {prefix}_{name}" for prefix in _ASSEMBLIES for name in PLACEMENT_FIELDS
)
_FIRST_PLACEMENTS = ", ".join(
    f"list_filter(placements, lambda p: p.assembly = '{assembly}')[1] AS {prefix}"
    for prefix, assembly in _ASSEMBLIES.items()
)
_PROPOSITIONS = " UNION ALL ".join(
    f"SELECT id, type, subject, object FROM {section}" for section in PROPOSITIONS
)
# An unknown classification's proposition does not say of which kind it is.
_KINDS = " ".join(
    f"WHEN '{form[0]}' THEN '{kind_of(code)}'"
    for forms in PROPOSITIONS.values()
    for code, form in forms.items()
    if code != "UNDEF"
)

JOINED_SECTIONS = [
    section
    for section in SECTIONS
    if section
    in {"allele", "gene", "variation", "condition", "conditionSet", "submitter", "scv", *PROPOSITIONS}
]
# The section that each table has a row for.
_GRAIN = {"variants": "variation", "submissions": "scv"}
# The `variants` query finds this under the name `spdis`.
SPDIS = "SELECT variation.id, spdi FROM variation JOIN allele ON allele.id = member"
FLAT_QUERIES = {
    "variants": f"""
        WITH symbols AS (
            SELECT listed.id, list_sort(list(gene.name)) AS genes
            FROM (SELECT id, unnest(genes) AS gene_key FROM variation) AS listed
            JOIN gene ON gene.id = listed.gene_key
            GROUP BY listed.id
        )
        SELECT v.* EXCLUDE (genes), coalesce(symbols.genes, []) AS genes, v.member AS vrs_id, spdis.spdi,
            {_COORDINATES}
        FROM (SELECT *, {_FIRST_PLACEMENTS} FROM variation) AS v
        LEFT JOIN symbols ON symbols.id = v.id
        LEFT JOIN spdis ON spdis.id = v.id
    """,
    "submissions": f"""
        WITH names AS (
            SELECT id, name FROM condition
            UNION ALL
            SELECT listed.id, string_agg(condition.name, '; ' ORDER BY condition.name)
            FROM (SELECT id, unnest(concepts).id AS condition_key FROM conditionSet) AS listed
            JOIN condition ON condition.id = listed.condition_key
            GROUP BY listed.id
        ), p AS MATERIALIZED (
            FROM ({_PROPOSITIONS})
            WHERE id BETWEEN (SELECT min(proposition) FROM scv) AND (SELECT max(proposition) FROM scv)
                AND id IN (SELECT proposition FROM scv)
        )
        SELECT scv.* EXCLUDE (submitter), scv.accession AS scv,
            split_part(p.subject, ':', 2)::BIGINT AS variation_id,
            scv.submitter AS submitter_id, submitter.name AS submitter,
            p.object AS condition_id, names.name AS condition,
            CASE p.type {_KINDS} END AS kind
        FROM scv
        JOIN p ON p.id = scv.proposition
        LEFT JOIN submitter ON submitter.id = scv.submitter
        LEFT JOIN names ON names.id = p.object
    """,
}


def attach_tables(
    sql: "DuckDBPyConnection", folder: Path, names: Iterable[str] = JOINED_SECTIONS, prefix: str = ""
) -> None:
    for name in names:
        sql.read_parquet(str(table_path(folder, name))).create_view(prefix + name)


def flat_batches(sql: "DuckDBPyConnection", name: str) -> Iterator[pa.RecordBatch]:
    """The rows of a flat table, given a connection with the section tables attached."""
    columns = ", ".join(f'"{column}"' for column in FLAT_SCHEMAS[name].names)
    section = _GRAIN[name]
    # Stated bounds let DuckDB skip row groups. A join with its keys would read the whole table each time.
    sliced = [f"{section} AS (FROM main.{section} WHERE id BETWEEN $1 AND $2)"]
    if name == "variants":
        # Alleles are in the order of their digests, so no bounds would narrow them. They are joined once.
        sql.execute(f"CREATE TABLE spdis AS {SPDIS} ORDER BY variation.id")
        sliced.append("spdis AS (FROM main.spdis WHERE id BETWEEN $1 AND $2)")
    query = f"WITH {', '.join(sliced)} SELECT {columns} FROM ({FLAT_QUERIES[name]}) ORDER BY id"
    for ends in slices(sql, f"SELECT id FROM {section}"):
        yield from sql.sql(query, params=ends).to_arrow_reader(ROWS_PER_GROUP)
    sql.execute("DROP TABLE IF EXISTS spdis")
