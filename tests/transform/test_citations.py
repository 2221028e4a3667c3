"""Citations as Documents, with their repairs."""

import pytest

from clinvar_gkm.sample.model import Scv
from fixtures.built import variation
from transform.test_submissions import citation


def test_documents_are_distinct_and_in_numeric_order(build):
    url = "<Citation><URL>https://example.org/a</URL></Citation>"
    scv = Scv(
        1, xml=url + citation("PubMed", 10), classification_xml=citation("pmid", 10) + citation("PubMed", 9)
    )
    assert [each.get("pmid") for each in build(variation(scv)).scv()["reportedIn"]] == ["9", "10", None]


def repaired(original):
    notes = {"originalClinvarCitation": original, "citationRepaired": True}
    return citation("DOI", original), {"doi": "10.1000/x1", "urls": ["https://doi.org/10.1000/x1"]}, notes


SICI = "10.1002/(SICI)1096(1997)69:1&lt;62::AID&gt;3.0.CO;2-R"
DOCUMENTS = [
    (
        '<Citation Type="review" Abbrev="Made-up, 2020"><ID Source="BookShelf">NBK1</ID>'
        '<ID Source="doi">10.1/a</ID>'
        '<ID Source="pmc">3</ID><ID Source="PubMed">4</ID><URL>ftp://example.org/a</URL>'
        "<CitationText>Free text</CitationText></Citation>",
        {
            "documentType": "review",
            "name": "Made-up, 2020",
            "pmid": "4",
            "doi": "10.1/a",
            "urls": [
                "ftp://example.org/a",
                "https://pubmed.ncbi.nlm.nih.gov/4",
                "https://europepmc.org/article/PMC/3",
                "https://doi.org/10.1/a",
                "https://www.ncbi.nlm.nih.gov/books/NBK1",
            ],
        },
        {"clinvarCitationText": "Free text"},
    ),
    (
        '<Citation><ID Source="PubMed">4</ID><URL>https://pubmed.ncbi.nlm.nih.gov/4</URL></Citation>',
        {"pmid": "4", "urls": ["https://pubmed.ncbi.nlm.nih.gov/4"]},
        {},
    ),
    *map(
        repaired, ("https://dx.doi.org/10.1000/x1", "doi: 10.1000/x1.", "doi/10.1000/x1", "org/10.1000/ x1")
    ),
    (
        citation("DOI", "PMC77"),
        {"urls": ["https://europepmc.org/article/PMC/PMC77"]},
        {"originalClinvarCitationSource": "DOI", "citationRepaired": True},
    ),
    (
        citation("DOI", "123"),
        {"pmid": "123", "urls": ["https://pubmed.ncbi.nlm.nih.gov/123"]},
        {"originalClinvarCitationSource": "DOI", "citationRepaired": True},
    ),
    (
        citation("DOI", SICI),
        {"urls": ["https://doi.org/10.1002/(SICI)1096(1997)69:1%3C62::AID%3E3.0.CO;2-R"]},
        {"clinvarDoi": "10.1002/(SICI)1096(1997)69:1<62::AID>3.0.CO;2-R"},
    ),
    (citation("DOI", "in press"), {}, {"invalidClinvarCitation": "in press"}),
    (citation("PubMed", "12,13"), {}, {"invalidClinvarCitation": "12,13"}),
    ("<Citation><URL>www.example.org</URL></Citation>", {}, {"invalidClinvarCitation": "www.example.org"}),
    ("<Citation><URL>http://a.org/b c</URL></Citation>", {}, {"invalidClinvarCitation": "http://a.org/b c"}),
    (citation("Thesis", "T1"), {}, {"unmappedClinvarCitation": "Thesis:T1"}),
]


@pytest.fixture(scope="module")
def cited(build):
    return build(variation(*(Scv(n, xml=row[0]) for n, row in enumerate(DOCUMENTS, 1))))


@pytest.mark.parametrize(("number", "row"), list(enumerate(DOCUMENTS, 1)))
def test_citation_is_a_document_and_a_repair_keeps_the_original(cited, number, row):
    _, members, notes = row
    extensions = [{"name": name, "value": value} for name, value in notes.items()]
    expected = {"type": "Document", **members} | ({"extensions": extensions} if notes else {})
    assert cited.scv(number)["reportedIn"] == [expected]


def test_toolkit_accepts_every_kind_of_document(cited):
    cited.assert_passes_gate()
