from datetime import date

import pytest

from clinvar_gkm.staging.folder import StagedRelease
from fixtures.awkward_weeks import IMPACT, cases, picked, table_of
from fixtures.made_up_weeks import Damageable, stage_weeks

P, B, VUS = "Pathogenic", "Benign", "Uncertain significance"
MOVE = "change", "before", "after", "stars_before", "stars_after"


@pytest.fixture(scope="module")
def moves(awkward_staged):
    return table_of(awkward_staged, "reclassifications")


@pytest.fixture(scope="module")
def changes(awkward_staged):
    return table_of(awkward_staged, "submission_changes")


def test_awkward_week_passes_the_gate(awkward_staged):
    assert awkward_staged.passed_files()


@pytest.mark.parametrize("keys", [2, 11])
def test_tables_do_not_depend_on_the_size_of_a_slice(keys, awkward_staged, tmp_path, monkeypatch, quick_gate):
    """The gate derives the flat and change tables again, here in many slices, and compares."""
    monkeypatch.setattr("clinvar_gkm.tables.parquet.KEYS_PER_SLICE", keys)
    assert Damageable(awkward_staged, tmp_path / "staged").failures() == {}


def test_variations_have_a_row_for_each_change_of_meaning_and_no_other(moves):
    """Not for a renamed status (3, 17), reordered terms (4), a new version (5) or a moved SCV (6 to 8)."""
    included = "no classification for the single variant"
    assert picked(moves, "variation_id", "kind", *MOVE, rcv=None) == [
        (1, "germline", "reclassified", VUS, P, 1, 1),
        (2, "germline", "stars_changed", P, P, 1, 3),
        (10, "germline", "removed", P, None, 1, None),
        (11, "germline", "new", None, B, None, 1),
        (13, "germline", "reclassified", included, P, 0, 1),
        (14, "germline", "removed", P, None, 1, None),
        (16, "germline", "reclassified", P, "Puzzling", 1, 1),
        (19, "oncogenicity", "reclassified", None, "Oncogenic", None, 1),
        (22, "germline", "new", None, included, None, 0),
        (23, "germline", "reclassified", P, "Pathogenic, low penetrance", 1, 1),
    ]
    assert set(picked(moves, "baseline_release", "compare_release")) == {
        (date(2026, 1, 4), date(2026, 1, 11))
    }


def test_change_for_one_condition_alone_has_a_row(moves):
    assert picked(moves, "rcv", "condition", *MOVE, variation_id=12) == [
        ("RCV000000121", "Other syndrome", "reclassified", VUS, B, 1, 1)
    ]
    assert [row["variation_id"] for row in moves if row["rcv"]] == [1, 2, 10, 11, 12, 13, 14, 16, 19, 23]


def test_each_scv_accession_has_one_row_that_says_what_kind_of_change_it_is(changes):
    assert [
        (int(row["scv"][3:]), row["change"]) for row in changes if row["variation_id"] not in (17, 20)
    ] == [
        (10, "reclassified"),
        (20, "stars_changed"),
        (50, "version_only"),
        (61, "updated"),  # to another variation
        (80, "updated"),  # to another condition
        (90, "updated"),  # only its proposition's gene
        (100, "removed"),
        (110, "new"),
        (121, "reclassified"),
        (130, "new"),
        (140, "removed"),
        (160, "reclassified"),
        (180, "updated"),  # another review status with the same stars
        (191, "new"),
        (210, "updated"),  # evaluated again
        (230, "reclassified"),
    ]
    assert picked(changes, "version_before", "version_after", "substantive", variation_id=5) == [
        (1, 2, False)
    ]
    assert picked(changes, *MOVE, "version_after", variation_id=1) == [("reclassified", VUS, P, 1, 1, 2)]


def test_renamed_review_status_is_no_change_of_substance(changes):
    assert picked(changes, "change", variation_id=17, substantive=True) == []


def test_turn_from_sensitivity_to_resistance_is_a_reclassification(changes):
    [row] = [row for row in changes if row["variation_id"] == 20]
    assert (row["kind"], row["change"]) == (IMPACT, "reclassified")
    assert "sensitivity" in row["before"] and "resistance" in row["after"]


def test_moved_scv_says_where_it_came_from(changes):
    assert picked(changes, "variation_id_before", "variation_id", scv="SCV000000061") == [(6, 7)]
    assert picked(changes, "condition_before", "condition", variation_id=8) == [
        ("Made-up syndrome", "Other syndrome")
    ]


def test_scv_whose_proposition_alone_changed_is_found(awkward_staged, changes):
    logged = {row["pk"] for row in table_of(awkward_staged, "gkm_change_log")}
    assert "SCV000000090-PATH" in logged and "clinvar.submission:SCV000000090.1" not in logged
    assert picked(changes, "genes", scv="SCV000000090") == [(["DEMO2"],)]


def test_removed_variation_can_still_be_matched(moves, changes):
    columns = "name", "genes", "rsids", "spdi", "grch38_chrom", "grch38_pos", "grch37_pos", "grch37_alt"
    expected = (
        "NM_900003.1(GONE):c.0C>T",
        ["GONE"],
        ["rs1000"],
        "NC_000001.11:9999:C:T",
        "1",
        10_000,
        11_000,
        "T",
    )
    assert picked(moves + changes, *columns, variation_id=10) == [expected] * 3
    assert picked(changes, "submitter", "condition", variation_id=10) == [("Closed Laboratory", "Lost")]
    [(places,)] = picked(changes, "placements", variation_id=14)
    assert picked(places, "chrom", "pos") == [("X", 20_000), ("Y", 20_001)]


def test_week_with_no_change_has_empty_tables_and_passes(tmp_path):
    week = [cases()[1][0]]
    staged = stage_weeks(week, week, tmp_path)
    assert staged.passed_files()
    assert staged.manifest.content_sha256 == StagedRelease.open(tmp_path / "first").manifest.content_sha256
    for name in ("gkm_change_log", "reclassifications", "submission_changes"):
        assert table_of(staged, name) == []
