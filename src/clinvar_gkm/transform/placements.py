"""Where ClinVar places a variation on each assembly."""

from collections.abc import Iterable
from operator import lt

from clinvar_gkm.bundle.records import Record
from clinvar_gkm.contracts.checks import Check
from clinvar_gkm.transform.elements import Element, text_of
from clinvar_gkm.transform.output import Output
from clinvar_gkm.vrs.sequences import ASSEMBLIES

TEXT_MEMBERS = {
    "Assembly": "assembly",
    "Accession": "accession",
    "Chr": "chromosome",
    "referenceAlleleVCF": "referenceAlleleVCF",
    "alternateAlleleVCF": "alternateAlleleVCF",
}
UNCERTAIN_BOUNDS = frozenset({"outerStart", "innerStart", "innerStop", "outerStop"})
NUMBER_MEMBERS = UNCERTAIN_BOUNDS | {"start", "stop", "variantLength", "positionVCF"}
_AGE = {assembly: age for age, assembly in enumerate(ASSEMBLIES)}


def assembly_age(assembly: str | None) -> int:
    """0 for the newest assembly; an unknown or absent one comes last."""
    return _AGE.get(assembly or "", len(_AGE))


def read_location(elements: Iterable[Element], out: Output) -> tuple[list[Record], str]:
    """The placements, newest assembly first and X before Y, and the cytogenetic location."""
    placements, bands = [], set()
    for element in elements:
        if element.tag == "SequenceLocation":
            if placement := _placement(element, out):
                placements.append(placement)
        elif element.tag == "CytogeneticLocation" and (band := text_of(element)):
            bands.add(band)
    ranks = [*map(_rank, placements)]
    if not all(map(lt, ranks, ranks[1:])):  # ClinVar's own order is nearly always this one
        placements.sort(key=lambda each: (_rank(each), sorted(each.items())))
    return placements, ", ".join(sorted(bands))


def _rank(placement: Record) -> tuple[int, str]:
    return assembly_age(placement.get("assembly")), placement.get("accession", "")


def _placement(element: Element, out: Output) -> Record:
    placement: Record = {}
    for name, value in element.items():
        if name in NUMBER_MEMBERS:
            if value.isdecimal() and len(value) < 16:
                placement[name] = int(value)
            else:
                out.note(Check.VALUE_NOT_CARRIED, f"{name}={value}", "left out: it is not a position")
        elif value and name in TEXT_MEMBERS:
            placement[TEXT_MEMBERS[name]] = value
    return placement


def vcf_alleles(placement: Record) -> tuple[int, str, str] | None:
    try:
        alleles = placement["positionVCF"], placement["referenceAlleleVCF"], placement["alternateAlleleVCF"]
    except KeyError:
        return None
    return None if placement.get("chromosome", "Un") == "Un" else alleles


def length_of(placement: Record) -> int | None:
    if "variantLength" in placement:
        return int(placement["variantLength"])
    for start, stop in (("start", "stop"), ("innerStart", "innerStop"), ("outerStart", "outerStop")):
        if start in placement and stop in placement:
            return int(placement[stop] - placement[start])
    return None


def derived_hgvs(placement: Record, change: str) -> str | None:
    """The placement as an HGVS `del` or `dup`."""
    first = _end(placement, "start", "outerStart", "innerStart")
    last = _end(placement, "stop", "innerStop", "outerStop")
    if not (first and last and (accession := placement.get("accession"))):
        return None
    return f"{accession}:{'m' if accession == 'NC_012920.1' else 'g'}.{first}_{last}{change}"


def _end(placement: Record, exact: str, low: str, high: str) -> str | None:
    if exact in placement:
        return str(placement[exact])
    if low in placement or high in placement:
        return f"({placement.get(low, '?')}_{placement.get(high, '?')})"
    return None
