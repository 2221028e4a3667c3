"""Reading one `ClinicalAssertion`: what a submitter said."""

import re
from datetime import date
from functools import lru_cache

from msgspec import Struct

from clinvar_gkm.bundle.records import Record, without_empty
from clinvar_gkm.contracts.checks import Check
from clinvar_gkm.transform.citations import distinct_by_pmid, documents
from clinvar_gkm.transform.elements import (
    Children,
    Element,
    attribute,
    children,
    identifier,
    text_in,
    text_of,
)
from clinvar_gkm.transform.output import Output
from clinvar_gkm.transform.submitted_traits import SubmittedTrait, TraitMappings, read_submitted_trait
from clinvar_gkm.vocabulary import CLINICAL_IMPACT, GERMLINE, KINDS, Level, Term, level_for, term_for

WITHDRAWN = ("deleted", "removed", "replaced")
NO_KIND = "none"
_SCV = re.compile(r"SCV[0-9]{9}")
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


class Submission(Struct):
    accession: str
    version: str
    submitter_id: str
    submitter_name: str
    # NO_KIND for functional data alone, which gives no statement.
    kind: str = NO_KIND
    text: str = ""
    term: Term | None = None
    review_status: str = ""
    level: Level | None = None
    contributes: bool | None = None
    # The dates of `submitted`, `created` and `evaluated`.
    dates: tuple[str | None, str | None, str | None] = (None, None, None)
    comments: str = ""
    local_key: str = ""
    somatic_assertion: Record | None = None
    method: Record | None = None
    reported_in: list[Record] | None = None
    inheritance: tuple[str, ...] = ()
    gene_symbols: tuple[str, ...] = ()
    copies: tuple[str, ...] = ()
    copy_ranges: tuple[str, ...] = ()
    traits: list[SubmittedTrait] = []
    explanation: str = ""

    @property
    def evaluated(self) -> str | None:
        return self.dates[2]

    @property
    def key(self) -> str:
        return f"clinvar.submission:{self.accession}.{self.version}"


def read_submission(element: Element, mappings: TraitMappings, out: Output) -> Submission | None:
    parts = children(element)
    if "ClinVarAccession" not in parts:
        raise Check.MISSING_IDENTIFIER.broken("ClinicalAssertion has no ClinVarAccession.")
    ids = parts["ClinVarAccession"][0]
    scv = Submission(
        identifier(ids, "Accession", _SCV),
        identifier(ids, "Version"),
        identifier(ids, "OrgID"),
        attribute(ids, "SubmitterName"),
    )
    out.claim("SCV", scv.accession)
    if (status := text_in(parts, "RecordStatus")) in WITHDRAWN:
        out.note(Check.RECORD_NOT_CURRENT, status, "left out", scv.accession)
        return None
    for trait_set in parts.get("TraitSet", ()):
        own = mappings.get(attribute(element, "ID"), {})
        scv.traits += [read_submitted_trait(trait, own) for trait in trait_set[:] if trait.tag == "Trait"]
        scv.explanation = attribute(trait_set, "multipleConditionExplanation")
    _read_variant(scv, parts)

    classification = parts["Classification"][0] if "Classification" in parts else None
    stated = children(classification) if classification is not None else {}
    if classification is None or not _read_classification(scv, stated, out):
        out.note(
            Check.SCV_WITHOUT_CLASSIFICATION,
            text_in(stated, "NoClassification"),
            "no statement",
            scv.accession,
        )
        return scv
    scv.dates = (
        _date(element.get("DateLastUpdated") or ids.get("DateUpdated"), scv, out),
        _date(element.get("DateCreated") or ids.get("DateCreated"), scv, out),
        _date(classification.get("DateLastEvaluated"), scv, out),
    )
    scv.contributes = _BOOLEANS.get(attribute(element, "ContributesToAggregateClassification"))
    if "ClinVarSubmissionID" in parts:
        scv.local_key = attribute(parts["ClinVarSubmissionID"][0], "localKey")
    if citations := [*parts.get("Citation", ()), *stated.get("Citation", ())]:
        scv.reported_in = distinct_by_pmid(documents(citations, scv.accession, out))
    _read_attributes(scv, parts, out)
    return scv


def _read_classification(scv: Submission, parts: Children, out: Output) -> bool:
    stated = [(kind, element) for tag, kind in KINDS.items() if tag in parts for element in parts[tag]]
    if not stated:
        return False
    scv.kind, element = stated[0]
    for _, further in stated[1:]:
        out.note(
            Check.VALUE_NOT_CARRIED,
            text_of(further),
            "left out: an SCV has one classification",
            scv.accession,
        )
    scv.text = text_of(element) or "not provided"
    scv.term = term_for(scv.kind, scv.text)
    if scv.term is None:
        out.note(
            Check.UNKNOWN_CLASSIFICATION, scv.text, "kept as neutral, and in no aggregate", scv.accession
        )
    scv.review_status = text_in(parts, "ReviewStatus")
    scv.level = level_for(scv.review_status)
    if scv.level is None:
        out.note(Check.UNKNOWN_REVIEW_STATUS, scv.review_status, "kept, and in no aggregate", scv.accession)
    if "Comment" in parts:
        scv.comments = "\n".join(filter(None, map(text_of, parts["Comment"])))
    if scv.kind == CLINICAL_IMPACT:
        scv.somatic_assertion = without_empty(
            {
                "type": attribute(element, "ClinicalImpactAssertionType"),
                "significance": attribute(element, "ClinicalImpactClinicalSignificance"),
                "drug": attribute(element, "DrugForTherapeuticAssertion"),
            }
        )
    return True


def _read_variant(scv: Submission, parts: Children) -> None:
    """The genes and copy numbers of the variant as submitted."""
    symbols = []
    for variant in parts.get("SimpleAllele") or parts.get("Haplotype") or parts.get("Genotype") or ():
        for element in variant.iter("Gene", "Attribute"):
            if element.tag == "Gene":
                symbols += element.get("Symbol", "").split(",")
            elif (kind := element.get("Type")) == "AbsoluteCopyNumber":
                scv.copies += (text_of(element) or attribute(element, "integerValue"),)
            elif kind == "CopyNumberTuple":
                scv.copy_ranges += (text_of(element),)
    scv.gene_symbols = tuple(dict.fromkeys(filter(None, map(str.strip, symbols))))


def _read_attributes(scv: Submission, parts: Children, out: Output) -> None:
    for attribute_set in parts.get("AttributeSet", ()):
        members = children(attribute_set)
        if not (text := text_in(members, "Attribute")) and "Citation" not in members:
            continue
        kind = members["Attribute"][0].get("Type") if "Attribute" in members else None
        if kind == "ModeOfInheritance" and scv.kind != GERMLINE:
            out.note(Check.VALUE_NOT_CARRIED, text, "left out: only germline has inheritance", scv.accession)
        elif kind == "ModeOfInheritance" and text:
            scv.inheritance = tuple(sorted({*scv.inheritance, text}))
        elif kind == "AssertionMethod" and scv.method:
            out.note(
                Check.VALUE_NOT_CARRIED, text, "left out: an SCV has one assertion method", scv.accession
            )
        elif kind == "AssertionMethod":
            scv.method = _method(text, documents(members.get("Citation", ()), scv.accession, out), parts)


def _method(name: str, cited: list[Record], parts: Children) -> Record:
    observed = {text_of(kind) for each in parts.get("ObservedInList", ()) for kind in each.iter("MethodType")}
    return without_empty(
        {
            "extensions": cited[1:] and [{"name": "additionalClinvarMethodCitations", "value": cited[1:]}],
            "methodType": ", ".join(sorted(filter(None, observed))),
            "name": name,
            "reportedIn": cited and cited[0],
            "type": "Method",
        }
    )


def _date(text: str | None, scv: Submission, out: Output) -> str | None:
    if not text:
        return None
    day = calendar_day(text)
    if day is None:
        out.note(Check.VALUE_NOT_CARRIED, text, "left out: it is not a date", scv.accession)
    return day


@lru_cache(maxsize=1 << 14)
def calendar_day(text: str) -> str | None:
    """An XML date as `YYYY-MM-DD`, without the time zone that it may have."""
    try:
        return date.fromisoformat(text.strip()[:10]).isoformat()
    except ValueError:
        return None
