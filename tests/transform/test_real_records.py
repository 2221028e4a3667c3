"""Real records, and small changes to them, arrive whole or with a finding."""

import random

import pytest
from lxml import etree

from clinvar_gkm.sample.weeks import write_weeks
from clinvar_gkm.transform.elements import KNOWN_ELEMENTS
from fixtures.built import content_of, real_files, release_of, varied_variations, xml_of
from fixtures.sweep import SWEEP
from transform.losses import silent_losses
from transform.mutations import mutated, mutations
from transform.xsd_mutations import Mutator

XSD = {"x": "http://www.w3.org/2001/XMLSchema"}
TIMES = 20 if SWEEP else 1


def smaller(records, elements):
    return [each for each in records.values() if len(list(each.iter())) < elements]


def test_every_real_file_builds_and_loses_no_scv(shared, build):
    files = real_files(shared, "vcv", "vcv-preview")
    assert len(files) >= 50
    findings = []
    for path in files:
        built = build(path)
        assert not list(silent_losses(etree.fromstring(content_of(path)).iter("VariationArchive"), built))
        findings += built.findings
    # One preview has a draft of what XSD 2.6 calls FunctionalEvidenceStrengthAnnotation.
    unknown = {each["original"] for each in findings if each["check"] == "unknown-element"}
    assert unknown == {"StrengthMappingList", "StrengthMapping", "Strength"}
    disagreeing = {each["record"] for each in findings if each["check"] == "aggregate-disagrees"}
    assert disagreeing == {"RCV000424470", "RCV000429915", "RCV000432136"}


def test_toolkit_accepts_the_real_records_and_the_previews(shared, build, real_records):
    """The toolkit takes seconds for each large record, so those are left to the sweep."""
    build(release_of(smaller(real_records, 200 * TIMES))).assert_passes_gate()
    previews = [etree.fromstring(content_of(path)) for path in real_files(shared, "vcv-preview")]
    records = [each for root in previews for each in root.iter("VariationArchive")]
    build(release_of(mutated(each, [], n) for n, each in enumerate(records, 1))).assert_passes_gate()


def test_variation_10_has_the_id_that_upstream_publishes(real_bundle):
    assert real_bundle.member(10)["id"] == "ga4gh:VA.ELQCnIBGqaTl0AEE0Az18XZ2cgIHAQIY"


def test_oracle_disagrees_only_where_an_rcvs_only_scv_is_unsettled(real_bundle):
    assert [record for record, _ in real_bundle.found("aggregate-disagrees")] == [
        "RCV000424470",
        "RCV000429915",
    ]
    assert len(real_bundle.found("rcv-membership-unsettled")) == 2


def test_formatting_between_two_real_releases_changes_no_record(shared, build):
    old, new = map(build, real_files(shared, "releases"))
    assert len(new["variation"].keys() - old["variation"].keys()) == 13
    assert old["variation"].keys() - new["variation"].keys() == {"clinvar:1810274"}
    assert [old.variation(n) for n in (2, 32)] == [new.variation(n) for n in (2, 32)]


@pytest.mark.parametrize("version", ["2.0", "2.6"])
def test_no_element_of_the_xsd_is_reported_as_unknown(shared, version):
    xsd = etree.parse(shared / "data" / "xsd" / f"ClinVar_VCV_{version}.xsd")
    assert set(xsd.xpath("//x:element/@name", namespaces=XSD)) - KNOWN_ELEMENTS == {"ClinVarVariationRelease"}


def test_made_up_records_are_valid_clinvar_xml(shared, tmp_path):
    xsd = etree.XMLSchema(etree.parse(shared / "data" / "xsd" / "ClinVar_VCV_2.6.xsd"))
    xsd.assertValid(etree.fromstring(xml_of(*varied_variations()).encode()))
    for week in write_weeks(tmp_path):
        xsd.assertValid(etree.fromstring(content_of(week)))


def sweep(build, records, count):
    """Three changes to each copy, whether or not the XSD allows them."""
    chance = random.Random(1)
    choices = [(record, list(mutations(record))) for record in records]
    choices = [(*each, [change for change in each[1] if " = " not in change[0]]) for each in choices]
    changed = []
    for number in range(1, count * TIMES + 1):
        record, changes, structural = chance.choice(choices)
        changed.append(mutated(record, [*chance.sample(changes, 2), chance.choice(structural)], number))
    assert list(silent_losses(changed, build(release_of(changed)))) == []


def test_no_small_change_to_a_made_up_record_stops_the_build_or_the_gate(build):
    sweep(build, etree.fromstring(xml_of(*varied_variations()).encode()).findall("VariationArchive"), 400)


@pytest.mark.parametrize("version", ["2.0", "2.6"])
def test_no_record_that_the_xsd_allows_stops_the_build_or_loses_a_value(shared, build, real_records, version):
    xsd = shared / "data" / "xsd" / f"ClinVar_VCV_{version}.xsd"
    mutator = Mutator(xsd, smaller(real_records, 700), random.Random(version))
    changed = [mutated(mutator.changed(12), [], number) for number in range(1, 150 * TIMES + 1)]
    built = build(release_of(changed))
    assert list(silent_losses(changed, built)) == []
    assert len(built.result.findings) >= 10, "the changes must reach the rare paths"


def test_search_for_lost_values_notices_one(build):
    xml = xml_of(*varied_variations())
    records = etree.fromstring(xml.encode()).findall("VariationArchive")
    assert list(silent_losses(records, build(xml.replace("Seen.", "")))) == [
        ("Classification/Comment", "Seen.")
    ]
