from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from clinvar_gkm.cli.app import RELEASES, ExceptionsOption, WorkersOption, app
from clinvar_gkm.cli.inputs import SnapshotsOption
from clinvar_gkm.cli.terminal import PublishedInOption, StagingOption, running_flows


@app.command(rich_help_panel=RELEASES)
def rebuild(
    release: Annotated[
        datetime | None,
        typer.Argument(
            formats=["%Y-%m-%d"], metavar="[DATE]", help="The release.", show_default="the newest"
        ),
    ] = None,
    source: PublishedInOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only show what would change: no gate, and no files kept.")
    ] = False,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="A new folder for the files.", show_default="in the staging folder"
        ),
    ] = None,
    line: Annotated[str | None, typer.Option(help="Such as v1/1.2.", show_default="the current line")] = None,
    exceptions: ExceptionsOption = None,
    workers: WorkersOption = None,
    staging: StagingOption = None,
    snapshots: SnapshotsOption = None,
) -> None:
    """Build a published release again from its snapshot, offline, and compare the two."""
    from clinvar_gkm.inputs.snapshots import SnapshotStore
    from clinvar_gkm.releasing import preflight
    from clinvar_gkm.releasing.history import published_release
    from clinvar_gkm.releasing.opening import manifest_of, snapshot_of
    from clinvar_gkm.store.index import read_line

    store = preflight.named_store(source)
    preflight.check_places(store, staging, snapshots)
    preflight.check_output_folder(output, store, dry_run)
    entry = published_release(store, read_line(store, line), release.date() if release else None)
    snapshot_of(manifest_of(store, entry), SnapshotStore(snapshots))
    with running_flows():
        from clinvar_gkm.flows.rebuild import rebuild

        rebuild(entry.release, store.location, dry_run, output, line, exceptions, workers, staging, snapshots)
