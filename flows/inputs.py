"""The `inputs` flow: take a snapshot, as `clinvar-gkm inputs take` does."""

from pathlib import Path

from clinvar_gkm.tasks.inputs import snapshot_inputs
from prefect import flow
from prefect.runtime import deployment

from clinvar_gkm.inputs.configuration import Selection
from clinvar_gkm.releasing import preflight


@flow(name="inputs")
def inputs(
    only: list[str] | None = None,
    add: list[str] | None = None,
    skip: list[str] | None = None,
    snapshots: str | None = None,
    config: Path | None = None,
    variables: dict[str, str] | None = None,
) -> str:
    """Fetch inputs into a snapshot and return its id.

    Prefect stores and shows parameters, so give secrets to the worker's environment, not as `variables`.
    """
    if deployment.id:
        preflight.check_absolute(snapshots=snapshots)
    return snapshot_inputs(
        None, snapshots, Selection(only or (), add or (), skip or ()), config, variables
    ).id
