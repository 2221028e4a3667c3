"""The `variation` record: a Cat-VRS categorical variant, with what ClinVar itself says about it."""

from collections.abc import Generator, Iterator
from typing import NamedTuple

from clinvar_gkm.bundle.records import Record, extension_list, pointer, without_empty
from clinvar_gkm.contracts.checks import Check
from clinvar_gkm.transform.cross_references import variation_mappings
from clinvar_gkm.transform.definition import Variant
from clinvar_gkm.transform.elements import NUMBER, Element, attribute, children, items_in, text_in
from clinvar_gkm.transform.genes import Gene, gene_list, read_associations, representative_gene
from clinvar_gkm.transform.hgvs import hgvs_list, read_hgvs
from clinvar_gkm.transform.lookups import Lookups
from clinvar_gkm.transform.output import Output
from clinvar_gkm.transform.placements import read_location
from clinvar_gkm.transform.submission import Submission
from clinvar_gkm.transform.vrs_records import write_vrs

SUBCLASSES = ("SimpleAllele", "Haplotype", "Genotype")


class Subject(NamedTuple):
    """What statements need to know about their variation."""

    pointer: str
    gene: Gene | None


def write_variation(
    archive: Element,
    element: Element,
    submissions: list[Submission],
    clinvar_says: Record,
    lookups: Lookups,
    out: Output,
) -> Generator[None, None, Subject]:
    """`element` is the archive's allele, haplotype or genotype; `clinvar_says` holds further extensions."""
    variation_id = attribute(archive, "VariationID")
    key = f"clinvar:{variation_id}"
    parts, subclass = children(element), str(element.tag)
    name = attribute(archive, "VariationName") or text_in(parts, "Name")
    if not name:
        out.note(Check.NAME_MISSING, "", "named by its key")
    variation_type = (
        text_in(parts, "VariantType")
        or text_in(parts, "VariationType")
        or attribute(archive, "VariationType")
    )
    placements, cytogenetic = read_location([*items_in(parts, "Location")], out)
    hgvs = read_hgvs(items_in(parts, "HGVSlist"))
    yield
    members = list(_members(element)) if subclass != "SimpleAllele" else []
    # A haplotype or genotype has the genes of its alleles.
    genes = [
        *items_in(parts, "GeneList"),
        *(gene for each in members for gene in items_in(children(each), "GeneList")),
    ]
    associations = read_associations(genes, lookups, out)

    copies = {text for each in submissions for text in each.copies}
    copy_ranges = {text for each in submissions for text in each.copy_ranges}
    spdi = text_in(parts, "CanonicalSPDI")
    vrs = write_vrs(
        Variant(subclass, variation_type.lower(), spdi, placements, hgvs, copies, copy_ranges), lookups, out
    )
    yield
    extensions = {
        "categoricalVariationType": vrs.defined.category,
        "definingVrsVariationType": vrs.vrs_class,
        "vrsPreProcessingIssue": vrs.issue,
        "clinvarVariationType": variation_type,
        "clinvarSubclassType": subclass,
        "clinvarCytogeneticLocation": cytogenetic,
        "vrsProcessingException": vrs.exception,
        "clinvarHgvsList": hgvs_list(hgvs, out),
        "clinvarGeneList": gene_list(associations),
        "clinvarLocations": placements,
        "clinvarMemberVariations": _member_ids(members, variation_id, out) if members else None,
        **clinvar_says,
    }
    references = [(attribute(xref, "DB"), attribute(xref, "ID")) for xref in items_in(parts, "XRefList")]
    record = {
        "constraints": vrs.defined.constraints,
        "extensions": extension_list(extensions),
        "id": key,
        "mappings": variation_mappings(variation_id, references),
        "members": vrs.defined.member and [vrs.defined.member],
        "name": name or key,
        "type": "CategoricalVariant",
    }
    out.add("variation", key, without_empty(record))
    return Subject(pointer("variation", key), representative_gene(name, associations, hgvs, lookups))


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
