"""Real records, and small changes to them, arrive whole or with a finding."""

import os
import random

import pytest
from lxml import etree

from clinvar_gkm.transform.elements import KNOWN_ELEMENTS
from fixtures.built import content_of, extensions_of, real_files, release_of, varied_variations, xml_of
from transform.mutations import mutated, mutations

KINDS = ("GermlineClassification", "OncogenicityClassification", "SomaticClinicalImpact")
XSD = {"x": "http://www.w3.org/2001/XMLSchema"}


def assert_nothing_is_lost_silently(records, built):
    noted = {each["record"] for each in built.findings}
    for record in records:
        assert f"clinvar:{record.get('VariationID').strip()}" in built["variation"]
        for assertion in record.iter("ClinicalAssertion"):
            accession, version = (
                assertion.find("ClinVarAccession").get(n).strip() for n in ("Accession", "Version")
            )
            scv = built["scv"].get(f"clinvar.submission:{accession}.{version}")
            if scv is None:
                assert accession in noted
                continue
            stated = assertion.find("Classification")
            text = next(each.text or "" for kind in KINDS for each in stated.findall(kind)).strip()
            assert scv["classification"]["name"].strip() == (text or "not provided")
            status = extensions_of(scv).get("clinvarScvReviewStatus", "")
            assert status.strip() == stated.findtext("ReviewStatus", "").strip()
            assert all(
                (each.text or "").strip() in scv.get("description", "") for each in stated.findall("Comment")
            )


def test_every_real_file_builds_and_loses_no_scv(shared, build):
    files = real_files(shared, "vcv", "vcv-preview")
    assert len(files) >= 50
    for path in files:
        built = build(path)
        assert_nothing_is_lost_silently(etree.fromstring(content_of(path)).iter("VariationArchive"), built)
        assert built.found("unknown-element") == [], path.name


def test_toolkit_accepts_the_real_records_and_the_previews(shared, build, real_bundle):
    real_bundle.assert_passes_gate()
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


def test_made_up_records_are_valid_clinvar_xml(shared):
    xsd = etree.XMLSchema(etree.parse(shared / "data" / "xsd" / "ClinVar_VCV_2.6.xsd"))
    xsd.assertValid(etree.fromstring(xml_of(*varied_variations()).encode()))


def sweep(build, records, count):
    """Three changes to each copy. CLINVAR_GKM_SWEEP multiplies the number of copies."""
    chance = random.Random(1)
    choices = [(record, list(mutations(record))) for record in records]
    changed = []
    for number in range(1, count * int(os.environ.get("CLINVAR_GKM_SWEEP", "1")) + 1):
        record, changes = chance.choice(choices)
        structural = [each for each in changes if " = " not in each[0]]
        changed.append(mutated(record, [*chance.sample(changes, 2), chance.choice(structural)], number))
    assert_nothing_is_lost_silently(changed, build(release_of(changed)))


def test_no_small_change_to_a_made_up_record_stops_the_build_or_the_gate(build):
    sweep(build, etree.fromstring(xml_of(*varied_variations()).encode()).findall("VariationArchive"), 600)


def test_no_small_change_to_a_real_record_stops_the_build_or_the_gate(build, real_records):
    sweep(build, [each for each in real_records.values() if len(list(each.iter())) < 400][::3], 400)
