"""The deployments of `deployments/prefect.yaml`, run by this process in place of a worker."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import prefect
from prefect.client.schemas.objects import ConcurrencyLimitConfig
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.flows import load_flow_from_entrypoint
from prefect.schedules import Schedule
from prefect.types.entrypoint import EntrypointType

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.yaml_file import read_yaml

DEFINITION = Path(str(files("clinvar_gkm.deployments") / "prefect.yaml"))


def deployments_of(roles: Collection[str], skip_approval: bool = False) -> list[RunnerDeployment]:
    entries = read_yaml(DEFINITION)["deployments"]
    return [_deployment(entry, skip_approval) for entry in entries if entry["name"] in roles]


def _deployment(entry: dict[str, Any], skip_approval: bool) -> RunnerDeployment:
    parameters = entry.get("parameters", {})
    # Only where the definition offers it: a backfill or a withdrawal is approved run by run.
    if skip_approval and "skip_approval" in parameters:
        parameters = parameters | {"skip_approval": True}
    return RunnerDeployment.from_flow(
        load_flow_from_entrypoint(entry["entrypoint"]),
        entry["name"],
        schedules=[Schedule(**schedule) for schedule in entry.get("schedules", ())],
        triggers=entry.get("triggers"),
        parameters=parameters,
        concurrency_limit=ConcurrencyLimitConfig(**entry["concurrency_limit"]),
        # The last process to serve it paused it as it ended.
        paused=False,
        entrypoint_type=EntrypointType.MODULE_PATH,
    )


def check_not_deployed(deployments: Sequence[RunnerDeployment]) -> None:
    """Serving would share a worker's runs, and then leave its schedule paused."""
    with prefect.get_client(sync_client=True) as client:
        for name in (each.full_name for each in deployments):
            with suppress(ObjectNotFound):
                if pool := client.read_deployment_by_name(name).work_pool_name:
                    raise ClinvarGkmError(
                        f"{name} is already deployed to the work pool {pool}. Start a worker for that pool, "
                        f"or first run: prefect deployment delete {name}"
                    )


def serve(deployments: Sequence[RunnerDeployment]) -> None:
    """Returns on Ctrl-C or SIGTERM."""
    prefect.serve(*deployments, print_starting_message=False)
