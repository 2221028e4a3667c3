"""The `consumer` flow: what `clinvar-gkm subscribe --once` does, started by `clinvar-gkm.delta-published`."""

from datetime import date
from pathlib import Path

from clinvar_gkm.tasks.consumer import ConsumerSettings, catch_up
from prefect import flow

from clinvar_gkm.questions.subscribing import Subscription


@flow(name="consumer")
def consumer(
    store: str | None = None,
    folder: Path | None = None,
    watch: Path | None = None,
    release: date | None = None,
    tables_only: bool = False,
    assembly: str | None = None,
    reference: Path | None = None,
    column: str | None = None,
    sheet: str | None = None,
) -> list[date]:
    """Sync `folder`, write the digest of `watch` and run the worker's command, for each release that is due.

    `release` is the one that the event announced. The store is never taken from the event.
    """
    settings = ConsumerSettings.load()
    subscription = Subscription(
        settings.store_or(store),
        folder or settings.consumer_folder,
        watch or settings.consumer_watch,
        settings.consumer_command,
        tables_only=tables_only,
        assembly=assembly,
        reference=reference,
        column=column,
        sheet=sheet,
    )
    return catch_up(subscription, release)
