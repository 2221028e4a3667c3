"""Which RCV an SCV belongs to: stated by the RCV XML, inferred, or honestly unsettled."""

from lxml import etree

from clinvar_gkm.sample.model import Scv, Trait
from fixtures.built import content_of, extensions_of, rcv_xml, real_files, release_of, variation

A, B, C = Trait(1, "Alpha", "C1"), Trait(2, "Beta", "C2"), Trait(3, "Gamma", "C3")


def membership(built, number):
    found = extensions_of(built.scv(number)).get("clinvarRcvMembership")
    return found and (int(found["accession"][3:]), found["source"])


def obscure(number, trait, **members):
    """An SCV of this trait's RCV, whose own words do not show it."""
    name = f'<Name><ElementValue Type="Preferred">words {number}</ElementValue></Name>'
    words = f'<Trait Type="Disease">{name}</Trait>'
    return Scv(number, traits=(trait,), traits_xml=words, mappings_xml="", **members)


def test_traits_place_an_scv_and_a_subset_is_not_the_set(build):
    built = build(
        variation(Scv(1, traits=(A,)), Scv(2, traits=(A, B)), Scv(3, traits=(B,)), Scv(4, traits=(A,)))
    )
    assert [membership(built, n) for n in (1, 2, 3, 4)] == [(n, "inferred") for n in (1, 2, 3, 1)]


def test_submission_count_places_what_is_left(build):
    assert membership(build(variation(Scv(1, traits=(A,)), obscure(2, B))), 2) == (2, "inferred")


def test_scv_that_fits_two_rcvs_is_not_guessed_even_from_its_classification(build):
    built = build(variation(obscure(1, A), obscure(2, B, classification="Benign"), Scv(3, traits=(C,))))
    assert [membership(built, n) for n in (1, 2, 3)] == [None, None, (3, "inferred")]
    assert built.at(built.proposition(1)["object"])["name"] == "words 1"
    assert "normalized_match" not in extensions_of(built.scv(1))["submittedCondition"]
    assert [record for record, _ in built.found("rcv-membership-unsettled")] == [
        "SCV000000001",
        "SCV000000002",
    ]
    assert len(built["evidenceLine"]["VCV000000001.1-G-PATH-CP.contributing"]["hasEvidenceItems"]) == 3


def test_rcv_xml_overrules_the_traits(build):
    built = build(variation(Scv(1, traits=(A,)), Scv(2, traits=(B,))), rcv=rcv_xml({1: [2], 2: [1]}))
    assert [membership(built, n) for n in (1, 2)] == [(2, "stated"), (1, "stated")]
    assert built.proposition(1)["object"] == "#/condition/clinvar.trait:2"


def test_scvs_that_one_file_lacks_cost_no_proposition_its_object(build):
    built = build(variation(Scv(1, traits=(A,)), Scv(2, traits=(B,))), rcv=rcv_xml({1: [1, 99]}))
    assert [membership(built, n) for n in (1, 2)] == [(1, "stated"), (2, "inferred")]
    assert built.found("scv-only-in-rcv-xml") == [("SCV000000099", "RCV000000001")]
    assert all(built.at(each["object"]) for each in built["propositionPathogenicity"].values())


def test_scv_stated_to_be_in_another_variations_rcv_is_not_inferred_into_this_one(build):
    built = build(variation(), rcv=rcv_xml({404: [1]}))
    assert membership(built, 1) is None
    assert "RCV000000404" in built.found("rcv-membership-unsettled")[0][1]


def memberships(built):
    abouts = map(extensions_of, built["scv"].values())
    return {about["clinvarScvId"]: about.get("clinvarRcvMembership") for about in abouts}


def stated_in(path):
    content = content_of(path)
    root = etree.fromstring(content if b"<ReleaseSet" in content else b"<r>%b</r>" % content.split(b"?>")[-1])
    return {
        scv.get("Acc"): each.find("ReferenceClinVarAssertion/ClinVarAccession").get("Acc")
        for each in root.iter("ClinVarSet")
        for scv in each.iterfind("ClinVarAssertion/ClinVarAccession")
    }


def test_inference_settles_99_percent_of_real_scvs(real_bundle):
    found = memberships(real_bundle)
    assert sum(map(bool, found.values())) / len(found) >= 0.99


def test_inference_agrees_with_clinvars_rcv_xml(shared, real_bundle):
    stated = {scv: rcv for path in real_files(shared, "rcv") for scv, rcv in stated_in(path).items()}
    inferred = {
        scv: each["accession"] for scv, each in memberships(real_bundle).items() if each and scv in stated
    }
    assert len(inferred) >= 30
    assert inferred == {scv: stated[scv] for scv in inferred}


def test_scan_of_the_real_rcv_xml_finds_what_a_parser_finds(shared, build, real_records):
    undated = release_of([real_records["13961"]])
    for path in real_files(shared, "rcv"):
        # One file was dated "x" by those who cut it, which is refused.
        built = build(undated, rcv=content_of(path).replace(b'Dated="x"', b""), checked=False)
        found = {
            scv: each["accession"]
            for scv, each in memberships(built).items()
            if each and each["source"] == "stated"
        }
        assert found | dict(built.found("scv-only-in-rcv-xml")) == stated_in(path), path.name
