"""Checks the recomputed aggregates against ClinVar's own, which are made by other code from the same SCVs.

ClinVar gives one answer for each kind of classification, where the bundle has a tree for each type of
proposition. So the roots at the highest review level are read together, as ClinVar reads them.
"""

from operator import attrgetter

from clinvar_gkm.bundle.records import Record
from clinvar_gkm.contracts.checks import Check
from clinvar_gkm.transform.aggregates import Node
from clinvar_gkm.transform.output import Output
from clinvar_gkm.vocabulary import CLINICAL_IMPACT, CONFLICTS, ONLY_INCLUDED, kind_of, stars_for, terms_in

# The terms, and the stars.
Reading = tuple[frozenset[str], int | None]
_NOTHING = frozenset({ONLY_INCLUDED}), 0
_NOT_PROVIDED = frozenset({"not provided"})


def readings_of(roots: list[Node]) -> dict[str, Reading]:
    """What an accession's trees say, for each kind of classification."""
    by_kind: dict[str, list[Node]] = {}
    for root in roots:
        by_kind.setdefault(kind_of(root.evidence[0].term.proposition), []).append(root)
    return {kind: _our_reading(kind, nodes) for kind, nodes in by_kind.items()}


def compare_with_clinvar(accession: str, ours: dict[str, Reading], stated: list[Record], out: Output) -> None:
    by_kind: dict[str, list[Record]] = {}
    for item in stated:
        by_kind.setdefault(item["kind"], []).append(item)
    for kind in ours | by_kind:
        theirs = _clinvars_reading(kind, by_kind[kind]) if kind in by_kind else _NOTHING
        recomputed = ours.get(kind, _NOTHING)
        if recomputed != theirs:
            action = f"both kept; recomputed as {_wording(recomputed)}"
            out.note(Check.AGGREGATE_DISAGREES, f"{kind}: {_wording(theirs)}", action, accession)


def _clinvars_reading(kind: str, items: list[Record]) -> Reading:
    terms = terms_in(kind, items[0].get("description", ""))
    if kind == CLINICAL_IMPACT:  # the tiers' labels sort best first
        terms = min([terms_in(kind, item.get("description", "")) for item in items], key=sorted)
    return terms, items[0].get("stars")


def _our_reading(kind: str, roots: list[Node]) -> Reading:
    level = min([root.verdict.level for root in roots], key=attrgetter("precedence"))
    top = [root for root in roots if root.verdict.level is level]
    terms: frozenset[str] = frozenset()
    for root in top:
        terms |= terms_in(kind, root.verdict.term.label if root.verdict.term else root.verdict.label)
    stars = stars_for(level.review_status)
    if level.code == "CP" and all(root.verdict.review_status != CONFLICTS for root in top):
        stars = min(len({each.scv.submitter_id for root in top for each in root.evidence}), 2)
    return terms - _NOT_PROVIDED or terms, stars


def _wording(reading: Reading) -> str:
    return "nothing" if reading == _NOTHING else f"{'/'.join(sorted(reading[0]))}, stars {reading[1]}"
