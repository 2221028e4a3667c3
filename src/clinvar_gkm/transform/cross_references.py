"""ClinVar's cross-reference databases, and the system and IRIs that each one's ids get."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from clinvar_gkm.bundle.records import Record
from clinvar_gkm.transform.concepts import coding


class System(NamedTuple):
    name: str
    iri_forms: tuple[str, ...] = ()
    digits_only: bool = False


_NCBI, _OBO, _IDS = (
    "https://www.ncbi.nlm.nih.gov",
    "http://purl.obolibrary.org/obo",
    "https://identifiers.org",
)
_GTR = System(f"{_NCBI}/gtr/", (f"{_NCBI}/gtr/tests/%",))
_CLINGEN = "https://reg.clinicalgenome.org/"
_PHARMGKB = "https://www.pharmgkb.org/"

DBSNP = System(f"{_NCBI}/snp/", (f"{_IDS}/dbsnp:rs%",))
VARIATION_SYSTEMS = {
    "ClinVar": System(f"{_NCBI}/clinvar/", (f"{_IDS}/clinvar:%",)),
    "ClinGen": System(_CLINGEN, (f"{_CLINGEN}redmine/projects/registry/genboree_registry/by_caid?caid=%",)),
    "dbSNP": DBSNP,
    "dbVar": System(f"{_NCBI}/dbvar/", (f"{_NCBI}/dbvar/variants/%",)),
    "OMIM": System("https://www.omim.org/", ("http://www.omim.org/entry/%",)),
    "UniProtKB": System("https://www.uniprot.org/", ("https://www.uniprot.org/uniprot/%",)),
    "UniProtKB/Swiss-Prot": System("https://www.uniprot.org/"),
    "PharmGKB Clinical Annotation": System(_PHARMGKB, (f"{_PHARMGKB}clinicalAnnotation/%",)),
    "Genetic Testing Registry (GTR)": _GTR,
}

MEDGEN = System(f"{_NCBI}/medgen/", (f"{_IDS}/medgen:%", f"{_NCBI}/medgen/%"))
OMIM = System("https://www.omim.org/", (f"{_IDS}/mim:%", "https://www.omim.org/entry/%"))
OMIM_SERIES = System("https://www.omim.org/phenotypicSeries/", ("https://www.omim.org/phenotypicSeries/%",))
HPO = System("https://hpo.jax.org/", (f"{_OBO}/HP_%", f"{_IDS}/HP:%"), True)
MONDO = System("https://mondo.monarchinitiative.org/", (f"{_OBO}/MONDO_%", f"{_IDS}/mondo:%"), True)
ORPHANET = System(
    "https://www.orpha.net/", ("http://www.orpha.net/ORDO/Orphanet_%", f"{_IDS}/orphanet:%"), True
)
MESH = System("https://id.nlm.nih.gov/mesh/", (f"{_IDS}/mesh:%", f"{_NCBI}/mesh/?term=%"))
_EFO = System("https://www.ebi.ac.uk/efo/", ("http://www.ebi.ac.uk/efo/EFO_%", f"{_IDS}/efo:%"), True)
_BOOKS = System(f"{_NCBI}/books/", (f"{_NCBI}/books/%",))
_DECIPHER = "https://www.deciphergenomics.org/"
_CLINPGX = System(_PHARMGKB, ("https://www.clinpgx.org/accession/%",))

# By an XRef's DB and Type; both must fit.
CONDITION_SYSTEMS: dict[tuple[str, str | None], System] = {
    ("MedGen", None): MEDGEN,
    ("OMIM", "MIM"): OMIM,
    ("OMIM", "Phenotypic series"): OMIM_SERIES,
    ("Human Phenotype Ontology", "primary"): HPO,
    ("MONDO", None): MONDO,
    ("Orphanet", None): ORPHANET,
    ("MeSH", None): MESH,
    ("MSH", None): MESH,
    ("EFO", None): _EFO,
    ("EFO: The Experimental Factor Ontology", None): _EFO,
    ("GeneReviews", None): _BOOKS,
    ("Medical Genetics Summaries", None): _BOOKS,
    ("SNOMED CT", None): System("https://www.snomed.org/", (f"{_IDS}/snomedct:%",)),
    ("Genetic Testing Registry (GTR)", None): _GTR,
    ("NCI", None): System("https://ncit.nci.nih.gov/", (f"{_OBO}/NCIT_%",)),
    ("Decipher", None): System(_DECIPHER, (f"{_DECIPHER}syndrome/%",)),
    ("PharmGKB", None): _CLINPGX,
    ("PharmGKB", "drug"): _CLINPGX,
    ("ClinPGx", None): _CLINPGX,
    ("ClinPGx", "drug"): _CLINPGX,
}
_NOT_DIGITS = re.compile(r"[^0-9]+")


def digits_of(text: str) -> str:
    return _NOT_DIGITS.sub("", text)


def variation_mappings(variation_id: str, references: Iterable[tuple[str, str]]) -> list[Record]:
    """The variation itself, then its `(DB, ID)` cross-references by system and code."""
    itself = VARIATION_SYSTEMS["ClinVar"]
    mappings = [{"coding": coding(itself.name, variation_id, itself.iri_forms), "relation": "exactMatch"}]
    found = {}
    for db, code in references:
        if db and code:
            system = VARIATION_SYSTEMS.get(db)
            target = coding(system.name, code, system.iri_forms) if system else coding(db, code)
            if system and db == "OMIM":  # an allelic variant is an anchor in its gene's page
                target["iris"] = coding(system.name, code.replace(".", "#"), system.iri_forms)["iris"]
            relation = "closeMatch" if db == "ClinGen" else "relatedMatch"
            found[target["system"], code, db] = {"coding": target, "relation": relation}
    mappings += map(found.__getitem__, sorted(found))
    return mappings
