import json
from datetime import date

import pytest
from clinvar_gkm.tasks import events
from prefect import flow
from prefect.settings import PREFECT_API_KEY, PREFECT_API_URL, PREFECT_CLOUD_API_URL, temporary_settings

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.publishing import publish
from clinvar_gkm.publishing.events import DELTA_PUBLISHED, RELEASE_FAILED, DeltaPublished
from clinvar_gkm.publishing.outbox import deliver_owed
from clinvar_gkm.store import open_store
from fixtures.prefect_server import stored_events
from fixtures.stores import free_port

pytestmark = pytest.mark.usefixtures("no_waits")


def test_an_event_that_prefect_did_not_get_is_sent_by_the_next_run(prefect_api, stage_files, tmp_path):
    store, first = open_store(tmp_path / "store"), stage_files("2025-01-06")
    ids = [publish(first, store).release.id]
    recipient = events.prefect_recipient()
    with temporary_settings({PREFECT_API_URL: f"http://127.0.0.1:{free_port()}/api"}):
        [delivery] = deliver_owed(store, [recipient])
    assert delivery.still_owed == [date(2025, 1, 6)] and "Prefect" in delivery.problem
    ids.append(publish(stage_files("2025-01-13", after=first), store).release.id)

    @flow
    def next_run():
        return [events.announce(store.location)[0].sent for _ in range(2)]

    assert next_run() == [[date(2025, 1, 6), date(2025, 1, 13)], []]
    stored = {event["id"]: event for event in stored_events(prefect_api, DELTA_PUBLISHED)}
    one, two = (stored[str(event_id)] for event_id in ids)
    assert two["resource"] == {"prefect.resource.id": "clinvar-gkm.release.2025-01-13"}
    assert one["payload"]["baseline_release"] is None
    assert DeltaPublished.model_validate(two["payload"]).counts.U == 2


def test_an_event_can_be_sent_twice_and_without_a_release(prefect_api):
    event_id = events.emit_confirmed(RELEASE_FAILED, None, {"cause": "no input"})
    assert events.emit_confirmed(RELEASE_FAILED, None, {"cause": "no input"}, event_id=event_id) == event_id
    found = [event for event in stored_events(prefect_api, RELEASE_FAILED) if event["id"] == str(event_id)]
    assert [event["payload"] for event in found] == [{"cause": "no input"}]


def test_an_event_accepted_and_then_dropped_does_not_count_as_sent(web_server, monkeypatch):
    posted = []

    def cloud(request):
        if request.path.endswith("/workspaces/w/events"):
            posted.append((json.loads(request.body)[0]["id"], request.headers["Authorization"]))
            return 204, {}, b""
        return 200, {}, b'{"events": []}'

    monkeypatch.setattr(events, "CONFIRM_SECONDS", 0)
    api = web_server(cloud) + "/api"
    workspace = {PREFECT_API_URL: f"{api}/accounts/a/workspaces/w", PREFECT_API_KEY: "hunter2"}
    with (
        temporary_settings(workspace | {PREFECT_CLOUD_API_URL: api}),
        pytest.raises(ClinvarGkmError, match="has not stored it"),
    ):
        events.emit_confirmed(RELEASE_FAILED, date(2025, 1, 6), {})
    assert posted == [(posted[0][0], "Bearer hunter2")] * events.ATTEMPTS


def test_a_run_on_another_server_does_not_settle_what_a_workspace_is_owed():
    identities = set()
    for url in ("http://127.0.0.1:1/api", "http://127.0.0.1:1/api/", "http://127.0.0.1:2/api"):
        with temporary_settings({PREFECT_API_URL: url}):
            identities.add(events.prefect_recipient().identity)
    assert len(identities) == 2
