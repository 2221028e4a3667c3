"""The small `MappableConcept`s and codings that many records embed."""

from functools import cache

from orjson import Fragment

from clinvar_gkm.bundle.records import Record, encoded


def concept(concept_type: str, name: str) -> Record:
    return {"conceptType": concept_type, "name": name, "type": "MappableConcept"}


@cache
def fixed_concept(concept_type: str, name: str) -> Fragment:
    """For names from a vocabulary, never from the XML."""
    return encoded(concept(concept_type, name))


def coding(system: str, code: str, iri_forms: tuple[str, ...] = ()) -> Record:
    """`%` in each form stands for the code."""
    if not iri_forms:
        return {"code": code, "system": system}
    in_iri = code.replace(" ", "%20")
    return {"code": code, "iris": [form.replace("%", in_iri) for form in iri_forms], "system": system}
