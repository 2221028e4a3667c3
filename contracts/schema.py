"""The bundle's JSON Schema: each record is an instance of its GA4GH class, and of our closed profile of it.

`bundle.schema.json` is this, written out. `make schema` renews it.
"""

from functools import cache
from pathlib import Path
from typing import Any

import jsonschema_rs
import orjson
from clinvar_gkm.contracts.schema_parts import Schema, closed, defined, matching, one_of
from clinvar_gkm.contracts.statement_profiles import STATEMENT_PROFILES
from clinvar_gkm.contracts.variant_profiles import DIGEST, VARIANT_PROFILES

from clinvar_gkm.bundle.sections import PROPOSITIONS, SCHEMA_VERSION, SECTIONS, UPSTREAM_SCHEMA_VERSION
from clinvar_gkm.vocabulary import LEVELS
from clinvar_gkm.vrs.digests import ID_PREFIXES

SCHEMA_FILE = Path(__file__).with_name("bundle.schema.json")
_PROFILES = VARIANT_PROFILES | STATEMENT_PROFILES
_VRS, _CORE, _VA = "vrs/2.1.1/json/", "gkm-core/1.3.0/json/", "va-spec/1.1.0/json/"

_GA4GH_CLASSES = {
    "sequenceReference": [_VRS + "SequenceReference"],
    "location": [_VRS + "SequenceLocation"],
    "allele": [_VRS + "Allele"],
    "copyNumberCount": [_VRS + "CopyNumberCount"],
    "copyNumberChange": [_VRS + "CopyNumberChange"],
    "variation": ["cat-vrs/1.1.1/json/CategoricalVariant"],
    **{section: [_CORE + "MappableConcept"] for section in ("gene", "condition", "therapy")},
    **{section: [_CORE + "ConceptSet"] for section in ("conditionSet", "therapyGroup")},
    "submitter": [_VA + "Agent"],
    **{section: [_VA + form[0] for form in forms.values()] for section, forms in PROPOSITIONS.items()},
    "propositionClinvarCustom": [_VA + "SubjectVariantProposition"],
    "evidenceLine": [_VA + "EvidenceLine"],
    **{section: [_VA + "Statement"] for section in ("scv", "vcv", "rcv")},
}

_SCV_KEY = r"clinvar\.submission:SCV[0-9]{9}\.[0-9]+"
_BELOW_ROOT = f"(-({'|'.join(level.code for level in LEVELS)})(-T[1-4])?)?"
_TREE = rf"[0-9]{{9}}\.[0-9]+-[GS]-[A-Z]+{_BELOW_ROOT}"
_KEYS = {
    "sequenceReference": rf"SQ\.{DIGEST}",
    **{section: prefix.replace(".", r"\.") + DIGEST for section, prefix in ID_PREFIXES.items()},
    "gene": "ncbigene:[0-9]+",
    "variation": "clinvar:[0-9]+",
    "condition": r"clinvar\.trait:([0-9]+|listed-[0-9a-f]{32})",
    "conditionSet": r"clinvar\.(traitset:[0-9]+|conditionset:(vcv|listed)-[0-9a-f]{32})",
    "therapy": r"clinvar\.therapy:[0-9a-f]{64}",
    "therapyGroup": r"clinvar\.therapygroup:[0-9a-f]{64}",
    "submitter": r"clinvar\.submitter:[0-9]+",
    **{
        section: f"(SCV[0-9]{{9}}|[VR]CV[0-9]{{9}}-[GS])-({'|'.join(codes)}){_BELOW_ROOT}"
        for section, codes in PROPOSITIONS.items()
    },
    "evidenceLine": rf"({_SCV_KEY}|[VR]CV{_TREE}\.(non-)?contributing)",
    "scv": _SCV_KEY,
    "vcv": f"VCV{_TREE}",
    "rcv": f"RCV{_TREE}",
}


def _section(section: str, record: Schema) -> Schema:
    return {
        "type": "object",
        "minProperties": 1,
        "propertyNames": matching(_KEYS[section]),
        "additionalProperties": record,
    }


def bundle_schema() -> Schema:
    sections = {}
    for section in SECTIONS:
        classes = [{"$ref": f"https://w3id.org/ga4gh/schema/{name}"} for name in _GA4GH_CLASSES[section]]
        base = {"anyOf": classes} if len(classes) > 1 else classes[0]
        sections[section] = _section(section, {"allOf": [base, defined(section)]})
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A ClinVar-GKM bundle",
        **closed({"schema_version": one_of((SCHEMA_VERSION, UPSTREAM_SCHEMA_VERSION))}, sections),
        "$defs": {section: _PROFILES[section] for section in SECTIONS},
    }


def schema_json() -> bytes:
    """With a line for each section, so that a change shows as one."""
    schema = bundle_schema()
    for name in ("properties", "$defs"):
        schema[name] = {key: orjson.Fragment(orjson.dumps(value)) for key, value in schema[name].items()}
    return orjson.dumps(schema, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


@cache
def section_validator(section: str) -> jsonschema_rs.Validator:
    """Validates some of a section's records, by key, as they stand in the file.

    The profile is narrower than the GA4GH class in every member, so it alone is applied.
    """
    return jsonschema_rs.Draft202012Validator(_section(section, _pointers_as_text(_PROFILES[section])))


def _pointers_as_text(schema: Any) -> Any:
    if isinstance(schema, dict):
        return {name: _pointers_as_text(value) for name, value in schema.items()}
    if isinstance(schema, list):
        return "string" if schema == ["string", "object"] else [*map(_pointers_as_text, schema)]
    return schema


if __name__ == "__main__":
    SCHEMA_FILE.write_bytes(schema_json())
