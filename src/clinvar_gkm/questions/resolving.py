"""Which variations each identifier names: one scan of one column for each kind, however many there are."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.mirror.source import Location, Period
from clinvar_gkm.questions.database import Database, among, of_variations
from clinvar_gkm.questions.identifiers import FORMS, Identifier, Kind, parse_identifier
from clinvar_gkm.questions.lookups import NAME_AS_HGVS, Pairs, by_hgvs, pairs_in

# The key of each kind in `variants`. The change tables have the same columns.
_KEYS = {
    Kind.RSID: "unnest(rsids)",
    Kind.VRS: "lower(vrs_id)",
    Kind.SPDI: "spdi",
}


@dataclass
class Resolved:
    # Variation IDs. An identifier that names nothing is absent.
    found: dict[Identifier, set[int]] = field(default_factory=dict)
    # What a person should know about how an identifier matched, or why it could not be checked.
    remarks: dict[Identifier, str] = field(default_factory=dict)

    def add(self, kind: Kind, pairs: Iterable[tuple[str, int]]) -> None:
        for key, variation_id in pairs:
            self.found.setdefault(Identifier(kind, key), set()).add(variation_id)


def identifier_of(text: str) -> Identifier:
    if identifier := parse_identifier(text):
        return identifier
    raise ClinvarGkmError(f"{text!r} is not an id. Give {FORMS}.")


def resolve(
    database: Database,
    identifiers: Iterable[Identifier],
    period: Period | None = None,
    assembly: str | None = None,
    reference: Location | None = None,
) -> Resolved:
    """Look in the newest release and, to find what has been removed, in the changes of `period`."""
    keys: dict[Kind, set[str]] = defaultdict(set)
    for kind, key in identifiers:
        keys[kind].add(key)
    period = period if period and period.releases else None
    resolved = Resolved()
    for kind, wanted in keys.items():
        if kind == Kind.GENE:
            resolved.add(kind, _in_genes(database, wanted, period))
        elif kind != Kind.COORDINATES:
            resolved.add(kind, _current(database, kind, wanted))
            if kind == Kind.VARIATION:
                _add_successors(database, wanted, resolved)
            if period:
                resolved.add(kind, _changed(database, kind, wanted, period))
    by_place = [Identifier(Kind.COORDINATES, key) for key in keys[Kind.COORDINATES]]
    # ClinVar lists one spelling of each, and a removed variation's HGVS is in no table.
    spelled = (Identifier(kind, key) for kind in (Kind.SPDI, Kind.HGVS) for key in keys[kind])
    by_place += (each for each in spelled if each not in resolved.found and each.key[:3].lower() == "nc_")
    if by_place:
        from clinvar_gkm.questions.places import resolve_places  # numpy and pyarrow are slow to import

        resolve_places(database, by_place, period, assembly, Path(reference) if reference else None, resolved)
    return resolved


def _add_successors(database: Database, keys: Collection[str], resolved: Resolved) -> None:
    """ClinVar merges duplicates, and the record that stays lists the accessions that it replaced."""
    gone = (Identifier(Kind.VARIATION, key) for key in keys)
    accessions = {f"VCV{int(each.key):09}": each for each in gone if each not in resolved.found}
    for accession, successor in pairs_in(
        database, database.table("variants"), "unnest(replaces)", accessions
    ):
        resolved.found.setdefault(accessions[accession], set()).add(successor)
        resolved.remarks[accessions[accession]] = f"replaced by Variation ID {successor}"


def _current(database: Database, kind: Kind, keys: Collection[str]) -> Pairs:
    match kind:
        case Kind.VARIATION:
            return database.tuples(
                f"SELECT variation_id::VARCHAR, variation_id FROM {database.table('variants')} "
                f"WHERE {of_variations([*map(int, keys)])}"
            )
        case Kind.SCV:
            return pairs_in(database, database.table("submissions"), "scv", keys)
        case Kind.RCV:
            return pairs_in(database, database.table("variants"), "unnest(rcv_classifications).rcv", keys)
        case Kind.HGVS:
            return by_hgvs(database, keys)
    return pairs_in(database, database.table("variants"), _KEYS[kind], keys)


def _changed(database: Database, kind: Kind, keys: Collection[str], period: Period) -> Pairs:
    if kind == Kind.SCV:
        both = "unnest([variation_id, coalesce(variation_id_before, variation_id)])"
        return pairs_in(database, database.changes("submission_changes", period), "scv", keys, both)
    expressions = _KEYS | {Kind.VARIATION: "variation_id::VARCHAR", Kind.RCV: "rcv", Kind.HGVS: NAME_AS_HGVS}
    return pairs_in(database, database.changes("reclassifications", period), expressions[kind], keys)


def _in_genes(database: Database, keys: Collection[str], period: Period | None) -> Iterator[tuple[str, int]]:
    spellings = database.tuples(f"""
        FROM (SELECT unnest([lower(name), lower(hgnc_id), id]) AS key, name FROM {database.table("gene")})
        WHERE {among("key", keys)}
    """)
    keys_of: dict[str, set[str]] = defaultdict(set)
    for key, symbol in spellings:
        keys_of[symbol].add(key)
    if keys_of:
        for symbol, variation_id in pairs_in(database, database.table("variants"), "unnest(genes)", keys_of):
            yield from ((key, variation_id) for key in keys_of[symbol])
    if period:
        # A gene leaves the table with its last variation.
        by_lower = {key: {key} for key in keys} | {symbol.lower(): found for symbol, found in keys_of.items()}
        changes = database.changes("reclassifications", period)
        for symbol, variation_id in pairs_in(database, changes, "lower(unnest(genes))", by_lower):
            yield from ((key, variation_id) for key in by_lower[symbol])


def containing(database: Database, variation_ids: Collection[int]) -> list[tuple[int, int]]:
    """Pairs of one of these variations and a haplotype or genotype that it is part of."""
    return database.tuples(f"""
        FROM (SELECT unnest(member_variation_ids) AS part, variation_id FROM {database.table("variants")})
        WHERE {among("part", variation_ids)} ORDER BY ALL
    """)
