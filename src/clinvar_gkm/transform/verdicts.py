"""What a group of SCVs adds up to: a label, a direction, a strength and a review status."""

from collections import Counter
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from clinvar_gkm.bundle.records import Record, encoded, extension_list, without_empty
from clinvar_gkm.transform.concepts import coding, concept, fixed_concept
from clinvar_gkm.transform.scv import Evidence
from clinvar_gkm.vocabulary import (
    CLINVAR,
    CONFLICT_LABELS,
    CONFLICTS,
    NO_CONFLICTS,
    ONLY_FLAGGED,
    Level,
    Term,
    kind_of,
    term_for,
)


class Verdict(Struct, frozen=True):
    label: str
    # The vocabulary's row for the label, if it has one.
    term: Term | None
    direction: str
    strength: str | None
    level: Level
    review_status: str | None
    explanation: str | None = None


def verdict_of(group: list[Evidence], for_vcv: bool) -> Verdict:
    """`group` is the SCVs of one proposition type and level and, for clinical impact, one tier."""
    first = group[0]
    several_submitters = len({each.scv.submitter_id for each in group}) > 1
    verdict = _verdict(tuple([each.term for each in group]), first.level, several_submitters, for_vcv)
    if first.term.tier and verdict.term:
        return replace(
            verdict, label=first.term.label + (_tumor_types(group) if for_vcv else _assertion(group))
        )
    return verdict


@lru_cache(maxsize=1 << 12)
def _verdict(terms: tuple[Term, ...], level: Level, several_submitters: bool, for_vcv: bool) -> Verdict:
    proposition = terms[0].proposition
    counts = Counter(sorted(terms, key=lambda term: term.order))
    agreed = len({term.significance for term in counts}) == 1
    conflict = not agreed and proposition in CONFLICT_LABELS
    status = level.review_status
    if level.code == "CP" and several_submitters and (agreed or conflict):
        status = NO_CONFLICTS if agreed else CONFLICTS
    if level.code == "FLAG":
        return Verdict(ONLY_FLAGGED, None, "neutral", None, level, status)
    by_experts = level.code in ("PG", "EP")
    if conflict and (for_vcv or not by_experts):
        explanation = None if by_experts else "; ".join(f"{term.label}({n})" for term, n in counts.items())
        return Verdict(CONFLICT_LABELS[proposition], None, "neutral", None, level, status, explanation)
    # Split first, or `Pathogenic` and `Pathogenic/Likely pathogenic` would say `Pathogenic` twice.
    parts = {part: None for term in counts for part in term.label.split("/")}
    kind = kind_of(proposition)
    label = (
        terms[0].label if len(counts) == 1 else "/".join(sorted(parts, key=lambda part: _order(kind, part)))
    )
    if term := term_for(kind, label):
        return Verdict(label, term, term.direction, term.strength, level, status)
    directions = {term.direction for term in counts}
    return Verdict(label, None, directions.pop() if len(directions) == 1 else "supports", None, level, status)


def _order(kind: str, label: str) -> int:
    term = term_for(kind, label)
    return term.order if term else 0


def trait_names(group: list[Evidence]) -> set[str]:
    return {trait.name for each in group for trait in each.scv.traits if trait.name}


def _tumor_types(group: list[Evidence]) -> str:
    names = trait_names(group)
    return f" for {len(names)} tumor types" if len(names) > 1 else "".join(f" for {name}" for name in names)


def _assertion(group: list[Evidence]) -> str:
    stated = group[0].scv.somatic_assertion or {}
    return f" - {stated.get('type', 'unknown')} - {stated.get('significance', 'unknown')} ({len(group)})"


@lru_cache(maxsize=1 << 12)
def statement_members(verdict: Verdict) -> Record:
    """The members of an aggregate statement that follow from its verdict."""
    term = verdict.term
    code = (term.code or term.label if term else verdict.label).lower()
    classification = concept("Classification", verdict.label) | {
        "extensions": extension_list({"conflictingExplanation": verdict.explanation}),
        "primaryCoding": coding(term.system if term else CLINVAR, code),
    }
    status = extension_list({"clinvarReviewStatus": verdict.review_status})
    return without_empty(
        {
            "classification": encoded(without_empty(classification)),
            "direction": verdict.direction,
            "extensions": status and encoded(status),
            "quality": fixed_concept("Quality", verdict.level.label),
            "strength": verdict.strength and fixed_concept("Strength", verdict.strength),
            "type": "Statement",
        }
    )
