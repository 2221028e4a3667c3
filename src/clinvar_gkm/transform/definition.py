"""Which VRS class a variation should be, and the one expression that defines it."""

from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

from msgspec import Struct

from clinvar_gkm.bundle.records import Record
from clinvar_gkm.transform.hgvs import Hgvs, HgvsByAccession
from clinvar_gkm.transform.placements import (
    UNCERTAIN_BOUNDS,
    assembly_age,
    derived_hgvs,
    length_of,
    vcf_alleles,
)
from clinvar_gkm.vrs.notation import hgvs_issue, hgvs_span

COPY_CHANGES = {
    "copy number gain": "gain",
    "duplication": "gain",
    "copy number loss": "loss",
    "deletion": "loss",
}
VRS_CLASSES = ("Allele", "CopyNumberCount", "CopyNumberChange")
_ALLELE_TYPES = frozenset(
    {
        "deletion",
        "duplication",
        "indel",
        "insertion",
        "microsatellite",
        "tandem duplication",
        "single nucleotide variant",
    }
)
_LONGEST_ALLELE = 1000
SPDI, TOP_LEVEL, VCF, DERIVED, GENOMIC, MANE_SELECT, MANE_PLUS, CODING, OTHER = range(1, 10)


class Variant(Struct):
    """What ClinVar says that a variation is."""

    subclass: str
    # In lower case.
    variation_type: str
    spdi: str
    placements: list[Record]
    hgvs: HgvsByAccession
    # The submitters' `AbsoluteCopyNumber` and `CopyNumberTuple` attributes.
    copies: set[str]
    copy_ranges: set[str]


class Source(NamedTuple):
    """An expression that could define the variation. The least is chosen."""

    rank: int
    assembly_age: int
    issue: str
    accession: str
    text: str
    vcf: tuple[int, str, str] | None = None


def intended_class(variant: Variant) -> str:
    if variant.spdi:
        return "Allele"
    if (variant.copies or variant.copy_ranges) and variant.variation_type in COPY_CHANGES:
        return "CopyNumberCount"
    if variant.subclass != "SimpleAllele":
        return "Haplotype" if variant.subclass == "Haplotype" else "Not Available"
    if variant.variation_type.startswith("copy number") and variant.variation_type in COPY_CHANGES:
        return "CopyNumberChange"
    length, uncertain = _extent(variant)
    if variant.variation_type in COPY_CHANGES and (uncertain or length is None or length > _LONGEST_ALLELE):
        return "CopyNumberChange"
    if variant.variation_type in _ALLELE_TYPES and not uncertain:
        return "Allele"
    return "Not Available" if variant.placements or variant.hgvs else "Unknown"


def _extent(variant: Variant) -> tuple[int | None, bool]:
    """The variation's length, and whether its ends are uncertain."""
    if variant.placements:
        return length_of(variant.placements[0]), not UNCERTAIN_BOUNDS.isdisjoint(variant.placements[0])
    for source in sorted(_hgvs_sources(variant)):
        if span := hgvs_span(source.text):
            start, end = span
            return (end - start, False) if isinstance(start, int) and isinstance(end, int) else (None, True)
    return None, False


def defining_source(variant: Variant, vrs_class: str) -> Source | None:
    if variant.spdi:
        return Source(SPDI, 0, "", variant.spdi.partition(":")[0], variant.spdi)
    sources = sorted([*_hgvs_sources(variant), *_placement_sources(variant, vrs_class)])
    if sources and sources[0].issue:
        # A repeat, say, is not readable as HGVS, while its VCF form on the same sequence is.
        readable = (each for each in sources if each.vcf and each.accession == sources[0].accession)
        return next(readable, sources[0])
    return sources[0] if sources else None


def _hgvs_sources(variant: Variant) -> Iterator[Source]:
    for accession, entries in variant.hgvs.items():
        if (best := entries[0]).syntax:
            yield Source(
                _rank(best), assembly_age(best.assembly), hgvs_issue(best.text) or "", accession, best.text
            )


def _rank(entry: Hgvs) -> int:
    if entry.type_label.startswith("genomic"):
        return TOP_LEVEL if entry.type_label == "genomic, top-level" else GENOMIC
    if entry.mane_select or entry.mane_plus:
        return MANE_SELECT if entry.mane_select else MANE_PLUS
    return CODING if entry.type_label == "coding" else OTHER


def _placement_sources(variant: Variant, vrs_class: str) -> Iterator[Source]:
    for placement in variant.placements:
        age, accession = assembly_age(placement.get("assembly")), placement.get("accession")
        vcf = vcf_alleles(placement)
        if accession and vcf and vrs_class == "Allele":
            yield Source(VCF, age, "", accession, _gnomad(placement, vcf), vcf)
        elif accession and (text := _derived(variant, placement)):
            yield Source(DERIVED, age, hgvs_issue(text) or "", accession, text)


def _derived(variant: Variant, placement: Record) -> str | None:
    change = COPY_CHANGES.get(variant.variation_type)
    return derived_hgvs(placement, "dup" if change == "gain" else "del") if change else None


def _gnomad(placement: Record, vcf: tuple[int, str, str]) -> str:
    return f"{placement['chromosome']}-{vcf[0]}-{vcf[1]}-{vcf[2]}"


def preprocessing_issue(variant: Variant, vrs_class: str, source: Source | None) -> tuple[str, bool]:
    """The text of `vrsPreProcessingIssue`, and whether it rules a result out."""
    if vrs_class == "CopyNumberCount" and variant.copy_ranges:
        return "range copies are not supported.", True
    if variant.subclass != "SimpleAllele":
        return "haplotype and genotype variations are not supported.", True
    if source is None:
        return "No viable variation members identified.", True
    issues = {source.issue}
    for entry in variant.hgvs.get(source.accession, ()):
        issues.add(hgvs_issue(entry.text) or "")
    return "\n".join(sorted(issues - {""})), bool(source.issue)


def allele_expressions(variant: Variant, source: Source) -> tuple[str, list[Record]]:
    """An allele's name, and its expressions on the defining accession."""
    hgvs, gnomad, derived = set(), set(), set()
    name = label = ""
    for entry in variant.hgvs.get(source.accession, ()):
        if entry.syntax:
            hgvs.add((entry.syntax, entry.text))
            # The last label, and of its expressions the first.
            if not name or (entry.type_label, name) > (label, entry.text):
                name, label = entry.text, entry.type_label
    for placement in variant.placements:
        if placement.get("accession") == source.accession:
            if vcf := vcf_alleles(placement):
                gnomad.add(("gnomad", _gnomad(placement, vcf)))
            elif text := _derived(variant, placement):
                derived.add((f"hgvs.{text.partition(':')[2][0]}", text))
    found = [*sorted(hgvs), *sorted(gnomad)] or sorted(derived, key=itemgetter(1))
    if variant.spdi:
        found.insert(0, ("spdi", variant.spdi))
    return name or found[0][1], [{"syntax": syntax, "value": value} for syntax, value in found]
