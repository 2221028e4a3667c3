"""Reading one `VariationArchive` into plain values. Nothing depends on any other archive."""

import re

from msgspec import Struct

from clinvar_gkm.bundle.records import Record
from clinvar_gkm.contracts.checks import Check
from clinvar_gkm.transform.clinvar_aggregates import Rcv, read_rcvs, read_vcv_classifications
from clinvar_gkm.transform.conditions import Conditions
from clinvar_gkm.transform.elements import (
    Children,
    Element,
    attribute,
    children,
    identifier,
    items_in,
    text_in,
    unknown_names,
)
from clinvar_gkm.transform.lookups import Lookups
from clinvar_gkm.transform.output import Collected, Output
from clinvar_gkm.transform.submission import WITHDRAWN, Submission, read_submission
from clinvar_gkm.transform.submitted_traits import read_trait_mappings
from clinvar_gkm.transform.traits import Trait
from clinvar_gkm.transform.variation import SUBCLASSES, Variation, read_variation

_VCV = re.compile(r"VCV[0-9]{9}")
# `#/`, also where either character is a reference, or markup stands between them.
_POINTER_LIKE = re.compile(rb"#(?:[/&]|<[!?]|]]>|(?<=&#)(?:0*35|x0*23);)")
_BEFORE_2024 = frozenset({"InterpretedRecord", "Interpretations"})


class Archive(Struct):
    """It holds no element, so that the XML tree can be freed while it is still in the processor's cache."""

    accession: str
    version: str
    variation: Variation
    replaced: list[str]
    # ClinVar's own aggregates.
    classifications: list[Record]
    rcvs: list[Rcv]
    # In accession order.
    submissions: list[Submission]
    conditions: Conditions
    out: Output


def read_archive(
    archive: Element, xml: bytes, lifted: list[Trait], lookups: Lookups, collected: Collected
) -> Archive | None:
    """`xml` is the record with its `lifted` traits in place. Returns nothing for a withdrawn record."""
    # While these are held, lxml hands out the same objects again, and need not decode their tags twice.
    elements = [*archive.iter()]
    unknown = unknown_names(elements)
    if unknown & _BEFORE_2024:
        raise Check.UNKNOWN_XSD_VERSION.broken(
            "This is the format that ClinVar used before 2024. Use a ClinVarVCVRelease file (XSD 2)."
        )
    variation_id, accession = identifier(archive, "VariationID"), identifier(archive, "Accession", _VCV)
    recency = f"{attribute(archive, 'DateLastUpdated')[:10]:>10} {variation_id:>18}".encode(
        "ascii", "replace"
    )
    out = Output(collected, accession, recency, _has_pointer_like_text(xml))
    out.claim("variation", variation_id)
    out.claim("VCV", accession)
    for name in unknown:
        out.note(Check.UNKNOWN_ELEMENT, name, "not carried")

    top = children(archive)
    if (status := text_in(top, "RecordStatus")) not in ("current", ""):
        out.note(Check.RECORD_NOT_CURRENT, status, "left out" if status in WITHDRAWN else "kept")
        if status in WITHDRAWN:
            return None
    body = top.get("ClassifiedRecord") or top.get("IncludedRecord")
    parts = children(body[0]) if body else {}
    variant = _variant_in(parts)
    conditions = Conditions(lifted, lookups, out)
    stated = (
        read_vcv_classifications(parts["Classifications"][0], conditions, out)
        if "Classifications" in parts
        else []
    )
    return Archive(
        accession,
        identifier(archive, "Version"),
        read_variation(archive, variation_id, variant, lookups, out),
        _replaced(top),
        stated,
        read_rcvs(items_in(parts, "RCVList"), conditions, out),
        _read_submissions(parts, out),
        conditions,
        out,
    )


def _has_pointer_like_text(xml: bytes) -> bool:
    at = -1
    while (at := xml.find(b"#", at + 1)) >= 0:  # many times quicker than the pattern's own search
        if _POINTER_LIKE.match(xml, at):
            return True
    return False


def _variant_in(parts: Children) -> Element:
    for tag in SUBCLASSES:
        if tag in parts:
            return parts[tag][0]
    raise Check.MALFORMED_XML.broken("The record has no allele, haplotype or genotype.")


def _replaced(top: Children) -> list[str]:
    return sorted({attribute(each, "Accession") for each in items_in(top, "ReplacedList")} - {""})


def _read_submissions(parts: Children, out: Output) -> list[Submission]:
    mappings = read_trait_mappings(items_in(parts, "TraitMappingList"))
    submissions = [
        scv
        for element in items_in(parts, "ClinicalAssertionList")
        if element.tag == "ClinicalAssertion" and (scv := read_submission(element, mappings, out))
    ]
    return sorted(submissions, key=lambda scv: scv.accession)
