"""What version 0.1.0 stored must open in every later version. Never make the archive again: add another.

It holds the demo's store and snapshots, a folder synced to the first week, and a cohort of one made-up VCF.
"""

import tarfile
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest

import clinvar_gkm as gkm
from clinvar_gkm.cohort.index import INDEX_PATH, CohortIndex
from clinvar_gkm.inputs.snapshots import SnapshotStore
from clinvar_gkm.sample.weeks import WEEKS
from clinvar_gkm.store import open_store
from clinvar_gkm.store.index import read_line
from fixtures.fault_scenes import content_hash
from fixtures.made_up_weeks import write_week
from fixtures.releases import publish_releases

SECOND_WEEK = "1e046d10c210e84dd838a093f2d4534c003c478c922416cae12b452e6b545901"
RECLASSIFIED = 90000001, "Uncertain significance", "Pathogenic"


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def first_change(source, **period):
    change = gkm.watch(["DEMO1"], source, **period).changes[0]
    return change.variation_id, change.before, change.after


def test_store_answers_questions(stored):
    assert first_change(stored / "store") == RECLASSIFIED
    assert gkm.history("90000009", stored / "store").releases
    assert gkm.sql("SELECT count(*) AS n FROM submissions", stored / "store").to_pylist() == [{"n": 11}]


def test_bundle_and_delta_replay_and_pass_the_gate(stored):
    first, second = read_line(open_store(stored / "store")).releases
    gkm.apply(
        stored / "store" / first.full.path, stored / "store" / second.delta_manifest.path, stored / "new.gz"
    )
    assert content_hash(stored / "new.gz") == SECOND_WEEK
    assert gkm.gate(stored / "new.gz").passed


def test_synced_folder_goes_on_by_the_delta(stored):
    result = gkm.sync(stored / "store", stored / "mirror")
    assert (result.previous, result.took_full, result.deltas_applied) == (date(2026, 1, 4), False, 1)
    assert content_hash(stored / "mirror/clinvar-gkm.json.gz") == SECOND_WEEK
    assert first_change(stored / "mirror") == RECLASSIFIED


def test_store_takes_a_further_release(stored, quick_gate):
    changed, *others = WEEKS["2026-01-11"]
    again = replace(changed, scvs=(replace(changed.scvs[0], classification="Benign", version=3),))
    publish_releases([write_week([again, *others], "2026-01-18", stored)], stored / "store", stored)
    assert first_change(stored / "store") == (90000001, "Pathogenic", "Benign")


def test_snapshots_verify_and_build(stored):
    snapshots = SnapshotStore(stored / "snapshots")
    assert [snapshots.faults(each) for each in snapshots.all()] == [[], []]
    xml = snapshots.open(snapshots.all()[0].id, stored / "opened")["vcv"]
    assert gkm.build(xml, stored / "built.json.gz").records["variation"] == 9


def test_cohort_index_opens_and_is_brought_up_to_date(stored):
    assert CohortIndex.read(stored / "cohort" / INDEX_PATH).samples == ["S1", "S2"]
    assert gkm.index_cohort(stored / "cohort").problems == []
