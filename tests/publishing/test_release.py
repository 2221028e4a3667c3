import multiprocessing
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from clinvar_gkm.contracts import registry

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.publishing import RefusedError, head_of, publish
from clinvar_gkm.staging.folder import StagedRelease
from clinvar_gkm.store import WrongBytesError, open_store
from clinvar_gkm.store.index import read_line
from fixtures.staged_files import contents_of, leftovers, whole_releases
from fixtures.stores import Killed, faulty, kill, lose_reply, lose_request

pytestmark = pytest.mark.usefixtures("no_waits")
FIRST, SECOND, THIRD = "2025-01-06", "2025-01-13", "2025-01-20"
FULL = "v1/1.2/weekly/clinvar-gkm_2025-0113.json.gz"


@pytest.fixture
def store(tmp_path):
    return open_store(tmp_path / "store")


@pytest.fixture
def first(stage_files, store):
    staged = stage_files(FIRST)
    publish(staged, store)
    return staged


def copies(store, staged, tmp_path):
    """For each change that publishing makes, its number and a copy of the store as it is now."""

    def copy(name):
        if store.root.exists():
            shutil.copytree(store.root, tmp_path / name)
        return open_store(tmp_path / name)

    counter = faulty(copy("counted"))
    publish(staged, counter)
    assert len(counter.changes) > 10
    return ((number, copy(f"copy-{number}")) for number in range(len(counter.changes)))


def test_releases_are_published_at_their_dated_paths(any_store, stage_files):
    assert head_of(any_store).newest is None
    first = stage_files(FIRST)
    second = stage_files(SECOND, after=first)
    publish(first, any_store)
    result = publish(second, any_store)

    assert result.published and not result.unfinished
    assert result.locations["full"] == f"{any_store.location}/{FULL}"
    assert whole_releases(any_store) == [FIRST, SECOND]
    assert head_of(any_store).newest == result.release
    assert {file.path for file in result.release.files()} == {f"v1/1.2/{p}" for p in second.public_paths()}


def test_the_same_release_staged_again_changes_nothing(any_store, stage_files):
    publish(stage_files(FIRST), any_store)
    watched = faulty(any_store)
    assert not publish(stage_files(FIRST), watched).published
    assert watched.changes == []


@pytest.mark.parametrize("restaged", [None, "a", "other"])
@pytest.mark.parametrize("is_first", [True, False])
def test_a_kill_at_any_point_shows_no_half_release_and_a_rerun_completes(
    store, stage_files, tmp_path, restaged, is_first
):
    baseline = None if is_first else stage_files(FIRST)
    before = [] if is_first else [publish(baseline, store).release.release.isoformat()]
    staged = stage_files(SECOND, after=baseline)
    again = stage_files(SECOND, after=baseline, content=restaged) if restaged else staged
    outcomes = set()
    for number, copy in copies(store, staged, tmp_path):
        with pytest.raises(Killed):
            publish(staged, faulty(copy, number, kill))
        seen = whole_releases(copy)
        assert seen in (before, [*before, SECOND])
        committed = SECOND in seen
        outcomes.add(committed)

        winner = staged if committed else again
        assert publish(staged if committed and restaged == "other" else again, copy).published != committed
        assert whole_releases(copy) == [*before, SECOND]
        assert copy.read(head_of(copy).newest.full.path) == winner.path(registry.FULL).read_bytes()
        assert not leftovers(copy)
        assert SECOND.encode() in copy.read("index.html") and SECOND.encode() in copy.read("v1/1.2/feed.xml")
        if restaged != "other":
            assert head_of(copy).newest.full.path == FULL
    assert outcomes == {True, False}


def publish_until_sigkill(folder, location):
    def die(do_it, path):
        os.kill(os.getpid(), signal.SIGKILL)

    publish(StagedRelease.open(folder), faulty(open_store(location), lambda path: "reports" in path, die))


def test_a_really_killed_publisher_leaves_nothing_that_blocks_the_next(store, first, stage_files):
    staged = stage_files(SECOND, after=first)
    process = multiprocessing.get_context("fork").Process(
        target=publish_until_sigkill, args=(staged.folder, store.location)
    )
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    assert whole_releases(store) == [FIRST]
    assert publish(staged, store).published


@pytest.mark.parametrize("fault", [lose_reply, lose_request])
def test_a_lost_reply_at_any_point_is_survived(store, stage_files, tmp_path, fault):
    staged = stage_files(FIRST)
    for number, copy in copies(store, staged, tmp_path):
        result = publish(staged, faulty(copy, number, fault))
        assert result.published and not result.unfinished
        assert whole_releases(copy) == [FIRST]
        assert not any("attempt" in path for path in contents_of(copy))


@pytest.mark.parametrize(("date", "content"), [(SECOND, "a"), (SECOND, "other"), (THIRD, "a")])
def test_a_publisher_overtaken_at_any_point_cannot_damage_the_winner(
    store, first, stage_files, tmp_path, date, content
):
    slow, quick = stage_files(SECOND, after=first), stage_files(date, after=first, content=content)
    for number, copy in copies(store, slow, tmp_path):
        results = []

        def attempt(staged, target, results=results):
            try:
                results.append(publish(staged, target).published)
            except RefusedError:
                results.append(False)

        def overtake(do_it, path, copy=copy, attempt=attempt):
            attempt(quick, copy)
            do_it()

        attempt(slow, faulty(copy, number, overtake))
        assert sorted(results) == [False, True]
        winner = quick if results[0] else slow
        assert whole_releases(copy) == [FIRST, winner.manifest.release.isoformat()]
        assert head_of(copy).newest.content_sha256 == winner.manifest.content_sha256
        if winner is quick:
            assert not leftovers(copy)


@pytest.mark.parametrize("content", ["a", "other"])
def test_a_loser_whose_upload_is_swept_away_is_told_that_it_lost(store, first, stage_files, content):
    def upload_then_lose(do_it, path):
        do_it()
        publish(stage_files(SECOND, after=first, content=content), store)

    losing = faulty(store, lambda path: path.endswith("gate.json"), upload_then_lose)
    if content == "a":
        assert not publish(stage_files(SECOND, after=first), losing).published
    else:
        with pytest.raises(RefusedError, match="other content"):
            publish(stage_files(SECOND, after=first), losing)
    assert whole_releases(store) == [FIRST, SECOND] and not leftovers(store)


def test_of_publishers_racing_on_a_server_one_wins(any_store, stage_files):
    def attempt(staged):
        try:
            return publish(staged, any_store).published
        except RefusedError:
            return False

    rivals = [stage_files(FIRST, content=content) for content in "abc"]
    with ThreadPoolExecutor(len(rivals)) as pool:
        results = list(pool.map(attempt, rivals))
    assert results.count(True) == 1
    assert whole_releases(any_store) == [FIRST]
    full = any_store.read(head_of(any_store).newest.full.path)
    assert full == rivals[results.index(True)].path(registry.FULL).read_bytes()


def test_upkeep_spares_the_files_of_a_later_release_under_way(store, first, stage_files):
    def tidy_then_commit(do_it, path):
        publish(first, store)
        do_it()

    publish(stage_files(SECOND, after=first), faulty(store, "v1/1.2/index.json".__eq__, tidy_then_commit))
    assert whole_releases(store) == [FIRST, SECOND]


def test_releases_that_do_not_follow_are_refused_with_the_way_forward(store, first, stage_files):
    second = stage_files(SECOND, after=first)
    publish(second, store)
    before = contents_of(store)
    for staged, message in [
        (stage_files("2025-01-09", after=first), "older than 2025-01-13.*clinvar-gkm backfill"),
        (stage_files(SECOND, after=first, content="other"), "other content.*clinvar-gkm backfill"),
        (stage_files(THIRD, after=first), "stale baseline: 2025-01-06.*clinvar-gkm release"),
        (stage_files(THIRD), "stale baseline: none"),
        (stage_files(THIRD, after=stage_files(SECOND, content="other")), "stale baseline"),
        (stage_files(THIRD, after=second, schema_version="1.3.0"), "schema version.*backfill"),
        (stage_files(THIRD, line="v1/1.2-r2"), "current line"),
    ]:
        with pytest.raises(RefusedError, match=message):
            publish(staged, store)
    assert contents_of(store) == before


def test_only_what_the_gate_passed_is_published(store, stage_files):
    edited = stage_files(FIRST)
    edited.path(registry.FULL).write_bytes(b"edited")
    for staged, message in [
        (edited, "changed since the gate"),
        (stage_files(FIRST, passed=False), "failed the gate"),
        (stage_files(FIRST, files={"index.json": b"{}"}), "not a file of release"),
        (stage_files(FIRST, files={"weekly/clinvar-gkm_2025-0106.json.gz": None}), "lacks weekly"),
    ]:
        with pytest.raises(ClinvarGkmError, match=message):
            publish(staged, store)
    assert not store.root.exists()


def test_a_file_damaged_on_its_way_is_never_committed(any_store, stage_files):
    staged = stage_files(FIRST)
    flipped = staged.path(registry.FULL).read_bytes().upper()
    with pytest.raises(WrongBytesError, match="read back"):
        publish(staged, faulty(any_store, lambda path: path.endswith(".gz"), lambda do_it, _: do_it(flipped)))
    assert whole_releases(any_store) == []
    publish(staged, any_store)
    assert whole_releases(any_store) == [FIRST] and not leftovers(any_store)


@pytest.mark.parametrize("ignored", ["create", "replace"])
def test_a_server_that_ignores_a_condition_is_refused(store, stage_files, ignored):
    def overwrite(path, content, replaces=None, **options):
        if ignored == ("replace" if replaces else "create") and (found := store.stat(path)):
            replaces = found.version
        store.write(path, content, replaces=replaces)

    careless = faulty(store)
    careless.write = overwrite
    with pytest.raises(ClinvarGkmError, match="ignores conditional writes"):
        publish(stage_files(FIRST), careless)
    assert whole_releases(store) == []


def test_a_lost_line_index_is_not_taken_for_an_empty_store(store, first, stage_files):
    store.delete("v1/1.2/index.json")
    with pytest.raises(ClinvarGkmError, match="Restore it"):
        publish(stage_files(SECOND), store)
    assert store.stat("v1/1.2/weekly/clinvar-gkm_2025-0106.json.gz")


def test_failed_upkeep_is_reported_and_leaves_the_release_standing(store, stage_files):
    def refuse(do_it, path):
        raise ClinvarGkmError("the disk is full")

    result = publish(stage_files(FIRST), faulty(store, lambda path: path.endswith("feed.xml"), refuse))
    assert result.published and result.unfinished == [
        "Could not update the pages and the feed: the disk is full"
    ]
    assert read_line(store).newest == result.release
