"""A list gives the same ids however it was saved, and no row is lost or misread without a word."""

import gzip

import openpyxl
import pytest

from clinvar_gkm import ClinvarGkmError
from clinvar_gkm.questions.lists import read_list

NUMBERS, GENES, RSIDS = ["101", "102", "103"], ["brca1", "ids", "tp53"], ["rs11", "rs12", "rs13"]
PLACES = [" 1 500 C T", " X 600 A AT"]


@pytest.fixture
def keys(tmp_path):
    """The key of each entry, or its text after a `?` if it is no id."""

    def read(content, **options):
        path = tmp_path / "list"
        if isinstance(content, openpyxl.Workbook):
            content.save(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return [
            each.identifier.key if each.identifier else f"?{each.text}" for each in read_list(path, **options)
        ]

    return read


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("101\n102\n103", NUMBERS),
        ("\ufeff101 \r\n\r\n 102\r\n103.0\r\n", NUMBERS),
        (gzip.compress(b"101\n102\n103\n"), NUMBERS),
        ("# Our panel\n101  # the proband\n#rs5\n102\nVCV000000103.2\n", NUMBERS),
        ("101, 102, 103", NUMBERS),
        ("101,102,103", NUMBERS),
        ("101 102 103", NUMBERS),
        ("Reported in 2025\n\nVariation ID\n101\n102\n103\n", NUMBERS),
        ("sample;Gene(s);VariationID\n7;BRCA1;101\n8;TP53;102\n;;\n9;TP53;103\n", NUMBERS),
        ("#AlleleID\tVariationID\n1\t101\n2\t102\n3\t103\n", NUMBERS),
        ("Case,ClinVar ID\n#1,101\n#2,102\n#N/A,103\n", NUMBERS),
        ("BRCA1\nIDS\nTP53\n", GENES),
        ("Genes\nBRCA1\nIDS\nTP53\n", GENES),
        ("BRCA1\nIDS\nGene\nTP53\n", GENES),
        ("BRCA1,breast cancer\nIDS,Hunter syndrome\nTP53,\n", GENES),
        ("case,gene\n1,BRCA1\n2,IDS\n3,TP53\n", GENES),
        ("Gene ID\n672\n", ["ncbigene:672"]),
        ("RS# (dbSNP),note\n11,a\n12,b\n13,c\n", RSIDS),
        ("7,BRCA1,rs11\n8,TP53,rs12\n9,TP53,rs13\n", RSIDS),
        ("patient,finding\n7,rs11\n8,rs12;rs13\n", ["finding", *RSIDS]),
        ("#CHROM\tPOS\tID\tREF\tALT\nchr1\t500\trs1\tC\tT\nX\t600\t.\tA\tAT\n", PLACES),
        ("1\t500\tC\tT\nX\t600\tA\tAT\n", PLACES),
        ('chr,pos,ref,alt\n1,500,C,"T,G"\n', [" 1 500 C T", " 1 500 C G"]),
        ("Variation ID,rsID\n101,rs11\n,rs12\nn/a,rs13\n", ["101", "rs12", "rs13"]),
        ("Variation ID,note\n101,a\n,ask again\n#N/A,b\n", ["101", "?ask again", "?#N/A"]),
        ("BRCA1 5382\nBRCA1 c.5266dup\nrs11\n", ["?BRCA1 5382", "?BRCA1 c.5266dup", "rs11"]),
        ("BRCA1\n102\nrs13\n", ["brca1", "102", "rs13"]),
    ],
)
def test_list_gives_its_ids(content, expected, keys):
    assert keys(content) == expected


def test_workbook_gives_its_numbers_and_a_gene_that_became_a_date_is_reported(keys):
    from datetime import datetime

    book = openpyxl.Workbook()
    for row in (["Our list"], [], ["Case", "Variation ID"], [1, 101], [2, 102.0], [3, "103"]):
        book.active.append(row)
    assert keys(book) == NUMBERS
    genes = book.create_sheet("Genes")
    for value in ("Gene", "BRCA1", datetime(2026, 9, 9)):
        genes.append([value])
    assert keys(book, sheet="Genes") == ["brca1", "?2026-09-09"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "has no entries"),
        ("Variation ID\n", "has no entries"),
        ("1,101\n2,102\n3,103\n", "which column to read is not clear"),
        ("1,c.68_69del\n2,c.5266dup\n", "which column to read is not clear"),
        ("id,gene\n1,BRCA1\n", "line 1: its columns are 'id', 'gene'"),
        ("AlleleID\n101\n", "An AlleleID is not a Variation ID"),
        ("101\n102\n".encode("utf-16"), "not UTF-8"),
        ("rs1234 " * 30_000, "line 1: a cell has more than"),
    ],
    ids=lambda value: value[:20],
)
def test_doubtful_list_is_refused_with_its_cause(content, cause, keys):
    with pytest.raises(ClinvarGkmError, match=cause):
        keys(content)


def test_column_option_settles_a_doubt(keys):
    assert keys("1,101\n2,102\n3,103\n", column="2") == NUMBERS
    assert keys("case,our no.\n1,101\n2,102\n3,103\n", column="Our No.") == NUMBERS
    assert keys("case,our no.\n1,101\n2,102\n3,103\n", column="2") == ["?our no.", *NUMBERS]
    with pytest.raises(ClinvarGkmError, match="no column named 'ours'"):
        keys("case,number\n1,101\n", column="ours")
