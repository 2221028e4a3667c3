"""The steps of a cohort query as tasks. Prefect is told counts and dates, and nothing else.

A file's name, a filter or an error's text can each name a sample, and Prefect stores the text of any
exception that leaves a task or a flow. So each is replaced by `Withheld`, which carries it unprinted.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import TypeVar

from clinvar_gkm.tasks.consumer import ConsumerSettings
from clinvar_gkm.tasks.progress import progress_artifacts
from clinvar_gkm.tasks.retries import WHILE_TRANSIENT
from prefect import task
from prefect.artifacts import create_table_artifact
from prefect.cache_policies import NO_CACHE
from prefect.logging import get_run_logger

from clinvar_gkm.cohort.index import Indexed, index_cohort
from clinvar_gkm.cohort.run import Answer, Run
from clinvar_gkm.cohort.weekly import Weekly
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.settings import PREFIX

T = TypeVar("T")


class CohortSettings(ConsumerSettings):
    # These stand in for parameters that a run of `cohort-weekly` is not given.
    cohort_store: str | None = None
    cohort_query: Path | None = None
    cohort_results: str | None = None
    cohort_index: str | None = None
    cohort_assembly: str | None = None
    cohort_reference: Path | None = None

    @staticmethod
    def required(setting: str, parameter: str, value: T | None) -> T:
        if value:
            return value
        raise ClinvarGkmError(
            f"Give the parameter `{parameter}`, or set {PREFIX}COHORT_{setting.upper()} for the worker."
        )


class Withheld(ClinvarGkmError):
    cause: Exception


@contextmanager
def _withholding() -> Iterator[None]:
    try:
        yield
    except Withheld:
        raise
    except Exception as error:
        withheld = Withheld(f"The text of a {type(error).__name__} is withheld, because it may name samples.")
        withheld.cause = error
        raise withheld from None


@contextmanager
def leaving_the_cause(weekly: Weekly) -> Iterator[None]:
    """With no terminal to tell, a failure's cause goes to the laboratory's store."""
    try:
        with _withholding():
            yield
    except Withheld as withheld:
        raise ClinvarGkmError(f"{withheld} It is in {weekly.record_failure(withheld.cause)}.") from None
    weekly.clear_failure()


@task(name="releases-due", cache_policy=NO_CACHE, **WHILE_TRANSIENT)
def releases_due(weekly: Weekly, announced: date | None) -> list[date]:
    """Retried, because an event can arrive before a cache shows its release."""
    return weekly.due(announced)


@task(name="update-cohort-index", cache_policy=NO_CACHE, persist_result=False)
def update_index(store: str, assembly: str | None, index: str | None) -> Indexed:
    with _withholding(), progress_artifacts():
        indexed = index_cohort(store, assembly=assembly, index=index)
    counts = indexed.read, indexed.usable, len(indexed.problems)
    get_run_logger().info("Files read: %d. Usable: %d. Not usable: %d.", *counts)
    return indexed


@task(name="plan-query", cache_policy=NO_CACHE)
def plan(run: Run) -> None:
    with _withholding():
        planned = run.plan()
    counts = len(planned.inputs), planned.indexed_files, len(planned.samples)
    get_run_logger().info("Files to search: %d of %d. Samples: %d.", *counts)


@task(name="subset-files", cache_policy=NO_CACHE)
def subset(run: Run) -> None:
    with _withholding(), progress_artifacts():
        run.subset()


@task(name="combine-subsets", cache_policy=NO_CACHE)
def combine(run: Run) -> None:
    with _withholding():
        run.combine()


@task(name="write-answer", cache_policy=NO_CACHE, persist_result=False)
def write(run: Run) -> Answer:
    with _withholding():
        answer = run.write()
    # Not the number of carriers: for a query of one sample, that would tell its genotype.
    counts = {"files searched": len(answer.inputs), "samples": answer.samples, "notes": len(answer.notes)}
    create_table_artifact(
        [counts], key="clinvar-gkm-cohort", description=f"A cohort query on ClinVar {answer.release}"
    )
    return answer


@task(name="deliver-carriers", cache_policy=NO_CACHE)
def deliver(weekly: Weekly, release: date, answer: Answer) -> None:
    with _withholding():
        weekly.deliver(release, answer)
    get_run_logger().info("Wrote the carriers table of release %s.", release)
