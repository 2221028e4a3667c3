"""Week after week through the real flows, with retention, a missed week and a backfill."""

import hashlib
import random
from datetime import date, timedelta

import pytest

import clinvar_gkm
from clinvar_gkm.sample.model import Scv
from clinvar_gkm.sample.weeks import substitution
from clinvar_gkm.store import open_store
from clinvar_gkm.store.index import read_line, read_root
from fixtures.fault_scenes import content_hash, litter
from fixtures.made_up_weeks import write_week
from fixtures.sweep import SWEEP

RELEASES, BACKFILLED = (52, 52) if SWEEP else (6, 2)
CLASSES = "Pathogenic", "Likely pathogenic", "Uncertain significance", "Benign"


def weeks(folder):
    """Each week one variation is reclassified, one comes and one goes. The third week is missed."""
    chance = random.Random(52)
    scvs = {number: Scv(number, CLASSES[0]) for number in range(1, 9)}
    for week in range(RELEASES + 1):
        changed, gone = chance.sample(sorted(scvs), 2)
        scvs[changed] = Scv(changed, chance.choice(CLASSES), version=scvs[changed].version + 1)
        scvs[100 + week] = Scv(100 + week, chance.choice(CLASSES))
        del scvs[gone]
        day = date(2025, 1, 12) + timedelta(weeks=week)
        if week != 2:
            variations = [substitution(number, 1000 + number, "CT", scv) for number, scv in scvs.items()]
            yield day, write_week(variations, str(day), folder)


def assert_every_week_rebuilds(store, line, built, folder):
    """As upstream's consumers do it: a monthly full, then the deltas that follow it."""
    for release in line.releases:
        monthly = [each for each in line.datasets.monthly if each.source_release <= release.release][-1]
        deltas = [each for each in line.deltas if monthly.source_release < each.release <= release.release]
        assert len(deltas) <= 5
        bundle = store / monthly.path
        if deltas:
            clinvar_gkm.apply(bundle, [store / each.manifest for each in deltas], folder / "replayed.json.gz")
            bundle = folder / "replayed.json.gz"
        assert bundle.read_bytes() == built[release.release].read_bytes()


def assert_holds_only_what_is_named(store, line):
    files = {file.path: file.sha256 for release in line.releases for file in release.files()}
    held = {
        path.relative_to(store).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in (store / line.line).glob("*/**/*")
        if path.is_file()
    }
    assert held == files


@pytest.mark.usefixtures("prefect_api", "quick_gate")
def test_every_week_of_a_year_can_be_rebuilt(tmp_path):
    from clinvar_gkm.flows.backfill import backfill
    from clinvar_gkm.flows.release import weekly_release

    store, mirror, built = tmp_path / "store", tmp_path / "mirror", {}
    places = {
        "staging": tmp_path / "staging",
        "snapshots": str(tmp_path / "snapshots"),
        "skip_approval": True,
    }
    for day, xml in weeks(tmp_path):
        assert weekly_release(str(store), files={"vcv": xml}, **places) == [day]
        built[day] = clinvar_gkm.build(xml, tmp_path / f"{day}.json.gz").bundle
        clinvar_gkm.sync(store, mirror, bundle_only=True)
        assert content_hash(mirror / "clinvar-gkm.json.gz") == content_hash(built[day])
    days, first = list(built), read_line(open_store(str(store)))
    assert [release.release for release in first.releases] == days and len(days) == RELEASES
    assert [release.baseline_release for release in first.releases] == [None, *days[:-1]]
    last_of_month = {day.month + 12 * day.year: day for day in days}.values()
    assert {each.release for each in first.releases if each.full} == {days[0], *last_of_month, *days[-4:]}
    assert [each.release for each in first.releases if each.tables] == days[-4:]
    assert all(each.delta and each.change_tables for each in first.releases[1:])
    assert_holds_only_what_is_named(store, first)
    assert_every_week_rebuilds(store, first, built, tmp_path)

    (tmp_path / "reissued").mkdir()
    corrected = write_week([substitution(1, 1001, "CT", Scv(1))], str(days[-2]), tmp_path / "reissued")
    assert backfill(str(store), since=days[-BACKFILLED], xml=[corrected], **places) == "v1/1.2-r2"
    assert read_root(open_store(str(store))).current == "v1/1.2-r2"
    frozen, second = (read_line(open_store(str(store)), line) for line in ("v1/1.2", None))
    assert (frozen.status, frozen.releases) == ("frozen", first.releases)
    assert [release.release for release in second.releases] == days[-BACKFILLED:]
    built[days[-2]] = clinvar_gkm.build(corrected, tmp_path / "corrected.json.gz").bundle
    for line in (frozen, second):
        assert_holds_only_what_is_named(store, line)
    assert_every_week_rebuilds(store, second, built, tmp_path)
    assert clinvar_gkm.sync(store, mirror, bundle_only=True).line == "v1/1.2-r2"
    assert litter(tmp_path) == []
