"""The traits that a submitter named, and how each corresponds to a trait of its RCV."""

from collections.abc import Iterable
from functools import lru_cache

from msgspec import Struct

from clinvar_gkm.bundle.records import Record, without_empty
from clinvar_gkm.transform.conditions import Condition, Conditions
from clinvar_gkm.transform.cross_references import (
    HPO,
    MEDGEN,
    MESH,
    MONDO,
    OMIM,
    OMIM_SERIES,
    ORPHANET,
    digits_of,
)
from clinvar_gkm.transform.elements import Element, attribute, children
from clinvar_gkm.transform.traits import Trait, names_in

# In order of preference as a trait's key; the system is where to look for it in an RCV's traits.
_SYSTEM_FOR_REF = {
    "omim": OMIM,
    "omim.ps": OMIM_SERIES,
    "HP": HPO,
    "mondo": MONDO,
    "medgen": MEDGEN,
    "orpha": ORPHANET,
    "mesh": MESH,
    "ncbibook": None,
}
_PREFERENCE = {ref: place for place, ref in enumerate(_SYSTEM_FOR_REF)}
_REF_FOR_DB = {
    "omim": "omim",
    "omim phenotypic series": "omim.ps",
    "hp": "HP",
    "hpo": "HP",
    "human phenotype ontology": "HP",
    "mondo": "mondo",
    "medgen": "medgen",
    "umls": "medgen",
    "orphanet": "orpha",
    "mesh": "mesh",
    "msh": "mesh",
    "genereviews": "ncbibook",
}
_NAME = "preferred"


class Key(Struct, frozen=True):
    """A way to name a trait: by its name, or by an id in some database."""

    ref: str
    value: str


class MedGen(Struct, frozen=True):
    """What ClinVar's `TraitMapping` made of a submitted trait."""

    code: str | None
    name: str


# By ClinicalAssertion ID, then key. Names are in lower case.
TraitMappings = dict[str, dict[Key, MedGen]]


class SubmittedTrait(Struct):
    name: str
    trait_type: str
    xrefs: list[tuple[str, str]]
    keys: list[Key]
    mapped: MedGen | None
    # ClinVar's mapping, or else the submitter's own.
    medgen: str | None


@lru_cache(maxsize=1 << 14)
def _key(db: str, value: str) -> Key | None:
    ref = _REF_FOR_DB.get(db.lower())
    if ref is None:
        return None
    if ref == "omim.ps" or (ref == "omim" and value.upper().startswith("PS")):
        return Key("omim.ps", f"PS{digits_of(value)}")
    if ref == "mondo":
        return Key(ref, digits_of(value)[-7:])
    return Key(ref, digits_of(value) if ref in ("omim", "HP", "orpha") else value.upper())


def read_trait_mappings(elements: Iterable[Element]) -> TraitMappings:
    mappings: TraitMappings = {}
    for element in elements:
        value = attribute(element, "MappingValue")
        by_name = element.get("MappingType") == "Name"
        key = Key(_NAME, value.lower()) if by_name else _key(attribute(element, "MappingRef"), value)
        for target in element[:]:
            if key and target.tag == "MedGen":
                code = attribute(target, "CUI")
                found = MedGen(None if code in ("", "None") else code, attribute(target, "Name"))
                own = mappings.setdefault(attribute(element, "ClinicalAssertionID"), {})
                own[key] = min(found, own[key], key=_coded_first) if key in own else found
    return mappings


def _coded_first(target: MedGen) -> tuple[str, str]:
    return target.code or "~", target.name


def read_submitted_trait(element: Element, mappings: dict[Key, MedGen]) -> SubmittedTrait:
    parts = children(element)
    name, others = names_in(parts.get("Name", ()))
    if others and not name:
        name = min(others, key=lambda each: (Key(_NAME, each.lower()) not in mappings, each))
    xrefs, keys = _read_xrefs(parts["XRef"]) if "XRef" in parts else ([], [])
    mapped = mappings.get(Key(_NAME, name.lower()))
    for key in keys:
        if key in mappings and not (mapped and mapped.code):
            mapped = mappings[key]
    medgen = (mapped and mapped.code) or next((key.value for key in keys if key.ref == "medgen"), None)
    return SubmittedTrait(
        name, attribute(element, "Type"), xrefs, [Key(_NAME, name), *keys] if name else keys, mapped, medgen
    )


def _read_xrefs(elements: list[Element]) -> tuple[list[tuple[str, str]], list[Key]]:
    xrefs, keys = set(), set()
    for element in elements:
        if (db := attribute(element, "DB")) and (code := attribute(element, "ID")):
            xrefs.add((db, code))
            if (key := _key(db, code)) and key.value:
                keys.add(key)
    return sorted(xrefs), sorted(keys, key=_preference)


def _preference(key: Key) -> tuple[int, str]:
    return _PREFERENCE[key.ref], key.value


def corresponding_trait(
    submitted: SubmittedTrait, traits: tuple[Trait, ...], direct: Trait | None
) -> tuple[Trait, str] | None:
    """The first of `traits` that one of the submitted trait's keys leads to, and how."""
    for key in submitted.keys:
        if key.ref == _NAME:
            name = (
                direct.name if direct else submitted.mapped.name if submitted.mapped else key.value
            ).lower()
            for trait in traits:
                if trait.name.lower() == name:
                    return trait, "tm reftype preferred name"
        else:
            code = (_SYSTEM_FOR_REF[key.ref], submitted.medgen if key.ref == "medgen" else key.value)
            for trait in traits:
                if code in trait.codes:
                    return trait, f"tm reftype xref {key.ref}"
    return None


def submitted_condition(
    scv: str,
    submitted: list[SubmittedTrait],
    explanation: str,
    target: Condition,
    is_rcv_condition: bool,
    conditions: Conditions,
) -> Record:
    """The `submittedCondition` or `submittedConditionSet` extension, by name."""
    traits = target.traits if is_rcv_condition else ()
    directs, matches = [], []
    for each in submitted:
        directs.append(conditions.with_medgen(each.medgen))
        matches.append(corresponding_trait(each, traits, directs[-1]))
    if matches.count(None) == 1 and len(traits) == len(submitted):
        left = [trait for trait in traits if not any(match and match[0] is trait for match in matches)]
        # Upstream's name for pairing what is left over. With several left it would be a guess.
        if len(left) == 1:
            matches[matches.index(None)] = left[0], "random trait assignment"
    items = [
        _provenance(f"{scv}.{place}", each, directs[place], matches[place])
        for place, each in enumerate(submitted)
    ]
    if len(items) == 1:
        return {"submittedCondition": items[0] | {target.section: target.key}}
    members = {target.section: target.key, "multiple_condition_explanation": explanation, "concepts": items}
    return {"submittedConditionSet": without_empty(members)} if items else {}


def _provenance(
    trait_id: str, submitted: SubmittedTrait, direct: Trait | None, match: tuple[Trait, str] | None
) -> Record:
    trait, resolution = match or (None, None)
    item: Record = {
        "id": trait_id,
        "medgen_id": submitted.medgen,
        "name": submitted.name,
        "normalized_match": trait and trait.key,
        "normalized_resolution": resolution,
        "type": submitted.trait_type,
        "xrefs": submitted.xrefs and [{"code": code, "system": db} for db, code in submitted.xrefs],
    }
    if submitted.keys:
        ref, value = submitted.keys[0].ref, submitted.keys[0].value
        item["mapping"] = {"ref": ref, "type": "Name" if ref == _NAME else "XRef", "value": value}
    if direct and not (trait and trait.key == direct.key):
        item["direct_match"] = direct.key
    elif not direct and (mapped := submitted.mapped) and mapped.code:
        item["original_medgen_match"] = without_empty({"id": mapped.code, "name": mapped.name})
    return without_empty(item)
