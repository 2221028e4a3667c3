import gzip
import json

import pytest

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.inputs.vocabularies import GeneTable, read_gene_table, read_obsolete_terms
from fixtures.providers import stored_bytes, stored_records

OWL = """<?xml version="1.0"?>
<!DOCTYPE rdf:RDF [<!ENTITY obo "http://purl.obolibrary.org/obo/">]>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:owl="http://www.w3.org/2002/07/owl#"
 xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#" xmlns:obo="http://purl.obolibrary.org/obo/"
 xmlns:o="http://www.geneontology.org/formats/oboInOwl#">
<owl:Class rdf:about="&obo;HP_0000001"><rdfs:label xml:lang="fr">Grand</rdfs:label>
 <rdfs:label>Tall</rdfs:label><o:hasExactSynonym>Lofty</o:hasExactSynonym>
 <rdfs:subClassOf><owl:Class rdf:about="&obo;HP_9"/></rdfs:subClassOf>
</owl:Class>
<owl:Axiom><rdfs:label>Not a term</rdfs:label></owl:Axiom>
<owl:Class rdf:about="&obo;HP_0000002"><owl:deprecated>true</owl:deprecated>
 <obo:IAO_0100001>HP:0000003</obo:IAO_0100001></owl:Class>
<owl:Class rdf:about="&obo;HP_0000003"><owl:deprecated>true</owl:deprecated>
 <obo:IAO_0100001 rdf:resource="&obo;HP_0000001"/></owl:Class>
<owl:Class rdf:about="&obo;HP_0000004"><owl:deprecated>true</owl:deprecated></owl:Class>
</rdf:RDF>"""


@pytest.fixture
def converted(tmp_path, take_steps):
    def run(content, **conversion):
        (tmp_path / "given").write_bytes(content)
        return take_steps(a={"source": {"type": "file", "location": "given"}, "convert": conversion}).inputs[
            "a"
        ]

    return run


def test_obsolete_term_leads_to_a_current_one(converted, snapshots, tmp_path):
    taken = converted(gzip.compress(OWL.encode()), type="owl")
    first = {"id": "HP:0000001", "label": "Tall", "synonyms": ["Lofty"], "obsolete": False, "replaced_by": []}
    assert (stored_records(snapshots, taken)[0], taken.records) == (first, 4)
    expected = {"HP:0000002": "HP:0000001", "HP:0000003": "HP:0000001", "HP:0000004": None}
    assert [read_obsolete_terms(snapshots.place(file, tmp_path / "o")) for file in taken.files] == [
        expected
    ] * 2


@pytest.mark.parametrize(
    ("content", "conversion"),
    [
        (b'\xef\xbb\xbf[\n{"id": "1"}\n]', {"type": "json"}),
        (b'{"data": [{"id": "1"}]}', {"type": "json", "records": "data"}),
        (b"Our ids\n\nID\n1\n", {"type": "table", "columns": ["id"]}),
    ],
)
def test_raw_bytes_are_kept_beside_the_records(content, conversion, converted, snapshots):
    taken = converted(content, **conversion)
    assert (stored_records(snapshots, taken), stored_bytes(snapshots, taken.raw)) == ([{"id": "1"}], content)


@pytest.mark.parametrize(
    ("content", "conversion", "cause"),
    [
        (OWL[:-300], {"type": "owl"}, " is not whole OWL"),
        ('{"a": [', {"type": "json"}, " is not valid JSON"),
        ("a,b\n", {"type": "table"}, " gives no record"),
        ("a,b\n1,2\n", {"type": "table", "columns": ["a", "c"]}, ", line 1: the header has no column 'c'"),
    ],
)
def test_bad_file_is_named_by_its_origin(content, conversion, cause, converted, snapshots, tmp_path):
    with pytest.raises(ClinvarGkmError, match=f"Input 'a': {tmp_path}/given{cause}"):
        converted(content.encode(), **conversion)
    assert snapshots.all() == []


def test_only_a_stated_withdrawal_makes_a_gene_discontinued(tmp_path):
    genes = [("1", "Approved"), ("1", "Entry Withdrawn"), ("5", "Entry Withdrawn"), (None, "Approved")]
    docs = [{"entrez_id": gene, "status": status} for gene, status in genes]
    (tmp_path / "hgnc").write_text(json.dumps({"response": {"docs": docs}}))
    assert read_gene_table(tmp_path / "hgnc") == GeneTable(frozenset("1"), frozenset("5"))


@pytest.mark.parametrize(
    ("name", "conversion", "count"),
    [
        ("Homo_sapiens.gene_info.gz", {"type": "table", "quotes": False}, 61_320),
        ("ncbi_info_20260421.tsv", {"type": "table"}, 24),
        ("hgnc_20260424.json", {"type": "json", "records": "response.docs"}, 22),
    ],
)
def test_real_gene_tables_read_alike_raw_and_converted(
    name, conversion, count, shared, converted, snapshots, tmp_path
):
    taken = converted((shared / "data/genes" / name).read_bytes(), **conversion)
    raw, lines = (read_gene_table(snapshots.place(file, tmp_path / "o")) for file in taken.files)
    assert raw == lines and len(raw.known) == count and "25" in raw.known and not raw.discontinued
