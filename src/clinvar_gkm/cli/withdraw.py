from typing import Annotated

import typer

from clinvar_gkm.cli.app import RELEASES, app
from clinvar_gkm.cli.inputs import YesOption
from clinvar_gkm.cli.terminal import PublishedInOption, running_flows


@app.command(rich_help_panel=RELEASES)
def withdraw(
    line: Annotated[str, typer.Argument(help="A line that a backfill replaced, such as v1/1.2.")],
    reason: Annotated[str, typer.Option(help="Readers see it in the index.")],
    source: PublishedInOption = None,
    yes: YesOption = False,
) -> None:
    """Remove a superseded line's files for good, and leave a notice."""
    from clinvar_gkm.publishing.backfill import notice_of, withdrawable
    from clinvar_gkm.releasing.preflight import publishable_store

    store, line, notice = publishable_store(source), line.strip("/"), notice_of(reason)
    withdrawable(store, line)
    with running_flows():
        from clinvar_gkm.flows.withdraw import withdraw

        withdrawn = withdraw(line, notice, store.location, skip_approval=yes)
    if not withdrawn:
        raise typer.Exit(1)
