"""Each release is acted on in order, and at least once, whatever stops the subscriber."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from clinvar_gkm import ClinvarGkmError, subscribe, sync
from fixtures import laboratory as lab
from fixtures.laboratory import DAYS

LOG = 'echo "$CLINVAR_GKM_RELEASE" >> log'


@pytest.fixture(autouse=True)
def in_the_laboratory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("list.txt").write_text(f"{lab.WOBBLING}\n{lab.HOSTILE}\n")


def logged():
    return [DAYS.index(DAYS[0].fromisoformat(line)) for line in Path("log").read_text().split()]


def releases(handled):
    return [each.release for each in handled]


def test_missed_weeks_are_handled_in_order_each_on_its_own_release(publisher, command):
    check = f'{LOG}; grep -q "copies/$CLINVAR_GKM_RELEASE" "$CLINVAR_GKM_FROM/mirror.json"'
    for week in (0, 3):
        printed = command(
            "subscribe", publisher.at(week), "--once", "--watch", "list.txt", "--run", check
        ).out
    assert logged() == [0, 1, 2, 3]
    assert printed.index("Into pathogenic") < printed.index("Out of pathogenic")
    digests = sorted(Path("clinvar/subscriptions/list.txt").glob("2026-*.json"))
    assert [json.loads(path.read_bytes())["changes"][0]["variation_id"] for path in digests] == [
        *(lab.HOSTILE, lab.WOBBLING, lab.WOBBLING)
    ]
    for week in (3, 2):  # the second is a stale cache
        assert (
            command("subscribe", publisher.at(week), "--once", "--watch", "list.txt").out
            == "No new release.\n"
        )


def test_new_subscription_starts_at_the_newest_release_or_where_it_is_told(weekly_stores):
    assert releases(subscribe(weekly_stores[3], "clinvar")) == [DAYS[3]]
    handled = subscribe(weekly_stores[3], "clinvar", watch="list.txt", since=DAYS[1])
    assert [(each.digest.since, each.digest.until) for each in handled] == [
        tuple(DAYS[1:3]),
        tuple(DAYS[2:4]),
    ]
    assert not any(each.synced.changed for each in handled), "the folder must not be taken back"
    assert subscribe(weekly_stores[3], "clinvar", watch="list.txt", since=DAYS[1]) == []


def test_sync_by_hand_makes_no_release_go_unheard(publisher):
    subscribe(publisher.at(1), "clinvar")
    sync(publisher.at(3), "clinvar")
    assert releases(subscribe(publisher.folder, "clinvar")) == DAYS[2:4]


def test_release_stays_due_until_its_command_and_action_succeed(weekly_stores):
    def follow(**options):
        return subscribe(weekly_stores[3], "clinvar", since=DAYS[1], **options)

    with pytest.raises(ClinvarGkmError, match=f"status 3 for release {DAYS[2]}, which stays due"):
        follow(command=f"{LOG}; exit 3")
    with pytest.raises(ZeroDivisionError):
        follow(command=LOG, action=lambda _: 1 / 0)
    follow(command=LOG)
    assert logged() == [2, 2, 2, 3]


def test_subscriber_that_is_killed_goes_on_where_it_was(weekly_stores):
    fatal = f"{LOG}; [ $CLINVAR_GKM_RELEASE != {DAYS[2]} ] || kill -9 $PPID"
    arguments = "subscribe", weekly_stores[3], "--since", DAYS[0], "--run", fatal
    killed = subprocess.run([sys.executable, "-m", "clinvar_gkm", *map(str, arguments)], capture_output=True)
    assert killed.returncode == -9
    subscribe(weekly_stores[3], "clinvar", command=LOG)
    assert logged() == [1, 2, 2, 3]


def test_following_outlasts_a_broken_store(publisher, command, monkeypatch):
    events = [
        lambda: (publisher.folder / "index.json").write_text("<html>"),
        lambda: publisher.at(2),
        lambda: sys.exit(0),
    ]
    monkeypatch.setattr("clinvar_gkm.cli.subscribe.sleep", lambda _: events.pop(0)())
    printed = command("subscribe", publisher.at(1), "--run", LOG)
    assert logged() == [1, 2]
    assert "Trying again in 900 s." in printed.error


def test_nothing_from_the_store_reaches_the_shell(publisher):
    publisher.at(1)
    publisher.edit(lambda entry: entry.update(schema_version=lab.NASTY, code_version=lab.NASTY))
    subscribe(publisher.folder, "clinvar", watch="list.txt", command="env > env; cp $CLINVAR_GKM_DIGEST page")
    assert "CLINVAR_GKM_CHANGES=1\n" in Path("env").read_text()
    assert "pwned" in Path("page").read_text()
    assert "pwned" not in Path("env").read_text() and not Path("pwned").exists()


def test_backfill_is_acted_on_once(publisher, backfilled_store):
    subscribe(publisher.at(1), "clinvar")
    assert releases(subscribe(publisher.holding(backfilled_store), "clinvar")) == [DAYS[1]]
    assert subscribe(publisher.folder, "clinvar") == subscribe(publisher.at(1), "clinvar") == []


def test_gap_that_a_new_line_leaves_is_not_passed_over(publisher, backfilled_store):
    subscribe(publisher.at(0), "clinvar", watch="list.txt")
    with pytest.raises(ClinvarGkmError, match=f"changes in between cannot be told.* --since {DAYS[1]}"):
        subscribe(publisher.holding(backfilled_store), "clinvar", watch="list.txt")
    assert subscribe(publisher.folder, "clinvar", watch="list.txt", since=DAYS[1]) == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["--watch", "lisst.txt"], "is not a file"), (["--since", "2025-01-01"], "cannot cover")],
)
def test_mistake_stops_it_at_once(arguments, cause, weekly_stores, command):
    assert cause in command("subscribe", weekly_stores[1], *arguments, fails=True).error


def test_flow_goes_by_the_index_whatever_the_order_of_events(publisher, prefect_api, monkeypatch):
    from clinvar_gkm.flows.consumer import consumer

    for name, value in {
        "STORE": publisher.at(1),
        "CONSUMER_FOLDER": "clinvar",
        "CONSUMER_COMMAND": LOG,
    }.items():
        monkeypatch.setenv(f"CLINVAR_GKM_{name}", str(value))
    assert consumer(watch="list.txt", release=DAYS[1]) == [DAYS[1]]
    publisher.at(3)
    assert consumer(watch="list.txt", release=DAYS[3]) == DAYS[2:4]
    assert consumer(watch="list.txt", release=DAYS[2]) == []
    assert logged() == [1, 2, 3]
    assert Path(f"clinvar/subscriptions/list.txt/{DAYS[3]}.html").exists()
