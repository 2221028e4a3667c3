"""A negative control for every input contract: the smallest fault that must set it off."""

import pytest
from clinvar_gkm.contracts.checks import Check
from lxml import etree

from clinvar_gkm.building.build import build_bundle
from clinvar_gkm.building.sources import Sources
from clinvar_gkm.sample.model import Scv, Trait
from clinvar_gkm.workers import Workers
from fixtures.built import Built, rcv_xml, release_of, variation, xml_of
from transform.mutations import mutated

CLEAN = xml_of(variation())
PAIR = xml_of(variation(), variation(number=2))


def with_scv(*values, **members):
    return xml_of(variation(Scv(1, *values, **members)))


def doi(text):
    return with_scv(xml=f'<Citation><ID Source="DOI">{text}</ID></Citation>')


# The XML and options; then what the message names.
FAILING = {
    Check.DUPLICATE_VARIATION: (xml_of(variation(), variation(Scv(2))), {}, "variation 1"),
    Check.DUPLICATE_SCV: (PAIR.replace("SCV000000002", "SCV000000001"), {}, "SCV000000001"),
    Check.DUPLICATE_KEY: (PAIR.replace("RCV000000002", "RCV000000001"), {}, "RCV000000001"),
    Check.MISSING_IDENTIFIER: (CLEAN.replace(' OrgID="900001"', ""), {}, "OrgID"),
    Check.UNKNOWN_XSD_VERSION: (CLEAN.replace("VCV_2.6", "VCV_3.0"), {}, "ClinVar_VCV_3.0.xsd"),
    Check.FILE_ENDS_EARLY: (CLEAN[: CLEAN.rindex("</")], {}, "ends early"),
    Check.MALFORMED_XML: (CLEAN.replace("</Species>", ""), {}, "Species"),
    Check.RELEASE_DATES_APART: (CLEAN, {"rcv": rcv_xml({1: [1]}, "2026-01-01")}, "2026-01-01"),
}
VCV, RCV, SCV = "VCV000000001", "RCV000000001", "SCV000000001"
OWL = (
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:owl="http://www.w3.org/2002/07/owl#">'
    '<owl:Class rdf:about="http://purl.obolibrary.org/obo/MONDO_0000001"><owl:deprecated>true</owl:deprecated>'
    "</owl:Class></rdf:RDF>"
)
# The XML and options; then the finding's record, and a part of its original value.
LOGGED = {
    Check.AGGREGATE_DISAGREES: (
        CLEAN.replace("<Description>Pathogenic", "<Description>Benign"),
        {},
        VCV,
        "benign",
    ),
    Check.CITATION_REPAIRED: (doi("doi:10.1/a"), {}, SCV, "doi:10.1/a"),
    Check.CITATION_UNUSABLE: (doi("soon"), {}, SCV, "soon"),
    Check.GENE_NOT_IN_TABLE: (
        CLEAN,
        {"genes": "#tax_id\tGeneID\tSymbol\n9606\t1\tA\n"},
        "ncbigene:900001",
        "DEMO1",
    ),
    Check.MALFORMED_HGVS: (xml_of(variation(hgvs=(("NM_1.1:5del", "coding"),))), {}, VCV, "NM_1.1:5del"),
    Check.NAME_MISSING: (xml_of(variation(name="")), {}, VCV, ""),
    Check.NO_VRS_RESULT: (xml_of(variation(spdi="NC_999999.1:1:A:G")), {}, VCV, "NC_999999.1:1:A:G"),
    Check.OBSOLETE_CONDITION_CODE: (
        with_scv(traits=(Trait(xml='<XRef DB="MONDO" ID="MONDO:0000001"/>'),)),
        {"mondo": OWL},
        "clinvar.trait:900001",
        "MONDO:0000001",
    ),
    Check.RCV_MEMBERSHIP_UNSETTLED: (CLEAN, {"rcv": rcv_xml({7: [1]})}, SCV, "RCV000000007"),
    Check.RECORD_NOT_CURRENT: (PAIR.replace(">current<", ">deleted<", 1), {}, VCV, "deleted"),
    Check.REFERENCE_SEQUENCE_DIFFERS: (CLEAN, {"reference": ">chrY\nNNNN\n>NG_1.1\nACGT\n"}, "chrY", "SQ."),
    Check.SCV_ONLY_IN_RCV_XML: (CLEAN, {"rcv": rcv_xml({1: [1, 2]})}, "SCV000000002", RCV),
    Check.SCV_WITHOUT_CLASSIFICATION: (with_scv("evidence_only", kind="none"), {}, SCV, "evidence_only"),
    Check.SHARED_RECORD_DIFFERS: (PAIR.replace("DEMO1", "OLD", 1), {}, "ncbigene:900001", "OLD"),
    Check.SOMATIC_ASSERTION_UNKNOWN: (
        with_scv("Tier I - Strong", kind="somaticClinicalImpact", assertion=("predisposing", "likely")),
        {},
        SCV,
        "predisposing",
    ),
    Check.TEXT_LIKE_POINTER: (xml_of(variation(name="#/a")), {}, VCV, "#/a"),
    Check.TRAIT_SET_UNDEFINED: (CLEAN.replace('TraitSetID="900001"', 'TraitSetID="4"'), {}, RCV, "4"),
    Check.UNKNOWN_CLASSIFICATION: (with_scv("Spooky"), {}, SCV, "Spooky"),
    Check.UNKNOWN_ELEMENT: (with_scv(traits=(Trait(xml="<Novelty/>"),)), {}, VCV, "Novelty"),
    Check.UNKNOWN_REVIEW_STATUS: (with_scv(review_status="vetted"), {}, SCV, "vetted"),
    Check.VALUE_NOT_CARRIED: (with_scv(evaluated="2025-02-30"), {}, SCV, "2025-02-30"),
}


def test_no_check_lacks_a_negative_control():
    assert set(FAILING) == {check for check in Check if check.action == "fail"}
    assert set(LOGGED) == {check for check in Check if check.action == "log"}


def test_every_check_is_in_the_manual(request):
    manual = (request.config.rootpath / "docs" / "format.md").read_text(encoding="utf-8")
    assert [check.label for check in Check if f"| `{check.label}` | {check.action} |" not in manual] == []


def test_clean_input_sets_off_none_with_files_two_days_apart(build):
    built = build(PAIR, rcv=rcv_xml({1: [1], 2: [2]}, "2026-01-02"))
    assert (built.findings, built.result.findings) == ([], {})


@pytest.mark.parametrize("check", FAILING, ids=lambda check: check.label)
def test_broken_contract_fails_the_build(refusal, check):
    xml, options, named = FAILING[check]
    message = refusal(xml, **options)
    assert message.endswith(f"[{check.label}]") and named in message


def build_with_ontology(xml, mondo, folder):
    """Only a release has ontologies among its inputs, so `build` has no option for them."""
    (folder / "in.xml").write_text(xml)
    (folder / "mondo.owl").write_text(mondo)
    sources = Sources((folder / "in.xml",), mondo=folder / "mondo.owl")
    return Built(build_bundle(sources, folder / "out.json.gz", folder / "findings.parquet", Workers()))


@pytest.mark.parametrize("check", LOGGED, ids=lambda check: check.label)
def test_broken_contract_is_logged_and_the_build_goes_on(build, tmp_path, check):
    xml, options, record, original = LOGGED[check]
    built = (
        build_with_ontology(xml, options["mondo"], tmp_path) if "mondo" in options else build(xml, **options)
    )
    assert original in dict(built.found(check.label))[record]
    assert built.result.findings[check.label] == len(built.found(check.label))
    assert all(finding["action"] for finding in built.findings)


def test_scv_in_two_rcvs_is_refused(refusal):
    assert "SCV000000001 in two RCVs" in refusal(CLEAN, rcv=rcv_xml({1: [1], 2: [1]}))


def test_toolkit_accepts_what_was_done_about_each_logged_fault(build):
    faulty = [etree.fromstring(xml.encode()).find("VariationArchive") for xml, *_ in LOGGED.values()]
    build(release_of(mutated(each, [], n) for n, each in enumerate(faulty, 1))).assert_passes_gate()
