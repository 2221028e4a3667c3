"""Each stage of a release, and its gate, as a task."""

from collections.abc import Sequence

from clinvar_gkm.contracts.gate import gate_staged
from clinvar_gkm.contracts.gate_report import GateReport
from clinvar_gkm.contracts.plausibility import AcceptedException
from clinvar_gkm.tasks.progress import progress_artifacts
from prefect import task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE

from clinvar_gkm.releasing.comparison import Difference, compare
from clinvar_gkm.staging.folder import StagedRelease
from clinvar_gkm.staging.plan import Plan
from clinvar_gkm.staging.report import markdown_summary
from clinvar_gkm.staging.stages import run_stage
from clinvar_gkm.store import open_store
from clinvar_gkm.store.index import Release
from clinvar_gkm.workers import Workers


# The staged folder's journal decides what is reused. Prefect's cache cannot see the files.
@task(name="stage", task_run_name="{name}", cache_policy=NO_CACHE)
def stage(name: str, plan: Plan, workers: Workers) -> None:
    with progress_artifacts():
        run_stage(name, plan, workers)


@task(name="gate", task_run_name="gate", cache_policy=NO_CACHE)
def gate(staged: StagedRelease, workers: Workers, exceptions: Sequence[AcceptedException]) -> GateReport:
    with progress_artifacts():
        report = gate_staged(staged, workers, exceptions)
    create_markdown_artifact(
        markdown_summary(staged, report), "release-report", f"Release {staged.manifest.release}"
    )
    return report


@task(name="compare-with-published", cache_policy=NO_CACHE)
def compare_with_published(
    staged: StagedRelease, store: str, published: Release, workers: Workers
) -> Difference:
    with progress_artifacts():
        return compare(staged, open_store(store), published, workers)
