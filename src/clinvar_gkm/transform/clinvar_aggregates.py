"""ClinVar's own aggregate classifications, for a variation and for each of its RCVs."""

import re
from collections.abc import Iterable
from functools import lru_cache
from operator import attrgetter, itemgetter

from msgspec import Struct

from clinvar_gkm.bundle.records import Record, encode, without_empty
from clinvar_gkm.contracts.checks import Check
from clinvar_gkm.transform.conditions import Condition, Conditions
from clinvar_gkm.transform.elements import (
    Children,
    Element,
    attribute,
    children,
    identifier,
    items_in,
    text_in,
    text_of,
)
from clinvar_gkm.transform.output import Output
from clinvar_gkm.vocabulary import KINDS, is_known, stars_for

_RCV = re.compile(r"RCV[0-9]{9}")


class Tally(Struct):
    """What an RCV says about its SCVs of one kind, other than their classification."""

    submissions: int | None
    evaluated: str | None
    stars: int | None
    one_submitter: bool


class Rcv(Struct):
    accession: str
    version: str
    condition: Condition
    classifications: list[Record]
    tallies: dict[str, Tally]


def read_vcv_classifications(element: Element, conditions: Conditions, out: Output) -> list[Record]:
    """The value of `clinvarClassifications`. The trait sets that stand beside them go to `conditions`."""
    found = []
    for aggregate in element[:]:
        parts = children(aggregate)
        for trait_set in items_in(parts, "ConditionList"):
            conditions.read_trait_set(trait_set)
        if kind := KINDS.get(str(aggregate.tag)):
            description = "; ".join(filter(None, map(text_of, parts.get("Description", ()))))
            found.append(_classification(kind, description, text_in(parts, "ReviewStatus"), None, out))
    return sorted(found, key=itemgetter("kind"))


def read_rcvs(elements: Iterable[Element], conditions: Conditions, out: Output) -> list[Rcv]:
    rcvs = [_read_rcv(element, conditions, out) for element in elements if element.tag == "RCVAccession"]
    return sorted(rcvs, key=attrgetter("accession"))


def _read_rcv(element: Element, conditions: Conditions, out: Output) -> Rcv:
    accession, parts = identifier(element, "Accession", _RCV), children(element)
    out.claim("RCV", accession)
    set_id = (
        attribute(parts["ClassifiedConditionList"][0], "TraitSetID")
        if "ClassifiedConditionList" in parts
        else ""
    )
    condition = conditions.trait_sets.get(set_id)
    if condition is None:
        listed = [
            (text_of(each), attribute(each, "ID") or None if each.get("DB") == "MedGen" else None)
            for each in items_in(parts, "ClassifiedConditionList")
        ]
        condition = conditions.listed(listed)
        out.note(
            Check.TRAIT_SET_UNDEFINED, set_id, f"its listed conditions are used: {condition.key}", accession
        )
    rcv = Rcv(accession, identifier(element, "Version"), condition, [], {})
    about = {
        "accession": accession,
        "condition": "; ".join(sorted([trait.name for trait in condition.traits])),
    }
    for aggregate in items_in(parts, "RCVClassifications"):
        if kind := KINDS.get(str(aggregate.tag)):
            _read_aggregate(rcv, kind, children(aggregate), about, out)
    if len(rcv.classifications) > 1:
        rcv.classifications.sort(key=lambda item: (item["kind"], item.get("description", ""), encode(item)))
    return rcv


def _read_aggregate(rcv: Rcv, kind: str, members: Children, about: Record, out: Output) -> None:
    """Add its tally, and an item for each description: clinical impact has one for each assertion."""
    status, evaluated = text_in(members, "ReviewStatus"), ""
    count: int | None = 0
    for description in members.get("Description", ()):
        stated = description.get("SubmissionCount", "")
        count = count + int(stated) if count is not None and stated.isdecimal() and len(stated) < 10 else None
        evaluated = max(evaluated, description.get("DateLastEvaluated", "")[:10])
        item = about | _classification(kind, text_of(description), status, rcv.accession, out)
        if assertion_type := description.get("ClinicalImpactAssertionType"):
            item["assertionType"] = assertion_type
        if significance := description.get("ClinicalImpactClinicalSignificance"):
            item["significance"] = significance
        rcv.classifications.append(item)
    if "Description" not in members:
        rcv.classifications.append(about | _classification(kind, "", status, rcv.accession, out))
    rcv.tallies[kind] = Tally(
        count, evaluated or None, stars_for(status), status.endswith("single submitter")
    )


def _classification(kind: str, description: str, status: str, record: str | None, out: Output) -> Record:
    item = _item(kind, description, status)
    if "stars" not in item:
        out.note(Check.UNKNOWN_REVIEW_STATUS, status, "kept, with no stars", record)
    if not is_known(kind, description):
        out.note(Check.UNKNOWN_CLASSIFICATION, description, "kept", record)
    return item


@lru_cache(maxsize=1024)
def _item(kind: str, description: str, status: str) -> Record:
    return without_empty(
        {"description": description, "kind": kind, "reviewStatus": status, "stars": stars_for(status)}
    )
