"""`clinvar-gkm.release-staged`, which starts the `publish` deployment."""

from clinvar_gkm.contracts import registry
from clinvar_gkm.tasks.events import emit_confirmed
from prefect import get_client, get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.filters import FlowFilter, FlowRunFilter
from prefect.client.schemas.objects import TERMINAL_STATES, StateType

from clinvar_gkm.publishing.events import RELEASE_STAGED, ReleaseStaged
from clinvar_gkm.staging.folder import StagedRelease

# The trigger matches on this, so that a release staged on a laptop starts nothing on a worker.
PUBLISHER_LABEL = "clinvar-gkm.publisher"


@task(name="announce-staged", cache_policy=NO_CACHE)
def announce_staged(staged: StagedRelease, store: str, by_deployment: bool) -> None:
    manifest = staged.manifest
    if by_deployment and (waiting := _run_publishing(str(staged.folder))):
        get_run_logger().info("The run %s already has release %s in hand.", waiting, manifest.release)
        return
    event = ReleaseStaged(
        **{name: value for name, value in manifest if name in ReleaseStaged.model_fields},
        counts=manifest.changes,
        store=store,
        folder=str(staged.folder),
        report=str(staged.path(registry.REPORT_PAGE)),
    )
    labels = {PUBLISHER_LABEL: "deployment" if by_deployment else "same-run"}
    emit_confirmed(RELEASE_STAGED, manifest.release, event.model_dump(mode="json"), labels=labels)


def _run_publishing(folder: str) -> str | None:
    """The name of a `publish` run that has yet to start on this folder, or that awaits its approval."""
    # Not those that are running: one whose machine died stays so for good, and the folder is ours now.
    waiting = set(StateType) - TERMINAL_STATES - {StateType.RUNNING, StateType.CANCELLING}
    with get_client(sync_client=True) as client:
        runs = client.read_flow_runs(
            flow_filter=FlowFilter.model_validate({"name": {"any_": ["publish"]}}),
            flow_run_filter=FlowRunFilter.model_validate({"state": {"type": {"any_": list(waiting)}}}),
        )
    return next((run.name for run in runs if run.parameters.get("folder") == folder), None)
