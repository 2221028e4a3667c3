"""Which VRS class and expression define a variation, and what is said when none can."""

import pytest

from clinvar_gkm.sample.model import Place, Scv
from fixtures.built import extensions_of, variation

TOP = "genomic, top-level"
FASTA = ">NG_900001.1\nGATTACACACAGGCT\n"


def without_spdi(number=1, kind="single nucleotide variant", *texts, label=TOP, copies="", **members):
    hgvs = tuple((text, label) for text in texts)
    scv = Scv(number, copies=copies)
    return variation(scv, number=number, spdi="", variation_type=kind, **{"hgvs": hgvs, **members})


def location(**attributes):
    given = " ".join(f'{name}="{value}"' for name, value in attributes.items())
    return (
        f'<Location><SequenceLocation Assembly="GRCh38" Chr="1" Accession="NC_000001.11" {given}/></Location>'
    )


def test_class_is_the_first_row_that_fits(build):
    rows = [
        ("Deletion", location(start=1, stop=9), "1", "CopyNumberCount"),
        ("Inversion", location(start=1, stop=9), "1", "Not Available"),
        ("copy number loss", location(start=1, stop=9), "", "CopyNumberChange"),
        ("Deletion", location(start=1, stop=1001), "", "Allele"),
        ("Deletion", location(start=1, stop=1001, variantLength=1001), "", "CopyNumberChange"),
        ("Duplication", location(innerStart=1, innerStop=9), "", "CopyNumberChange"),
        ("Duplication", "", "", "CopyNumberChange"),
        ("Tandem duplication", location(start=1, stop=5000), "", "Allele"),
        ("Insertion", location(outerStart=1, outerStop=9), "", "Not Available"),
        ("Complex", "", "", "Unknown"),
    ]
    built = build(*(without_spdi(n, row[0], xml=row[1], copies=row[2]) for n, row in enumerate(rows, 1)))
    assert [built.about(n)["definingVrsVariationType"] for n, _ in enumerate(rows, 1)] == [
        row[3] for row in rows
    ]
    assert [built.member(n)["copyChange"] for n in (3, 5, 6)] == ["loss", "loss", "gain"]
    assert [built.about(n)["categoricalVariationType"] for n in (1, 2, 3)] == [
        "CategoricalCnvCount",
        "Undefined",
        "CategoricalCnvChange",
    ]


def test_source_of_lowest_rank_and_newest_assembly_defines_it(build):
    old, new = Place("GRCh37", "1", 37, "A", "G"), Place("GRCh38", "1", 38, "A", "G")
    built = build(
        variation(hgvs=(("NC_000001.11:g.5A>G", TOP),), places=(new,)),
        without_spdi(2, "Indel", "NC_000001.10:g.5A>G", places=(new,)),
        without_spdi(3, "Indel", "NC_000001.11:g.5A>G", label="genomic", places=(old,)),
        without_spdi(4, places=(old, new)),
        without_spdi(5, hgvs=(("NC_000001.11:g.5A>G", "other"), ("NC_000002.12:g.6A>G", "genomic"))),
    )
    assert [built.span(n)[::2] for n in range(1, 6)] == [
        ("NC_000006.12", 26090951),
        ("NC_000001.10", 5),
        ("NC_000001.10", 37),
        ("NC_000001.11", 38),
        ("NC_000002.12", 6),
    ]
    assert built.member(4)["expressions"] == [{"syntax": "gnomad", "value": "1-38-A-G"}]


def test_issues_are_spelled_as_upstream_publishes_them(build):
    issues = {
        "LRG_1:g.5A>G": "sequence for accession not supported by vrs-python release",
        "NC_000001.11:g.5CA[7]": "repeat expressions are not supported.",
        "NC_000001.11:g.(5_6del": "expression contains unbalaned paretheses.",
        "NM_1.1:c.5+1G>A": "intronic positions are not resolvable in sequence.",
        "NC_000001.11:g.5_9inv": "unsupported hgvs expression.",
    }
    built = build(*(without_spdi(n, "Indel", text) for n, text in enumerate(issues, 1)))
    assert [built.about(n)["vrsPreProcessingIssue"] for n in range(1, 6)] == list(issues.values())
    assert built["allele"] == {}


def test_open_bounds_and_the_count_decide_a_copy_numbers_identity(build):
    text = "NC_000001.11:g.(?_101)_(900_?)dup"
    built = build(
        without_spdi(1, "copy number gain", text, copies="3"),
        without_spdi(2, "copy number gain", text, copies="4"),
        without_spdi(
            3,
            "copy number loss",
            copies="0",
            xml=location(outerStart=51, innerStart=101, innerStop=900, outerStop=950),
        ),
        without_spdi(4, "copy number loss", xml=location(outerStart=51, outerStop=950)),
    )
    assert built.member(1)["id"] != built.member(2)["id"]
    assert built.span(1) == built.span(2) == ("NC_000001.11", [None, 100], [900, None])
    assert built.span(3)[1:] == ([50, 100], [900, 950])
    assert built.span(4)[1:] == ([50, None], [None, 950])
    where, count = built.variation(3)["constraints"]
    assert count == {"type": "CopyCountConstraint", "copies": 0}
    assert (where["type"], where["location"]) == ("DefiningLocationConstraint", built.member(3)["location"])
    assert where["matchCharacteristic"]["primaryCoding"] == {
        "code": "is_within",
        "system": "ga4gh-gks-term:location-match",
    }
    assert built.variation(4)["constraints"][1] == {"type": "CopyChangeConstraint", "copyChange": "loss"}


def test_no_count_is_chosen_from_a_range_or_from_submitters_who_disagree(build):
    region = {
        "spdi": "",
        "variation_type": "copy number gain",
        "places": (Place("GRCh38", "1", 5, stop=9000),),
    }
    built = build(
        variation(Scv(1, copies="3"), Scv(2, copies="4"), **region),
        variation(Scv(3, copies="3,4"), number=2, **region),
        edits={'"AbsoluteCopyNumber">3,4': '"CopyNumberTuple">3,4'},
    )
    assert built["copyNumberCount"] == {}
    assert "3, 4" in built.about(1)["vrsProcessingException"]
    assert built.about(2)["vrsPreProcessingIssue"] == "range copies are not supported."


@pytest.mark.parametrize("order", [1, -1])
def test_pseudoautosomal_variation_keeps_both_places_and_is_defined_on_x(build, order):
    places = (Place("GRCh38", "X", 640000, "A", "G"), Place("GRCh38", "Y", 640000, "A", "G"))
    built = build(without_spdi(places=places[::order]))
    assert [each["chromosome"] for each in built.about()["clinvarLocations"]] == ["X", "Y"]
    assert built.span()[0] == "NC_000023.11"


def test_iupac_letters_are_kept_and_no_change_is_a_reference_length(build):
    built = build(
        variation(spdi="NC_000011.10:5226738:AG:YT"), variation(number=2, spdi="NC_000011.10:5:AG:AG")
    )
    assert built.member(1)["state"] == {"type": "LiteralSequenceExpression", "sequence": "YT"}
    assert built.member(2)["state"] == {
        "type": "ReferenceLengthExpression",
        "length": 2,
        "repeatSubunitLength": 2,
        "sequence": "AG",
    }


def test_two_variations_of_one_allele_share_it_with_all_their_expressions(build):
    built = build(
        variation(spdi="NC_012920.1:10082:A:G"),
        without_spdi(2, "Indel", "NC_012920.1:m.10083A>G", places=(Place("GRCh37", "MT", 10083, "A", "G"),)),
    )
    (allele,), (sequence,) = built["allele"].values(), built["sequenceReference"].values()
    assert [tuple(each.values()) for each in allele["expressions"]] == [
        ("spdi", "NC_012920.1:10082:A:G"),
        ("hgvs.m", "NC_012920.1:m.10083A>G"),
        ("gnomad", "MT-10083-A-G"),
    ]
    assert allele["name"] == "NC_012920.1:m.10083A>G"
    assert extensions_of(sequence) == {"assembly": "GRCh38"}
    assert built.findings == []


def test_wrong_reference_base_gets_no_id(build):
    built = build(
        without_spdi(1, "Indel", "NG_900001.1:g.2C>G"),
        variation(number=2, spdi="NG_900001.1:1:C:G"),
        without_spdi(3, "Indel", "NG_900001.1:g.2A>G"),
        reference=FASTA,
    )
    assert [bool(built.member(n)) for n in (1, 2, 3)] == [False, False, True]
    assert all("wrong reference base" in built.about(n)["vrsProcessingException"] for n in (1, 2))


@pytest.mark.parametrize(
    "change",
    [
        "0A>G",
        "16del",
        "5_3del",
        "3_9insA",
        "3_4insALU",
        "3_4insSVA",
        "3del5",
        "3_4delinsLINE",
        "3_4insNC_000002.12:g.5_9dup",
    ],
)
def test_hgvs_that_names_no_real_change_gets_no_id(build, change):
    built = build(without_spdi(1, "Indel", f"NG_900001.1:g.{change}"), reference=FASTA)
    assert built.member() is None
    assert len(built.found("no-vrs-result")) == 1


def test_reference_without_a_usable_sequence_is_refused(refusal):
    assert "no usable sequence" in refusal(variation(), reference=">chr1\nACGT\n")


def test_expression_on_another_sequence_than_its_attribute_names_gets_no_id(build):
    record = without_spdi(1, "single nucleotide variant", "NC_000001.10:g.5A>G")
    built = build(record, edits={'Version="NC_000001.10"': 'Version="NC_000001.11"'})
    assert built.member() is None and "is not on NC_000001.11" in built.about()["vrsProcessingException"]


@pytest.mark.parametrize("digits", [25, 5000])
def test_position_of_absurd_length_does_not_stop_the_release(build, digits):
    loss = without_spdi(1, "copy number loss", f"NC_000001.11:g.(1_2)_(3_{'9' * digits})del")
    built = build(loss, variation(number=2, spdi=f"NC_000001.11:{'9' * digits}:A:G"))
    assert len(built.found("no-vrs-result")) == 2
