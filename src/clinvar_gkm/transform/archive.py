"""One `VariationArchive` in; its records and findings out. Nothing depends on any other archive."""

import re

from lxml import etree

from clinvar_gkm.bundle.records import POINTER_PREFIX
from clinvar_gkm.contracts.checks import Check
from clinvar_gkm.transform.aggregates import Trees
from clinvar_gkm.transform.clinvar_aggregates import read_rcvs, read_vcv_classifications
from clinvar_gkm.transform.conditions import Conditions
from clinvar_gkm.transform.elements import (
    KNOWN_ELEMENTS,
    Children,
    Element,
    attribute,
    children,
    identifier,
    items_in,
    text_in,
)
from clinvar_gkm.transform.lookups import Lookups
from clinvar_gkm.transform.membership import settle_membership
from clinvar_gkm.transform.oracle import compare_with_clinvar
from clinvar_gkm.transform.output import Output
from clinvar_gkm.transform.scv import Evidence, write_scv
from clinvar_gkm.transform.submission import NO_KIND, WITHDRAWN, Submission, read_submission
from clinvar_gkm.transform.submitted_traits import read_trait_mappings
from clinvar_gkm.transform.variation import SUBCLASSES, write_variation

_VCV = re.compile(r"VCV[0-9]{9}")
_BEFORE_2024 = frozenset({"InterpretedRecord", "Interpretations"})


def transform_archive(archive: Element, lookups: Lookups, out: Output, may_have_hash: bool = True) -> None:
    """`may_have_hash` is false where the caller knows that the record's XML has no `#`."""
    # Holding every element keeps lxml from making its Python object anew at each visit.
    elements = list(archive.iter())
    unknown = {element.tag for element in elements} - KNOWN_ELEMENTS
    if unknown & _BEFORE_2024:
        raise Check.UNKNOWN_XSD_VERSION.broken(
            "This is the format that ClinVar used before 2024. Use a ClinVarVCVRelease file (XSD 2.0 or later)."
        )
    variation_id, accession = identifier(archive, "VariationID"), identifier(archive, "Accession", _VCV)
    recency = f"{attribute(archive, 'DateLastUpdated')[:10]:>10} {variation_id:>18}".encode(
        "ascii", "replace"
    )
    guard_text = may_have_hash and POINTER_PREFIX.encode() in etree.tostring(archive)
    out.begin(accession, recency, guard_text)
    out.variation_numbers.append(int(variation_id))
    for name in unknown:
        out.note(Check.UNKNOWN_ELEMENT, str(name), "not carried")

    top = children(archive)
    if (status := text_in(top, "RecordStatus")) not in ("current", ""):
        out.note(Check.RECORD_NOT_CURRENT, status, "left out" if status in WITHDRAWN else "kept")
        if status in WITHDRAWN:
            return
    body = top.get("ClassifiedRecord") or top.get("IncludedRecord")
    parts = children(body[0]) if body else {}
    variant = next((parts[tag][0] for tag in SUBCLASSES if tag in parts), None)
    if variant is None:
        raise Check.MALFORMED_XML.broken("The record has no allele, haplotype or genotype.")
    replaced = {attribute(each, "Accession") for each in items_in(top, "ReplacedList")}
    _write_record(archive, variant, parts, sorted(filter(None, replaced)), lookups, out)


def _write_record(
    archive: Element, variant: Element, parts: Children, replaced: list[str], lookups: Lookups, out: Output
) -> None:
    conditions = Conditions(lookups, out)
    stated = (
        read_vcv_classifications(parts["Classifications"][0], conditions, out)
        if "Classifications" in parts
        else []
    )
    rcvs = read_rcvs(items_in(parts, "RCVList"), conditions, out)
    submissions = _read_submissions(parts, out)
    clinvar_says = {
        "clinvarClassifications": stated,
        "clinvarRcvClassifications": [item for rcv in rcvs for item in rcv.classifications],
        "clinvarReplaces": replaced,
    }
    subject = write_variation(archive, variant, submissions, clinvar_says, lookups, out)

    memberships = settle_membership(submissions, rcvs, lookups, out)
    evidence: list[Evidence] = []
    by_rcv: dict[str, list[Evidence]] = {rcv.accession: [] for rcv in rcvs}
    for scv in submissions:
        membership = memberships.get(scv.accession)
        if scv.kind != NO_KIND and (written := write_scv(scv, subject, membership, conditions, out)):
            evidence.append(written)
            if membership:
                by_rcv[membership.rcv.accession].append(written)

    vcv = attribute(archive, "Accession")
    roots = Trees("vcv", vcv, identifier(archive, "Version"), subject.pointer, conditions, out).write(
        evidence
    )
    compare_with_clinvar(vcv, roots, stated, out)
    for rcv in rcvs:
        trees = Trees("rcv", rcv.accession, rcv.version, subject.pointer, conditions, out)
        compare_with_clinvar(rcv.accession, trees.write(by_rcv[rcv.accession]), rcv.classifications, out)


def _read_submissions(parts: Children, out: Output) -> list[Submission]:
    mappings = read_trait_mappings(items_in(parts, "TraitMappingList"))
    elements = (each for each in items_in(parts, "ClinicalAssertionList") if each.tag == "ClinicalAssertion")
    submissions = filter(None, (read_submission(element, mappings, out) for element in elements))
    return sorted(submissions, key=lambda scv: scv.accession)
