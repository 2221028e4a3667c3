"""The `variation` record: a Cat-VRS categorical variant, with what ClinVar itself says about it."""

from collections.abc import Iterator

from msgspec import Struct

from clinvar_gkm.bundle.records import Record, extension_list, pointer, without_empty
from clinvar_gkm.contracts.checks import Check
from clinvar_gkm.transform.cross_references import variation_mappings
from clinvar_gkm.transform.definition import Variant
from clinvar_gkm.transform.elements import NUMBER, Element, attribute, children, items_in, text_in
from clinvar_gkm.transform.genes import Association, Gene, read_associations, representative_gene
from clinvar_gkm.transform.hgvs import HgvsByAccession, hgvs_list, read_hgvs
from clinvar_gkm.transform.lookups import Lookups
from clinvar_gkm.transform.output import Output
from clinvar_gkm.transform.placements import read_location
from clinvar_gkm.transform.submission import Submission
from clinvar_gkm.transform.vrs_records import VrsOutcome, write_vrs

SUBCLASSES = ("SimpleAllele", "Haplotype", "Genotype")


class Variation(Struct):
    """An archive's allele, haplotype or genotype, as ClinVar describes it."""

    identifier: str
    name: str
    subclass: str
    variation_type: str
    spdi: str
    placements: list[Record]
    cytogenetic: str
    hgvs: HgvsByAccession
    associations: list[Association]
    member_ids: list[str] | None
    # Each cross-reference's DB and ID.
    references: list[tuple[str, str]]


class Subject(Struct):
    """What statements need to know about their variation."""

    pointer: str
    gene: Gene | None


def read_variation(
    archive: Element, variation_id: str, element: Element, lookups: Lookups, out: Output
) -> Variation:
    parts, subclass = children(element), str(element.tag)
    name = attribute(archive, "VariationName") or text_in(parts, "Name")
    if not name:
        out.note(Check.NAME_MISSING, "", "named by its key")
    variation_type = (
        text_in(parts, "VariantType")
        or text_in(parts, "VariationType")
        or attribute(archive, "VariationType")
    )
    genes, member_ids = items_in(parts, "GeneList"), None
    if subclass != "SimpleAllele":
        members = list(_members(element))
        member_ids = _member_ids(members, variation_id, out)
        # A haplotype or genotype has the genes of its alleles.
        genes = [*genes, *(gene for each in members for gene in items_in(children(each), "GeneList"))]
    return Variation(
        variation_id,
        name,
        subclass,
        variation_type,
        text_in(parts, "CanonicalSPDI"),
        *read_location(items_in(parts, "Location"), out),
        read_hgvs(items_in(parts, "HGVSlist")),
        read_associations(genes, lookups, out),
        member_ids,
        [(attribute(xref, "DB"), attribute(xref, "ID")) for xref in items_in(parts, "XRefList")],
    )


def write_definition(
    variation: Variation, submissions: list[Submission], lookups: Lookups, out: Output
) -> VrsOutcome:
    variant = Variant(
        variation.subclass,
        variation.variation_type.lower(),
        variation.spdi,
        variation.placements,
        variation.hgvs,
        set(),
        set(),
    )
    for scv in submissions:  # only they can say how many copies it has
        variant.copies.update(scv.copies)
        variant.copy_ranges.update(scv.copy_ranges)
    return write_vrs(variant, lookups, out)


def write_variation(
    variation: Variation, vrs: VrsOutcome, clinvar_says: Record, lookups: Lookups, out: Output
) -> Subject:
    """`clinvar_says` holds further extensions."""
    key = f"clinvar:{variation.identifier}"
    extensions = {
        "categoricalVariationType": vrs.defined.category,
        "definingVrsVariationType": vrs.vrs_class,
        "vrsPreProcessingIssue": vrs.issue,
        "clinvarVariationType": variation.variation_type,
        "clinvarSubclassType": variation.subclass,
        "clinvarCytogeneticLocation": variation.cytogenetic,
        "vrsProcessingException": vrs.exception,
        "clinvarHgvsList": hgvs_list(variation.hgvs, out),
        "clinvarGeneList": [each.item for each in variation.associations],
        "clinvarLocations": variation.placements,
        "clinvarMemberVariations": variation.member_ids,
        **clinvar_says,
    }
    record = {
        "constraints": vrs.defined.constraints,
        "extensions": extension_list(extensions),
        "id": key,
        "mappings": variation_mappings(variation.identifier, variation.references),
        "members": vrs.defined.member and [vrs.defined.member],
        "name": variation.name or key,
        "type": "CategoricalVariant",
    }
    out.add("variation", key, without_empty(record))
    gene = representative_gene(variation.name, variation.associations, variation.hgvs, lookups)
    return Subject(pointer("variation", key), gene)


def _members(element: Element) -> Iterator[Element]:
    for child in element:
        if child.tag in SUBCLASSES:
            yield child
            yield from _members(child)


def _member_ids(members: list[Element], own_id: str, out: Output) -> list[str]:
    ids = {attribute(member, "VariationID") for member in members} - {own_id, ""}
    usable = set(filter(NUMBER.fullmatch, ids))
    for text in ids - usable:
        out.note(Check.VALUE_NOT_CARRIED, text, "member left out: it is not a Variation ID")
    return sorted(usable, key=lambda text: (int(text), text))
