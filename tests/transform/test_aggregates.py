"""The recomputed VCV and RCV trees, and ClinVar's own aggregates beside them."""

from hashlib import md5
from itertools import product

import pytest

from clinvar_gkm.sample.model import Scv, Trait
from clinvar_gkm.transform.oracle import readings_of
from clinvar_gkm.vocabulary import LEVELS, TERMS, kind_of
from fixtures.built import extensions_of, variation

PG, EP, CP = "practice guideline", "reviewed by expert panel", "criteria provided, single submitter"
NOCP, NOCL, FLAG = "no assertion criteria provided", "no classification provided", "flagged submission"
AGREED = "criteria provided, multiple submitters, no conflicts"
CONFLICTING = "criteria provided, conflicting classifications"
CONFLICT, UNFLAGGED = (
    "Conflicting classifications of pathogenicity",
    "no classifications from unflagged records",
)
P, LP, VUS, LB, B = "Pathogenic", "Likely pathogenic", "Uncertain significance", "Likely benign", "Benign"
LOW = "Pathogenic, low penetrance"
A, Z = Trait(1, "Tumor A", "C1"), Trait(2, "Tumor Z", "C2")

# The SCVs' texts and status; then the root's label, direction, strength, review status and explanation.
GROUPS = [
    ((P,), CP, P, "supports", "Definitive", CP, None),
    ((P, P), CP, P, "supports", "Definitive", AGREED, None),
    ((LP, P), CP, f"{P}/{LP}", "supports", None, AGREED, None),
    ((LB, B), CP, f"{B}/{LB}", "disputes", None, AGREED, None),
    ((LOW, P, LP), CP, f"{P}/{LP}/{LOW}", "supports", None, AGREED, None),
    ((P, f"{P}/{LP}"), CP, f"{P}/{LP}", "supports", None, AGREED, None),
    (("VUS-low", VUS), CP, f"{VUS}/VUS-low", "neutral", None, AGREED, None),
    ((VUS, P, P), CP, CONFLICT, "neutral", None, CONFLICTING, f"{P}(2); {VUS}(1)"),
    ((B, P), NOCP, CONFLICT, "neutral", None, NOCP, f"{P}(1); {B}(1)"),
    ((B, P), EP, CONFLICT, "neutral", None, EP, None),
    ((B, P), PG, CONFLICT, "neutral", None, PG, None),
    ((B, P), FLAG, UNFLAGGED, "neutral", None, FLAG, None),
    (("not provided",), NOCL, "not provided", "supports", None, NOCL, None),
    (
        ("association not found", "association"),
        CP,
        "association/association not found",
        "supports",
        None,
        CP,
        None,
    ),
]


def reading(statement):
    return (
        statement["classification"]["name"],
        statement["direction"],
        statement.get("strength", {}).get("name"),
        extensions_of(statement).get("clinvarReviewStatus"),
        extensions_of(statement["classification"]).get("conflictingExplanation"),
    )


def by_labs(first, texts, status=CP, **members):
    return [Scv(n, text, status, submitter=(n, f"Lab {n}"), **members) for n, text in enumerate(texts, first)]


def cited(built, statement):
    lines = map(built.at, statement["hasEvidenceLines"])
    return [[item.split("/")[2] for item in line["hasEvidenceItems"]] for line in lines]


@pytest.fixture(scope="module")
def grouped(build):
    return build(*(variation(*by_labs(n * 10, *row[:2]), number=n) for n, row in enumerate(GROUPS, 1)))


@pytest.mark.parametrize(("number", "row"), list(enumerate(GROUPS, 1)))
def test_group_of_scvs_adds_up_as_the_format_says(grouped, number, row):
    root, level = (each for key, each in grouped["vcv"].items() if key.startswith(f"VCV{number:09}"))
    assert reading(root) == reading(level) == row[2:]
    rcv = next(each for key, each in grouped["rcv"].items() if key.startswith(f"RCV{number * 10:09}"))
    experts = (f"{P}/{B}", "supports", None, row[1], None)
    assert reading(rcv) == (experts if row[1] in (PG, EP) else row[2:])


def test_label_without_a_row_is_coded_in_clinvars_system(grouped):
    coding = grouped["vcv"]["VCV000000008.1-G-PATH"]["classification"]["primaryCoding"]
    assert coding == {"code": CONFLICT.lower(), "system": "ClinVar"}


def test_one_submitter_is_never_multiple_submitters(build):
    built = build(variation(Scv(1), Scv(2)), variation(Scv(3), Scv(4, B), number=2))
    assert reading(built["vcv"]["VCV000000001.1-G-PATH"])[3] == CP
    assert reading(built["vcv"]["VCV000000002.1-G-PATH"])[::3] == (CONFLICT, CP)


def test_oncogenicity_conflicts_in_its_own_words(build):
    built = build(variation(*by_labs(1, ("Oncogenic", B), kind="oncogenicity")))
    assert reading(built["vcv"]["VCV000000001.1-S-ONCO"])[0] == "Conflicting classifications of oncogenicity"


def test_lone_flagged_scv_keeps_its_direction_and_the_root_does_not(build):
    vcv = build(variation(Scv(1, P, FLAG)))["vcv"]
    assert reading(vcv["VCV000000001.1-G-PATH-FLAG"])[:3] == (UNFLAGGED, "supports", "Definitive")
    assert reading(vcv["VCV000000001.1-G-PATH"])[:3] == (UNFLAGGED, "neutral", None)


def test_root_copies_the_highest_level_and_the_rest_do_not_contribute(build):
    scvs = [
        Scv(1, B, FLAG),
        Scv(2, B, NOCP),
        Scv(3, B, EP),
        Scv(5, P, PG, traits=(A,)),
        Scv(4, P, PG, traits=(A,)),
    ]
    built = build(variation(*scvs, Scv(6, "drug response"), version=7))
    key = "VCV000000001.7-G-PATH"
    root = built["vcv"][key]
    assert reading(root) == (P, "supports", "Definitive", PG, None)
    assert cited(built, root) == [[f"{key}-PG"], [f"{key}-EP", f"{key}-NOCP", f"{key}-FLAG"]]
    assert cited(built, built["vcv"][f"{key}-PG"]) == [
        [f"clinvar.submission:SCV00000000{n}.1" for n in (4, 5)]
    ]
    rest = built["evidenceLine"][f"{key}.non-contributing"]
    assert rest["directionOfEvidenceProvided"] == "neutral"
    assert rest["strengthOfEvidenceProvided"]["name"] == "Non-contributing"
    assert built.at(root["proposition"]) == {
        "id": "VCV000000001-G-PATH",
        "type": "VariantPathogenicityProposition",
        "subject": "#/variation/clinvar:1",
        "predicate": "isCausalFor",
        "object": "#/condition/clinvar.trait:1",
    }
    assert reading(built["vcv"]["VCV000000001.7-G-DR"])[0] == "drug response"


def test_vcv_set_can_hold_a_trait_set(build):
    built = build(variation(Scv(1, traits=(A, Z)), Scv(2, traits=(Z,))))
    key = "clinvar.conditionset:vcv-" + md5(b"clinvar.trait:2|clinvar.traitset:1000003").hexdigest()
    assert built.at(built["propositionPathogenicity"]["VCV000000001-G-PATH"]["object"]) == {
        "id": key,
        "type": "ConceptSet",
        "concepts": ["#/condition/clinvar.trait:2", "#/conditionSet/clinvar.traitset:1000003"],
        "membershipOperator": "OR",
    }
    assert built["propositionPathogenicity"]["RCV000000002-G-PATH"]["object"] == "#/condition/clinvar.trait:2"


def test_tiers_stand_between_a_level_and_its_scvs(build):
    def tier(number, text, trait, *assertion):
        return Scv(number, text, kind="somaticClinicalImpact", traits=(trait,), assertion=assertion)

    built = build(
        variation(
            tier(1, "Tier IV - Benign/Likely benign", Z),
            tier(2, "Tier IV - Benign/Likely benign", A),
            tier(4, "Tier I - Strong", A, "prognostic", "poor outcome"),
            tier(3, "Tier I - Strong", A, "diagnostic", "supports diagnosis"),
        )
    )
    vcv, key = built["vcv"], "VCV000000001.1-S-SCI"
    best = "Tier I (Strong) for Tumor A"
    assert reading(vcv[f"{key}-CP-T1"]) == (best, "supports", "Strong", CP, None)
    assert reading(vcv[f"{key}-CP-T4"])[:2] == (
        "Tier IV (Benign)/Likely benign for 2 tumor types",
        "disputes",
    )
    above = (f"{best}\n+lower levels of evidence for 1 other tumor types", "supports", "Strong", None, None)
    assert reading(vcv[f"{key}-CP"]) == reading(vcv[key]) == above
    assert vcv[key]["classification"]["primaryCoding"]["code"] == "tier 1"
    assert cited(built, vcv[f"{key}-CP"]) == [[f"{key}-CP-T1"], [f"{key}-CP-T4"]]
    labels = [reading(built["rcv"][f"RCV000000002.1-S-SCI-CP-{tier}"])[0] for tier in ("T1", "T4")]
    assert labels == [
        "Tier I (Strong) - diagnostic - supports diagnosis (2)",
        "Tier IV (Benign)/Likely benign - unknown - unknown (1)",
    ]


def test_clinvars_own_words_are_kept_and_terms_are_not_split_on_the_comma(build):
    text = f"{P}/{LP}/{LOW}; drug response"
    built = build(variation(*by_labs(1, (P, LP, LOW, "drug response")), says=(("germline", text, AGREED),)))
    stated = {"kind": "germline", "description": text, "reviewStatus": AGREED, "stars": 2}
    assert built.about()["clinvarClassifications"] == [stated]
    assert built.about()["clinvarRcvClassifications"] == [
        stated | {"accession": "RCV000000001", "condition": "Made-up syndrome"}
    ]
    assert built.findings == []


def test_renamed_review_status_keeps_its_stars_and_is_no_disagreement(build):
    old = "Conflicting interpretations of pathogenicity", "criteria provided, conflicting interpretations"
    built = build(variation(*by_labs(1, (P, B)), says=(("germline", *old),)))
    assert built.about()["clinvarClassifications"][0]["stars"] == 1
    assert built.findings == []


def test_oracle_notices_wrong_stars_alone(build):
    built = build(variation(says=(("germline", P, AGREED),)))
    assert [record for record, _ in built.found("aggregate-disagrees")] == ["RCV000000001", "VCV000000001"]


def test_rcv_with_several_classifications_and_descriptions_lists_them_all(build):
    somatic = [Scv(n, "Tier I - Strong", kind="somaticClinicalImpact") for n in (2, 3)]
    description = '<Description SubmissionCount="1" ClinicalImpactAssertionType="{}">{}</Description>'
    two = description.format("prognostic", "Tier II - Potential") + description.format(
        "diagnostic", "Tier I - Strong"
    )
    built = build(
        variation(Scv(1), *somatic, Scv(4, "Oncogenic", kind="oncogenicity")),
        edits={'<Description SubmissionCount="2">Tier I - Strong</Description>': two},
    )
    items = built.about()["clinvarRcvClassifications"]
    assert [(each["kind"], each["description"], each.get("assertionType")) for each in items] == [
        ("germline", P, None),
        ("oncogenicity", "Oncogenic", None),
        ("somaticClinicalImpact", "Tier I - Strong", "diagnostic"),
        ("somaticClinicalImpact", "Tier II - Potential", "prognostic"),
    ]


def test_oracle_counts_the_submitters_of_every_tier_as_clinvar_does(build):
    kind = "somaticClinicalImpact"
    scvs = Scv(1, "Tier I - Strong", kind=kind), Scv(2, "Tier II - Potential", kind=kind, submitter=(2, "B"))
    says = ((kind, "Tier I - Strong", "criteria provided, multiple submitters"),)
    assert build(variation(*scvs, says=says)).found("aggregate-disagrees") == []


def test_trees_filled_in_from_forms_are_those_that_are_worked_out(build, monkeypatch):
    sets = [(A,), (A, Z), (Trait(3, "100% <1> %b #/odd"),)]
    lone = [
        variation(
            Scv(n, term.label, level.review_status, kind=kind_of(term.proposition), traits=sets[n % 3]),
            number=n,
        )
        for n, (term, level) in enumerate(product(TERMS, LEVELS), 1)
    ]
    filled = build(*lone)
    monkeypatch.setattr(
        "clinvar_gkm.transform.writing.write_trees",
        lambda trees, evidence: readings_of(trees.write(evidence)),
    )
    worked_out = build(*lone)
    assert len(filled["vcv"]) >= 2 * len(lone)
    assert (filled.sections, filled.findings) == (worked_out.sections, worked_out.findings)
