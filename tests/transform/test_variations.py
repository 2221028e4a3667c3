"""The variation record: its HGVS list, genes, cross-references and members."""

import pytest

from clinvar_gkm.sample.model import Place, Scv, Variation
from fixtures.built import extensions_of, variation

NCBI = "https://www.ncbi.nlm.nih.gov"
INSIDE, SPANS = "within single gene", "genes overlapped by variant"


def gene_list(*genes):
    """Each as a symbol, a source and a relationship. A LOC gene has no HGNC id."""
    items = (
        f'<Gene Symbol="{symbol}" GeneID="{sum(symbol.encode())}" Source="{source}" RelationshipType="{how}"'
        + ("/>" if symbol.startswith("LOC") else f' HGNC_ID="HGNC:{sum(symbol.encode())}"/>')
        for symbol, source, how in genes
    )
    return f"<GeneList>{''.join(items)}</GeneList>"


def hgvs(text, attributes="", more="", kind="coding"):
    accession = text.split(":")[0].split("(")[0]
    return (
        f'<HGVSlist><HGVS Type="{kind}">'
        f'<NucleotideExpression sequenceAccessionVersion="{accession}" {attributes}>'
        f"<Expression>{text}</Expression></NucleotideExpression>{more}</HGVS></HGVSlist>"
    )


TWO = ("AA", "calculated", SPANS), ("BB", "calculated", SPANS)
ANTISENSE = ("AA-AS1", "submitted", INSIDE), ("BB", "calculated", SPANS)
# A variation's name and genes, and the gene that represents it.
REPRESENTATIVES = [
    ("NM_1.1(AA-AS1):c.1A>G", ANTISENSE, "AA-AS1"),  # NM_1.1 is MANE Select
    ("NM_2.1(AA-AS1):c.1A>G", ANTISENSE, "BB"),
    ("NM_2.1(BB):c.1A>G", TWO, "BB"),
    ("BB*3", TWO, "BB"),
    ("BB, IVS1, G-A", TWO, "BB"),
    ("x", (("LOC1", "submitted", INSIDE), ("BB", "calculated", SPANS)), "BB"),
    ("x", (("AA", "calculated", INSIDE), ("BB", "submitted", "near gene, upstream")), "BB"),
    ("x", (("AA", "calculated", INSIDE), ("BB", "submitted", "asserted, but not computed")), "AA"),
    ("x", (("AA", "calculated", INSIDE), ("BB", "submitted", SPANS)), "AA"),
    ("x", TWO, None),
    ("NM_2.1(LOC1):c.1A>G", (("LOC1", "submitted", INSIDE),), None),
]


def test_representative_gene_is_the_first_rule_that_fits(build):
    mane = hgvs("NM_1.1:c.1A>G", 'MANESelect="true"')
    rows = list(enumerate(REPRESENTATIVES, 1))
    built = build(
        *(variation(number=n, name=row[0], genes=(), xml=gene_list(*row[1]) + mane) for n, row in rows)
    )
    found = [built.proposition(n).get("geneContextQualifier", {}).get("name") for n, _ in rows]
    assert found == [row[2] for row in REPRESENTATIVES]


def test_gene_context_says_where_it_comes_from(build):
    built = build(
        variation(Scv(1, symbols="X, demo1,X"), Scv(2, symbols="X"), Scv(3)),
        variation(Scv(4, symbols="Y,X"), number=2, genes=()),
    )
    contexts = [built.proposition(n)["geneContextQualifier"] for n in (1, 2, 3, 4)]
    assert [(each["name"], *extensions_of(each).values()) for each in contexts] == [
        ("DEMO1", ["X", "demo1"], "submittedSymbolMatches"),
        ("DEMO1", ["X"], "submittedSymbolDiffers"),
        ("DEMO1", "inferredFromVariant"),
        ("Y, X", ["Y", "X"], "submittedNotNormalized"),
    ]
    assert set(contexts[3]) == {"type", "conceptType", "name", "extensions"}
    assert list(built["gene"]) == ["ncbigene:900001"]


def test_genes_are_listed_by_numeric_id_and_written_though_the_table_lacks_them(build):
    table = "#tax_id\tGeneID\tSymbol\n9606\t10\tTEN\n"
    built = build(variation(genes=((10, "TEN"), (9, "NINE"))), genes=table)
    assert [each["gene"] for each in built.about()["clinvarGeneList"]] == [
        "#/gene/ncbigene:9",
        "#/gene/ncbigene:10",
    ]
    assert built["gene"]["ncbigene:9"]["name"] == "NINE"
    assert built.found("gene-not-in-table") == [("ncbigene:9", "NINE")]


def test_genotype_has_its_alleles_gene_and_lends_them_no_classification(build):
    alleles = [variation(number=n, scvs=()) for n in (10, 9, 11)]
    haplotype = Variation(2, subclass="Haplotype", variation_type="Haplotype", members=tuple(alleles[:2]))
    whole = variation(
        spdi="", subclass="Genotype", variation_type="Diplotype", members=(haplotype, alleles[2])
    )
    built = build(whole, haplotype, *alleles)
    assert built.about(1)["clinvarMemberVariations"] == ["2", "9", "10", "11"]
    assert built.about(2)["clinvarMemberVariations"] == ["9", "10"]
    assert built.proposition()["geneContextQualifier"]["name"] == "DEMO1"
    for number, subclass, vrs_class in ((1, "Genotype", "Not Available"), (2, "Haplotype", "Haplotype")):
        about = built.about(number)
        assert (about["clinvarSubclassType"], about["definingVrsVariationType"]) == (subclass, vrs_class)
        assert about["vrsPreProcessingIssue"] == "haplotype and genotype variations are not supported."
        assert not {"members", "constraints"} & set(built.variation(number))
    assert {each["subject"] for each in built["propositionPathogenicity"].values()} == {
        "#/variation/clinvar:1"
    }
    assert (
        built.about(9)["clinvarClassifications"][0]["description"]
        == "no classification for the single variant"
    )
    assert built.member(9)["type"] == "Allele"


def test_record_with_no_name_or_place_is_kept(build):
    built = build(
        variation(name="", spdi=""),
        variation(number=2, spdi="", places=(Place("GRCh37", "Un", 5, "A", "G"),)),
    )
    assert built.variation(1)["name"] == "clinvar:1"
    assert built.about(1)["definingVrsVariationType"] in ("Allele", "Unknown")
    assert built.about(2)["clinvarLocations"][0]["chromosome"] == "Un"
    assert [built.about(n)["vrsPreProcessingIssue"] for n in (1, 2)] == [
        "No viable variation members identified."
    ] * 2
    assert len(built["scv"]) == 2


def test_replaced_accessions_are_listed(build):
    old = "".join(
        f'<Replaced Accession="VCV00000000{n}" Version="1" DateChanged="2020-01-01"/>' for n in (8, 7)
    )
    built = build(variation(), edits={"<Species>": f"<ReplacedList>{old}</ReplacedList><Species>"})
    assert built.about()["clinvarReplaces"] == ["VCV000000007", "VCV000000008"]


def test_cross_references_follow_the_variation_by_system_and_code(build):
    rows = [
        ("A database", "z", "A database", None),
        ("dbVar", "nsv1", f"{NCBI}/dbvar/", f"{NCBI}/dbvar/variants/nsv1"),
        ("Genetic Testing Registry (GTR)", "GTR1", f"{NCBI}/gtr/", f"{NCBI}/gtr/tests/GTR1"),
        ("OMIM", "600.0001", "https://www.omim.org/", "http://www.omim.org/entry/600#0001"),
        (
            "PharmGKB Clinical Annotation",
            "7",
            "https://www.pharmgkb.org/",
            "https://www.pharmgkb.org/clinicalAnnotation/7",
        ),
        ("UniProtKB", "P1#VAR_1", "https://www.uniprot.org/", "https://www.uniprot.org/uniprot/P1#VAR_1"),
        ("UniProtKB/Swiss-Prot", "VAR_1", "https://www.uniprot.org/", None),
    ]
    xrefs = "".join(f'<XRef DB="{db}" ID="{code}"/>' for db, code, _, _ in rows[::-1] * 2)
    mappings = build(variation(xml=f"<XRefList>{xrefs}</XRefList>")).variation()["mappings"]
    assert mappings[1:] == [
        {
            "coding": {"system": system, "code": code} | ({"iris": [iri]} if iri else {}),
            "relation": "relatedMatch",
        }
        for _, code, system, iri in rows
    ]


def test_consequences_are_sorted_by_code_and_named_only_from_the_list(build):
    codes = ("SO:0009999", "SO:0001587", "SO:12")
    more = "".join(f'<MolecularConsequence ID="{code}" Type="nonsense" DB="SO"/>' for code in codes)
    expression = "<ProteinExpression><Expression>P1:p.A1T</Expression></ProteinExpression>"
    protein = f"<HGVSlist><HGVS>{expression}</HGVS></HGVSlist>"
    built = build(variation(xml=hgvs("NM_1.1:c.1A>G", 'MANEPlusClinical="true"', more) + protein))
    (item,) = built.about()["clinvarHgvsList"]
    assert (item["manePlus"], item.get("maneSelect")) == (True, None)
    found = [(each["code"], each.get("name")) for each in item["molecularConsequence"]]
    assert found == [("SO:0001587", "stop_gained"), ("SO:0009999", None)]
    assert built.found("value-not-carried") == [("VCV000000001", "SO:12 nonsense")]


REPAIRS = [
    ("NG_1.1:..g.5A>G", "genomic", "NG_1.1:g.5A>G"),
    ("NG_1.1:g(1_2)_(8_9)del", "genomic", "NG_1.1:g.(1_2)_(8_9)del"),
    ("NG_1.1:(g.1_2)_(8_9)del", "genomic", "NG_1.1:g.(1_2)_(8_9)del"),
    ("NG_1.1:5A>G", "genomic, top-level", "NG_1.1:g.5A>G"),
    ("NM_1.1:.5A>G", "coding", "NM_1.1:c.5A>G"),
    ("NR_1.1:5A>G", "non-coding", "NR_1.1:n.5A>G"),
]


@pytest.fixture(scope="module")
def malformed(build):
    return build(*(variation(number=n, hgvs=(row[:2],)) for n, row in enumerate(REPAIRS, 1)))


@pytest.mark.parametrize(("number", "row"), list(enumerate(REPAIRS, 1)))
def test_hgvs_without_a_type_letter_is_repaired_and_the_original_kept(malformed, number, row):
    original, _, repaired = row
    assert malformed.about(number)["clinvarHgvsList"][0]["nucleotideExpression"] == {
        "syntax": f"hgvs.{repaired[7]}",
        "value": repaired,
        "extensions": [
            {"name": "originalClinvarExpression", "value": original},
            {"name": "expressionRepaired", "value": True},
        ],
    }


def test_malformed_hgvs_is_merged_into_a_valid_one_on_its_accession(build):
    texts = ("NM_1.1:6A>G", "NM_1.1:c.5A>G", "NM_1.1:5A>G")
    (item,) = build(variation(hgvs=tuple((text, "coding") for text in texts))).about()["clinvarHgvsList"]
    assert item["nucleotideExpression"]["value"] == "NM_1.1:c.5A>G"
    assert [tuple(each.values()) for each in item["nucleotideExpression"]["extensions"]] == [
        ("invalidClinvarExpression", "NM_1.1:5A>G"),
        ("invalidClinvarExpression", "NM_1.1:6A>G"),
        ("expressionMerged", True),
    ]


def test_member_with_an_unusable_id_does_not_stop_the_release(build):
    members = tuple(variation(number=number, scvs=()) for number in ("٣", "9" * 30, 2))
    built = build(variation(spdi="", subclass="Haplotype", variation_type="Haplotype", members=members))
    assert built.about()["clinvarMemberVariations"] == ["2"]
    assert {original for _, original in built.found("value-not-carried")} == {"٣", "9" * 30}


def test_gene_with_an_unusable_id_does_not_stop_the_release(build):
    built = build(variation(genes=((-1, "ODD"), (2, "FINE"))))
    assert list(built["gene"]) == ["ncbigene:2"]
    assert built.found("value-not-carried") == [("VCV000000001", "ODD -1")]


def test_hgvs_beyond_repair_is_a_finding_and_not_an_invalid_record(build):
    built = build(variation(hgvs=(("5del", "coding"),)), edits={'Version="5del"': 'Version="a:b"'})
    assert "clinvarHgvsList" not in built.about()
    assert built.found("malformed-hgvs") == [("VCV000000001", "5del")]
