"""One of ClinVar's traits, and its `condition` record."""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import md5

from clinvar_gkm.bundle.records import line_of, without_empty
from clinvar_gkm.transform.concepts import coding, concept
from clinvar_gkm.transform.cross_references import CONDITION_SYSTEMS, MEDGEN, System, digits_of
from clinvar_gkm.transform.elements import NUMBER, Element, attribute, children, text_of

CONCEPT_TYPES = {
    "Disease": "Disease",
    "Finding": "Phenotype",
    "BloodGroup": "Trait",
    "NamedProteinVariant": "Trait",
    "PhenotypeInstruction": "Trait",
}
_WITHOUT_ID = 1 << 62


@dataclass(frozen=True, slots=True)
class Trait:
    key: str
    # Orders traits as their ids do; those without an id come last. One id can have two contents.
    order: tuple[int, str, bytes]
    name: str
    aliases: tuple[str, ...]
    medgen: str | None
    codes: tuple[tuple[System, str], ...]
    relationship: str | None
    line: bytes

    def is_called(self, name: str) -> bool:
        name = name.lower()
        return name == self.name.lower() or name in map(str.lower, self.aliases)


def key_hash(parts: list[str]) -> str:
    return md5("|".join(parts).encode(), usedforsecurity=False).hexdigest()


def names_in(elements: Iterable[Element]) -> tuple[str, set[str]]:
    """The preferred name among these `Name` elements, and all the others."""
    preferred: set[str] = set()
    others: set[str] = set()
    for element in elements:
        for value in element[:]:
            if value.tag == "ElementValue" and (text := text_of(value)):
                (preferred if value.get("Type") == "Preferred" else others).add(text)
    name = min(preferred) if preferred else ""
    return name, (preferred | others) - {name}


def listed_trait(name: str, medgen: str | None) -> Trait:
    """A trait that ClinVar only names. Its key follows from its content, so all records agree on it."""
    key = f"clinvar.trait:listed-{key_hash([medgen or '', name])}"
    return _trait(key, _WITHOUT_ID, "", name, set(), {(MEDGEN, medgen)} if medgen else set(), None)


def read_trait(element: Element) -> Trait:
    parts = children(element)
    name, aliases = names_in(parts.get("Name", ()))
    holders = [element, *parts.get("Name", ()), *parts.get("Symbol", ()), *parts.get("AttributeSet", ())]
    codes = set()
    for xref in (child for holder in holders for child in holder if child.tag == "XRef"):
        if system := CONDITION_SYSTEMS.get((attribute(xref, "DB"), xref.get("Type"))):
            code = attribute(xref, "ID")
            codes.add((system, digits_of(code) if system.digits_only else code))
    codes = {(system, code) for system, code in codes if code}
    relationship = min((attribute(each, "Type") for each in parts.get("TraitRelationship", ())), default=None)
    trait_type, trait_id = attribute(element, "Type"), attribute(element, "ID")
    if NUMBER.fullmatch(trait_id):
        key, order = f"clinvar.trait:{trait_id}", int(trait_id)
    else:
        content = [trait_type, name, *sorted(aliases), *sorted(system.name + code for system, code in codes)]
        key, order = f"clinvar.trait:listed-{key_hash(content)}", _WITHOUT_ID
    return _trait(key, order, trait_type, name or min(aliases, default=""), aliases, codes, relationship)


def _trait(
    key: str,
    order: int,
    trait_type: str,
    name: str,
    aliases: set[str],
    codes: set[tuple[System, str]],
    relationship: str | None,
) -> Trait:
    name = name or key
    medgen = min((code for system, code in codes if system is MEDGEN), default=None)
    ordered = tuple(sorted(codes, key=lambda each: (each[0].name, each[1])))
    record = concept(CONCEPT_TYPES.get(trait_type, "Condition"), name) | {
        "aliases": sorted(aliases),
        "id": key,
        "mappings": [
            {"coding": coding(system.name, code, system.iri_forms), "relation": "relatedMatch"}
            for system, code in ordered
            if (system, code) != (MEDGEN, medgen)
        ],
        "primaryCoding": medgen and coding(MEDGEN.name, medgen, MEDGEN.iri_forms) | {"name": name},
    }
    line = line_of(key, without_empty(record))
    return Trait(key, (order, key, line), name, tuple(sorted(aliases)), medgen, ordered, relationship, line)
