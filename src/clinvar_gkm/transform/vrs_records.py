"""A variation's VRS result: its allele or copy number, location and sequence, and its constraints."""

from functools import lru_cache

from msgspec import Struct

from clinvar_gkm.bundle.records import Record, encoded, extension_list, line_of, pointer, without_empty
from clinvar_gkm.contracts.checks import Check
from clinvar_gkm.transform.concepts import coding
from clinvar_gkm.transform.definition import (
    COPY_CHANGES,
    SPDI,
    VCF,
    VRS_CLASSES,
    Source,
    Variant,
    allele_expressions,
    defining_source,
    intended_class,
    preprocessing_issue,
)
from clinvar_gkm.transform.hgvs import SEQUENCE_ONTOLOGY, accession_of
from clinvar_gkm.transform.lookups import Lookups
from clinvar_gkm.transform.output import Output
from clinvar_gkm.vrs.digests import ID_PREFIXES, location_digest, variation_digest
from clinvar_gkm.vrs.normalize import NoVrsResult, normalize
from clinvar_gkm.vrs.notation import Bound, hgvs_edit, hgvs_span, spdi_edit, vcf_edit
from clinvar_gkm.vrs.sequences import Sequence

MOLECULE_TYPES = {
    **dict.fromkeys(("AC", "NC", "NG", "NT", "NW", "NZ"), "genomic"),
    **dict.fromkeys(("NM", "XM"), "mRNA"),
    **dict.fromkeys(("NR", "XR"), "RNA"),
    **dict.fromkeys(("AP", "NP", "YP", "XP", "WP"), "protein"),
}


def _term(system: str, code: str, *iris: str) -> Record:
    return {"primaryCoding": coding(system, code, iris), "type": "MappableConcept"}


LIFTOVER = _term("ga4gh-gks-term:allele-relation", "liftover_to")
TRANSCRIBED = _term(SEQUENCE_ONTOLOGY, "transcribed_to", f"{SEQUENCE_ONTOLOGY}browser/current_release/term/%")
WITHIN = _term("ga4gh-gks-term:location-match", "is_within")
_ALLELE_RELATIONS = encoded([LIFTOVER, TRANSCRIBED])


class Defined(Struct, frozen=True):
    category: str = "Undefined"
    member: str | None = None
    constraints: list[Record] | None = None


class VrsOutcome(Struct):
    vrs_class: str
    issue: str
    defined: Defined = Defined()
    exception: str | None = None


def write_vrs(variant: Variant, lookups: Lookups, out: Output) -> VrsOutcome:
    vrs_class = intended_class(variant)
    source = defining_source(variant, vrs_class)
    issue, ruled_out = preprocessing_issue(variant, vrs_class, source)
    exception = None
    if source and not ruled_out and vrs_class in VRS_CLASSES:
        try:
            sequence = lookups.sequences.get(source.accession)
            if sequence is None:
                raise NoVrsResult(f"the digest of {source.accession} is not known (--reference)")
            if source.rank not in (SPDI, VCF) and accession_of(source.text) != source.accession:
                raise NoVrsResult(f"the expression is not on {source.accession}, as ClinVar says that it is")
            write = _write_allele if vrs_class == "Allele" else _write_copy_number
            return VrsOutcome(vrs_class, issue, write(variant, source, sequence, out))
        except NoVrsResult as error:
            exception = str(error)
    reason = exception or issue or f"VRS has no class for a {variant.variation_type}"
    out.note(Check.NO_VRS_RESULT, source.text if source else "", f"kept without a VRS id: {reason}")
    return VrsOutcome(vrs_class, issue, exception=exception)


def _write_allele(variant: Variant, source: Source, sequence: Sequence, out: Output) -> Defined:
    if source.rank == SPDI:
        edit = spdi_edit(source.text)
    else:
        edit = vcf_edit(*source.vcf) if source.vcf else hgvs_edit(source.text)
    normalized = normalize(edit, sequence)
    name, expressions = allele_expressions(variant, source)
    allele = {"expressions": expressions, "name": name, "state": normalized.state, "type": "Allele"}
    member = _write_located("allele", allele, sequence, normalized.start, normalized.end, out)
    constraint = {"allele": member, "relations": _ALLELE_RELATIONS, "type": "DefiningAlleleConstraint"}
    return Defined("CanonicalAllele", member, [constraint])


def _write_copy_number(variant: Variant, source: Source, sequence: Sequence, out: Output) -> Defined:
    start, end = _checked_span(source.text, sequence)
    if variant.copies:
        if len(variant.copies) > 1 or not (copies := min(variant.copies)).isdecimal() or len(copies) > 9:
            raise NoVrsResult(
                f"the submitted copy numbers are not one number: {', '.join(sorted(variant.copies))}"
            )
        section, category, constraint = "copyNumberCount", "CategoricalCnvCount", "CopyCountConstraint"
        amount: Record = {"copies": int(copies)}
    else:
        section, category, constraint = "copyNumberChange", "CategoricalCnvChange", "CopyChangeConstraint"
        amount = {"copyChange": COPY_CHANGES[variant.variation_type]}
    record = amount | {"type": section[0].upper() + section[1:]}
    member = _write_located(section, record, sequence, start, end, out)
    where = {
        "location": record["location"],
        "matchCharacteristic": WITHIN,
        "relations": [LIFTOVER],
        "type": "DefiningLocationConstraint",
    }
    return Defined(category, member, [where, amount | {"type": constraint}])


def _checked_span(hgvs: str, sequence: Sequence) -> tuple[Bound, Bound]:
    span = hgvs_span(hgvs)
    if span is None or [None, None] in span:
        raise NoVrsResult("the expression gives no span on a genomic sequence")
    start, end = (
        [n for n in (bound if isinstance(bound, list) else [bound]) if n is not None] for bound in span
    )
    if start != sorted(start) or end != sorted(end) or start[0] > end[-1]:
        raise NoVrsResult("the span's bounds are out of order")
    if start[0] < 0 or end[0] > sequence.length:
        raise NoVrsResult(f"the position is outside {sequence.accession}")
    return span


def _write_located(
    section: str, record: Record, sequence: Sequence, start: Bound, end: Bound, out: Output
) -> str:
    """Complete and write a VRS variation with its location and sequence, and return its pointer."""
    out.share("sequenceReference", _sequence_line(sequence.accession, sequence.refget, sequence.assembly))
    reference = pointer("sequenceReference", sequence.refget)
    location = {"end": end, "sequenceReference": reference, "start": start, "type": "SequenceLocation"}
    digest = location_digest(location, sequence.refget)
    record["location"] = _write_identified("location", location, digest, out)
    return _write_identified(section, record, variation_digest(record, digest), out)


def _write_identified(section: str, record: Record, digest: str, out: Output) -> str:
    record["digest"] = digest
    key = record["id"] = ID_PREFIXES[section] + digest
    out.share(section, line_of(key, record))
    return pointer(section, key)


@lru_cache(maxsize=1024)
def _sequence_line(accession: str, refget: str, assembly: str | None) -> bytes:
    molecule = MOLECULE_TYPES.get(accession[:2])
    record = {
        "extensions": extension_list({"assembly": assembly}),
        "moleculeType": molecule,
        "name": accession,
        "refgetAccession": refget,
        "residueAlphabet": "aa" if molecule == "protein" else "na",
        "type": "SequenceReference",
    }
    return line_of(refget, without_empty(record))
