"""Events that are known to have arrived. Prefect's `emit_event` returns normally even when one is lost."""

import time
from collections.abc import Mapping
from datetime import date
from typing import Any
from uuid import UUID

import httpx
from prefect import get_client, task
from prefect.cache_policies import NO_CACHE
from prefect.client.orchestration import SyncPrefectClient
from prefect.events import Event
from prefect.logging import get_run_logger
from prefect.settings import get_current_settings

from clinvar_gkm.publishing.events import DELTA_PUBLISHED, DeltaPublished
from clinvar_gkm.publishing.outbox import Delivery, Recipient, deliver_owed
from clinvar_gkm.publishing.webhooks import webhook_recipients
from clinvar_gkm.settings import EmbeddedSettings, PublishingSettings
from clinvar_gkm.store import open_store
from clinvar_gkm.store.errors import TransientError, retried
from clinvar_gkm.store.web import web_errors

ATTEMPTS = 3
CONFIRM_SECONDS = 30
_POLL_SECONDS = 0.1


def emit_confirmed(
    name: str,
    release: date | None,
    payload: Mapping[str, Any],
    *,
    event_id: UUID | None = None,
    labels: Mapping[str, str] | None = None,
) -> UUID:
    """Send an event about a release, and return its id once Prefect has stored it.

    Raises ClinvarGkmError otherwise. `release` is None for a failure before the date is known.
    """
    resource = {"prefect.resource.id": f"clinvar-gkm.release.{release or 'unknown'}", **(labels or {})}
    event = Event.model_validate(
        {"event": name, "resource": resource, "payload": payload} | ({"id": event_id} if event_id else {})
    )

    def attempt() -> None:
        with web_errors("Prefect's API"), get_client(sync_client=True) as client:
            client.request("POST", "/events", json=[event.model_dump(mode="json")])
            # The answer only says that the event is queued in the server's memory.
            deadline = time.monotonic() + CONFIRM_SECONDS
            while not _is_stored(client, event.id):
                if time.monotonic() > deadline:
                    raise TransientError(f"Prefect accepted the event {name}, but has not stored it.")
                time.sleep(_POLL_SECONDS)

    retried(attempt, ATTEMPTS)
    return event.id


def _is_stored(client: SyncPrefectClient, event_id: UUID) -> bool:
    query = {"filter": {"id": {"id": [str(event_id)]}}, "limit": 1}
    response: httpx.Response = client.request("POST", "/events/filter", json=query)
    return bool(response.json()["events"])


def prefect_recipient() -> Recipient:
    """Each server or workspace counts separately: a run on a laptop does not settle what Cloud is owed."""

    def send(event: DeltaPublished) -> None:
        emit_confirmed(DELTA_PUBLISHED, event.release, event.model_dump(mode="json"), event_id=event.id)

    url = (get_current_settings().api.url or "").rstrip("/")
    server = "embedded" if url in ("", EmbeddedSettings.load().embedded_api) else url
    return Recipient("Prefect", f"prefect:{server}", send)


@task(name="announce", cache_policy=NO_CACHE)
def announce(store: str) -> list[Delivery]:
    """Send `delta-published` wherever it is owed. Call it when a run starts, and after each commit.

    A recipient that cannot be reached fails nothing: its events stay owed, and the run's log says so.
    """
    recipients = [prefect_recipient(), *webhook_recipients(PublishingSettings.load())]
    deliveries = deliver_owed(open_store(store), recipients)
    logger = get_run_logger()
    for delivery in deliveries:
        for release in delivery.sent:
            logger.info("Told %s of release %s.", delivery.recipient, release)
        if delivery.problem:
            logger.warning("The next run will try %s again. %s", delivery.recipient, delivery.problem)
    return deliveries
