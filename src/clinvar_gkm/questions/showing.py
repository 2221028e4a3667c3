"""`show`: what ClinVar says about the variations that an id names."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, fields
from datetime import date

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.mirror.source import Location, Source
from clinvar_gkm.questions.database import Database, Row, among, of_variations, open_database
from clinvar_gkm.questions.identifiers import Identifier, Kind
from clinvar_gkm.questions.resolving import Resolved, containing, identifier_of, resolve
from clinvar_gkm.vocabulary import (
    CLINICAL_IMPACT,
    CONFLICT_LABELS,
    GERMLINE,
    ONCOGENICITY,
    term_for,
    terms_in,
)

_PREFIXES = {GERMLINE: "germline", ONCOGENICITY: "oncogenicity", CLINICAL_IMPACT: "clinical_impact"}
_CONFLICTING = {label.lower() for label in CONFLICT_LABELS.values()}


class NotFoundError(ClinvarGkmError):
    """The id is well formed, and the release has nothing under it."""


@dataclass(frozen=True)
class Classification:
    """ClinVar's own aggregate: of the variation, or with `rcv`, of the variation and one condition."""

    kind: str
    classification: str | None
    review_status: str | None
    stars: int | None
    rcv: str | None = None
    condition: str | None = None
    assertion_type: str | None = None
    significance: str | None = None


@dataclass(frozen=True)
class Submission:
    scv: str
    version: int
    submitter: str | None
    kind: str | None
    classification: str
    review_status: str | None
    stars: int | None
    condition: str | None
    date_evaluated: date | None
    # Whether it counts towards ClinVar's aggregate, where ClinVar says.
    contributes: bool | None
    assertion_type: str | None
    significance: str | None
    drug: str | None


@dataclass(frozen=True)
class Conflict:
    kind: str
    # False where ClinVar's aggregate is no conflict, as when an expert panel overrules the others.
    in_aggregate: bool
    # How many submissions gave each classification.
    submitted: dict[str, int]


@dataclass(frozen=True)
class Placement:
    assembly: str | None
    chrom: str | None
    start: int | None
    stop: int | None
    pos: int | None
    ref: str | None
    alt: str | None


@dataclass(frozen=True)
class Variation:
    variation_id: int
    vcv: str
    name: str
    variation_type: str | None
    genes: list[str]
    rsids: list[str]
    vrs_id: str | None
    spdi: str | None
    placements: list[Placement]
    classifications: list[Classification]
    # The variations that this haplotype or genotype is made of, and those that this one is part of.
    members: list[int]
    part_of: list[int]
    # None in the listing of a gene, unless details were asked for.
    conditions: list[Classification] | None = None
    submissions: list[Submission] | None = None
    conflicts: list[Conflict] | None = None


@dataclass(frozen=True)
class Shown:
    release: date
    query: str
    read_as: Kind
    variations: list[Variation]
    notes: list[str] = field(default_factory=list)


def show(
    identifier: str | int,
    source: Location | Source,
    *,
    details: bool = False,
    assembly: str | None = None,
    reference: Location | None = None,
) -> Shown:
    """Raises NotFoundError if the id names nothing. A gene's variations have details only on request."""
    text = str(identifier)
    wanted = identifier_of(text)
    with open_database(source) as database:
        resolved = resolve(database, [wanted], None, assembly, reference)
        if wanted not in resolved.found:
            raise _not_found(database, text, wanted, resolved, assembly)
        variations = _variations(database, resolved.found[wanted], details or wanted.kind != Kind.GENE)
        notes = [f"{text}: {resolved.remarks[wanted]}."] if wanted in resolved.remarks else []
        return Shown(database.source.release, text, wanted.kind, variations, notes)


def _not_found(
    database: Database, text: str, wanted: Identifier, resolved: Resolved, assembly: str | None
) -> NotFoundError:
    source = database.source
    if remark := resolved.remarks.get(wanted):
        return NotFoundError(f"{text} has no match in release {source.release}, and was {remark}")
    message = f"{text} ({wanted.kind}) is not in release {source.release}."
    if len(source.releases) > 1 and resolve(database, [wanted], source.whole_history(), assembly).found:
        message += " It was in an earlier release: see clinvar-gkm history."
    elif wanted.kind in (Kind.HGVS, Kind.SPDI):
        message += " Only the spellings that ClinVar lists are known, so try chr-pos-ref-alt too."
    return NotFoundError(message)


def classifications_of(row: Row) -> list[Classification]:
    """ClinVar's aggregates in a row of `variants`."""
    return [
        Classification(
            kind, *(row[f"{prefix}_{name}"] for name in ("classification", "review_status", "stars"))
        )
        for kind, prefix in _PREFIXES.items()
        if row[f"{prefix}_classification"] or row[f"{prefix}_review_status"]
    ]


def _variations(database: Database, ids: Collection[int], details: bool) -> list[Variation]:
    rows = database.rows(f"""
        SELECT COLUMNS(lambda name: name NOT LIKE 'grch%' AND name NOT IN ('consequences', 'replaces'))
        FROM {database.table("variants")} WHERE {of_variations(ids)}
    """)
    wholes = defaultdict(list)
    for part, whole in containing(database, ids):
        wholes[part].append(whole)
    submissions = _submissions(database, ids) if details else {}
    variations = []
    for row in sorted(rows, key=lambda row: row["variation_id"]):
        number, says = row["variation_id"], classifications_of(row)
        variations.append(
            Variation(
                number,
                f"VCV{number:09}",
                **{
                    name: row[name] for name in ("name", "variation_type", "genes", "rsids", "vrs_id", "spdi")
                },
                placements=[Placement(**each) for each in row["placements"]],
                classifications=says,
                members=row["member_variation_ids"],
                part_of=wholes[number],
                conditions=[Classification(**each) for each in row["rcv_classifications"]]
                if details
                else None,
                submissions=submissions[number] if details else None,
                conflicts=_conflicts(says, submissions[number]) if details else None,
            )
        )
    return variations


def _submissions(database: Database, ids: Collection[int]) -> dict[int, list[Submission]]:
    found = defaultdict(list)
    for number, *values in database.tuples(f"""
        SELECT variation_id, {", ".join(each.name for each in fields(Submission))}
        FROM {database.table("submissions")} WHERE {among("variation_id", ids)}
        ORDER BY stars DESC NULLS LAST, date_evaluated DESC NULLS LAST, scv
    """):
        found[number].append(Submission(*values))
    return found


def _conflicts(says: list[Classification], submissions: list[Submission]) -> list[Conflict]:
    """Submissions disagree when they are on different sides of pathogenic, uncertain and benign."""
    conflicts = []
    for kind in (GERMLINE, ONCOGENICITY):
        terms = [term_for(kind, each.classification) for each in submissions if each.kind == kind]
        taking_sides = [term for term in terms if term and term.proposition in CONFLICT_LABELS]
        stated = any(
            each.kind == kind and terms_in(kind, each.classification or "") & _CONFLICTING for each in says
        )
        if stated or len({term.significance for term in taking_sides}) > 1:
            counts = Counter(term.label for term in sorted(taking_sides, key=lambda term: term.order))
            conflicts.append(Conflict(kind, stated, dict(counts)))
    return conflicts
