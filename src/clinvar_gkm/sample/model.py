"""A few lines of Python for what takes ClinVar a page of XML. Members named `xml` go in unchanged."""

from collections.abc import Iterable
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined

from clinvar_gkm.vocabulary import CLINICAL_IMPACT, GERMLINE, KINDS, ONCOGENICITY
from clinvar_gkm.vrs.sequences import chromosomes

SINGLE_SUBMITTER = "criteria provided, single submitter"


@dataclass(frozen=True)
class Trait:
    number: int = 900001
    name: str = "Made-up syndrome"
    medgen: str = "CN900001"
    xml: str = ""
    trait_type: str = "Disease"


@dataclass(frozen=True)
class Scv:
    number: int
    classification: str = "Pathogenic"
    review_status: str = SINGLE_SUBMITTER
    kind: str = GERMLINE
    version: int = 1
    submitter: tuple[int, str] = (900001, "Made-up Laboratory A")
    traits: tuple[Trait, ...] = (Trait(),)
    evaluated: str = "2025-06-01"
    # Type, significance and drug, as far as there are any.
    assertion: tuple[str, ...] = ()
    copies: str = ""
    symbols: str = ""
    classification_xml: str = ""
    xml: str = ""
    # The submitter's traits and ClinVar's mappings of them, where they are not simply `traits` by name.
    traits_xml: str | None = None
    mappings_xml: str | None = None


@dataclass(frozen=True)
class Place:
    """A VCF row's position and alleles; or, with `stop`, the inner bounds of a copy number."""

    assembly: str
    chromosome: str
    position: int
    reference: str = ""
    alternate: str = ""
    stop: int = 0

    @property
    def accession(self) -> str:
        known = (each for each in chromosomes().values() if each.chromosome == self.chromosome)
        return next(
            (each.accession for each in known if self.assembly == each.assembly or self.chromosome == "MT"),
            "",
        )


@dataclass(frozen=True)
class Variation:
    number: int
    name: str = "A made-up variation"
    variation_type: str = "single nucleotide variant"
    spdi: str = ""
    places: tuple[Place, ...] = ()
    # Each with its type, such as `coding`.
    hgvs: tuple[tuple[str, str], ...] = ()
    genes: tuple[tuple[int, str], ...] = ((900001, "DEMO1"),)
    rsid: str = ""
    scvs: tuple[Scv, ...] = ()
    # ClinVar's own aggregates, as kind, description and review status. By default each kind's first SCV's.
    says: tuple[tuple[str, str, str], ...] = ()
    subclass: str = "SimpleAllele"
    members: tuple["Variation", ...] = ()
    version: int = 1
    updated: str = "2025-12-01"
    xml: str = ""

    def rcvs(self) -> dict[tuple[Trait, ...], list[Scv]]:
        groups: dict[tuple[Trait, ...], list[Scv]] = {}
        for scv in self.scvs:
            groups.setdefault(scv.traits, []).append(scv)
        return groups

    def aggregates(self, scvs: list[Scv]) -> list[tuple[str, str, str, list[Scv]]]:
        """What ClinVar says about these SCVs: for each kind, a description, a status and the SCVs."""
        found = []
        for kind in (GERMLINE, CLINICAL_IMPACT, ONCOGENICITY):  # the XSD's order
            if own := [scv for scv in scvs if scv.kind == kind]:
                whole = len(own) == sum(scv.kind == kind for scv in self.scvs)
                stated = next((each for each in self.says if each[0] == kind and whole), None)
                found.append((*(stated or (kind, own[0].classification, own[0].review_status)), own))
        return found


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def release_xml(variations: Iterable[Variation], release: str = "2026-01-04") -> str:
    tags = {kind: tag for tag, kind in KINDS.items()}
    return _TEMPLATES.get_template("release.xml.j2").render(variations=variations, release=release, tags=tags)
