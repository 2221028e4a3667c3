"""The gate's rules for records, as pure functions. Each yields what is wrong with some of one section's."""

from collections.abc import Iterator
from typing import Any

import jsonschema_rs
from clinvar_gkm.contracts.schema import section_validator

from clinvar_gkm.bundle.records import POINTER_PREFIX, POINTER_TARGETS, Record, pointer_target
from clinvar_gkm.bundle.sections import SECTIONS_WITHOUT_ID
from clinvar_gkm.vrs.digests import ID_PREFIXES, location_digest, variation_digest

_LONGEST_MESSAGE = 200


def id_problems(section: str, records: dict[str, Record]) -> list[str]:
    if section in SECTIONS_WITHOUT_ID:
        return []
    return [f"{key}: its id is {each.get('id')!r}" for key, each in records.items() if each.get("id") != key]


def schema_problems(section: str, key: str, record: Record) -> Iterator[str]:
    for error in section_validator(section).iter_errors({key: record}):
        error = _most_specific(error)
        yield f"{'/'.join(map(str, error.instance_path)) or key}: {error.message[:_LONGEST_MESSAGE]}"


def _most_specific(error: jsonschema_rs.ValidationError) -> jsonschema_rs.ValidationError:
    """Of the choices that all failed, the error of the one that came nearest."""
    choices = getattr(error.kind, "context", None)
    if not choices:
        return error
    nearest = min(
        choices,
        key=lambda errors: (sum(e.instance_path[-1:] in (["name"], ["type"]) for e in errors), len(errors)),
    )
    return _most_specific(nearest[0])


def _members(value: Any, name: str = "", in_list: bool = False) -> Iterator[tuple[str, Any, bool]]:
    yield name, value, in_list
    if isinstance(value, dict):
        for member, item in value.items():
            yield from _members(item, member)
    elif isinstance(value, list):
        for item in value:
            yield from _members(item, name, True)


def empty_value_problems(key: str, record: Record) -> Iterator[str]:
    for name, value, in_list in _members(record):
        open_bound = value is None and in_list and name in ("start", "end")
        if value in (None, "", [], {}) and not open_bound and (name, value) != ("sequence", ""):
            yield f"{key}: {name} is {'null' if value is None else 'empty'}"


def pointer_form_problems(key: str, record: Record) -> Iterator[str]:
    for name, value, _ in _members({name: value for name, value in record.items() if name != "extensions"}):
        yield from _pointer_problems(key, name, value)
    # Extensions name conditions by bare key, on purpose. A gene list's genes are pointers.
    for name, value, _ in _members(record.get("extensions")):
        if name == "gene":
            yield from _pointer_problems(key, name, value)


def _pointer_problems(key: str, name: str, value: Any) -> Iterator[str]:
    if name in POINTER_TARGETS and isinstance(value, str):
        if not value.startswith(POINTER_PREFIX) or value.count("/") < 2:
            yield f"{key}: {name} is the bare reference {value!r}"
        elif pointer_target(value)[0] not in POINTER_TARGETS[name]:
            yield f"{key}: {name} leads to the wrong section: {value}"


def digest_problems(section: str, records: dict[str, Record]) -> Iterator[str]:
    """For records that fit the schema. A target's key is its digest, which its own check proves."""
    if section == "sequenceReference":
        yield from (
            f"{key}: its refgetAccession differs"
            for key, each in records.items()
            if each["refgetAccession"] != key
        )
    if section not in ID_PREFIXES:
        return
    for key, record in records.items():
        if section == "location":
            digest = location_digest(record, pointer_target(record["sequenceReference"])[1])
            if _least(record["start"]) > _greatest(record["end"]):
                yield f"{key}: it starts after it ends"
        else:
            digest = variation_digest(
                record, pointer_target(record["location"])[1].removeprefix(ID_PREFIXES["location"])
            )
        if record["digest"] != digest or key != ID_PREFIXES[section] + digest:
            yield f"{key}: its content has the digest {digest}"


def _least(bound: int | list[int | None]) -> float:
    return bound if isinstance(bound, int) else bound[0] or 0


def _greatest(bound: int | list[int | None]) -> float:
    return bound if isinstance(bound, int) else bound[1] or float("inf")
