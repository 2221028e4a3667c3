import csv
import gzip
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.tabular import read_rows, read_table

EXPECTED = [{"id": "007", "gene": "HFE", "note": "a, b"}, {"id": "9", "gene": "Å1", "note": ""}]
CLEAN = 'id,gene,note\n007,HFE,"a, b"\n9,Å1,\n'


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "table").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "table"

    return save


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        gzip.compress(CLEAN.encode()),
        "Our genes, July\n\n" + CLEAN.replace(",", "\t").replace("a\t", "a,"),
        "Our genes;;\n;;\nid;gene;note\n007;HFE;a, b\n\n9;Å1\n;;\n",
        "One\nTwo\nThree\nFour\n" + CLEAN,
        f"```csv\n{CLEAN}```\n",
        "sep=|\nid|gene|note\n007|HFE|a, b\n9|Å1|\n",
        'id, gene, note\n007, HFE , "a, b"\nid, gene, note\n9, Å1',
    ],
)
def test_table_reads_the_same_however_it_was_saved(content, saved):
    assert list(read_table(saved(content)).records()) == EXPECTED


def test_rows_keep_their_line_numbers(saved):
    assert [row.line for row in read_rows(saved('a,b\n\n1,"x\ny"\n2,z\n'))] == [1, 3, 5]


def test_separators_inside_hgvs_do_not_split_a_list(saved):
    assert list(read_rows(saved("NM_1.1:c.[76A>C;83G>C]\n"))) == [(1, ("NM_1.1:c.[76A>C;83G>C]",))]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("a,b\n1,2\n1,2,3\n1,2\n1,2\n", "line 3: 3 cells"),
        ("a,b\n1,2,3\n", "line 2: 3 cells"),
        ('a,b\n1,"2\n3,4\n', "line 2: a quote"),
        ("a,b,c\n1,2,3,4,5,6\n", "line 2: 6 cells"),
        ("a,a\n1,2\n", "2 columns named 'a'"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("<!DOCTYPE html><p>Sign in", "web page"),
        (b"PK\x03\x04cut", "not a whole .xlsx"),
    ],
)
def test_doubtful_table_is_refused_with_its_cause(content, cause, saved):
    with pytest.raises(ClinvarGkmError, match=cause):
        list(read_table(saved(content)).rows)


def test_workbook_gives_text_and_no_sheet_is_ignored(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book"
    for row in (["Samples"], [], ["id", "seen", "age"], [12.0, datetime(2026, 7, 2), 1.5]):
        book.active.append(row)
    book.create_sheet("More")
    book.save(path)
    assert list(read_table(path).rows) == [(4, ("12", "2026-07-02", "1.5"))]
    book["More"].append(["x"])
    book.save(path)
    with pytest.raises(ClinvarGkmError, match="several sheets"):
        read_table(path)
    assert list(read_rows(path, sheet="More")) == [(1, ("x",))]


CELL = st.text('ab1é ,;"\n', min_size=1, max_size=6).map(str.strip).filter(bool)


@given(st.lists(st.tuples(CELL, CELL, CELL), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_what_a_csv_writer_wrote_comes_back(tmp_path_factory, rows, delimiter):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows([("x", "y", "z"), *rows])
    assert [row.cells for row in read_table(path).rows] == rows
