"""A subscription's catch-up as a task: retried when the store is away, and reported in artifacts."""

from collections import Counter
from datetime import date
from pathlib import Path

from clinvar_gkm.tasks.progress import progress_artifacts
from clinvar_gkm.tasks.retries import WHILE_TRANSIENT
from prefect import task
from prefect.artifacts import create_table_artifact
from prefect.cache_policies import NO_CACHE
from prefect.logging import get_run_logger

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.mirror.source import current_line
from clinvar_gkm.questions.subscribing import Handled, Subscription
from clinvar_gkm.settings import Settings
from clinvar_gkm.store import TransientError, open_store


class ConsumerSettings(Settings):
    # These three stand in for parameters that a run is not given.
    store: str | None = None
    consumer_folder: Path = Path("~/.local/share/clinvar-gkm/mirror")
    consumer_watch: Path | None = None
    # Not a parameter: Prefect shows those, and whoever may start a run could run anything on the worker.
    consumer_command: str | None = None

    def store_or(self, given: str | None) -> str:
        if store := given or self.store:
            return store
        raise ClinvarGkmError("Give the parameter `store`, or set CLINVAR_GKM_STORE for the worker.")


@task(name="catch-up", cache_policy=NO_CACHE, **WHILE_TRANSIENT)
def catch_up(subscription: Subscription, announced: date | None) -> list[date]:
    """The index says what is due, so events may come twice, late or out of order."""
    store = open_store(str(subscription.store))
    done = []
    with progress_artifacts():
        for handled in subscription.catch_up():
            _report(handled)
            done.append(handled.release)
    if announced and announced > current_line(store).releases[-1].release:
        raise TransientError(f"Release {announced} was announced, and {store.location} does not list it yet.")
    return done


def _report(handled: Handled) -> None:
    """Counts alone: a laboratory's variants do not belong on a server that others can read."""
    get_run_logger().info("Handled release %s.", handled.release)
    if handled.digest:
        counts = Counter(str(finding.group) for finding in handled.digest.changes)
        counts["Not matched"] = len(handled.digest.unmatched)
        create_table_artifact(
            [{"group": group, "count": count} for group, count in counts.items()],
            key="clinvar-gkm-digest",
            description=f"Changes {handled.digest.covers}",
        )
