"""`release` with no file, against the stand-in for NCBI."""

import shutil
from datetime import date, timedelta

import pytest

from clinvar_gkm.releasing.weeks import missed_weeks
from fixtures.built import rcv_xml
from fixtures.providers import GENE_INFO, XML


@pytest.fixture
def offer(maintainer, ncbi):
    """As at NCBI, a file's name can be dated a day after its content."""

    def week(day, *classifications):
        xml, named = maintainer.xml(day, *classifications), date.fromisoformat(day) + timedelta(days=1)
        ncbi.release(named, xml, rcv_xml({100: [1]}, day).encode())

    return week


def empty_weekly_folders(ncbi):
    for file in (ncbi.root / XML).glob("**/weekly_release/*"):
        file.unlink()


def test_missed_weeks_are_caught_up_in_order_and_a_gap_is_recorded(maintainer, ncbi, offer, snapshots):
    offer("2026-01-04", "Benign")
    offer("2026-01-11", "Likely benign")
    maintainer("release", "--yes")
    assert maintainer.published() == ["2026-01-11"]

    ncbi.requests.clear()
    assert "is up to date" in maintainer("release", "--yes")
    assert [path for path, _ in ncbi.requests] == [f"{XML}/weekly_release/"]

    empty_weekly_folders(ncbi)
    offer("2026-02-01", "Pathogenic")
    offer("2026-02-08", "Pathogenic", "Benign")
    printed = maintainer("release")
    assert "no longer offers 2 week(s)" in printed and "1 later week(s) are in snapshots" in printed
    waiting, kept = maintainer.staged(), snapshots.all()

    # While approval is awaited, the gene table changes and NCBI removes both weeks.
    ncbi.gene_info(f"{GENE_INFO}9606\t675\tBRCA2\n".encode())
    assert "build, kept from an earlier run" in maintainer("release")
    assert (maintainer.staged(), snapshots.all()) == (waiting, kept)
    empty_weekly_folders(ncbi)
    maintainer("release", "--yes")
    events = maintainer.events("delta-published")
    assert [(each["release"], each["baseline_release"], each["missed_releases"]) for each in events] == [
        ("2026-01-11", None, []),
        ("2026-02-01", "2026-01-11", ["2026-01-18", "2026-01-25"]),
        ("2026-02-08", "2026-02-01", []),
    ]
    assert maintainer.index().releases[1].missed_releases == [date(2026, 1, 18), date(2026, 1, 25)]

    # The publish deployment removes only the folder that it publishes.
    waiting[0].mkdir()
    assert "is up to date" in maintainer("release") and maintainer.staged() == []

    shutil.rmtree(ncbi.root)
    shutil.rmtree(maintainer.folder / "xml")
    ncbi.requests.clear()
    printed = maintainer("rebuild", "2026-02-01", "-o", maintainer.folder / "again")
    assert "the same content as" in printed and " and 0 differ" in printed and ncbi.requests == []
    release = maintainer.index().releases[1]
    for file in (release.full, release.delta, release.delta_manifest, release.manifest):
        again = maintainer.folder / "again" / file.path.removeprefix("v1/1.2/")
        assert again.read_bytes() == (maintainer.store / file.path).read_bytes()


def test_an_empty_folder_or_a_damaged_download_is_announced_as_a_failure(maintainer, ncbi, offer, no_waits):
    assert "--with vcv-monthly" in maintainer.refused("release", "--yes")
    offer("2026-01-04", "Benign")
    ncbi.put(f"{XML}/weekly_release/ClinVarVCVRelease_2026-0105.xml.gz.md5", b"0" * 32)
    assert "md5" in maintainer.refused("release", "--yes")
    assert ["md5" in each["cause"] for each in maintainer.events("release-failed")] == [False, True]
    assert not maintainer.store.exists()


@pytest.mark.parametrize(("days", "missed"), [(5, 0), (7, 0), (10, 0), (12, 1), (14, 1), (16, 1), (21, 2)])
def test_a_drifting_weekday_is_not_a_missed_week(days, missed):
    assert len(missed_weeks(date(2026, 1, 4), date(2026, 1, 4) + timedelta(days))) == missed
