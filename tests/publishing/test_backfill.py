import shutil
from contextlib import suppress
from itertools import count

import pytest
from lxml import etree

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.publishing import RefusedError, head_of, next_line, publish, switch_line, withdraw
from clinvar_gkm.publishing.backfill import unused_lines
from clinvar_gkm.store import open_store
from clinvar_gkm.store.index import read_line, read_root
from fixtures.staged_files import contents_of, whole_releases
from fixtures.stores import Killed, faulty, kill

pytestmark = pytest.mark.usefixtures("no_waits")
OLD, NEW = "v1/1.2", "v1/1.2-r2"
DATES = ["2025-01-06", "2025-01-13"]


@pytest.fixture
def fill(stage_files):
    def run(store, line, dates=DATES):
        staged = None
        for date in dates:
            staged = stage_files(date, after=staged, line=line, content=line)
            publish(staged, store, backfill=line != OLD)
        return staged

    return run


@pytest.fixture
def store(tmp_path, fill):
    store = open_store(tmp_path / "store")
    fill(store, OLD)
    return store


def killed_copies(store, action, tmp_path):
    for number in count():
        copy = open_store(shutil.copytree(store.root, tmp_path / f"copy-{number}"))
        try:
            action(faulty(copy, number, kill))
        except Killed:
            yield copy
        else:
            assert number > 3
            return


def test_readers_see_a_backfill_only_after_the_switch(any_store, fill, stage_files):
    old = fill(any_store, OLD)
    before = contents_of(any_store)
    assert next_line(any_store) == NEW
    new = fill(any_store, NEW)
    assert contents_of(any_store).items() >= before.items()
    assert head_of(any_store, NEW).newest.content_sha256 == new.manifest.content_sha256

    assert switch_line(any_store, NEW) == []
    root = read_root(any_store)
    assert root.current == NEW and whole_releases(any_store) == DATES
    assert [(v.status, v.superseded_by) for v in root.versions.values()] == [
        ("frozen", NEW),
        ("current", None),
    ]
    assert all(any_store.read(path) == before[path] for path in read_line(any_store, OLD).paths())
    assert NEW.encode() in any_store.read(f"{OLD}/feed.xml")
    with pytest.raises(RefusedError, match="current line"):
        publish(stage_files("2025-01-20", after=old), any_store, backfill=True)
    assert publish(stage_files("2025-01-20", after=new, line=NEW), any_store).published


def test_an_interrupted_backfill_is_resumed_unless_a_fresh_one_is_asked_for(store, fill):
    fill(store, NEW, DATES[:1])
    assert (next_line(store), next_line(store, fresh=True)) == (NEW, "v1/1.2-r3")
    assert unused_lines(store) == [NEW]
    withdraw(store, NEW, "Abandoned")
    assert next_line(store) == "v1/1.2-r3" and unused_lines(store) == []
    with pytest.raises(RefusedError, match="frozen"):
        switch_line(store, NEW)


def test_a_release_published_during_the_switch_is_not_dropped(store, fill, stage_files):
    fill(store, NEW)

    def publish_first(do_it, path):
        publish(stage_files("2025-01-20", after=stage_files(DATES[1], content=OLD)), store)
        do_it()

    with pytest.raises(RefusedError, match=r"backwards.*up to 2025-01-20"):
        switch_line(faulty(store, 0, publish_first), NEW)
    assert (read_line(store).line, read_line(store).status) == (OLD, "current")


def test_a_publisher_overtaken_by_the_switch_commits_nothing(store, fill, stage_files):
    fill(store, NEW)
    late = stage_files("2025-01-20", after=stage_files(DATES[1], content=OLD))
    overtaken = faulty(store, f"{OLD}/index.json".__eq__, lambda do_it, _: (switch_line(store, NEW), do_it()))
    with pytest.raises(RefusedError):
        publish(late, overtaken)
    assert read_line(store, OLD).latest_release.isoformat() == DATES[1]


def test_a_killed_switch_leaves_one_whole_line_and_can_be_finished(store, fill, tmp_path):
    fill(store, NEW)
    for copy in killed_copies(store, lambda target: switch_line(target, NEW), tmp_path):
        assert whole_releases(copy) == DATES
        assert read_root(copy).current == NEW or next_line(copy) == NEW
        switch_line(copy, NEW)
        assert (read_root(copy).current, read_line(copy, OLD).status) == (NEW, "frozen")
        assert NEW.encode() in copy.read("index.html")


def test_a_withdrawal_killed_anywhere_ends_with_only_the_notice(store, fill, tmp_path):
    fill(store, NEW)
    switch_line(store, NEW)
    for copy in killed_copies(store, lambda target: withdraw(target, OLD, "Re-issued"), tmp_path):
        assert all(map(copy.stat, read_line(copy, OLD).paths()))
        withdraw(copy, OLD, "Re-issued")
        assert [file.path for file in copy.list(OLD)] == [
            f"{OLD}/{name}" for name in ("feed.xml", "index.html", "index.json")
        ]
        assert read_root(copy).versions["1.2"].withdrawn.reason == "Re-issued"
        assert whole_releases(copy) == DATES


def test_a_withdrawal_at_any_point_of_a_switch_never_empties_the_line_in_use(store, fill, tmp_path):
    fill(store, NEW)
    winners = []
    for number in range(4):
        copy = open_store(shutil.copytree(store.root, tmp_path / f"copy-{number}"))

        def withdraw_first(do_it, _path, copy=copy):
            with suppress(RefusedError):
                withdraw(copy, NEW, "Abandoned")
            do_it()

        with suppress(RefusedError):
            switch_line(faulty(copy, number, withdraw_first), NEW)
        assert whole_releases(copy) == DATES and read_line(copy).status == "current"
        winners.append(read_root(copy).current)
    assert winners == [OLD, NEW, NEW, NEW]


def test_a_withdrawal_overtaken_by_the_whole_switch_removes_nothing(store, fill):
    fill(store, NEW)
    overtaken = faulty(store, 0, lambda do_it, _: (switch_line(store, NEW), do_it()))
    with pytest.raises(RefusedError):
        withdraw(overtaken, NEW, "Abandoned")
    assert read_root(store).current == NEW and whole_releases(store) == DATES


def test_the_reason_for_a_withdrawal_stays_text(store, fill):
    fill(store, NEW)
    switch_line(store, NEW)
    withdraw(store, OLD, "<script>\x01 & more")
    assert b"&lt;script&gt; &amp; more" in store.read("index.html")
    assert etree.fromstring(store.read(f"{OLD}/feed.xml")).findtext("{*}subtitle").endswith("<script> & more")


@pytest.mark.parametrize(
    ("line", "message"),
    [(OLD, "readers use"), (NEW, "has no line"), ("v1", "not a line"), ("", "not a line")],
)
def test_the_current_line_and_mistyped_ones_cannot_be_withdrawn(store, line, message):
    before = contents_of(store)
    with pytest.raises(ClinvarGkmError, match=message):
        withdraw(store, line, "A reason")
    assert contents_of(store) == before
