from pathlib import Path
from typing import Annotated

import typer

from clinvar_gkm.cli.app import RELEASES, app
from clinvar_gkm.cli.inputs import YesOption
from clinvar_gkm.cli.terminal import ToOption, running_flows


@app.command(rich_help_panel=RELEASES)
def publish(
    folder: Annotated[Path, typer.Argument(help="A staged release that passed the gate.")],
    to: ToOption = None,
    yes: YesOption = False,
) -> None:
    """Publish a staged release, once you approve."""
    from clinvar_gkm.publishing import check_publishable
    from clinvar_gkm.releasing.opening import open_staged
    from clinvar_gkm.releasing.preflight import publishable_store

    store, folder = publishable_store(to), folder.resolve()
    if staged := open_staged(folder, store):
        check_publishable(staged.manifest, store)
    with running_flows():
        from clinvar_gkm.flows.publish import publish

        published = publish(folder, store.location, skip_approval=yes)
    if not published:
        raise typer.Exit(1)
