from pathlib import Path
from typing import Annotated

import typer

from clinvar_gkm.cli.app import BUNDLES, app


@app.command(rich_help_panel=BUNDLES)
def apply(
    base: Annotated[Path, typer.Argument(help="The full bundle to start from.")],
    deltas: Annotated[
        list[Path],
        typer.Argument(help="Oldest first: folders that diff wrote, or manifests beside their deltas."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The bundle to write. It may be BASE.")],
) -> None:
    """Replay deltas on a bundle, and check the result's hash."""
    from clinvar_gkm import api

    manifest = api.apply(base, deltas, output)
    print(f"Wrote {output}, with the promised content {manifest.content_sha256}")
