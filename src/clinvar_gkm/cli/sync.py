from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from clinvar_gkm.cli.app import QUESTIONS, WorkersOption, app, date_option
from clinvar_gkm.cli.questions import JsonOption, StoreArgument, TablesOnlyOption, print_json
from clinvar_gkm.cli.summary import printable

if TYPE_CHECKING:
    from clinvar_gkm.mirror.sync import SyncResult


@app.command(rich_help_panel=QUESTIONS)
def sync(
    store: StoreArgument,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to keep current.")],
    release: Annotated[
        date | None, date_option("This release, even a past one, in place of the newest.")
    ] = None,
    tables_only: TablesOnlyOption = False,
    bundle_only: Annotated[
        bool, typer.Option("--bundle-only", help="Skip the tables, which questions need.")
    ] = False,
    derive_tables: Annotated[
        bool, typer.Option("--derive-tables", help="Make the tables here: less to download, more to compute.")
    ] = False,
    workers: WorkersOption = None,
    as_json: JsonOption = False,
) -> None:
    """Keep a verified local copy of a store's bundle and tables."""
    from clinvar_gkm.mirror.sync import sync

    result = sync(
        store,
        folder,
        release=release,
        tables_only=tables_only,
        bundle_only=bundle_only,
        derive_tables=derive_tables,
        workers=workers,
    )
    if as_json:
        print_json(result)
    else:
        print_synced(result, folder)


def print_synced(result: "SyncResult", folder: Path) -> None:
    from rich.filesize import decimal

    if not result.changed:
        print(f"{folder} already holds release {result.release}.")
        return
    how = ["took a full"] * result.took_full
    if count := result.deltas_applied:
        how.append(f"applied {count} delta{'s' * (count > 1)}")
    how.append(f"downloaded {decimal(result.downloaded_bytes)}")
    print(f"{folder} now holds release {result.release}: {', '.join(how)}.")
    for note in result.notes:
        print(printable(note))
