from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from clinvar_gkm.cli.app import RELEASES, ExceptionsOption, WorkersOption, app, date_option
from clinvar_gkm.cli.inputs import SnapshotsOption, YesOption
from clinvar_gkm.cli.terminal import StagingOption, ToOption, running_flows


@app.command(rich_help_panel=RELEASES)
def backfill(
    to: ToOption = None,
    since: Annotated[
        date | None, date_option("The first release to rebuild. The last is the newest.")
    ] = None,
    xml: Annotated[
        list[Path] | None, typer.Option(help="VCV XML that replaces, or adds, the release of its date.")
    ] = None,
    snapshot: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="The same, with all of a snapshot's inputs.")
    ] = None,
    without: Annotated[
        list[str] | None, typer.Option(metavar="ROLE", help="Leave an optional input out, such as genes.")
    ] = None,
    yes: YesOption = False,
    exceptions: ExceptionsOption = None,
    workers: WorkersOption = None,
    staging: StagingOption = None,
    snapshots: SnapshotsOption = None,
) -> None:
    """Correct published data: rebuild releases into a new line and, once you approve, switch to it."""
    from clinvar_gkm.inputs.snapshots import SnapshotStore
    from clinvar_gkm.releasing import preflight
    from clinvar_gkm.releasing.history import releases_since
    from clinvar_gkm.store.index import read_line

    store = preflight.publishable_store(to)
    preflight.check_places(store, staging, snapshots)
    preflight.accepted_exceptions(exceptions)
    releases_since(store, read_line(store), since)
    for path in xml or ():
        preflight.date_of_replacement({"vcv": path})
    ids = [SnapshotStore(snapshots).get(each).id for each in snapshot or ()]
    with running_flows():
        from clinvar_gkm.flows.backfill import backfill

        line = backfill(
            store.location, since, xml, ids, without, yes, exceptions, workers, staging, snapshots
        )
    if line is None:
        raise typer.Exit(1)
