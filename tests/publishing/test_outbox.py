import base64
import json
import threading

import pytest
from standardwebhooks import Webhook

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.publishing import publish, switch_line
from clinvar_gkm.publishing.outbox import Recipient, deliver_owed
from clinvar_gkm.publishing.webhooks import webhook_recipients
from clinvar_gkm.settings import PublishingSettings
from clinvar_gkm.store import open_store
from fixtures.staged_files import contents_of
from fixtures.stores import Killed, faulty, free_port, kill

pytestmark = pytest.mark.usefixtures("no_waits")
SECRET = "whsec_" + base64.b64encode(b"k" * 32).decode()
DATES = ["2025-01-06", "2025-01-13", "2025-01-20"]


@pytest.fixture
def store(tmp_path):
    return open_store(tmp_path / "store")


@pytest.fixture
def publish_next(store, stage_files):
    done = []

    def run():
        done.append(stage_files(DATES[len(done)], after=done[-1] if done else None))
        publish(done[-1], store)

    return run


def listener(name="lab"):
    events = []
    return events, [Recipient(name, name, events.append)]


def dates(events):
    return [event.release.isoformat() for event in events]


def test_each_release_is_announced_once_and_the_first_has_no_baseline(store, publish_next):
    events, recipients = listener()
    assert deliver_owed(store, recipients) == [] and not store.root.exists()
    for _ in range(2):
        publish_next()
        deliver_owed(store, recipients)
        deliver_owed(store, recipients)
    first, second = events
    assert (first.baseline_release, first.counts, "delta" in first.files) == (None, None, False)
    assert (second.baseline_release, second.counts.A) == (first.release, 3)
    assert second.baseline_content_sha256 == first.content_sha256 and second.id != first.id
    assert second.files["delta"].url == f"{store.location}/v1/1.2/deltas/clinvar-gkm-delta_2025-0113.json.gz"


def test_nothing_is_announced_before_the_commit(store, stage_files):
    events, recipients = listener()
    with pytest.raises(Killed):
        publish(stage_files(DATES[0]), faulty(store, lambda path: path.endswith("report.html"), kill))
    deliver_owed(store, recipients)
    assert events == []


def test_what_a_recipient_missed_is_sent_later_in_order(store, publish_next):
    def refuse(event):
        raise ClinvarGkmError("down")

    for _ in DATES:
        publish_next()
        [delivery] = deliver_owed(store, [Recipient("lab", "lab", refuse)])
    assert (len(delivery.still_owed), delivery.problem) == (3, "down")
    events, recipients = listener()
    deliver_owed(open_store(store.location), recipients)
    assert dates(events) == DATES


def test_a_kill_after_sending_repeats_the_event_with_the_same_id(store, publish_next):
    events, recipients = listener()
    publish_next()
    with pytest.raises(Killed):
        deliver_owed(faulty(store, 1, kill), recipients)
    deliver_owed(store, recipients)
    assert len(events) == 2 and events[0] == events[1]


def test_neither_a_new_recipient_nor_a_backfill_replays_history(store, publish_next, stage_files):
    events, recipients = listener()
    publish_next()
    publish_next()
    deliver_owed(store, recipients)
    rebuilt = None
    for date in DATES[:2]:
        rebuilt = stage_files(date, after=rebuilt, line="v1/1.2-r2")
        publish(rebuilt, store, backfill=True)
        deliver_owed(store, recipients)
    assert dates(events) == [DATES[1]]
    switch_line(store, "v1/1.2-r2")
    deliver_owed(store, recipients)
    deliver_owed(store, recipients)
    assert dates(events) == [DATES[1]] * 2
    assert events[1].line == "v1/1.2-r2" and events[1].id != events[0].id


def webhooks(**urls):
    endpoints = {name: {"url": url, "secret": SECRET} for name, url in urls.items()}
    return webhook_recipients(PublishingSettings(webhooks=endpoints))


def test_a_webhook_is_signed_and_retried(store, publish_next, web_server):
    requests = []

    def answer(request):
        requests.append((request.body, dict(request.headers)))
        return 503 if len(requests) == 1 else 204, {}, b""

    publish_next()
    [delivery] = deliver_owed(store, webhooks(lab=web_server(answer)))
    assert delivery.problem is None and len(requests) == 2
    for body, headers in requests:
        event = Webhook(SECRET).verify(body, headers)
        assert (event["type"], event["data"]["release"]) == ("clinvar-gkm.delta-published", DATES[0])
        assert headers["webhook-id"] == event["data"]["id"]


def test_dead_endpoints_hold_up_no_other_and_leak_no_secret(store, publish_next, web_server):
    healthy_was_told, waited = threading.Event(), []

    def hang(request):
        waited.append(healthy_was_told.wait(10))
        return 500, {}, b""

    def accept(request):
        healthy_was_told.set()
        return 200, {}, b""

    healthy = web_server(accept)
    recipients = webhooks(
        hanging=web_server(hang) + "/hunter2",
        closed=f"http://127.0.0.1:{free_port()}/hunter2",
        moved=web_server(lambda request: (302, {"Location": healthy}, b"")),
        healthy=healthy,
    )
    publish_next()
    deliveries = deliver_owed(store, recipients)
    assert waited and all(waited)
    assert [bool(delivery.still_owed) for delivery in deliveries] == [True, True, True, False]
    everything = f"{deliveries} {recipients} {contents_of(store)}"
    assert "hunter2" not in everything and SECRET not in everything


def test_webhooks_are_read_from_either_form_of_variable(monkeypatch):
    monkeypatch.setenv(
        "CLINVAR_GKM_WEBHOOKS", json.dumps({"one": {"url": "http://a.example", "secret": SECRET}})
    )
    monkeypatch.setenv("CLINVAR_GKM_WEBHOOKS__TWO__URL", "http://b.example")
    monkeypatch.setenv("CLINVAR_GKM_WEBHOOKS__TWO__SECRET", SECRET + "\n")
    assert set(PublishingSettings.load().webhooks) == {"one", "two"}


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        (
            "WEBHOOKS",
            '{"a": {"url": "http://a.example", "secret": "hunter2"}}',
            "A__SECRET: not a signing key",
        ),
        ("WEBHOOKS", json.dumps({"a": {"url": "hunter2", "secret": SECRET}}), "WEBHOOKS__A__URL"),
        ("WEBHOOKS", "hunter2", "(?i)webhooks"),
        ("PUBLIC_URL", "https://me:hunter2@a.example", "PUBLIC_URL: this address is published"),
        ("CLOUDFLARE_ZONE_ID", "a" * 32, "also needs CLINVAR_GKM_CLOUDFLARE_API_TOKEN"),
        ("KEEP_WEEKLY_FULLS", "0", "KEEP_WEEKLY_FULLS"),
    ],
)
def test_a_wrong_setting_is_named_and_its_value_is_not(monkeypatch, name, value, message):
    monkeypatch.setenv(f"CLINVAR_GKM_{name}", value)
    with pytest.raises(ClinvarGkmError, match=message) as error:
        PublishingSettings.load()
    assert "hunter2" not in str(error.value)
