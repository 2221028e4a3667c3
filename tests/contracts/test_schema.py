"""The shipped schema is current, closed, and narrower than the GA4GH classes that it builds on."""

import copy
import json
from functools import cache

import jsonschema_rs
import pytest
from clinvar_gkm.contracts.schema import SCHEMA_FILE, schema_json, section_validator

from fixtures.built import variation, varied_variations

OFFICIAL = "https://w3id.org/ga4gh/schema/"
RECIPES = {
    "CanonicalAllele": "CanonicalAllele",
    "CategoricalCnvCount": "CategoricalCnv",
    "CategoricalCnvChange": "CategoricalCnv",
}
ODD_VALUES = (
    "odd  text ",
    "x",
    "",
    "2025-19-39",
    "#/scv/x",
    1,
    -1,
    1.5,
    True,
    None,
    [],
    ["x"],
    [None, None],
    {},
    {"a": 1},
)


@pytest.fixture(scope="module")
def varied(build):
    return build(*varied_variations())


def records_of(built):
    for section, records in built.sections.items():
        if section != "schema_version":
            yield from ((section, key, record) for key, record in records.items())


def classes_of(section):
    """The GA4GH classes that the shipped schema names for a section."""
    base = json.loads(SCHEMA_FILE.read_bytes())["properties"][section]["additionalProperties"]["allOf"][0]
    return [each["$ref"] for each in base.get("anyOf", [base])]


def validators(schemas):
    def offline(uri):
        raise LookupError(uri)

    registry = jsonschema_rs.Registry(list(schemas.items()), retriever=offline)

    @cache
    def validator(*uris):
        return jsonschema_rs.Draft202012Validator(
            {"anyOf": [{"$ref": uri} for uri in uris]}, registry=registry
        )

    return validator


@pytest.fixture(scope="module")
def official(shared):
    files = (shared / "reference" / "ga4gh-schema").glob("*/*/json/*")
    return validators({schema["$id"]: schema for schema in (json.loads(path.read_bytes()) for path in files)})


def test_shipped_schema_is_current():
    assert SCHEMA_FILE.read_bytes() == schema_json(), "run `make schema`"


def test_toolkit_accepts_every_section(varied):
    varied.assert_passes_gate()


def test_records_are_valid_against_the_official_schemas(official, varied, real_bundle):
    classes = cache(classes_of)
    for built in (varied, real_bundle):
        for section, _, record in records_of(built):
            if "va-spec" not in classes(section)[0]:  # VA-Spec's are not among them
                official(*classes(section)).validate(record)
            if section == "variation" and (recipe := RECIPES.get(record["extensions"][0]["value"])):
                official(f"{OFFICIAL}cat-vrs/1.1.1/json/{recipe}").validate(record)
    assert not official(f"{OFFICIAL}vrs/2.1.1/json/Allele").is_valid({"type": "Allele"})


def changed_copies(value):
    """`value` with one member or item, at any depth, left out or replaced; or with one member added."""
    if isinstance(value, dict):
        yield value | {"stray": "x"}
    for place in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        changed = copy.copy(value)
        del changed[place]
        yield changed
        for other in (*ODD_VALUES, *changed_copies(value[place])):
            changed = copy.copy(value)
            changed[place] = other
            yield changed


def one_of_each_shape(built):
    return {
        (section, record["type"], *record): (section, key, record)
        for section, key, record in records_of(built)
    }.values()


def test_profile_accepts_nothing_that_the_official_class_rejects(official, varied):
    """The gate applies the profile alone to most records."""
    wider = set()
    for section, key, record in one_of_each_shape(varied):
        if "va-spec" not in (classes := classes_of(section))[0]:
            for changed in changed_copies(record):
                if section_validator(section).is_valid({key: changed}):
                    errors = official(*classes).iter_errors(changed)
                    wider.update(f"{section}: {difference(record, changed)}" for _ in errors)
    assert sorted(wider) == []


def test_profile_accepts_nothing_that_the_toolkits_model_rejects(varied):
    from ga4gh.va_spec import base

    wider = set()
    for section, key, record in one_of_each_shape(varied):
        if "va-spec" in classes_of(section)[0] and (model := getattr(base, record["type"], None)):
            model.model_validate(record)
            for changed in changed_copies(record):
                if section_validator(section).is_valid({key: changed}):
                    try:
                        model.model_validate(changed)
                    except ValueError:
                        wider.add(f"{section}: {difference(record, changed)}")
    assert sorted(wider) == []


def difference(old, new):
    if type(old) is type(new) and isinstance(old, dict | list) and len(old) == len(new):
        place = next(
            each for each in (old if isinstance(old, dict) else range(len(old))) if old[each] != new[each]
        )
        return f"{place if isinstance(place, str) else ''}/{difference(old[place], new[place])}"
    return repr(new)[:60]


def test_no_record_takes_a_stray_member_an_unknown_extension_or_another_key(varied):
    for section, key, record in one_of_each_shape(varied):
        is_valid = section_validator(section).is_valid
        assert is_valid({key: record})
        assert not is_valid({f"x{key}": record})
        unknown = [*record.get("extensions", ()), {"name": "stray", "value": "x"}]
        assert not is_valid({key: record | {"extensions": unknown}})
        for changed in changed_copies(record):
            assert '"stray"' not in json.dumps(changed) or not is_valid({key: changed}), changed


def test_pointer_to_the_wrong_section_is_invalid(build):
    proposition = build(variation()).proposition()
    wrong = proposition | {"object": "#/therapy/clinvar.therapy:" + "0" * 64}
    assert not section_validator("propositionPathogenicity").is_valid({proposition["id"]: wrong})
