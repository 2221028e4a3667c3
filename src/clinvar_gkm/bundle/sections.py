"""The bundle's sections, in file order, and which one holds each type of proposition."""

SCHEMA_VERSION = "1.2.0+ext.1"
UPSTREAM_SCHEMA_VERSION = "1.2.0"

# Section, then code: the proposition's type and the predicates that it may have.
PROPOSITIONS: dict[str, dict[str, tuple[str, ...]]] = {
    "propositionPathogenicity": {"PATH": ("VariantPathogenicityProposition", "isCausalFor")},
    "propositionOncogenicity": {"ONCO": ("VariantOncogenicityProposition", "isOncogenicFor")},
    "propositionSomaticClinicalImpact": {
        "SCI": ("VariantClinicalSignificanceProposition", "hasClinicalSignificanceFor"),
        "DIAG": (
            "VariantDiagnosticProposition",
            "isDiagnosticInclusionCriterionFor",
            "isDiagnosticExclusionCriterionFor",
        ),
        "PROG": (
            "VariantPrognosticProposition",
            "associatedWithBetterOutcomeFor",
            "associatedWithWorseOutcomeFor",
        ),
        "TR": ("VariantTherapeuticResponseProposition", "predictsSensitivityTo", "predictsResistanceTo"),
    },
    "propositionClinvarCustom": {
        "AFF": ("ClinvarAffectsProposition", "hasAffectFor"),
        "ASSOC": ("ClinvarAssociationProposition", "isAssociatedWith"),
        "CDFS": ("ClinvarConflictingDataFromSubmitterProposition", "isConflictingDataFromSubmittersFor"),
        "CS": ("ClinvarConfersSensitivityProposition", "confersSensitivityFor"),
        "DR": ("ClinvarDrugResponseProposition", "hasDrugResponseFor"),
        "NP": ("ClinvarNotProvidedProposition", "hasNoProvidedClassificationFor"),
        "OTH": ("ClinvarOtherProposition", "isClinvarOtherAssociationFor"),
        "PROTECT": ("ClinvarProtectiveProposition", "isProtectiveFor"),
        "RF": ("ClinvarRiskFactorProposition", "isRiskFactorFor"),
        "UNDEF": ("ClinvarUndefinedProposition", "isClinvarUndefinedAssociationFor"),
    },
}
PROPOSITION_SECTION = {code: section for section, types in PROPOSITIONS.items() for code in types}

SECTIONS = (
    "sequenceReference",
    "location",
    "allele",
    "copyNumberCount",
    "copyNumberChange",
    "gene",
    "variation",
    "condition",
    "conditionSet",
    "therapy",
    "therapyGroup",
    "submitter",
    *PROPOSITIONS,
    "evidenceLine",
    "scv",
    "vcv",
    "rcv",
)
SECTIONS_WITHOUT_ID = frozenset({"sequenceReference", "therapy", "therapyGroup"})
# Many variations write the same record to these; any other repeated key is a fault in the input.
SHARED_SECTIONS = frozenset(SECTIONS[: SECTIONS.index("submitter") + 1]) - {"variation"}
