"""Filters, sample tables, regions and saved queries, as people write them."""

import operator
import string
from contextlib import suppress

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clinvar_gkm.cohort.query import LAST_POSITION, LONGEST_SAVED_QUERY, Query, Region, bed_regions
from clinvar_gkm.cohort.samples import Condition, listed_samples, select_samples
from clinvar_gkm.errors import ClinvarGkmError

SAMPLES = ["007", "B", "C", "D", "E"]
ROWS = [
    ["Sample ID", "Area", "age", "seen"],
    ["007", "North", "41", "2025-03-01"],
    ["B", "west", "9", "2024-12-31"],
    ["C", "West", "100", ""],
    ["D", "South", "40.0", "2025-01-02"],
    ["E", "North", "NA", "2025-01-01"],
]
TABLE = "".join(",".join(row) + "\n" for row in ROWS)
PIECES = [*"<>=!,;&|'\"$()-.:\\\n\t\0 é٣²", "9" * 5000, " and "]
PIECES += ["age", "40", "1e999", "nan", "2025-01-01", "chr1"]
NOISE = st.lists(st.sampled_from(PIECES) | st.text(string.printable, max_size=3), max_size=7).map("".join)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="file"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def chosen(table, *filters):
    return select_samples(Query(sample_table=table, filters=filters), SAMPLES)[0]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        (["area=North,West", "age>40"], ["007", "C"]),
        ([" AREA == west "], ["B", "C"]),
        (["area!=North, South"], ["B", "C"]),
        (["area='North',\"South\""], ["007", "D", "E"]),
        (["age<=40"], ["B", "D"]),
        (["age=40"], ["D"]),
        (["age!=40"], ["007", "B", "C"]),
        (["age=NA"], ["E"]),
        (["seen>2025-01-01"], ["007", "D"]),
        (["area=$(touch x)"], []),
    ],
)
def test_filters_compare_numbers_dates_and_words_as_such(saved, filters, expected):
    assert chosen(saved(TABLE), *filters) == expected


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        TABLE.replace(",", ";"),
        "#" + TABLE.replace(",", "\t").rstrip(),
        "Our cohort\n\n" + TABLE.replace(",", ", ") + ",,,\n",
        "".join(",".join(f'"{cell}"' for cell in reversed(row)) + "\n" for row in ROWS),
        TABLE.replace("Sample ID", "Tube"),
        None,
    ],
    ids=["windows", "semicolons", "tabs", "title", "quoted", "other heading", "xlsx"],
)
def test_a_resaved_table_selects_the_same_samples(saved, tmp_path, content):
    if content is None:
        book = openpyxl.Workbook()
        for name, area, age, _ in ROWS:
            book.active.append([name, area, float(age) if age[0].isdigit() else age])
        book.save(tmp_path / "file")
    assert chosen(saved(content) if content else tmp_path / "file", "area=North,West", "age>40") == [
        "007",
        "C",
    ]


@pytest.mark.parametrize(
    ("content", "condition", "message"),
    [
        (TABLE, "age", "not a filter"),
        (TABLE, "age=>40", "not a filter"),
        (TABLE, "age>forty", "needs a number"),
        (TABLE, "age>40 and area=North", "several conditions"),
        (TABLE, "area=North,age>40", "several conditions"),
        (TABLE, "height>2", "column.* height|no column 'height'"),
        (TABLE.replace(",", ";").replace("40.0", "40,5"), "age>40", "line 5.*the cell is '40,5'"),
        (TABLE.replace("2025-01-02", "01/02/2025"), "seen>2025-01-01", "line 5.*YYYY-MM-DD"),
        (TABLE + "B,North,50,\n", "age>40", "line 7: 'B' has an earlier row"),
        ("sample,age\nx,1\n", "age>40", "No column of .* holds the VCFs' sample names"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_a_doubtful_filter_or_cell_is_refused(saved, content, condition, message):
    with pytest.raises(ClinvarGkmError, match=message):
        chosen(saved(content), condition)


def test_a_value_that_only_looks_the_same_is_matched_or_mentioned(saved):
    table = saved("sample,area\nB,I\u0302le\nC,Île.\n")
    samples, notes = select_samples(Query(sample_table=table, filters=["area=Île"]), ["B", "C"])
    assert (samples, notes) == (["B"], ["'area=Île' takes 'île.' in file for another value."])


def test_no_sample_is_left_out_unannounced(saved):
    query = Query(sample_table=saved(TABLE.replace("007", "7")), filters=["age>40", "area=North,Wset"])
    samples, notes = select_samples(query, SAMPLES)
    assert samples == []
    for fact in ("want of a value: 1", "'Wset'", "in no usable file: 7", "no row for them: 007"):
        assert any(fact in note for note in notes)


@pytest.mark.parametrize(
    "content", ["007\r\nB\r\n\r\n", "# ours\n007\nB", "007,B", "age;Sample\n1;007\n2;B\n"]
)
def test_a_list_of_samples_is_read_however_it_is_saved(saved, content):
    assert listed_samples(saved(content)) == ["007", "B"]


@settings(max_examples=400)
@given(st.sampled_from(["", "age=", "age>", "age!="]), NOISE, NOISE)
def test_any_filter_on_any_cell_is_decided_or_refused(start, text, cell):
    with suppress(ClinvarGkmError):
        assert Condition.parse(start + text).holds(cell, "here") in (True, False, None)


SIGNS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "=": "eq", "!=": "ne"}
DECIMALS = st.decimals(-3, 3, places=1)


@given(st.sampled_from([*SIGNS]), st.tuples(DECIMALS, DECIMALS) | st.tuples(st.dates(), st.dates()))
def test_comparisons_agree_with_pythons(sign, values):
    cell, wanted = values
    assert Condition.parse(f"x {sign} {wanted}").holds(str(cell), "") == getattr(operator, SIGNS[sign])(
        *values
    )


@settings(max_examples=300)
@given(st.sampled_from(["", "1:", "1:5-"]), NOISE)
def test_any_region_is_in_order_or_refused(start, text):
    with suppress(ClinvarGkmError):
        for region in Query(regions=[start + text]).parsed_regions():
            assert 0 <= region.first <= region.last <= LAST_POSITION


def test_regions_are_read_as_browsers_and_bed_files_write_them(saved):
    bed = bed_regions(saved("track name=x\r\nchrM 9 20 exon\r\n"))
    assert Query(regions=["chr1:1,000 \u2013 2,500, X:5", "2:7-", *bed]).parsed_regions() == [
        Region("1", 1000, 2500),
        Region("X", 5, 5),
        Region("2", 7, LAST_POSITION),
        Region("MT", 10, 20),
    ]


SAVED = """samples: [007, no, 1e3, null]
regions: 1:20
min-stars: 2
changed_since: 2026-01-04
sample_table: t.csv
"""


@pytest.mark.parametrize(
    "content",
    [
        SAVED,
        "\ufeff---\n# ours\n" + SAVED.replace("\n", "\r\n"),
        SAVED.encode("utf-16"),
        "%YAML 1.1\n---\n" + SAVED,
    ],
    ids=["plain", "windows", "utf-16", "1.1"],
)
def test_a_saved_querys_values_stay_as_typed(saved, tmp_path, content):
    assert Query.from_yaml(saved(content)) == Query(
        samples=["007", "no", "1e3", "null"],
        regions=["1:20"],
        min_stars=2,
        changed_since="2026-01-04",
        sample_table=tmp_path / "t.csv",
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not a saved query"),
        ("gene: BRCA1", "no member 'gene'. It can have: samples"),
        ("samples:\ngenes: A", "samples is empty"),
        ("genes: A\ngenes: B", "line 2.*duplicate key"),
        ("genes:\n\t- A", "line 2: not valid YAML"),
        ("filters:\n  - area: North", "give filters once"),
        ("min_stars: 5", "min_stars: Input should be less"),
        ("changed_since: 01/02/2026", "changed_since: Input should be a valid date"),
        ("format_version: 2\nnovelty: 1", "format version 2"),
        ("samples: [Zoë]".encode("cp1252"), "Save it as UTF-8"),
        ("genes: &a [*a]", "give genes once|not valid YAML"),
        ("genes:\n" + "- " * 2000 + "x", "not valid YAML"),
        ("#" * (LONGEST_SAVED_QUERY + 1), "over 256 KiB"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_a_mistake_in_a_saved_query_never_widens_it(saved, content, message):
    with pytest.raises(ClinvarGkmError, match=message):
        Query.from_yaml(saved(content))
