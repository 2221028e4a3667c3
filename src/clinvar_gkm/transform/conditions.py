"""Conditions and condition sets, from ClinVar's traits and trait sets."""

from collections.abc import Iterable
from operator import attrgetter

from msgspec import Struct

from clinvar_gkm.bundle.records import Record, line_of, pointer, without_empty
from clinvar_gkm.contracts.checks import Check
from clinvar_gkm.transform.cross_references import HPO, MONDO
from clinvar_gkm.transform.elements import NUMBER, Element, attribute
from clinvar_gkm.transform.lookups import Lookups
from clinvar_gkm.transform.output import Output
from clinvar_gkm.transform.repeated_traits import trait_at
from clinvar_gkm.transform.traits import Trait, key_hash, listed_trait

_ORDER = attrgetter("order")
_TOGETHER = ("Finding member", "co-occurring condition")
_ONTOLOGIES = {HPO: "HP", MONDO: "MONDO"}


class Condition(Struct, frozen=True):
    """A proposition's object: one trait, or a set."""

    key: str
    section: str
    pointer: str
    traits: tuple[Trait, ...] = ()


class Conditions:
    """The conditions of one ClinVar record. Each is written as it is first met."""

    def __init__(self, lifted: list[Trait], lookups: Lookups, out: Output) -> None:
        self._lifted, self._lookups, self._out = lifted, lookups, out
        self._written: dict[str, Trait] = {}
        # Only traits that ClinVar defines; the lowest id stands for a shared code or name.
        self._by_medgen: dict[str, Trait] = {}
        self._by_name: dict[str, Trait] = {}
        self.trait_sets: dict[str, Condition] = {}

    def read_trait_set(self, element: Element) -> None:
        traits = self._distinct(
            [trait_at(child, self._lifted) for child in element[:] if child.tag == "Trait"]
        )
        for trait in traits:
            if trait.medgen:
                _keep_first(self._by_medgen, trait.medgen, trait)
            _keep_first(self._by_name, trait.name, trait)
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
        return self._by_medgen.get(code) if code else None

    def listed(self, items: list[tuple[str, str | None]], operator: str = "OR") -> Condition:
        """The condition that these names and MedGen codes describe, where ClinVar gives no trait set."""
        traits = self._distinct(self._listed_trait(name, code) for name, code in items or [("", None)])
        if len(traits) == 1:
            return _single(traits[0])
        key = f"clinvar.conditionset:listed-{key_hash([operator, *sorted(trait.key for trait in traits)])}"
        return self._write_set(key, [*map(_single, traits)], {"membershipOperator": operator}, traits)

    def any_of(self, conditions: list[Condition]) -> Condition:
        """The object of a VCV statement whose SCVs have these."""
        distinct = {condition.key: condition for condition in conditions}
        if len(distinct) == 1:
            return conditions[0]
        key = f"clinvar.conditionset:vcv-{key_hash(sorted(distinct))}"
        return self._write_set(key, list(distinct.values()), {"membershipOperator": "OR"})

    def _listed_trait(self, name: str, medgen: str | None) -> Trait:
        if known := self._by_medgen.get(medgen) if medgen else self._by_name.get(name):
            return known
        return listed_trait(name, medgen)

    def _distinct(self, traits: Iterable[Trait]) -> tuple[Trait, ...]:
        found = {}
        for trait in traits:
            found[trait.key] = trait
            if self._written.get(trait.key) is not trait:
                self._write_trait(trait)
        return tuple(sorted(found.values(), key=_ORDER))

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


def _keep_first(traits: dict[str, Trait], label: str, trait: Trait) -> None:
    if label not in traits or trait.order <= traits[label].order:
        traits[label] = trait


def _single(trait: Trait) -> Condition:
    return Condition(trait.key, "condition", pointer("condition", trait.key), (trait,))
