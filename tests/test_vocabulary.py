import pytest
from lxml import etree

from clinvar_gkm.vocabulary import broad_class, is_known, is_pathogenic, stars_for, term_for, terms_in

LEGACY = {
    "Pathogenic": "moderate|mut|mutation|pathologic|pathogenic variant for bardet-biedl syndrome",
    "Likely pathogenic": "probable-pathogenic|probably pathogenic|suspected pathogenic|vlm|"
    "likely pathogenic - adrenal pheochromocytoma|likely pathogenic - adrenal bilateral pheochromocy",
    "Uncertain significance": "uncertain|unknown|unknown significance|variant of unknown significance|"
    "vous|vus|"
    "uncertain significance: likely benign|uncertain significance: likely pathogenic",
    "Likely benign": "probable-non-pathogenic|probably not pathogenic|suspected benign|vsb|vlb",
    "Benign": "no known pathogenicity|non-pathogenic|poly",
    "drug response": "drug-response",
    "not provided": "untested|associated with leiomyomas",
    "other": "cancer|na",
}


@pytest.mark.parametrize("label", LEGACY)
def test_legacy_texts_have_their_label_in_any_case(label):
    assert {term_for("germline", text.upper()).label for text in LEGACY[label].split("|")} == {label}


def test_pathogenicity_terms_sort_and_conflict_as_the_format_says():
    by_significance = {
        2: "Pathogenic|Likely pathogenic|Pathogenic/Likely pathogenic|Pathogenic, low penetrance|"
        "Likely pathogenic, low penetrance|Established risk allele|Likely risk allele",
        1: "Uncertain significance|VUS-high|VUS-mid|VUS-low|Uncertain risk allele",
        0: "Benign|Likely benign|Benign/Likely benign",
    }
    terms = [
        (term_for("germline", text), sig)
        for sig, texts in by_significance.items()
        for text in texts.split("|")
    ]
    assert all(term.significance == significance for term, significance in terms)
    assert [term.order for term, _ in terms] == [10, 11, 12, 13, 14, 15, 16, 20, 21, 22, 23, 25, 30, 31, 32]


def test_terms_split_on_slash_and_semicolon_and_never_on_the_comma():
    assert terms_in("germline", "Likely pathogenic/Pathogenic, low penetrance; drug response") == {
        "likely pathogenic",
        "pathogenic, low penetrance",
        "drug response",
    }
    assert len(terms_in("somaticClinicalImpact", "Tier IV - Benign/Likely benign")) == 1
    assert not is_known("germline", "Pathogenic; spooky")


def test_renamed_wording_means_the_same():
    old, new = (f"Conflicting {word} of pathogenicity" for word in ("interpretations", "classifications"))
    assert terms_in("germline", old) == terms_in("germline", new)
    assert stars_for("criteria provided, conflicting interpretations") == 1


@pytest.mark.parametrize(
    ("status", "stars"),
    [
        ("practice guideline", 4),
        ("reviewed by expert panel", 3),
        ("criteria provided, multiple submitters, no conflicts", 2),
        ("criteria provided, multiple submitters", 2),
        ("criteria provided, conflicting classifications", 1),
        ("criteria provided, single submitter", 1),
        ("no assertion criteria provided", 0),
        ("flagged submission", 0),
        ("vetted", None),
    ],
)
def test_stars(status, stars):
    assert stars_for(status) == stars


def test_every_aggregate_status_of_the_xsd_has_stars(shared):
    statuses = etree.parse(shared / "data" / "xsd" / "ClinVar_VCV_2.6.xsd").xpath(
        "//*[starts-with(@name, 'typeAggregate') and contains(@name, 'ReviewStatus')]//@value"
    )
    assert statuses and [status for status in statuses if stars_for(status) is None] == []


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("Pathogenic/Likely pathogenic; drug response", "Pathogenic"),
        ("Likely pathogenic, low penetrance", "Pathogenic"),
        ("Conflicting classifications of pathogenicity; risk factor", "Conflicting"),
        ("Uncertain significance: likely pathogenic", "Uncertain"),
        ("Benign/Likely benign; other", "Benign"),
        ("non-pathogenic", "Benign"),
        ("association not found", "Other"),
        ("no classification for the single variant", "None"),
    ],
)
def test_the_word_pathogenic_alone_does_not_make_a_variant_pathogenic(description, expected):
    assert broad_class(description) == expected
    assert is_pathogenic(description) == (expected == "Pathogenic")
