"""One `VariationArchive` in; its records and findings out. Nothing depends on any other archive."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from clinvar_gkm.contracts.checks import Check
from clinvar_gkm.transform.aggregates import Trees
from clinvar_gkm.transform.clinvar_aggregates import read_rcvs, read_vcv_classifications
from clinvar_gkm.transform.conditions import Conditions
from clinvar_gkm.transform.elements import (
    Children,
    Element,
    attribute,
    children,
    identifier,
    items_in,
    text_in,
    unknown_elements,
)
from clinvar_gkm.transform.lookups import Lookups
from clinvar_gkm.transform.membership import settle_membership
from clinvar_gkm.transform.oracle import compare_with_clinvar
from clinvar_gkm.transform.output import Collected, Output
from clinvar_gkm.transform.scv import Evidence, write_scv
from clinvar_gkm.transform.submission import NO_KIND, WITHDRAWN, Submission, read_submission
from clinvar_gkm.transform.submitted_traits import read_trait_mappings
from clinvar_gkm.transform.traits import Trait
from clinvar_gkm.transform.variation import SUBCLASSES, write_variation

_VCV = re.compile(r"VCV[0-9]{9}")
# `#/`, also where either character is a reference, or markup stands between them.
_POINTER_LIKE = re.compile(rb"#(?:[/&]|<[!?]|]]>|(?<=&#)(?:0*35|x0*23);)")
_BEFORE_2024 = frozenset({"InterpretedRecord", "Interpretations"})


class Archive(NamedTuple):
    element: Element
    # What `element` was parsed from, in which rare things are quicker to look for.
    parsed_xml: bytes
    original_xml: bytes
    lifted_traits: list[Trait]


def transform_archive(source: Archive, lookups: Lookups, collected: Collected) -> Iterator[None]:
    """Pauses between its steps, so that the caller can take several records through each step together."""
    archive, xml = source.element, source.original_xml
    unknown = unknown_elements(archive, source.parsed_xml)
    if unknown & _BEFORE_2024:
        raise Check.UNKNOWN_XSD_VERSION.broken(
            "This is the format that ClinVar used before 2024. Use a ClinVarVCVRelease file (XSD 2)."
        )
    variation_id, accession = identifier(archive, "VariationID"), identifier(archive, "Accession", _VCV)
    recency = f"{attribute(archive, 'DateLastUpdated')[:10]:>10} {variation_id:>18}".encode(
        "ascii", "replace"
    )
    out = Output(collected, accession, recency, b"#" in xml and bool(_POINTER_LIKE.search(xml)))
    out.claim("variation", variation_id)
    out.claim("VCV", accession)
    for name in unknown:
        out.note(Check.UNKNOWN_ELEMENT, name, "not carried")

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
    yield
    yield from _write_record(source, variant, parts, sorted(filter(None, replaced)), lookups, out)


def _write_record(
    source: Archive, variant: Element, parts: Children, replaced: list[str], lookups: Lookups, out: Output
) -> Iterator[None]:
    archive, conditions = source.element, Conditions(source.lifted_traits, lookups, out)
    stated = (
        read_vcv_classifications(parts["Classifications"][0], conditions, out)
        if "Classifications" in parts
        else []
    )
    yield
    rcvs = read_rcvs(items_in(parts, "RCVList"), conditions, out)
    yield
    submissions = _read_submissions(parts, out)
    clinvar_says = {
        "clinvarClassifications": stated,
        "clinvarRcvClassifications": [item for rcv in rcvs for item in rcv.classifications],
        "clinvarReplaces": replaced,
    }
    yield
    subject = yield from write_variation(archive, variant, submissions, clinvar_says, lookups, out)
    yield
    memberships = settle_membership(submissions, rcvs, lookups, out)
    evidence: list[Evidence] = []
    by_rcv: dict[str, list[Evidence]] = {rcv.accession: [] for rcv in rcvs}
    for scv in submissions:
        membership = memberships.get(scv.accession)
        if scv.kind != NO_KIND and (written := write_scv(scv, subject, membership, conditions, out)):
            evidence.append(written)
            if membership:
                by_rcv[membership.rcv.accession].append(written)
    yield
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
