"""Each section's typed columns, and how a record fills them.

Every table also has `id`, the key, and `record`, the exact JSON. A pointer becomes its bare key, with
a `_section` column beside it where the target's section can vary.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import pyarrow as pa

from clinvar_gkm.bundle.records import Record, extension_values, pointer_target
from clinvar_gkm.tables.variation_columns import VARIATION_COLUMNS, variation_row
from clinvar_gkm.vocabulary import stars_for

Row = tuple[Any, ...]
TEXT, INTEGER, DATE = pa.string(), pa.int64(), pa.date32()
_TARGETS = pa.list_(pa.struct({"section": TEXT, "id": TEXT}))
_NOTHING: Record = {}


@dataclass(frozen=True)
class Columns:
    types: dict[str, pa.DataType]
    row: Callable[[Record], Row]

    @cached_property
    def schema(self) -> pa.Schema:
        return pa.schema({"id": TEXT, **self.types, "record": TEXT})


def _texts(*names: str) -> dict[str, pa.DataType]:
    return dict.fromkeys(names, TEXT)


def _key(text: str | None) -> str | None:
    return pointer_target(text)[1] if text else None


def _code(concept: Record) -> str | None:
    code: str | None = concept.get("primaryCoding", _NOTHING).get("code")
    return code


def _sequence(record: Record) -> Row:
    return record["name"], extension_values(record).get("assembly"), record.get("moleculeType")


def _bounds(bound: int | list[int | None]) -> Row:
    return (None, *bound) if isinstance(bound, list) else (bound, bound, bound)


def _location(record: Record) -> Row:
    return _key(record["sequenceReference"]), *_bounds(record["start"]), *_bounds(record["end"])


def _allele(record: Record) -> Row:
    state, first = record["state"], record["expressions"][0]
    spdi = first["value"] if first["syntax"] == "spdi" else None
    lengths = state.get("length"), state.get("repeatSubunitLength")
    return record["name"], _key(record["location"]), spdi, state["type"], state.get("sequence"), *lengths


def _gene(record: Record) -> Row:
    hgnc = f"HGNC:{record['mappings'][0]['coding']['code']}" if "mappings" in record else None
    return record["name"], hgnc, int(record["primaryCoding"]["code"])


def _concept_set(record: Record) -> Row:
    return (
        record["membershipOperator"],
        record.get("conceptSetType"),
        [*map(pointer_target, record["concepts"])],
    )


def _proposition(record: Record) -> Row:
    section, key = pointer_target(record["object"])
    gene = record.get("geneContextQualifier", _NOTHING).get("name")
    return record["type"], pointer_target(record["subject"])[1], record["predicate"], section, key, gene


def _somatic_proposition(record: Record) -> Row:
    qualifier = record.get("conditionQualifier")
    return *_proposition(record), *(pointer_target(qualifier) if qualifier else (None, None))


def _evidence_line(record: Record) -> Row:
    items = [*map(pointer_target, record.get("hasEvidenceItems", ()))]
    return record["directionOfEvidenceProvided"], _key(record.get("targetProposition")), items


def _statement(record: Record, review_status: str | None) -> Row:
    strength = record.get("strength", _NOTHING).get("name")
    stars = stars_for(review_status) if review_status else None
    section, key = pointer_target(record["proposition"])
    return section, key, record["classification"]["name"], record["direction"], strength, review_status, stars


def _aggregate(record: Record) -> Row:
    # `clinvarReviewStatus` is an aggregate's only extension.
    return _statement(record, record["extensions"][0]["value"] if "extensions" in record else None)


def _scv(record: Record) -> Row:
    extensions = extension_values(record)
    membership = extensions.get("clinvarRcvMembership", _NOTHING)
    assertion = extensions.get("clinvarSomaticAssertion", _NOTHING)
    contributions = record["contributions"]
    return (
        *_statement(record, extensions.get("clinvarScvReviewStatus")),
        extensions["clinvarScvId"],
        _key(contributions[0]["contributor"]),
        membership.get("accession"),
        membership.get("source"),
        assertion.get("type"),
        assertion.get("significance"),
        assertion.get("drug"),
        int(extensions["clinvarScvVersion"]),
        extensions.get("clinvarContributes"),
        *(date.fromisoformat(each["date"]) if "date" in each else None for each in contributions),
    )


_PROPOSITION = _texts("type", "subject", "predicate", "object_section", "object", "gene_symbol")
_STATEMENT = {
    **_texts(
        "proposition_section", "proposition", "classification", "direction", "strength", "review_status"
    ),
    "stars": pa.int8(),
}
_CONCEPT_SET = Columns({**_texts("membershipOperator", "conceptSetType"), "concepts": _TARGETS}, _concept_set)
_NAMED = Columns(_texts("name"), lambda record: (record.get("name"),))

SECTION_COLUMNS = {
    "sequenceReference": Columns(_texts("name", "assembly", "moleculeType"), _sequence),
    "location": Columns(
        {"sequenceReference": TEXT}
        | dict.fromkeys(("start", "start_min", "start_max", "end", "end_min", "end_max"), INTEGER),
        _location,
    ),
    "allele": Columns(
        _texts("name", "location", "spdi", "state_type", "sequence")
        | {"length": INTEGER, "repeatSubunitLength": INTEGER},
        _allele,
    ),
    "copyNumberCount": Columns(
        {"location": TEXT, "copies": INTEGER}, lambda record: (_key(record["location"]), record["copies"])
    ),
    "copyNumberChange": Columns(
        _texts("location", "copyChange"), lambda record: (_key(record["location"]), record["copyChange"])
    ),
    "gene": Columns(_texts("name", "hgnc_id") | {"gene_id": INTEGER}, _gene),
    "variation": Columns(VARIATION_COLUMNS, variation_row),
    "condition": Columns(
        _texts("name", "conceptType", "medgen_id"),
        lambda record: (record["name"], record["conceptType"], _code(record)),
    ),
    "conditionSet": _CONCEPT_SET,
    "therapy": _NAMED,
    "therapyGroup": _CONCEPT_SET,
    "submitter": _NAMED,
    "propositionPathogenicity": Columns(_PROPOSITION, _proposition),
    "propositionOncogenicity": Columns(_PROPOSITION, _proposition),
    "propositionSomaticClinicalImpact": Columns(
        _PROPOSITION | _texts("conditionQualifier_section", "conditionQualifier"), _somatic_proposition
    ),
    "propositionClinvarCustom": Columns(_PROPOSITION, _proposition),
    "evidenceLine": Columns(
        _texts("direction", "targetProposition") | {"hasEvidenceItems": _TARGETS}, _evidence_line
    ),
    "scv": Columns(
        _STATEMENT
        | _texts("accession", "submitter", "rcv", "rcv_source", "assertion_type", "significance", "drug")
        | {"version": INTEGER, "contributes": pa.bool_()}
        | dict.fromkeys(("date_submitted", "date_created", "date_evaluated"), DATE),
        _scv,
    ),
    "vcv": Columns(_STATEMENT, _aggregate),
    "rcv": Columns(_STATEMENT, _aggregate),
}
