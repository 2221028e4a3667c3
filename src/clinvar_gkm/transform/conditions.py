"""Conditions and condition sets, from ClinVar's traits and trait sets."""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import md5
from typing import NamedTuple

from lxml import etree
from xxhash import xxh3_128_digest

from clinvar_gkm.bundle.records import Record, line_of, pointer, without_empty
from clinvar_gkm.contracts.checks import Check
from clinvar_gkm.transform.concepts import coding, concept
from clinvar_gkm.transform.cross_references import CONDITION_SYSTEMS, HPO, MEDGEN, MONDO, System, digits_of
from clinvar_gkm.transform.elements import NUMBER, Element, attribute, children, text_of
from clinvar_gkm.transform.lookups import Lookups
from clinvar_gkm.transform.output import Output

CONCEPT_TYPES = {
    "Disease": "Disease",
    "Finding": "Phenotype",
    "BloodGroup": "Trait",
    "NamedProteinVariant": "Trait",
    "PhenotypeInstruction": "Trait",
}
_TOGETHER = ("Finding member", "co-occurring condition")
_ONTOLOGIES = {HPO: "HP", MONDO: "MONDO"}
# ClinVar repeats its 23,000 traits, whole, in millions of records.
_MOST_TRAITS_KEPT = 1 << 15
_WITHOUT_ID = 1 << 62


@dataclass(frozen=True, slots=True)
class Trait:
    key: str
    # Orders traits as their ids do; those without an id come last.
    order: tuple[int, str]
    name: str
    aliases: tuple[str, ...]
    medgen: str | None
    codes: tuple[tuple[System, str], ...]
    relationship: str | None
    line: bytes

    def is_called(self, name: str) -> bool:
        name = name.lower()
        return name == self.name.lower() or name in map(str.lower, self.aliases)


class Condition(NamedTuple):
    """A proposition's object: one trait, or a set. Sorts by key."""

    key: str
    section: str
    pointer: str
    traits: tuple[Trait, ...] = ()


_traits_by_xml: dict[bytes, Trait] = {}


class Conditions:
    """The conditions of one ClinVar record. Each is written as it is first met."""

    def __init__(self, lookups: Lookups, out: Output) -> None:
        self._lookups, self._out = lookups, out
        self._written: dict[str, Trait] = {}
        # Only traits that ClinVar defines; the lowest id stands for a shared code or name.
        self._by_medgen: dict[str | None, Trait] = {}
        self._by_name: dict[str, Trait] = {}
        self.trait_sets: dict[str, Condition] = {}

    def read_trait_set(self, element: Element) -> None:
        traits = self._distinct(_read_trait(child) for child in element if child.tag == "Trait")
        for trait in traits:
            if trait.medgen:
                self._by_medgen[trait.medgen] = min(
                    trait, self._by_medgen.get(trait.medgen, trait), key=_order
                )
            self._by_name[trait.name] = min(trait, self._by_name.get(trait.name, trait), key=_order)
        set_id = attribute(element, "ID")
        if not traits or not NUMBER.fullmatch(set_id) or set_id in self.trait_sets:
            return
        if len(traits) == 1:
            self.trait_sets[set_id] = _single(traits[0])
            return
        relationship = next(filter(None, (trait.relationship for trait in traits)), None)
        members = {
            "conceptSetType": attribute(element, "Type"),
            "membershipOperator": "AND" if relationship in _TOGETHER else "OR",
        }
        self.trait_sets[set_id] = self._write_set(
            f"clinvar.traitset:{set_id}", [*map(_single, traits)], members, traits
        )

    def with_medgen(self, code: str | None) -> Trait | None:
        return self._by_medgen.get(code)

    def listed(self, items: list[tuple[str, str | None]], operator: str = "OR") -> Condition:
        """The condition that these names and MedGen codes describe, where ClinVar gives no trait set."""
        traits = self._distinct(self._listed_trait(name, code) for name, code in items or [("", None)])
        if len(traits) == 1:
            return _single(traits[0])
        key = f"clinvar.conditionset:listed-{_md5([operator, *sorted(trait.key for trait in traits)])}"
        return self._write_set(key, [*map(_single, traits)], {"membershipOperator": operator}, traits)

    def any_of(self, conditions: list[Condition]) -> Condition:
        """The object of a VCV statement whose SCVs have these."""
        distinct = {condition.key: condition for condition in conditions}
        if len(distinct) == 1:
            return conditions[0]
        key = f"clinvar.conditionset:vcv-{_md5(sorted(distinct))}"
        return self._write_set(key, list(distinct.values()), {"membershipOperator": "OR"})

    def _listed_trait(self, name: str, medgen: str | None) -> Trait:
        if known := self._by_medgen.get(medgen) if medgen else self._by_name.get(name):
            return known
        key = f"clinvar.trait:listed-{_md5([medgen or '', name])}"
        return _trait(key, _WITHOUT_ID, "", name, set(), {(MEDGEN, medgen)} if medgen else set(), None)

    def _distinct(self, traits: Iterable[Trait]) -> tuple[Trait, ...]:
        found = {}
        for trait in traits:
            found[trait.key] = trait
            if self._written.get(trait.key) is not trait:
                self._write_trait(trait)
        return tuple(sorted(found.values(), key=_order))

    def _write_trait(self, trait: Trait) -> None:
        self._written[trait.key] = trait
        self._out.share("condition", trait.line)
        if trait.name == trait.key:
            self._out.note(Check.NAME_MISSING, "", "named by its key", trait.key)
        if obsolete := self._lookups.obsolete_terms:
            for system, code in trait.codes:
                if system in _ONTOLOGIES and (curie := f"{_ONTOLOGIES[system]}:{code}") in obsolete:
                    advice = f"; it is replaced by {obsolete[curie]}" if obsolete[curie] else ""
                    self._out.note(Check.OBSOLETE_CONDITION_CODE, curie, f"kept{advice}", trait.key)

    def _write_set(
        self, key: str, members: list[Condition], more: Record, traits: tuple[Trait, ...] = ()
    ) -> Condition:
        concepts = [member.pointer for member in sorted(members, key=lambda member: member.key)]
        record = without_empty({"concepts": concepts, "id": key, "type": "ConceptSet", **more})
        self._out.share("conditionSet", line_of(key, record))
        return Condition(key, "conditionSet", pointer("conditionSet", key), traits)


def _order(trait: Trait) -> tuple[int, str]:
    return trait.order


def _single(trait: Trait) -> Condition:
    return Condition(trait.key, "condition", pointer("condition", trait.key), (trait,))


def _md5(parts: list[str]) -> str:
    return md5("|".join(parts).encode(), usedforsecurity=False).hexdigest()


def names_in(elements: Iterable[Element]) -> tuple[str, set[str]]:
    """The preferred name among these `Name` elements, and all the others."""
    preferred, others = set(), set()
    for element in elements:
        for value in element:
            if value.tag == "ElementValue" and (text := text_of(value)):
                (preferred if value.get("Type") == "Preferred" else others).add(text)
    name = min(preferred, default="")
    return name, (preferred | others) - {name}


def _read_trait(element: Element) -> Trait:
    fingerprint = xxh3_128_digest(etree.tostring(element, encoding="utf-8", with_tail=False))
    trait = _traits_by_xml.get(fingerprint)
    if trait is None:
        if len(_traits_by_xml) >= _MOST_TRAITS_KEPT:
            _traits_by_xml.clear()
        trait = _traits_by_xml[fingerprint] = _parse_trait(element)
    return trait


def _parse_trait(element: Element) -> Trait:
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
        key, order = f"clinvar.trait:listed-{_md5(content)}", _WITHOUT_ID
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
    return Trait(key, (order, key), name, tuple(sorted(aliases)), medgen, ordered, relationship, line)
