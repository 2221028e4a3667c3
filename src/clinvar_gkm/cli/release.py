from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from clinvar_gkm.cli.app import (
    RELEASES,
    ExceptionsOption,
    GenesOption,
    RcvOption,
    ReferenceOption,
    WorkersOption,
    app,
    date_option,
)
from clinvar_gkm.cli.inputs import SnapshotsOption, WithOption, WithoutOption, YesOption
from clinvar_gkm.cli.terminal import StagingOption, ToOption, running_flows


@app.command(rich_help_panel=RELEASES)
def release(
    xml: Annotated[
        Path | None,
        typer.Argument(help="ClinVar's VCV XML.", show_default="NCBI's weeks that the store lacks"),
    ] = None,
    to: ToOption = None,
    yes: YesOption = False,
    rcv: RcvOption = None,
    reference: ReferenceOption = None,
    genes: GenesOption = None,
    release_date: Annotated[date | None, date_option("For XML that states no date.")] = None,
    snapshot: Annotated[str | None, typer.Option(metavar="ID", help="Release a snapshot's files.")] = None,
    add: WithOption = None,
    skip: WithoutOption = None,
    exceptions: ExceptionsOption = None,
    workers: WorkersOption = None,
    staging: StagingOption = None,
    snapshots: SnapshotsOption = None,
) -> None:
    """Build a release, gate it and, once you approve, publish it."""
    from clinvar_gkm.inputs.configuration import Configuration, Selection
    from clinvar_gkm.inputs.snapshots import SnapshotStore
    from clinvar_gkm.publishing import head_of
    from clinvar_gkm.releasing import preflight

    given = {"vcv": xml, "rcv": rcv, "reference": reference, "genes": genes}
    files = {role: path for role, path in given.items() if path}
    preflight.check_one_source(files, snapshot, release_date, bool(add or skip))
    store = preflight.publishable_store(to)
    preflight.check_places(store, staging, snapshots)
    preflight.accepted_exceptions(exceptions)
    if files:
        preflight.check_files(files, release_date, store)
    elif snapshot:
        snapshot = SnapshotStore(snapshots).get(snapshot).id
    else:
        Configuration().choose(Selection(add=add or (), skip=skip or ()))
        head_of(store)
    with running_flows():
        from clinvar_gkm.flows.release import weekly_release

        weekly_release(
            store.location,
            skip_approval=yes,
            files=files or None,
            snapshot=snapshot,
            release_date=release_date,
            add=add,
            skip=skip,
            exceptions=exceptions,
            workers=workers,
            staging=staging,
            snapshots=snapshots,
        )
