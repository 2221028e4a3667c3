import os
from enum import StrEnum, auto
from typing import Annotated

import typer

from clinvar_gkm.cli.app import RELEASES, app
from clinvar_gkm.errors import ClinvarGkmError


class Role(StrEnum):
    MAINTAINER = auto()
    LABORATORY = auto()
    COHORT = auto()


@app.command(rich_help_panel=RELEASES)
def serve(
    roles: Annotated[
        list[Role] | None,
        typer.Argument(
            metavar="[ROLE]...",
            help="maintainer makes releases, laboratory follows them, and cohort checks your samples.",
            show_default="maintainer",
        ),
    ] = None,
    store: Annotated[
        str | None,
        typer.Option(
            "--to", "--from", metavar="STORE", help="The published store.", show_default="CLINVAR_GKM_STORE"
        ),
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", help="Publish each week that passes the gate, without approval.")
    ] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="For the embedded Prefect server.")] = 4200,
) -> None:
    """Run the scheduled and triggered deployments on this machine, until stopped."""
    from clinvar_gkm.flows.server import prefect_server, turn_telemetry_off
    from clinvar_gkm.settings import EmbeddedSettings

    roles = roles or [Role.MAINTAINER]
    if yes and Role.MAINTAINER not in roles:
        raise ClinvarGkmError("--yes waives the approval of releases, so it goes with the role maintainer.")
    turn_telemetry_off()
    if Role.COHORT in roles:
        _check_cohort()
    location = _set_places(roles, store)
    with prefect_server(serving=True, port=port) as api:
        from clinvar_gkm.flows import serving

        deployments = serving.deployments_of(roles, skip_approval=yes)
        serving.check_not_deployed(deployments)
        print(f"Serving for {location}, until Ctrl-C:", *(each.full_name for each in deployments), sep="\n  ")
        if api == EmbeddedSettings.load().embedded_api:
            print(f"Runs and approvals are at {api.removesuffix('/api')}")
            print(f"For Prefect's commands: export PREFECT_API_URL={api}")
        print(f"To start one now: prefect deployment run {deployments[0].full_name}", flush=True)
        serving.serve(deployments)


def _check_cohort() -> None:
    from clinvar_gkm.cohort.query import Query
    from clinvar_gkm.tasks.cohort import CohortSettings

    settings = CohortSettings.load()
    if not (settings.cohort_store and settings.cohort_query):
        raise ClinvarGkmError("The role cohort needs CLINVAR_GKM_COHORT_STORE and CLINVAR_GKM_COHORT_QUERY.")
    Query.from_yaml(settings.cohort_query.expanduser())


def _set_places(roles: list[Role], given: str | None) -> str:
    """Refuse now what would fail every run. Runs read their places from the environment."""
    from clinvar_gkm.inputs.configuration import Configuration, Selection
    from clinvar_gkm.inputs.snapshots import SnapshotStore
    from clinvar_gkm.publishing import head_of
    from clinvar_gkm.releasing import preflight
    from clinvar_gkm.releasing.area import staging_root
    from clinvar_gkm.store import open_store
    from clinvar_gkm.store.index import read_line

    if Role.MAINTAINER not in roles:
        # A reader's address may hold a password, which the environment keeps from Prefect.
        location = preflight.store_location(given)
        store = open_store(location)
        read_line(store)
        os.environ["CLINVAR_GKM_STORE"] = location if "://" in location else store.location
        return store.location
    store = preflight.publishable_store(given)
    preflight.check_places(store, None, None)
    preflight.accepted_exceptions(None)
    Configuration().choose(Selection())
    head_of(store)
    os.environ.update(
        CLINVAR_GKM_STORE=store.location,
        CLINVAR_GKM_STAGING=str(staging_root(None)),
        CLINVAR_GKM_SNAPSHOTS=SnapshotStore().location,
    )
    return store.location
