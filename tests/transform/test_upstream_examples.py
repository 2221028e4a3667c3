"""Upstream's three published examples, field by field, from the XML that would give them."""

import json
from xml.sax.saxutils import escape

import pytest

from clinvar_gkm.sample.model import Place, Scv, Trait
from fixtures.built import variation

FURTHER = {
    *("clinvarClassifications", "clinvarLocations", "clinvarMemberVariations", "clinvarRcvClassifications"),
    *("clinvarReplaces", "clinvarRcvMembership", "clinvarContributes", "clinvarSomaticAssertion"),
}


@pytest.fixture
def example(shared):
    def read(name):
        sections = json.loads((shared / "reference" / "upstream-examples" / f"{name}.json").read_text())
        return {section: records for section, records in sections.items() if section != "schema_version"}

    return read


def assert_has_every_record(built, expected):
    for section, records in expected.items():
        for key, record in records.items():
            ours = dict(built[section][key])
            if "extensions" in ours:
                ours["extensions"] = [each for each in ours["extensions"] if each["name"] not in FURTHER]
            assert ours == record


def test_variation(build, example):
    def entry(kind, text, protein="", assembly="", mane="false", consequence=False):
        return (
            f'<HGVS Type="{kind}"{assembly and f" Assembly={assembly!r}"}>'
            f'<NucleotideExpression MANESelect="{mane}" '
            f'sequenceAccessionVersion="{text.split(":")[0].split("(")[0]}"><Expression>{text}</Expression>'
            "</NucleotideExpression>"
            + (
                protein
                and f"<ProteinExpression><Expression>{protein}:p.Ser269del</Expression></ProteinExpression>"
            )
            + consequence * '<MolecularConsequence ID="SO:0001822" Type="inframe_deletion" DB="SO"/>'
            + "</HGVS>"
        )

    entries = [
        entry("coding", "NM_004700.4:c.806_808del"),
        entry("coding", "NM_172163.3:c.803CCT[1]", "NP_751895.1", consequence=True),
        entry("coding", "NM_004700.4:c.803CCT[1]", "NP_004691.2", mane="true", consequence=True),
        entry("coding", "NM_004700.4(KCNQ4):c.803_805CCT[1]"),
        entry("coding", "NM_004700.3:c.806_808delCCT"),
        entry("coding", "LRG_1378t1:c.803CCT[1]", "LRG_1378p1"),
        entry("genomic", "NG_008139.3:g.40655CCT[1]"),
        entry("genomic", "LRG_1378:g.40655CCT[1]"),
        entry("genomic, top-level", "NC_000001.10:g.41285113CCT[1]", assembly="GRCh37"),
        entry("genomic, top-level", "NC_000001.11:g.40819441CCT[1]", assembly="GRCh38"),
    ]
    record = variation(
        number=208366,
        name="NM_004700.4(KCNQ4):c.803CCT[1] (p.Ser269del)",
        variation_type="Microsatellite",
        spdi="NC_000001.11:40819438:CTCCTCCT:CTCCT",
        places=(Place("GRCh37", "1", 41285110, "TCTC", "T"), Place("GRCh38", "1", 40819438, "TCTC", "T")),
        genes=((9132, "KCNQ4"),),
        rsid="797044966",
        xml=f"<HGVSlist>{''.join(entries)}</HGVSlist>",
    )
    edits = {
        "HGNC:9132": "HGNC:6298",
        "<Location>": "<Location><CytogeneticLocation>1p34.2</CytogeneticLocation>",
        "</XRefList>": '<XRef DB="ClinGen" ID="CA347424"/></XRefList>',
    }
    assert_has_every_record(build(record, edits=edits), example("variation-208366"))


def test_somatic_submission(build, example):
    expected = example("SCV004565358.1-S-SCI-T1-TR")
    (statement,) = expected["scv"].values()
    trait = Trait(
        7728,
        "Non-small cell lung carcinoma",
        "C0007131",
        '<Name><ElementValue Type="Alternate">Non-small cell lung cancer</ElementValue>'
        '<XRef DB="SNOMED CT" ID="254637007"/></Name><XRef DB="MONDO" ID="MONDO:0005233"/>'
        '<XRef DB="MeSH" ID="D002289"/><XRef DB="Human Phenotype Ontology" Type="primary" ID="HP:0030358"/>'
        + "".join(
            f'<XRef DB="Genetic Testing Registry (GTR)" ID="GTR000{n}"/>' for n in (597429, 569877, 571363)
        ),
    )
    citations = "".join(
        f'<Citation><ID Source="PubMed">{each["pmid"]}</ID></Citation>'
        if "pmid" in each
        else f"<Citation><URL>{each['urls'][0]}</URL></Citation>"
        for each in reversed(statement["reportedIn"])
    )
    scv = Scv(
        4565358,
        "Tier I - Strong",
        kind="somaticClinicalImpact",
        submitter=(506594, "CIViC Knowledgebase, Washington University School of Medicine"),
        traits=(trait,),
        evaluated="2018-02-23",
        assertion=("therapeutic", "sensitivity/response", "Erlotinib"),
        symbols="EGFR",
        classification_xml=f"{citations}<Comment>{escape(statement['description'])}</Comment>",
        xml='<AttributeSet><Attribute Type="AssertionMethod">AMP/ASCO/CAP Guidelines, 2017</Attribute>'
        '<Citation><ID Source="PubMed">27993330</ID></Citation></AttributeSet>',
    )
    edits = {
        "HGNC:1956": "HGNC:3236",
        "2025-07-01": "2024-02-20",
        "made-up-4565358": "civic.AID:5",
        "clinical testing": "curation",
    }
    assert_has_every_record(
        build(variation(scv, number=16609, genes=((1956, "EGFR"),)), edits=edits), expected
    )


def test_drug_response_aggregate(build, example):
    expected = example("VCV000007105.214-G-DR")
    for statement in expected["vcv"].values():  # the example is older than the release that added this
        statement["classification"]["primaryCoding"] = {"code": "drug response", "system": "ClinVar"}
    traits = {
        2031251: Trait(
            36871, "ivacaftor / lumacaftor response - Efficacy", "CN322746", trait_type="DrugResponse"
        ),
        2031250: Trait(61004, "ivacaftor / tezacaftor response - Efficacy", "", trait_type="DrugResponse"),
    }
    scvs = [
        Scv(n, "drug response", "reviewed by expert panel", traits=(trait,)) for n, trait in traits.items()
    ]
    assert_has_every_record(build(variation(*scvs, number=7105, version=214)), expected)
