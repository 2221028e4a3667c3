"""The pass over the records misses none, however its jobs, steps and the tables' row groups fall."""

import pyarrow.parquet as pq
import pytest

from clinvar_gkm.sample.model import Scv
from clinvar_gkm.sample.weeks import substitution
from fixtures.made_up_weeks import Damageable, stage_weeks

COUNT = 24
PLACES = [0, 7, 13, COUNT - 1]


def divide_finely(patch):
    patch.setattr("clinvar_gkm.bundle.blocks._ODDS_PER_BYTE", (1 << 32) // 6000)
    patch.setattr("clinvar_gkm.tables.sections.ROW_GROUP_BYTES", 11_000)
    patch.setattr("clinvar_gkm.contracts.record_pass._JOB_BYTES", 4000)
    patch.setattr("clinvar_gkm.contracts.record_pass._BYTES_IN_STEP", 3500)


@pytest.fixture(scope="module")
def staged(tmp_path_factory):
    week = [substitution(n, 1000 + n, "CT", Scv(n)) for n in range(1, COUNT + 1)]
    with pytest.MonkeyPatch.context() as patch:
        divide_finely(patch)
        return stage_weeks(week[:-1], week, tmp_path_factory.mktemp("divided"))


@pytest.fixture
def divided(staged, tmp_path, monkeypatch, quick_gate):
    divide_finely(monkeypatch)
    return Damageable(staged, tmp_path / "staged")


def test_sound_release_passes(divided):
    assert pq.read_metadata(divided.file("/scv.parquet")).num_row_groups > 1
    assert divided.failures() == {}


@pytest.mark.parametrize("place", PLACES)
def test_wrong_cell_is_found_in_a_table_that_passed_before(divided, place):
    assert divided.failures() == {}
    divided.edit_rows("/scv.parquet", lambda rows: rows[place].update(stars=4))
    assert f"SCV{place + 1:09}.1: stars is 4" in divided.failures()["tables"]


@pytest.mark.parametrize("place", PLACES)
def test_invalid_record_is_found(divided, place):
    key = f"clinvar.submission:SCV{place + 1:09}.1"
    divided.edit_records(divided.full, lambda full: full["scv"][key].update(direction="sideways"))
    assert f"{key}/direction" in divided.failures()["schema"]
