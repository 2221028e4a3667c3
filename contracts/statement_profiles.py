"""Closed profiles of propositions, statements and evidence lines."""

from clinvar_gkm.contracts.schema_parts import (
    CODING,
    TEXT,
    TRUE,
    Schema,
    closed,
    concept,
    const,
    extensions,
    listed,
    matching,
    one_of,
    pointing,
)
from clinvar_gkm.contracts.variant_profiles import GENE_MEMBERS, RCV_ACCESSION

from clinvar_gkm.bundle.sections import PROPOSITIONS
from clinvar_gkm.transform.citations import EXTENSION_ORDER
from clinvar_gkm.transform.membership import INFERRED, STATED
from clinvar_gkm.transform.propositions import OUTCOMES
from clinvar_gkm.transform.scv import ACTIVITIES
from clinvar_gkm.vocabulary import LEVELS, TERMS

_DIRECTION = one_of(("supports", "neutral", "disputes"))
_STRENGTH_NAMES = one_of(term.strength for term in TERMS if term.strength)
_QUALITY = concept(const("Quality"), one_of(level.label for level in LEVELS))
_CONDITION = ("condition", "conditionSet")
_GENE_SOURCES = (
    "submittedSymbolMatches",
    "submittedSymbolDiffers",
    "inferredFromVariant",
    "submittedNotNormalized",
)
_GENE_CONTEXT = {
    "geneContextQualifier": concept(
        const("gene"),
        required={
            "extensions": extensions(
                {"submittedGeneSymbols": listed(TEXT), "geneContextSource": one_of(_GENE_SOURCES)}
            )
        },
        optional=GENE_MEMBERS,
    )
}
_GERMLINE_QUALIFIERS = {
    "modeOfInheritanceQualifier": concept(
        const("modeOfInheritance"),
        required={"extensions": extensions({"submittedModeOfInheritance": TEXT})},
        optional={"primaryCoding": CODING},
    ),
    "penetranceQualifier": concept(
        const("penetrance"),
        one_of(("low", "risk")),
        {"extensions": extensions({"submittedClassification": TEXT})},
    ),
}
_DOCUMENT = closed(
    {"type": const("Document")},
    {
        "pmid": matching("[0-9]+"),
        "doi": {"type": "string", "pattern": r"^10\.[0-9]+(\.[0-9]+)*/[A-Za-z0-9_.-]"},
        "urls": listed({"type": "string", "pattern": "^(https?|s?ftp)://"}),
        "name": TEXT,
        "documentType": TEXT,
        "extensions": extensions(dict.fromkeys(EXTENSION_ORDER, TEXT) | {"citationRepaired": TRUE}),
    },
)
_METHOD = closed(
    {"type": const("Method")},
    {
        "name": TEXT,
        "methodType": TEXT,
        "reportedIn": _DOCUMENT,
        "extensions": extensions({"additionalClinvarMethodCitations": listed(_DOCUMENT)}),
    },
)
_SUBMITTED_TRAIT = {
    **dict.fromkeys(
        ("name", "type", "medgen_id", "normalized_match", "normalized_resolution", "direct_match"), TEXT
    ),
    "xrefs": listed(closed({"code": TEXT, "system": TEXT})),
    "mapping": closed({"type": one_of(("Name", "XRef")), "ref": TEXT, "value": TEXT}),
    "original_medgen_match": closed({"id": TEXT}, {"name": TEXT}),
}
_OBJECT_KEY = dict.fromkeys(_CONDITION, TEXT)
_SUBMITTED_CONDITION = {
    "submittedCondition": closed({"id": TEXT}, _SUBMITTED_TRAIT | _OBJECT_KEY),
    "submittedConditionSet": closed(
        {"concepts": listed(closed({"id": TEXT}, _SUBMITTED_TRAIT), 2)},
        {"multiple_condition_explanation": TEXT, **_OBJECT_KEY},
    ),
}
_SCV_EXTENSIONS = {
    **dict.fromkeys(("clinvarScvReviewStatus", "submittedScvClassification", "submittedScvLocalKey"), TEXT),
    "clinvarScvId": matching("SCV[0-9]{9}"),
    "clinvarScvVersion": matching("[0-9]+"),
    "submissionLevel": one_of(level.code for level in LEVELS),
    "clinvarRcvMembership": closed({"accession": RCV_ACCESSION, "source": one_of((STATED, INFERRED))}),
    "clinvarContributes": {"type": "boolean"},
    **_SUBMITTED_CONDITION,
    "clinvarSomaticAssertion": closed({}, dict.fromkeys(("type", "significance", "drug"), TEXT)),
}
_CONTRIBUTION = closed(
    {
        "type": const("Contribution"),
        "contributor": pointing("contributor"),
        "activityType": one_of(ACTIVITIES),
    },
    {"date": matching("[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])")},
)
_STATEMENT = {
    "type": const("Statement"),
    "id": TEXT,
    "proposition": pointing("proposition"),
    "direction": _DIRECTION,
}
_LINE = {"type": const("EvidenceLine"), "id": TEXT, "directionOfEvidenceProvided": _DIRECTION}


def _proposition(code: str, type_name: str, *predicates: str, qualifiers: Schema) -> Schema:
    required = {
        "type": const(type_name),
        "id": TEXT,
        "subject": pointing("subject"),
        "predicate": one_of(predicates),
        "object": pointing("object", *(("therapy", "therapyGroup") if code == "TR" else _CONDITION)),
    }
    if code == "TR":
        required["conditionQualifier"] = pointing("conditionQualifier")
    return closed(required, qualifiers)


def _propositions(section: str) -> Schema:
    somatic = section in ("propositionOncogenicity", "propositionSomaticClinicalImpact")
    qualifiers = _GENE_CONTEXT if somatic else _GENE_CONTEXT | _GERMLINE_QUALIFIERS
    choices = [
        _proposition(code, *form, qualifiers=qualifiers) for code, form in PROPOSITIONS[section].items()
    ]
    return {"anyOf": choices} if len(choices) > 1 else choices[0]


_AGGREGATE = closed(
    {
        **_STATEMENT,
        "classification": concept(
            const("Classification"),
            required={"primaryCoding": CODING},
            optional={"extensions": extensions({"conflictingExplanation": TEXT})},
        ),
        "quality": _QUALITY,
        "hasEvidenceLines": listed(pointing("hasEvidenceLines"), 1, 2),
    },
    {
        "strength": concept(const("Strength"), _STRENGTH_NAMES),
        "extensions": extensions({"clinvarReviewStatus": TEXT}),
    },
)

STATEMENT_PROFILES = {
    **{section: _propositions(section) for section in PROPOSITIONS},
    "evidenceLine": {
        "anyOf": [
            closed(
                {
                    **_LINE,
                    "hasEvidenceItems": listed(pointing("hasEvidenceItems")),
                    "strengthOfEvidenceProvided": concept(
                        const("Strength"), one_of(("Contributing", "Non-contributing"))
                    ),
                }
            ),
            closed(
                {
                    **_LINE,
                    "targetProposition": pointing("targetProposition"),
                    "evidenceOutcome": concept(const("Outcome"), one_of(OUTCOMES.values())),
                },
                {"extensions": extensions(_SUBMITTED_CONDITION)},
            ),
        ]
    },
    "scv": closed(
        {
            **_STATEMENT,
            "classification": concept(
                const("Classification"),
                required={"extensions": extensions({"description": TEXT})},
                optional={"primaryCoding": CODING},
            ),
            "contributions": listed(_CONTRIBUTION, 3, 3),
            "extensions": extensions(_SCV_EXTENSIONS, required=2),
        },
        {
            "strength": concept(const("Strength"), _STRENGTH_NAMES, {"primaryCoding": CODING}),
            "quality": _QUALITY,
            "description": TEXT,
            "specifiedBy": _METHOD,
            "reportedIn": listed(_DOCUMENT),
            "hasEvidenceLines": listed(pointing("hasEvidenceLines"), 1, 1),
        },
    ),
    "vcv": _AGGREGATE,
    "rcv": _AGGREGATE,
}
