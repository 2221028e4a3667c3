"""Closed profiles of the records that describe variations, conditions, therapies and submitters."""

from clinvar_gkm.contracts.schema_parts import (
    CODING,
    NUMBER,
    TEXT,
    TRUE,
    Schema,
    closed,
    concept,
    const,
    extensions,
    listed,
    mappings,
    matching,
    one_of,
    pointing,
)

from clinvar_gkm.transform.definition import VRS_CLASSES
from clinvar_gkm.transform.placements import NUMBER_MEMBERS, TEXT_MEMBERS
from clinvar_gkm.transform.traits import CONCEPT_TYPES
from clinvar_gkm.transform.variation import SUBCLASSES
from clinvar_gkm.transform.vrs_records import LIFTOVER, MOLECULE_TYPES, TRANSCRIBED, WITHIN
from clinvar_gkm.vocabulary import KINDS
from clinvar_gkm.vrs.sequences import ASSEMBLIES

DIGEST = "[0-9A-Za-z_-]{32}"
RCV_ACCESSION = matching("RCV[0-9]{9}")
GENE_MEMBERS = {"primaryCoding": CODING, "mappings": mappings("exactMatch")}

_IDENTIFIED = {"id": TEXT, "digest": matching(DIGEST)}
_BASES = matching("[A-Z]*")
_RANGE = listed({"type": ["integer", "null"], "minimum": 0}, 2, 2) | {"contains": {"type": "integer"}}
_BOUND = {"anyOf": [NUMBER, _RANGE]}
_COPY_CHANGE = one_of(("gain", "loss"))
_HGVS = [f"hgvs.{letter}" for letter in "gmcnrp"]
_STATE = {
    "anyOf": [
        closed({"type": const("LiteralSequenceExpression"), "sequence": _BASES}),
        closed(
            {"type": const("ReferenceLengthExpression"), "length": NUMBER, "repeatSubunitLength": NUMBER},
            {"sequence": _BASES},
        ),
    ]
}
_CONSTRAINT = {
    "anyOf": [
        closed(
            {
                "type": const("DefiningAlleleConstraint"),
                "allele": pointing("allele"),
                "relations": const([LIFTOVER, TRANSCRIBED]),
            }
        ),
        closed(
            {
                "type": const("DefiningLocationConstraint"),
                "location": pointing("location"),
                "matchCharacteristic": const(WITHIN),
                "relations": const([LIFTOVER]),
            }
        ),
        closed({"type": const("CopyCountConstraint"), "copies": NUMBER}),
        closed({"type": const("CopyChangeConstraint"), "copyChange": _COPY_CHANGE}),
    ]
}
_REPAIRS = {
    "invalidClinvarExpression": TEXT,
    "expressionMerged": TRUE,
    "originalClinvarExpression": TEXT,
    "expressionRepaired": TRUE,
}
_HGVS_ITEM = closed(
    {
        "nucleotideExpression": closed(
            {"syntax": one_of(_HGVS), "value": TEXT}, {"extensions": extensions(_REPAIRS)}
        )
    },
    {
        "nucleotideType": TEXT,
        "proteinExpression": closed({"syntax": const("hgvs.p"), "value": TEXT}),
        "maneSelect": TRUE,
        "manePlus": TRUE,
        "molecularConsequence": listed(
            closed({"code": matching("SO:[0-9]{7}"), "system": TEXT, "iris": listed(TEXT)}, {"name": TEXT})
        ),
    },
)
_KIND = {"kind": one_of(KINDS.values())}
_CLASSIFICATION = {"description": TEXT, "reviewStatus": TEXT, "stars": NUMBER | {"maximum": 4}}
_VARIATION_EXTENSIONS = {
    "vrsPreProcessingIssue": TEXT,
    "clinvarVariationType": TEXT,
    "clinvarCytogeneticLocation": TEXT,
    "vrsProcessingException": TEXT,
    "categoricalVariationType": one_of(
        ("CanonicalAllele", "CategoricalCnvCount", "CategoricalCnvChange", "Undefined")
    ),
    "definingVrsVariationType": one_of((*VRS_CLASSES, "Haplotype", "Not Available", "Unknown")),
    "clinvarSubclassType": one_of(SUBCLASSES),
    "clinvarHgvsList": listed(_HGVS_ITEM),
    "clinvarGeneList": listed(
        closed({"gene": pointing("gene")}, {"relationship_type": TEXT, "source": TEXT})
    ),
    "clinvarLocations": listed(
        closed({}, dict.fromkeys(TEXT_MEMBERS.values(), TEXT) | dict.fromkeys(sorted(NUMBER_MEMBERS), NUMBER))
    ),
    "clinvarClassifications": listed(closed(_KIND, _CLASSIFICATION)),
    "clinvarRcvClassifications": listed(
        closed(
            {"accession": RCV_ACCESSION, "condition": TEXT, **_KIND},
            {**_CLASSIFICATION, "assertionType": TEXT, "significance": TEXT},
        )
    ),
    "clinvarMemberVariations": listed(matching("[0-9]+")),
    "clinvarReplaces": listed(TEXT),
}


def _concept_set(operators: tuple[str, ...], *sections: str) -> Schema:
    return {
        "type": const("ConceptSet"),
        "concepts": listed(pointing("concepts", *sections), 2),
        "membershipOperator": one_of(operators),
    }


VARIANT_PROFILES = {
    "sequenceReference": closed(
        {
            "type": const("SequenceReference"),
            "refgetAccession": matching(rf"SQ\.{DIGEST}"),
            "name": TEXT,
            "residueAlphabet": one_of(("aa", "na")),
        },
        {
            "moleculeType": one_of(MOLECULE_TYPES.values()),
            "extensions": extensions({"assembly": one_of(ASSEMBLIES)}),
        },
    ),
    "location": closed(
        {
            "type": const("SequenceLocation"),
            **_IDENTIFIED,
            "start": _BOUND,
            "end": _BOUND,
            "sequenceReference": pointing("sequenceReference"),
        }
    ),
    "allele": closed(
        {
            "type": const("Allele"),
            **_IDENTIFIED,
            "name": TEXT,
            "state": _STATE,
            "expressions": listed(closed({"syntax": one_of(("spdi", *_HGVS, "gnomad")), "value": TEXT})),
            "location": pointing("location"),
        }
    ),
    "copyNumberCount": closed(
        {"type": const("CopyNumberCount"), **_IDENTIFIED, "copies": NUMBER, "location": pointing("location")}
    ),
    "copyNumberChange": closed(
        {
            "type": const("CopyNumberChange"),
            **_IDENTIFIED,
            "copyChange": _COPY_CHANGE,
            "location": pointing("location"),
        }
    ),
    "gene": concept(const("gene"), required={"id": TEXT, "primaryCoding": CODING}, optional=GENE_MEMBERS),
    "variation": closed(
        {
            "type": const("CategoricalVariant"),
            "id": TEXT,
            "name": TEXT,
            "extensions": extensions(_VARIATION_EXTENSIONS, required=3),
            "mappings": mappings("exactMatch", "closeMatch", "relatedMatch"),
        },
        {"constraints": listed(_CONSTRAINT, 1, 2), "members": listed(pointing("members"), 1, 1)},
    )
    | {"dependentRequired": {"constraints": ["members"], "members": ["constraints"]}},
    "condition": concept(
        one_of((*CONCEPT_TYPES.values(), "Condition")),
        required={"id": TEXT},
        optional={"aliases": listed(TEXT), "primaryCoding": CODING, "mappings": mappings("relatedMatch")},
    ),
    "conditionSet": closed(
        {"id": TEXT, **_concept_set(("AND", "OR"), "condition", "conditionSet")}, {"conceptSetType": TEXT}
    ),
    "therapy": concept(const("Drug")),
    "therapyGroup": closed(_concept_set(("AND",), "therapy")),
    "submitter": closed({"type": const("Agent"), "id": TEXT}, {"name": TEXT}),
}
