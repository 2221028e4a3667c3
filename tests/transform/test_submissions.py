"""SCV statements, their documents and their propositions."""

import json
from hashlib import sha256

import pytest

from clinvar_gkm.sample.model import Scv, Trait
from fixtures.built import extensions_of, variation

ACMG, CLINVAR, SVC = "ACMG Guidelines, 2015", "ClinVar", "SVC v4"
LOW = "ClinGen Low Penetrance and Risk Allele Recommendations, 2024"
VICC, AMP = "ClinGen/CGC/VICC Guidelines for Oncogenicity, 2022", "AMP/ASCO/CAP (AAC) Guidelines, 2017"
KIND_OF_CODE = {"ONCO": "oncogenicity", "SCI": "somaticClinicalImpact"}
SECTION_OF_CODE = {
    "PATH": "propositionPathogenicity",
    "ONCO": "propositionOncogenicity",
    "SCI": "propositionSomaticClinicalImpact",
}
PROPOSITIONS = {
    "PATH": ("VariantPathogenicityProposition", "isCausalFor"),
    "ONCO": ("VariantOncogenicityProposition", "isOncogenicFor"),
    "SCI": ("VariantClinicalSignificanceProposition", "hasClinicalSignificanceFor"),
    "AFF": ("ClinvarAffectsProposition", "hasAffectFor"),
    "ASSOC": ("ClinvarAssociationProposition", "isAssociatedWith"),
    "CDFS": ("ClinvarConflictingDataFromSubmitterProposition", "isConflictingDataFromSubmittersFor"),
    "CS": ("ClinvarConfersSensitivityProposition", "confersSensitivityFor"),
    "DR": ("ClinvarDrugResponseProposition", "hasDrugResponseFor"),
    "NP": ("ClinvarNotProvidedProposition", "hasNoProvidedClassificationFor"),
    "OTH": ("ClinvarOtherProposition", "isClinvarOtherAssociationFor"),
    "PROTECT": ("ClinvarProtectiveProposition", "isProtectiveFor"),
    "RF": ("ClinvarRiskFactorProposition", "isRiskFactorFor"),
}
CLASSIFICATIONS = [
    ("PATH", "Pathogenic", "supports", "Definitive", ACMG),
    ("PATH", "Likely pathogenic", "supports", "Likely", ACMG),
    ("PATH", "Pathogenic/Likely pathogenic", "supports", None, CLINVAR),
    ("PATH", "Pathogenic, low penetrance", "supports", "Definitive", LOW),
    ("PATH", "Likely pathogenic, low penetrance", "supports", "Likely", LOW),
    ("PATH", "Established risk allele", "supports", "Definitive", LOW),
    ("PATH", "Likely risk allele", "supports", "Likely", LOW),
    ("PATH", "Uncertain significance", "neutral", None, ACMG),
    ("PATH", "VUS-high", "neutral", None, SVC),
    ("PATH", "VUS-mid", "neutral", None, SVC),
    ("PATH", "VUS-low", "neutral", None, SVC),
    ("PATH", "Uncertain risk allele", "neutral", None, LOW),
    ("PATH", "Benign", "disputes", "Definitive", ACMG),
    ("PATH", "Likely benign", "disputes", "Likely", ACMG),
    ("PATH", "Benign/Likely benign", "disputes", None, CLINVAR),
    ("ONCO", "Oncogenic", "supports", "Definitive", VICC),
    ("ONCO", "Likely oncogenic", "supports", "Likely", VICC),
    ("ONCO", "Uncertain significance", "neutral", None, VICC),
    ("ONCO", "Benign", "disputes", "Definitive", VICC),
    ("ONCO", "Likely benign", "disputes", "Likely", VICC),
    ("ONCO", "Benign/Likely benign", "disputes", None, CLINVAR),
    ("SCI", "Tier I - Strong", "supports", "Strong", AMP),
    ("SCI", "Tier II - Potential", "supports", "Potential", AMP),
    ("SCI", "Tier III - Unknown", "neutral", None, AMP),
    ("SCI", "Tier IV - Benign/Likely benign", "disputes", None, AMP),
    ("AFF", "Affects", "supports", None, CLINVAR),
    ("ASSOC", "association", "supports", None, CLINVAR),
    ("ASSOC", "association not found", "disputes", None, CLINVAR),
    ("CDFS", "conflicting data from submitters", "neutral", None, CLINVAR),
    ("CS", "confers sensitivity", "supports", None, CLINVAR),
    ("DR", "drug response", "supports", None, CLINVAR),
    ("NP", "not provided", "supports", None, CLINVAR),
    ("OTH", "other", "supports", None, CLINVAR),
    ("PROTECT", "protective", "supports", None, CLINVAR),
    ("RF", "risk factor", "supports", None, CLINVAR),
]
OTHER_CODES = {
    "Pathogenic/Likely pathogenic": "pathogenic/Likely pathogenic",
    "Tier I - Strong": "tier 1",
    "Tier II - Potential": "tier 2",
    "Tier III - Unknown": "tier 3",
    "Tier IV - Benign/Likely benign": "tier 4",
}


def concept(concept_type, name):
    return {"type": "MappableConcept", "conceptType": concept_type, "name": name}


def attribute(kind, text, more=""):
    return f'<AttributeSet><Attribute Type="{kind}">{text}</Attribute>{more}</AttributeSet>'


def citation(source, value):
    return f'<Citation><ID Source="{source}">{value}</ID></Citation>'


@pytest.fixture(scope="module")
def classified(build):
    rows = enumerate(CLASSIFICATIONS, 1)
    scvs = [Scv(n, text, kind=KIND_OF_CODE.get(code, "germline")) for n, (code, text, *_) in rows]
    return build(*(variation(scv, number=scv.number) for scv in scvs))


@pytest.mark.parametrize(("number", "row"), list(enumerate(CLASSIFICATIONS, 1)))
def test_each_classification_has_its_coding_direction_strength_and_proposition(classified, number, row):
    code, text, direction, strength, system = row
    scv, proposition = classified.scv(number), classified.proposition(number)
    assert scv["classification"]["name"] == text
    assert scv["classification"]["primaryCoding"] == {
        "code": OTHER_CODES.get(text, text.lower()),
        "system": system,
    }
    assert scv["direction"] == direction
    assert scv.get("strength") == (
        strength
        and concept("Strength", strength) | {"primaryCoding": {"code": strength.lower(), "system": system}}
    )
    section = SECTION_OF_CODE.get(code, "propositionClinvarCustom")
    assert scv["proposition"] == f"#/{section}/SCV{number:09}-{code}"
    assert (proposition["type"], proposition["predicate"]) == PROPOSITIONS[code]
    assert proposition["subject"] == f"#/variation/clinvar:{number}"
    assert ("submittedScvClassification" in extensions_of(scv)) == (code == "SCI")
    root = classified["vcv"][f"VCV{number:09}.1-{'S' if code in KIND_OF_CODE else 'G'}-{code}"]
    assert root["classification"]["primaryCoding"]["code"] == OTHER_CODES.get(text, text).lower()

    penetrance = "low" if "low penetrance" in text else "risk" if "risk allele" in text else None
    submitted = {"extensions": [{"name": "submittedClassification", "value": text}]}
    assert proposition.get("penetranceQualifier") == (
        penetrance and concept("penetrance", penetrance) | submitted
    )


def test_known_classifications_give_no_finding(classified):
    assert classified.findings == []


def test_legacy_and_missing_texts_are_coded_and_the_submitters_text_is_kept(build):
    built = build(variation(Scv(1, "PROBABLE-pathogenic"), Scv(2, "")))
    assert built.scv(1)["classification"]["primaryCoding"]["code"] == "likely pathogenic"
    assert built.scv(1)["classification"]["name"] == "PROBABLE-pathogenic"
    assert extensions_of(built.scv(1))["submittedScvClassification"] == "PROBABLE-pathogenic"
    assert built.proposition(2)["type"] == "ClinvarNotProvidedProposition"


def test_each_review_status_has_its_level(build):
    levels = {
        "practice guideline": ("PG", "practice guidelines"),
        "reviewed by expert panel": ("EP", "expert panel"),
        "criteria provided, single submitter": ("CP", "criteria provided"),
        "no assertion criteria provided": ("NOCP", "no assertion criteria provided"),
        "no classification provided": ("NOCL", "no classification"),
        "no assertion provided": ("NOCL", "no classification"),
        "flagged submission": ("FLAG", "flagged"),
    }
    built = build(variation(*(Scv(n, review_status=status) for n, status in enumerate(levels, 1))))
    for number, (status, (code, label)) in enumerate(levels.items(), 1):
        about = extensions_of(built.scv(number))
        assert (about["clinvarScvReviewStatus"], about["submissionLevel"]) == (status, code)
        assert about["clinvarContributes"] is (code != "FLAG")
        assert built.scv(number)["quality"] == concept("Quality", label)


def test_unannounced_classification_or_status_is_kept_and_joins_no_aggregate(build):
    built = build(
        variation(Scv(1), Scv(2, "VUS-extreme"), Scv(3, review_status="vetted"), Scv(4, "Oncogenic"))
    )
    for number, text in ((2, "VUS-extreme"), (4, "Oncogenic")):
        assert built.scv(number)["classification"]["name"] == text
        assert "primaryCoding" not in built.scv(number)["classification"]
        assert built.scv(number)["direction"] == "neutral"
        assert built.proposition(number)["type"] == "ClinvarUndefinedProposition"
        assert built.proposition(number)["predicate"] == "isClinvarUndefinedAssociationFor"
    assert extensions_of(built.scv(3))["clinvarScvReviewStatus"] == "vetted"
    cited = {item for line in built["evidenceLine"].values() for item in line["hasEvidenceItems"]}
    assert {item for item in cited if item.startswith("#/scv")} == {"#/scv/clinvar.submission:SCV000000001.1"}


def test_comments_are_joined_and_a_missing_date_keeps_its_contribution(build):
    comments = "<Comment>First &amp; é.</Comment><Comment><![CDATA[<second>]]></Comment>"
    built = build(variation(Scv(1, evaluated="", classification_xml=comments)))
    scv = built.scv()
    assert scv["description"] == "First & é.\n<second>"
    assert "First & é." in built.text
    assert [(each["activityType"], each.get("date")) for each in scv["contributions"]] == [
        ("submitted", "2025-07-01"),
        ("created", "2025-07-01"),
        ("evaluated", None),
    ]
    assert extensions_of(scv["classification"])["description"] == (
        "for Made-up syndrome\nClassification is based on the criteria provided submission\n"
        "(-) by Made-up Laboratory A"
    )


def test_description_names_the_condition_by_what_is_known(build):
    nameless = '<Trait Type="Disease"><XRef DB="MedGen" ID="CN900001"/></Trait>'
    two = (Trait(1, "A", "C1"), Trait(2, "B", "C2"))
    built = build(
        variation(Scv(1, traits=two, evaluated="2019-12-31+14:00")),
        variation(Scv(2, traits_xml=nameless), number=2),
        variation(Scv(3, traits=two, traits_xml=nameless), number=3),
    )
    texts = [extensions_of(built.scv(n)["classification"])["description"].split("\n") for n in (1, 2, 3)]
    assert [lines[0] for lines in texts] == [
        "for 2 conditions",
        "for Made-up syndrome",
        "for unspecified condition",
    ]
    assert texts[0][2] == "Dec 2019 by Made-up Laboratory A"


def test_method_has_its_first_citation_and_the_observations_types(build):
    cited = citation("PubMed", 9) + citation("PubMed", 2)
    more = (
        "<Method><MethodType>research</MethodType></Method><Method><MethodType>curation</MethodType></Method>"
    )
    built = build(
        variation(Scv(1, xml=attribute("AssertionMethod", "Rules v1", cited)), Scv(2)),
        edits={"<ObservedData>": more * 2 + "<ObservedData>"},
    )
    method = built.scv(1)["specifiedBy"]
    assert (method["name"], method["methodType"]) == ("Rules v1", "clinical testing, curation, research")
    assert method["reportedIn"]["pmid"] == "9"
    assert [each["pmid"] for each in extensions_of(method)["additionalClinvarMethodCitations"]] == ["2"]
    assert "specifiedBy" not in built.scv(2)


def test_mode_of_inheritance_is_coded_only_when_it_is_an_hpo_label(build):
    texts = ("autosomal RECESSIVE inheritance", "Uniparental disomy", "Somatic mutation")
    built = build(variation(*(Scv(n, xml=attribute("ModeOfInheritance", t)) for n, t in enumerate(texts, 1))))
    found = [built.proposition(n)["modeOfInheritanceQualifier"] for n in (1, 2, 3)]
    assert found[0] == concept("modeOfInheritance", texts[0]) | {
        "extensions": [{"name": "submittedModeOfInheritance", "value": texts[0]}],
        "primaryCoding": {
            "code": "HP:0000007",
            "name": "Autosomal recessive inheritance",
            "system": "https://hpo.jax.org/",
            "iris": ["https://identifiers.org/HP:0000007", "https://hpo.jax.org/browse/term/HP:0000007"],
        },
    }
    assert "primaryCoding" not in found[2]
    assert found[1].get("primaryCoding", {}).get("code") == "HP:0032382"


def test_two_modes_of_inheritance_give_one_proposition_that_keeps_both(build):
    modes = ["Autosomal dominant inheritance", "X-linked inheritance"]
    built = build(variation(Scv(1, xml="".join(attribute("ModeOfInheritance", mode) for mode in modes))))
    assert [key for key in built["propositionPathogenicity"] if key.startswith("SCV")] == [
        "SCV000000001-PATH"
    ]
    qualifier = built.proposition()["modeOfInheritanceQualifier"]
    assert [each["value"] for each in qualifier["extensions"]] == modes
    assert "primaryCoding" not in qualifier


def test_functional_data_alone_gives_a_finding_and_no_statement(build):
    built = build(variation(Scv(1), Scv(2, "evidence_only", "no classification provided", kind="none")))
    assert list(built["scv"]) == ["clinvar.submission:SCV000000001.1"]
    assert built.found("scv-without-classification") == [("SCV000000002", "evidence_only")]


@pytest.mark.parametrize(
    "written", ["#/scv/x", "&#35;/scv/x", "#&#x2F;scv/x", "#<!-- -->/scv/x", "\n #/scv/x"]
)
def test_text_that_starts_like_a_pointer_stays_text(build, written):
    built = build(variation(Scv(1, classification_xml=f"<Comment>{written}</Comment>")))
    assert built.scv()["description"] == " #/scv/x"
    assert built.proposition()["subject"] == "#/variation/clinvar:1"


TARGETS = [
    ("therapeutic", "sensitivity/response", "TR", "TherapeuticResponse", "predictsSensitivityTo"),
    ("therapeutic", "reduced sensitivity", "TR", "TherapeuticResponse", "predictsSensitivityTo"),
    ("therapeutic", "resistance", "TR", "TherapeuticResponse", "predictsResistanceTo"),
    ("diagnostic", "supports diagnosis", "DIAG", "Diagnostic", "isDiagnosticInclusionCriterionFor"),
    ("diagnostic", "excludes diagnosis", "DIAG", "Diagnostic", "isDiagnosticExclusionCriterionFor"),
    ("prognostic", "better outcome", "PROG", "Prognostic", "associatedWithBetterOutcomeFor"),
    ("prognostic", "poor outcome", "PROG", "Prognostic", "associatedWithWorseOutcomeFor"),
]


def somatic(number, *assertion, tier="Tier II - Potential"):
    return Scv(number, tier, kind="somaticClinicalImpact", assertion=assertion)


def test_each_somatic_assertion_has_its_target_proposition(build):
    assertions = [(*row[:2], "Demomab") if row[2] == "TR" else row[:2] for row in TARGETS]
    built = build(variation(*(somatic(n, *each) for n, each in enumerate(assertions, 1))))
    for number, (kind, significance, code, name, predicate) in enumerate(TARGETS, 1):
        line = built.at(*built.scv(number)["hasEvidenceLines"])
        target = built.at(line["targetProposition"])
        assert line["evidenceOutcome"] == concept("Outcome", "Level C/D")
        assert (target["id"], target["type"]) == (f"SCV{number:09}-{code}", f"Variant{name}Proposition")
        assert target["predicate"] == predicate
        assert (
            target["conditionQualifier" if code == "TR" else "object"] == "#/condition/clinvar.trait:900001"
        )
        drug = {"drug": "Demomab"} if code == "TR" else {}
        stated = extensions_of(built.scv(number))["clinvarSomaticAssertion"]
        assert stated == {"type": kind, "significance": significance, **drug}


def test_drugs_make_one_group_whatever_their_order_and_spacing(build):
    drugs = ("Bmab;Amab", "Amab; Bmab")
    built = build(
        variation(*(somatic(n, "therapeutic", "resistance", each) for n, each in enumerate(drugs, 1)))
    )
    therapies = [
        f'{{"name":"{name}","type":"MappableConcept","conceptType":"Drug"}}' for name in ("Amab", "Bmab")
    ]
    members = sorted(f"#/therapy/clinvar.therapy:{sha256(each.encode()).hexdigest()}" for each in therapies)
    group = f'{{"type":"ConceptSet","concepts":["{members[0]}","{members[1]}"],"membershipOperator":"AND"}}'
    key = f"clinvar.therapygroup:{sha256(group.encode()).hexdigest()}"
    assert built["therapyGroup"] == {key: json.loads(group)}
    for number in (1, 2):
        target = built["propositionSomaticClinicalImpact"][f"SCV{number:09}-TR"]
        assert target["object"] == f"#/therapyGroup/{key}"
    assert extensions_of(built.scv(2))["clinvarSomaticAssertion"]["drug"] == "Amab; Bmab"


def test_no_target_is_made_up_for_an_incomplete_assertion(build):
    built = build(variation(somatic(1, "therapeutic", "resistance"), somatic(2, "diagnostic"), somatic(3)))
    assert not any("hasEvidenceLines" in scv for scv in built["scv"].values())
    assert [record for record, _ in built.found("somatic-assertion-unknown")] == [
        "SCV000000001",
        "SCV000000002",
    ]


def test_inheritance_of_a_somatic_scv_is_not_lost_silently(build):
    scv = Scv(1, "Oncogenic", kind="oncogenicity", xml=attribute("ModeOfInheritance", "Somatic mutation"))
    assert build(variation(scv)).found("value-not-carried") == [("SCV000000001", "Somatic mutation")]
