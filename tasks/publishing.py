"""The tasks that change a store. The library retries each request, and each task is safe to repeat."""

from clinvar_gkm.tasks.progress import progress_artifacts
from prefect import get_run_logger, task
from prefect.cache_policies import NO_CACHE

from clinvar_gkm import publishing
from clinvar_gkm.publishing.upkeep import tidy
from clinvar_gkm.settings import PublishingSettings
from clinvar_gkm.staging.folder import StagedRelease
from clinvar_gkm.store import open_store


@task(name="upload-and-commit", cache_policy=NO_CACHE)
def upload_and_commit(staged: StagedRelease, store: str, backfill: bool = False) -> publishing.Publication:
    with progress_artifacts():
        publication = publishing.publish(staged, open_store(store), backfill=backfill)
    _warn_of(publication.unfinished)
    return publication


@task(name="finish-upkeep", cache_policy=NO_CACHE)
def finish_upkeep(store: str, line: str) -> None:
    """Do what a publisher that was killed after its commit left undone."""
    _warn_of(tidy(open_store(store), line, PublishingSettings.load()).unfinished)


@task(name="switch-line", cache_policy=NO_CACHE)
def switch_line(store: str, line: str) -> None:
    _warn_of(publishing.switch_line(open_store(store), line))


@task(name="remove-line", cache_policy=NO_CACHE)
def remove_line(store: str, line: str, reason: str) -> list[str]:
    return publishing.withdraw(open_store(store), line, reason)


def _warn_of(unfinished: list[str]) -> None:
    for problem in unfinished:
        get_run_logger().warning("%s", problem)
