"""The Typer application, its help panels, and options that several subcommands share."""

from typing import Annotated

import typer

RELEASES = "Make and publish releases"
BUNDLES = "Work with bundle files"
QUESTIONS = "Stay current and ask questions"

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

WorkersOption = Annotated[
    int | None, typer.Option("--workers", min=1, help="Worker processes.", show_default="every core")
]


def _print_version(wanted: bool) -> None:
    if wanted:
        from clinvar_gkm.version import code_version

        print(code_version())
        raise typer.Exit


@app.callback()
def root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """ClinVar's weekly XML as GA4GH GKM bundles, Parquet tables and verified deltas."""
