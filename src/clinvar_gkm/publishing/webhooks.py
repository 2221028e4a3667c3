"""Events for consumers outside the Prefect workspace, signed as Standard Webhooks specifies."""

from datetime import UTC, datetime
from functools import partial

import orjson
from standardwebhooks import Webhook

from clinvar_gkm.publishing.events import DELTA_PUBLISHED, DeltaPublished
from clinvar_gkm.publishing.outbox import Recipient
from clinvar_gkm.settings import PublishingSettings, WebhookEndpoint
from clinvar_gkm.store.errors import TransientError, retried
from clinvar_gkm.store.web import web_client, web_errors

# An endpoint that is still failing after these waits for the next run.
ATTEMPTS = 3
TIMEOUT_SECONDS = 15
LONGEST_WAIT_SECONDS = 15


def webhook_recipients(settings: PublishingSettings) -> list[Recipient]:
    return [
        Recipient(f"webhook {name}", f"webhook:{name.lower()}", partial(_send, f"webhook {name}", endpoint))
        for name, endpoint in settings.webhooks.items()
    ]


def _send(name: str, endpoint: WebhookEndpoint, event: DeltaPublished) -> None:
    data = event.model_dump(mode="json")
    body = orjson.dumps({"type": DELTA_PUBLISHED, "timestamp": data["published_at"], "data": data}).decode()

    def attempt() -> None:
        now = datetime.now(UTC)
        headers = {
            "content-type": "application/json",
            "webhook-id": str(event.id),
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(endpoint.secret.get_secret_value()).sign(str(event.id), now, body),
        }
        url = endpoint.url.get_secret_value()
        try:
            # Streamed, so that an endless answer is never read.
            with (
                web_errors(name),
                web_client() as client,
                client.stream(
                    "POST",
                    url,
                    content=body,
                    headers=headers,
                    timeout=TIMEOUT_SECONDS,
                    follow_redirects=False,
                ) as response,
            ):
                response.raise_for_status()
        except TransientError as error:
            error.retry_after = min(error.retry_after, LONGEST_WAIT_SECONDS)
            raise

    retried(attempt, ATTEMPTS)
