import sys
from datetime import date
from pathlib import Path
from time import sleep
from typing import TYPE_CHECKING, Annotated

import typer

from clinvar_gkm.cli.app import QUESTIONS, app, date_option
from clinvar_gkm.cli.questions import (
    AssemblyOption,
    ColumnOption,
    FastaOption,
    SheetOption,
    StoreArgument,
    TablesOnlyOption,
)
from clinvar_gkm.cli.summary import printable
from clinvar_gkm.cli.sync import print_synced
from clinvar_gkm.cli.watch import print_digest
from clinvar_gkm.errors import ClinvarGkmError

if TYPE_CHECKING:
    from clinvar_gkm.questions.subscribing import Subscription


@app.command(rich_help_panel=QUESTIONS)
def subscribe(
    store: StoreArgument,
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="The folder to keep current.")] = Path(
        "clinvar"
    ),
    watch: Annotated[
        Path | None, typer.Option(metavar="LIST", help="Write a digest for this list or VCF.")
    ] = None,
    run: Annotated[
        str | None, typer.Option(metavar="COMMAND", help="A shell command to run after each sync and digest.")
    ] = None,
    once: Annotated[bool, typer.Option("--once", help="Catch up and stop, as cron needs.")] = False,
    every: Annotated[
        float, typer.Option(min=0.1, metavar="SECONDS", help="How often to read the index.")
    ] = 900,
    since: Annotated[
        date | None, date_option("Where a new subscription starts. By default, at the newest release.")
    ] = None,
    name: Annotated[
        str | None,
        typer.Option(help="Tells apart subscriptions in one folder.", show_default="the list's file name"),
    ] = None,
    tables_only: TablesOnlyOption = False,
    assembly: AssemblyOption = None,
    reference: FastaOption = None,
    column: ColumnOption = None,
    sheet: SheetOption = None,
) -> None:
    """Follow a store: for each new release, sync, then write a digest or run a command."""
    from clinvar_gkm.questions.subscribing import CommandFailed, Subscription
    from clinvar_gkm.store import TransientError

    subscription = Subscription(
        store, folder, watch, run, name, since, tables_only, assembly, reference, column, sheet
    )
    if once:
        if not _catch_up(subscription):
            print("No new release.")
        return
    # A mistake in the arguments stops it at once. After that, nothing but a signal does.
    passing: tuple[type[Exception], ...] = TransientError, CommandFailed
    while True:
        try:
            _catch_up(subscription)
        except passing as error:
            print(printable(f"Error: {error} Trying again in {every:g} s."), file=sys.stderr)
        passing = ClinvarGkmError, OSError
        sleep(every)


def _catch_up(subscription: "Subscription") -> int:
    count = 0
    for handled in subscription.catch_up():
        count += 1
        print_synced(handled.synced, subscription.folder)
        if handled.digest:
            print_digest(handled.digest)
            print(f"\nWrote {handled.page}, with .tsv and .json beside it")
        elif subscription.watch:
            print(f"No digest: release {handled.release} is the first of its line.")
        sys.stdout.flush()
    return count
