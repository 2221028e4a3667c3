"""A synced folder holds exactly what was published, reached by the cheapest route."""

import gzip
import hashlib
import shutil
from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet as pq
import pytest

from clinvar_gkm import ClinvarGkmError, show, sql, sync
from clinvar_gkm.mirror.source import open_source
from clinvar_gkm.store import open_store
from clinvar_gkm.store.index import read_line
from fixtures.laboratory import DAYS, UPGRADED

BUNDLE = "clinvar-gkm.json.gz"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "clinvar"


def assert_holds(folder, store):
    """The bundle and the tables are those of the store's newest release, byte for byte."""
    entry = read_line(open_store(store)).newest
    assert hashlib.sha256(gzip.decompress((folder / BUNDLE).read_bytes())).hexdigest() == entry.content_sha256
    assert (folder / BUNDLE).read_bytes() == (store / entry.full.path).read_bytes()
    for name, file in entry.tables.items():
        assert (folder / f"tables/{name}.parquet").read_bytes() == (store / file.path).read_bytes()
    assert len(list(folder.glob("copies/*"))) == 1
    assert list(folder.glob(".downloads/*")) == []


def test_each_week_gives_the_published_bytes_from_its_delta(publisher, folder):
    assert sync(publisher.at(0), folder).took_full
    for week in range(1, len(DAYS)):
        result = sync(publisher.at(week), folder)
        assert (result.previous, result.release) == (DAYS[week - 1], DAYS[week])
        assert (result.took_full, result.deltas_applied) == (False, 1)
        assert_holds(folder, publisher.folder)
    assert sorted(path.name for path in (folder / "changes").iterdir()) == [*map(str, DAYS[1:])]


def test_a_week_of_the_bundle_downloads_only_the_delta(weekly_stores, publisher, folder, web_server):
    asked = []

    def answer(request):
        asked.append(request.path[1:])
        return 200, {}, (publisher.folder / asked[-1]).read_bytes()

    url = web_server(answer)
    publisher.at(2)
    sync(url, folder, bundle_only=True)
    publisher.at(3)
    asked.clear()
    result, wanted = (
        sync(url, folder, bundle_only=True),
        [publisher.entry()[m] for m in ("delta", "delta_manifest")],
    )
    assert {path for path in asked if not path.endswith("index.json")} == {file["path"] for file in wanted}
    assert result.downloaded_bytes == sum(file["size"] for file in wanted)
    assert (folder / BUNDLE).read_bytes() == publisher.path("full").read_bytes()


def test_nothing_new_changes_nothing(weekly_stores, folder, command):
    assert "took a full" in command("sync", weekly_stores[1], folder).out
    before = (folder / "mirror.json").read_bytes()
    assert command("sync", weekly_stores[1], folder, "--json").json()["changed"] is False
    assert (folder / "mirror.json").read_bytes() == before


def test_buckets_give_the_same_folder_and_answers(any_store, weekly_stores, folder):
    for file in open_store(weekly_stores[1]).list():
        any_store.write(file.path, weekly_stores[1] / file.path)
    sync(any_store.location, folder, release=DAYS[0])
    assert sync(any_store.location, folder).deltas_applied == 1
    assert_holds(folder, weekly_stores[1])
    assert show(UPGRADED, any_store.location) == show(UPGRADED, folder)


def test_full_is_taken_where_it_is_cheaper_than_the_deltas(publisher, folder):
    sync(publisher.at(0), folder)
    publisher.at(5)
    deltas = sum(
        publisher.entry(week)[m]["size"] for week in range(1, 6) for m in ("delta", "delta_manifest")
    )
    assert deltas > publisher.entry()["full"]["size"]
    result = sync(publisher.folder, folder)
    assert (result.took_full, result.deltas_applied) == (True, 0)
    assert_holds(folder, publisher.folder)


@pytest.mark.parametrize("week", range(len(DAYS)))
def test_any_past_week_comes_back_after_retention(week, weekly_stores, folder):
    assert read_line(open_store(weekly_stores[-1])).releases[1].full is None
    result = sync(weekly_stores[-1], folder, release=DAYS[week], workers=1)
    assert ("The tables were made here, from the bundle." in result.notes) == (week < 2)
    assert_holds(folder, weekly_stores[week])
    assert show(UPGRADED, folder).release == DAYS[week]


def test_derived_tables_are_the_published_ones(publisher, folder):
    sync(publisher.at(2), folder)
    result = sync(publisher.at(3), folder, derive_tables=True, workers=1)
    assert result.downloaded_bytes < sum(file["size"] for file in publisher.entry()["tables"].values()) / 2
    assert_holds(folder, publisher.folder)


def test_a_stale_store_does_not_take_the_folder_back_unasked(publisher, folder):
    sync(publisher.at(3), folder)
    with pytest.raises(ClinvarGkmError, match=f"newer than the store's .* give --release {DAYS[2]}"):
        sync(publisher.at(2), folder)
    assert show(UPGRADED, folder).release == DAYS[3]
    sync(publisher.folder, folder, release=DAYS[2])
    assert_holds(folder, publisher.folder)


def test_change_of_line_is_followed_and_not_undone(publisher, backfilled_store, folder):
    sync(publisher.at(1), folder)
    result = sync(publisher.holding(backfilled_store), folder)
    assert result.notes == ["The store's current line is now v1/1.2-r2, in place of v1/1.2."]
    assert_holds(folder, backfilled_store)
    assert show(UPGRADED, folder).variations[0].name == "Corrected"
    with pytest.raises(ClinvarGkmError, match="newer than the store's"):
        sync(publisher.at(1), folder)


def test_no_part_of_an_earlier_release_stays_beside_a_newer_one(publisher, folder):
    sync(publisher.at(2), folder)
    assert not sync(publisher.folder, folder, tables_only=True).changed
    result = sync(publisher.at(3), folder, tables_only=True)
    assert result.notes == [f"The folder no longer holds the bundle of release {DAYS[2]}."]
    assert not list(folder.rglob(BUNDLE))
    assert pq.read_table(folder / "tables/variants.parquet") == pq.read_table(
        publisher.path("tables.variants")
    )
    sync(publisher.at(4), folder, bundle_only=True)
    assert not list(folder.rglob("*.parquet"))
    with pytest.raises(ClinvarGkmError, match="again without --bundle-only"):
        sql("FROM variants", folder)
    assert not sync(publisher.folder, folder).took_full
    assert_holds(folder, publisher.folder)


@pytest.mark.parametrize(
    "name", [BUNDLE, "tables/variants.parquet", f"changes/{DAYS[1]}/reclassifications.parquet"]
)
def test_damage_to_the_folder_is_repaired(name, weekly_stores, folder):
    sync(weekly_stores[1], folder)
    intact = (folder / name).read_bytes()
    (folder / name).write_bytes(intact[:-9] + b"x" * 9)
    if name.startswith("tables"):
        with pytest.raises(ClinvarGkmError, match="Run clinvar-gkm sync to repair"):
            show(UPGRADED, folder)
    assert sync(weekly_stores[1], folder).changed
    assert (folder / name).read_bytes() == intact


def test_a_reader_keeps_its_release_while_a_sync_moves_on(publisher, folder):
    sync(publisher.at(0), folder)
    reader = open_source(folder)
    sync(publisher.at(1), folder)
    assert show(UPGRADED, reader).variations[0].classifications[0].classification == "Uncertain significance"
    del reader
    sync(publisher.folder, folder)
    assert_holds(folder, publisher.folder)


def test_syncs_at_the_same_time_take_turns(weekly_stores, folder):
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: sync(weekly_stores[1], folder), range(3)))
    assert sorted(result.changed for result in results) == [False, False, True]
    assert_holds(folder, weekly_stores[1])


def test_a_copy_of_the_folder_goes_on_syncing(publisher, folder, tmp_path):
    sync(publisher.at(2), folder)
    copy = shutil.copytree(folder, tmp_path / "copy", copy_function=shutil.copyfile)
    assert show(UPGRADED, copy).release == DAYS[2]
    assert sync(publisher.at(3), copy).deltas_applied == 1
    assert_holds(copy, publisher.folder)


@pytest.mark.parametrize("synced_before", [False, True])
def test_files_that_sync_did_not_make_are_never_removed(synced_before, weekly_stores, folder):
    if synced_before:
        sync(weekly_stores[0], folder, bundle_only=True)
    for name in (".downloads", "tables"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    (folder / "tables/patients.csv").write_text("ours")
    with pytest.raises(ClinvarGkmError, match="which sync did not make"):
        sync(weekly_stores[1], folder)
    assert (folder / "tables/patients.csv").read_text() == "ours"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--release", "2026-01-12"], "no release dated 2026-01-12. The nearest: 2026-01-11, 2026-01-18."),
        (["--release", "12/01/2026"], "YYYY-MM-DD"),
        (["--tables-only", "--bundle-only"], "at most one of"),
    ],
)
def test_mistake_leaves_no_folder(options, cause, weekly_stores, folder, command):
    assert cause in command("sync", weekly_stores[-1], folder, *options, fails=True).error
    assert not folder.exists()


def test_swapped_arguments_are_refused(weekly_stores, folder, command):
    assert "is not a store" in command("sync", folder, weekly_stores[0], fails=True).error
    assert "sync did not make" in command("sync", weekly_stores[1], weekly_stores[0], fails=True).error
