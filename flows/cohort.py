"""The cohort flows. Prefect shows parameters to whoever can see the server, so none holds a query."""

from datetime import date
from pathlib import Path

from clinvar_gkm.tasks import cohort as tasks
from prefect import flow

from clinvar_gkm.cohort.index import Indexed
from clinvar_gkm.cohort.run import Answer, Run
from clinvar_gkm.cohort.weekly import Weekly


@flow(name="cohort-index", persist_result=False)
def cohort_index(store: str, assembly: str | None = None, index: str | None = None) -> Indexed:
    """Read the new and changed VCF files of `store` into its index."""
    return tasks.update_index(store, assembly, index)


def cohort_query(run: Run) -> Answer:
    """Carry out a planned query as a flow with no parameters."""
    return flow(name="cohort-query", persist_result=False)(lambda: _steps(run))()


@flow(name="cohort-weekly", persist_result=False)
def cohort_weekly(
    store: str | None = None,
    cohort: str | None = None,
    query: Path | None = None,
    results: str | None = None,
    release: date | None = None,
    index: str | None = None,
    assembly: str | None = None,
    reference: Path | None = None,
) -> list[date]:
    """Write the carriers table of the saved `query` over `cohort` to `results`, for each release that is due.

    `store` has ClinVar's releases, and is never taken from the event. `release` is the one announced.
    """
    settings = tasks.CohortSettings.load()
    weekly = Weekly(
        settings.store_or(store),
        settings.required("store", "cohort", cohort or settings.cohort_store),
        settings.required("query", "query", query or settings.cohort_query),
        results or settings.cohort_results,
        index or settings.cohort_index,
        reference or settings.cohort_reference,
    )
    due = tasks.releases_due(weekly, release)
    with tasks.leaving_the_cause(weekly):
        if due:
            tasks.update_index(weekly.cohort, assembly or settings.cohort_assembly, weekly.index)
        for each in due:
            with weekly.started(each) as run:
                tasks.deliver(weekly, each, _steps(run))
    return due


def _steps(run: Run) -> Answer:
    tasks.plan(run)
    tasks.subset(run)
    tasks.combine(run)
    return tasks.write(run)
