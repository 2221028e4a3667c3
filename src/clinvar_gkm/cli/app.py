"""The Typer application, its help panels, and options that several subcommands share."""

from datetime import date
from pathlib import Path
from typing import Annotated, Any

import typer

RELEASES = "Make and publish releases"
BUNDLES = "Work with bundle files"
QUESTIONS = "Stay current and ask questions"

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

WorkersOption = Annotated[
    int | None, typer.Option("--workers", min=1, help="Worker processes.", show_default="every core")
]
RcvOption = Annotated[
    Path | None, typer.Option(help="ClinVar's RCV XML, which says which RCV each SCV is in.")
]
ReferenceOption = Annotated[
    Path | None, typer.Option(help="A reference FASTA, to normalize and check alleles.")
]
GenesOption = Annotated[
    Path | None, typer.Option(help="Entrez gene_info or HGNC's table, to check gene ids.")
]
ExceptionsOption = Annotated[
    Path | None, typer.Option(help="A YAML list of accepted plausibility exceptions: name, reason, expires.")
]


def date_option(help_text: str, *names: str) -> Any:
    return typer.Option(*names, parser=_parse_date, metavar="YYYY-MM-DD", help=help_text)


def _parse_date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a date of the form YYYY-MM-DD.") from None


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
