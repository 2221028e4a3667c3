"""Options that the questions share."""

from datetime import date
from typing import Annotated

import typer

from clinvar_gkm.cli.app import date_option

FromOption = Annotated[
    str,
    typer.Option(
        "--from",
        metavar="STORE_OR_DIR",
        envvar="CLINVAR_GKM_FROM",
        help="A synced folder, or a store: a folder, s3://, gs:// or https://.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
SinceOption = Annotated[
    date | None, date_option("Cover the releases after this date. By default, the newest release alone.")
]
