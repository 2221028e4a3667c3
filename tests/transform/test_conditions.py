"""Conditions, condition sets, and the way from a submitted trait to its RCV's."""

import pytest

from clinvar_gkm.sample.model import Scv, Trait
from fixtures.built import extensions_of, rcv_xml, variation

NCBI, IDS, OBO = "https://www.ncbi.nlm.nih.gov", "https://identifiers.org", "http://purl.obolibrary.org/obo"
A, B = Trait(9, "A", "C9"), Trait(10, "B", "C10")
MESH = "D1", "https://id.nlm.nih.gov/mesh/", [f"{IDS}/mesh:D1", f"{NCBI}/mesh/?term=D1"]
EFO = "07", "https://www.ebi.ac.uk/efo/", ["http://www.ebi.ac.uk/efo/EFO_07", f"{IDS}/efo:07"]
BOOK = "NBK1", f"{NCBI}/books/", [f"{NCBI}/books/NBK1"]
DRUG = "PA1", "https://www.pharmgkb.org/", ["https://www.clinpgx.org/accession/PA1"]
SERIES, DECIPHER = "https://www.omim.org/phenotypicSeries/", "https://www.deciphergenomics.org/"
# DB, Type and ID; then code, system and IRIs.
# fmt: off
XREFS = [
    ("MedGen", "", "CN999999", "CN999999", f"{NCBI}/medgen/",
     [f"{IDS}/medgen:CN999999", f"{NCBI}/medgen/CN999999"]),
    ("OMIM", "MIM", "1", "1", "https://www.omim.org/", [f"{IDS}/mim:1", "https://www.omim.org/entry/1"]),
    ("OMIM", "Phenotypic series", "PS1", "PS1", SERIES, [f"{SERIES}PS1"]),
    ("Human Phenotype Ontology", "primary", "HP:01", "01", "https://hpo.jax.org/",
     [f"{OBO}/HP_01", f"{IDS}/HP:01"]),
    ("MONDO", "", "MONDO:02", "02", "https://mondo.monarchinitiative.org/",
     [f"{OBO}/MONDO_02", f"{IDS}/mondo:02"]),
    ("Orphanet", "", "ORPHA3", "3", "https://www.orpha.net/",
     ["http://www.orpha.net/ORDO/Orphanet_3", f"{IDS}/orphanet:3"]),
    ("MeSH", "", "D1", *MESH), ("MSH", "", "D1", *MESH),
    ("EFO", "", "EFO_07", *EFO), ("EFO: The Experimental Factor Ontology", "", "EFO_07", *EFO),
    ("GeneReviews", "", "NBK1", *BOOK), ("Medical Genetics Summaries", "", "NBK1", *BOOK),
    ("SNOMED CT", "", "5", "5", "https://www.snomed.org/", [f"{IDS}/snomedct:5"]),
    ("Genetic Testing Registry (GTR)", "", "GTR1", "GTR1", f"{NCBI}/gtr/", [f"{NCBI}/gtr/tests/GTR1"]),
    ("NCI", "", "C6", "C6", "https://ncit.nci.nih.gov/", [f"{OBO}/NCIT_C6"]),
    ("Decipher", "", "8", "8", DECIPHER, [f"{DECIPHER}syndrome/8"]),
    ("PharmGKB", "", "PA1", *DRUG), ("ClinPGx", "drug", "PA1", *DRUG),
    ("OMIM", "Allelic variant", "1.0001"), ("OMIM", "", "1"), ("MONDO", "secondary", "MONDO:02"),
    ("Human Phenotype Ontology", "secondary", "HP:01"), ("Office of Rare Diseases", "", "1"),
]
# fmt: on


def xref(db, code, kind=""):
    return f'<XRef DB="{db}" ID="{code}"' + (f' Type="{kind}"/>' if kind else "/>")


def name(text, kind="Preferred"):
    return f'<Name><ElementValue Type="{kind}">{text}</ElementValue></Name>'


def submitted(*contents):
    return "".join(f'<Trait Type="Disease">{each}</Trait>' for each in contents)


def mapping(number, ref, value, cui, medgen_name):
    kind = "Name" if ref in ("Preferred", "Alternate") else "XRef"
    return (
        f'<TraitMapping ClinicalAssertionID="{number}" TraitType="Disease" MappingType="{kind}" '
        f'MappingValue="{value}" MappingRef="{ref}"><MedGen CUI="{cui}" Name="{medgen_name}"/></TraitMapping>'
    )


def provenance(built, number=1):
    about = extensions_of(built.scv(number))
    return about.get("submittedCondition") or about["submittedConditionSet"]


def test_xref_is_kept_only_if_its_db_and_type_fit(build):
    traits = [Trait(n, xml=xref(db, code, kind)) for n, (db, kind, code, *_) in enumerate(XREFS, 1)]
    built = build(variation(Scv(1, traits=tuple(traits))))
    for number, row in enumerate(XREFS, 1):
        condition = built["condition"][f"clinvar.trait:{number}"]
        coding = dict(zip(("code", "system", "iris"), row[3:], strict=False))
        assert condition.get("mappings") == (
            [{"coding": coding, "relation": "relatedMatch"}] if coding else None
        )
        assert condition["primaryCoding"]["code"] == "CN900001"


def test_trait_type_decides_the_concept_type(build):
    types = {"Disease": "Disease", "Finding": "Phenotype", "DrugResponse": "Condition"}
    types |= dict.fromkeys(("BloodGroup", "NamedProteinVariant", "PhenotypeInstruction"), "Trait")
    built = build(variation(Scv(1, traits=tuple(Trait(n, trait_type=each) for n, each in enumerate(types)))))
    assert [each["conceptType"] for each in built["condition"].values()] == list(types.values())


def test_condition_without_a_preferred_name_takes_an_alias_or_its_key(build):
    aliases = name("Zeta", "Alternate") + name("Eta", "Alternate")
    built = build(variation(Scv(1, traits=(Trait(1, "", xml=aliases), Trait(2, "")))))
    assert [each["name"] for each in built["condition"].values()] == ["Eta", "clinvar.trait:2"]
    assert built["condition"]["clinvar.trait:1"]["aliases"] == ["Eta", "Zeta"]


@pytest.mark.parametrize(
    ("first", "second", "operator"),
    [("", "", "OR"), ("", "co-occurring condition", "AND"), ("Finding member", "Subphenotype", "AND"),
     ("Subphenotype", "Finding member", "OR")],
)  # fmt: skip
def test_first_relationship_in_id_order_decides_the_operator(build, first, second, operator):
    def trait(number, relationship):
        return Trait(
            number, f"T{number}", f"C{number}", relationship and f'<TraitRelationship Type="{relationship}"/>'
        )

    built = build(variation(Scv(1, traits=(trait(10, second), trait(9, first)))))
    assert built.at(built.proposition()["object"]) == {
        "id": "clinvar.traitset:1000019",
        "type": "ConceptSet",
        "conceptSetType": "Disease",
        "concepts": ["#/condition/clinvar.trait:10", "#/condition/clinvar.trait:9"],
        "membershipOperator": operator,
    }


@pytest.mark.parametrize("replacement", ["", ' TraitSetID="404"'])
def test_rcv_without_a_defined_trait_set_uses_its_listed_conditions(build, replacement):
    edits = {' TraitSetID="1000019"': replacement, 'ID="C10">B<': 'ID="C77">Undefined<'}
    built = build(variation(Scv(1, traits=(A, B))), edits=edits)
    members = [built.at(each) for each in built.at(built.proposition()["object"])["concepts"]]
    assert [(each["name"], each["primaryCoding"]["code"]) for each in members] == [
        ("A", "C9"),
        ("Undefined", "C77"),
    ]
    assert members[0]["id"] == "clinvar.trait:9"


def test_each_kind_of_submitted_id_is_reduced_and_matched(build):
    rows = [
        (("OMIM", "MIM:123"), ("OMIM", "123", "MIM"), "omim", "123"),
        (("OMIM", "PS456"), ("OMIM", "PS456", "Phenotypic series"), "omim.ps", "PS456"),
        (("HP", "HP:0000001"), ("Human Phenotype Ontology", "HP:0000001", "primary"), "HP", "0000001"),
        (("MONDO", "MONDO:MONDO:0000002"), ("MONDO", "MONDO:0000002"), "mondo", "0000002"),
        (("UMLS", "c5"), ("MedGen", "C5"), "medgen", "C5"),
        (("Orphanet", "ORPHA3"), ("Orphanet", "3"), "orpha", "3"),
        (("MeSH", "d4"), ("MeSH", "D4"), "mesh", "D4"),
    ]
    scvs = [
        Scv(
            n,
            traits=(A, Trait(20 + n, "T", "", xref(*own))),
            traits_xml=submitted(xref(*given)),
            mappings_xml="",
        )
        for n, (given, own, _, _) in enumerate(rows, 1)
    ]
    built = build(*(variation(scv, number=scv.number) for scv in scvs))
    for number, ((db, code), _, ref, value) in enumerate(rows, 1):
        found = provenance(built, number)
        assert found["xrefs"] == [{"code": code, "system": db}]
        assert found["mapping"] == {"type": "XRef", "ref": ref, "value": value}
        assert found["normalized_match"] == f"clinvar.trait:{20 + number}"
        assert found["normalized_resolution"] == f"tm reftype xref {ref}"
        assert found["conditionSet"] == f"clinvar.traitset:{1000029 + number}"


def test_name_is_the_key_before_any_id_and_omim_before_mesh(build):
    ids = xref("MeSH", "D1") + xref("OMIM", "5")
    built = build(variation(Scv(1, traits_xml=submitted(name("N") + ids)), Scv(2, traits_xml=submitted(ids))))
    assert [provenance(built, n)["mapping"]["ref"] for n in (1, 2)] == ["preferred", "omim"]


def test_mapping_leads_from_the_submitters_words_to_the_rcvs_trait(build):
    def scv(number, content, *mapped):
        return Scv(number, traits=(A,), traits_xml=submitted(content), mappings_xml=mapping(number, *mapped))

    built = build(
        variation(scv(1, name("own words"), "Preferred", "own words", "C9", "MedGen's words")),
        variation(scv(2, name("alias", "Alternate"), "Alternate", "alias", "C9", "A"), number=2),
        variation(scv(3, name("newer"), "Preferred", "newer", "C404", "Newer"), number=3),
    )
    assert provenance(built, 1) == {
        "id": "SCV000000001.0",
        "name": "own words",
        "type": "Disease",
        "medgen_id": "C9",
        "mapping": {"type": "Name", "ref": "preferred", "value": "own words"},
        "normalized_match": "clinvar.trait:9",
        "normalized_resolution": "tm reftype preferred name",
        "condition": "clinvar.trait:9",
    }
    assert provenance(built, 2)["name"] == "alias"
    assert provenance(built, 3)["original_medgen_match"] == {"id": "C404", "name": "Newer"}
    assert provenance(built, 3)["normalized_resolution"] == "random trait assignment"


def test_direct_match_is_named_when_it_is_another_trait(build):
    moved = Scv(1, traits=(A,), mappings_xml=mapping(1, "Preferred", "A", "C10", "B"))
    built = build(variation(moved, Scv(2, traits=(B,))), rcv=rcv_xml({1: [1], 2: [2]}))
    found = provenance(built)
    assert (found["direct_match"], found["condition"]) == ("clinvar.trait:10", "clinvar.trait:9")


def test_several_traits_stay_in_submitted_order_and_leftovers_are_not_guessed(build):
    built = build(
        variation(Scv(1, traits=(B, A))),
        variation(
            Scv(2, traits=(A, B), traits_xml=submitted(name("x"), name("y")), mappings_xml=""), number=2
        ),
        edits={
            '<TraitSet Type="Disease">': '<TraitSet Type="Disease" multipleConditionExplanation="Uncertain">'
        },
    )
    found = provenance(built)
    assert (found["conditionSet"], found["multiple_condition_explanation"]) == (
        "clinvar.traitset:1000019",
        "Uncertain",
    )
    assert [(each["id"], each["normalized_match"]) for each in found["concepts"]] == [
        ("SCV000000001.0", "clinvar.trait:10"),
        ("SCV000000001.1", "clinvar.trait:9"),
    ]
    assert not any("normalized_match" in each for each in provenance(built, 2)["concepts"])
