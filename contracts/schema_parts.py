"""The small pieces of JSON Schema that the bundle's profiles are written in."""

from collections.abc import Iterable
from typing import Any

from clinvar_gkm.bundle.records import POINTER_PREFIX, POINTER_TARGETS

Schema = dict[str, Any]

TEXT: Schema = {"type": "string", "minLength": 1}
NUMBER: Schema = {"type": "integer", "minimum": 0}
TRUE: Schema = {"const": True}


def const(value: object) -> Schema:
    return {"const": value}


def one_of(values: Iterable[object]) -> Schema:
    return {"enum": list(dict.fromkeys(values))}


def matching(pattern: str) -> Schema:
    return {"type": "string", "pattern": f"^{pattern}$"}


def listed(items: Schema, least: int = 1, most: int | None = None) -> Schema:
    return {"type": "array", "items": items, "minItems": least} | ({"maxItems": most} if most else {})


def closed(required: Schema, optional: Schema | None = None) -> Schema:
    """An object with these members and no others."""
    bounds = {"required": list(required)} if required else {"minProperties": 1}
    return {
        "type": "object",
        "properties": required | (optional or {}),
        "additionalProperties": False,
        **bounds,
    }


def defined(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def pointing(member: str, *sections: str) -> Schema:
    """A pointer to one of `sections`; by default to any that `member` may lead to.

    The GKM Toolkit validates with each pointer replaced by its record, so an object passes too.
    """
    return {
        "type": ["string", "object"],
        "pattern": f"^{POINTER_PREFIX}({'|'.join(sections or POINTER_TARGETS[member])})/",
    }


def extensions(values: Schema, required: int = 1) -> Schema:
    """A list of extensions that have these names, each with a value of its own shape."""
    shapes: list[tuple[Schema, list[str]]] = []
    for name, value in values.items():
        if same := next((names for shape, names in shapes if shape == value), None):
            same.append(name)
        else:
            shapes.append((value, [name]))
    choices = [closed({"name": one_of(names), "value": shape}) for shape, names in shapes]
    return listed({"anyOf": choices} if len(choices) > 1 else choices[0], required)


def concept(
    concept_type: Schema, name: Schema = TEXT, required: Schema | None = None, optional: Schema | None = None
) -> Schema:
    return closed(
        {"type": const("MappableConcept"), "conceptType": concept_type, "name": name, **(required or {})},
        optional,
    )


CODING = closed({"code": TEXT, "system": TEXT}, {"name": TEXT, "iris": listed(TEXT)})


def mappings(*relations: str) -> Schema:
    return listed(closed({"coding": CODING, "relation": one_of(relations)}))
