"""The ClinVar side of a query: which classifications it asks about, and where their variations lie."""

from typing import TYPE_CHECKING

import pyarrow as pa

from clinvar_gkm.cohort.query import Query, Region
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.mirror.source import Period, Source
from clinvar_gkm.questions.changes import net_changes
from clinvar_gkm.tables.variation_columns import KIND_PREFIXES
from clinvar_gkm.vcf.assemblies import MITOCHONDRION
from clinvar_gkm.vocabulary import BROAD_CLASSES, GERMLINE, ONLY_INCLUDED, broad_class, is_known, terms_in

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_CHANGES = pa.schema(
    {
        "variation_id": pa.int64(),
        "genes": pa.list_(pa.string()),
        **dict.fromkeys(("name", "kind", "condition", "change", "before", "after"), pa.string()),
        **dict.fromkeys(("stars_before", "stars_after"), pa.int8()),
        # Every classification that it had in the period, and the most stars.
        "held": pa.list_(pa.string()),
        "stars": pa.int8(),
    }
)
_CLASSES = {name.lower(): name for name in BROAD_CLASSES if name != "None"}
_IDENTITY = "variation_id, genes, spdi, placements"
_CURRENT = " UNION ALL ".join(
    f"""SELECT variation_id, name, genes, '{kind}' AS kind, NULL::TEXT AS condition, NULL::TEXT AS change,
        NULL::TEXT AS before, {prefix}_classification AS after, NULL::TINYINT AS stars_before,
        {prefix}_stars AS stars_after, [{prefix}_classification] AS held, {prefix}_stars AS stars
    FROM variants WHERE {prefix}_classification IS NOT NULL"""
    for kind, prefix in KIND_PREFIXES.items()
)
_HAS_NONE_OF_ITS_OWN = " AND ".join(
    f"coalesce({prefix}_classification = '{ONLY_INCLUDED}', true)" for prefix in KIND_PREFIXES.values()
)
# An allele with no classification of its own stands in for the haplotypes and genotypes that hold it.
_FINDINGS = f"""
    CREATE VIEW findings AS
    SELECT *, NULL::BIGINT AS part_of FROM chosen
    UNION ALL
    SELECT chosen.* REPLACE (member AS variation_id), chosen.variation_id AS part_of
    FROM chosen
    JOIN (SELECT variation_id, unnest(member_variation_ids) AS member FROM variants) USING (variation_id)
    WHERE member IN (SELECT variation_id FROM variants WHERE {_HAS_NONE_OF_ITS_OWN})
"""
# Large deletions would stretch a gene over its neighbours. An SPDI is as long as the indel can shift.
_GENE_SPANS = f"""
    SELECT gene, place.chrom, min(place.pos),
        max(place.pos + length(place.ref) - 1 + if(length(place.ref) = length(place.alt), 0, shift))
    FROM (
        SELECT gene, unnest(placements) AS place, coalesce(length(split_part(spdi, ':', 3)), 0) AS shift
        FROM (SELECT upper(unnest(genes)) AS gene, spdi, placements FROM identities)
        WHERE gene IN (SELECT unnest($genes))
    )
    WHERE (place.assembly = $assembly OR place.chrom = '{MITOCHONDRION}') AND length(place.ref) <= 1000
    GROUP BY ALL ORDER BY ALL
"""


class Findings:
    """Sets up the view `findings`: a row for each classification that the query asks about."""

    def __init__(self, query: Query, source: Source, sql: "DuckDBPyConnection") -> None:
        self._sql, self.period = sql, _period(query, source)
        sql.read_parquet(str(source.table("variants"))).create_view("variants")
        identities = f"SELECT {_IDENTITY} FROM variants"
        if self.period:
            sql.register("classified", _changes(source, self.period))
            if paths := source.change_tables("reclassifications", self.period):
                sql.read_parquet([*map(str, paths)]).create_view("changed")
                # Removed variations are only here.
                identities += f" UNION ALL SELECT {_IDENTITY} FROM changed"
        else:
            sql.execute(f"CREATE VIEW classified AS {_CURRENT}")
        sql.execute(f"CREATE VIEW identities AS {identities}")
        conditions = [f"stars >= {query.min_stars:d}" if query.min_stars else "true"]
        if query.classifications:
            self._accept([name for text in query.classifications for name in _names(text)])
            conditions.append("list_has_any(held, (SELECT list(text) FROM accepted))")
        sql.execute(f"CREATE VIEW chosen AS FROM classified WHERE {' AND '.join(conditions)}")
        sql.execute(_FINDINGS)

    def variations(self) -> pa.Table:
        """The rows to match with."""
        return self._sql.sql(
            "SELECT variation_id, spdi, placements FROM identities SEMI JOIN findings USING (variation_id)"
        ).to_arrow_table()

    def gene_regions(self, genes: list[str], assembly: str) -> dict[str, list[Region]]:
        """Each gene from its first to its last small variation in ClinVar."""
        symbols = [part.strip().upper() for text in genes for part in text.split(",")]
        regions: dict[str, list[Region]] = {symbol: [] for symbol in symbols}
        if symbols:
            spans = self._sql.execute(_GENE_SPANS, {"genes": symbols, "assembly": assembly})
            for gene, *span in spans.fetchall():
                regions[gene].append(Region(*span))
        if unknown := [symbol for symbol, found in regions.items() if not found]:
            raise ClinvarGkmError(
                f"ClinVar places no variation of {', '.join(map(repr, unknown))} on {assembly}. "
                "Give the gene's current symbol, or a region."
            )
        return regions

    def _accept(self, names: list[str]) -> None:
        texts = self._sql.sql(
            "SELECT DISTINCT kind, text FROM classified, unnest(held) AS each(text)"
        ).fetchall()
        accepted = [text for kind, text in texts if any(_is(name, kind, text) for name in names)]
        self._sql.register("accepted", pa.table({"text": pa.array(accepted, pa.string())}))


def _names(text: str) -> list[str]:
    """`pathogenic,conflicting` is two names, and `pathogenic, low penetrance` is one."""

    def is_name(name: str) -> bool:
        return name in _CLASSES or any(
            terms_in(kind, name) and is_known(kind, name) for kind in KIND_PREFIXES
        )

    text = text.replace("_", " ").strip().lower()
    names = [text] if is_name(text) else [part.strip() for part in text.split(",")]
    if not all(map(is_name, names)):
        raise ClinvarGkmError(
            f"{text!r} is not a classification. Give a class ({', '.join(_CLASSES)}) "
            "or one of ClinVar's terms, such as 'likely pathogenic' or 'oncogenic'."
        )
    return names


def _is(name: str, kind: str, text: str) -> bool:
    if name in _CLASSES:
        return kind == GERMLINE and broad_class(text) == _CLASSES[name]
    return not terms_in(kind, name).isdisjoint(terms_in(kind, text))


def _period(query: Query, source: Source) -> Period | None:
    if query.changed_since is None:
        if query.changed_until:
            raise ClinvarGkmError("--changed-until needs --changed-since.")
        return None
    return source.period(query.changed_since, query.changed_until)


def _changes(source: Source, period: Period) -> pa.Table:
    """A change for one condition is left out where it only repeats that of the variation as a whole."""
    changes = net_changes(source, period)
    whole = {(each.variation_id, each.kind, each.after) for each in changes if each.accession is None}
    rows = [
        {
            **vars(each),
            "held": [text for text in (each.before, *(step.after for step in each.steps)) if text],
            "stars": max(stars or 0 for stars in (each.stars_before, *(s.stars_after for s in each.steps))),
        }
        for each in changes
        if each.accession is None or (each.variation_id, each.kind, each.after) not in whole
    ]
    return pa.Table.from_pylist(rows, _CHANGES)
