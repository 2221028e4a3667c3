from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from clinvar_gkm.cli.app import BUNDLES, WorkersOption, app, date_option


@app.command(rich_help_panel=BUNDLES)
def diff(
    old: Annotated[Path, typer.Argument(help="The earlier full bundle.")],
    new: Annotated[Path, typer.Argument(help="The later full bundle.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write to.")],
    baseline_release: Annotated[date | None, date_option("OLD's date, for the manifest.")] = None,
    release: Annotated[date | None, date_option("NEW's date, for the manifest.")] = None,
    workers: WorkersOption = None,
) -> None:
    """Write the delta between two bundles, with its manifest and change log."""
    from clinvar_gkm import api

    manifest = api.diff(old, new, output, baseline_release=baseline_release, release=release, workers=workers)
    for section, changes in manifest.sections.items():
        added, updated, deleted = changes.added, changes.updated, len(changes.deleted)
        print(f"  {section:<34}{added:>10,} added{updated:>10,} updated{deleted:>10,} deleted")
    counts = manifest.counts
    print(f"{counts.A:,} added, {counts.U:,} updated, {counts.D:,} deleted. Wrote {output}")
