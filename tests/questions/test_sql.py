import io

import pytest

from clinvar_gkm import sql
from fixtures import laboratory as lab
from fixtures.laboratory import DAYS


@pytest.mark.parametrize("week", [0, 5])
def test_every_listed_view_can_be_queried(week, weekly_stores, command):
    views = [row["view"] for row in command("sql", "--from", weekly_stores[week], "--json").json()]
    assert len(views) == 26
    counts = ", ".join(f"(SELECT count(*) FROM {view.upper()}) AS {view}" for view in views)
    [found] = sql(f"SELECT {counts}", weekly_stores[week]).to_pylist()
    assert (found["releases"], found["variants"]) == (week + 1, len(lab.variations_in(week)))
    assert bool(found["reclassifications"]) == bool(week)
    assert sorted(sql("SHOW TABLES", weekly_stores[week]).column(0).to_pylist()) == sorted(views)


def test_change_views_cover_every_release(synced):
    query = f"SELECT compare_release FROM submission_changes WHERE variation_id = {lab.REWORDED} ORDER BY 1"
    assert sql(query, synced).column(0).to_pylist() == DAYS[1:]


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("table", "id   genes  n\n101  DEMO1  -1\n"),
        ("tsv", "id\tgenes\tn\n101\tDEMO1\t-1\n"),
        ("csv", "id,genes,n\n101,DEMO1,-1\n"),
        ("json", '[\n {"id": 101, "genes": ["DEMO1"], "n": -1}\n]\n'),
    ],
)
def test_query_from_stdin_is_printed_in_each_format(form, expected, synced, command, monkeypatch):
    query = (
        "SET threads = 1; SELECT variation_id AS id, genes, -1 AS n FROM variants WHERE variation_id = 101;"
    )
    monkeypatch.setattr("sys.stdin", io.StringIO(query))
    assert command("sql", "-", "--from", synced, "--format", form).out == expected


def test_json_keeps_columns_of_one_name_and_has_only_what_json_allows(synced, command):
    printed = command(
        "sql",
        "SELECT 1 AS a, 2 AS a, 0 / 0 AS b, [1 / 0] AS c, MAP {DATE '2026-01-04': 1} AS d",
        "--from",
        synced,
        "--json",
    )
    assert printed.json() == [{"a": 1, "a_2": 2, "b": None, "c": [None], "d": {"2026-01-04": 1}}]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        (" ", "is empty"),
        ("SELEKT 1", "syntax error"),
        ("FROM variantz", "variantz"),
        ("SELECT nope FROM gene", "nope"),
    ],
)
def test_bad_query_gives_its_cause_and_no_rows(query, cause, synced, command):
    printed = command("sql", query, "--from", synced, fails=True)
    assert cause in printed.error and printed.out == ""


def test_no_extension_is_downloaded_unasked(synced):
    assert sql("SELECT current_setting('autoinstall_known_extensions')", synced)[0][0].as_py() is False
