from pathlib import Path
from typing import Annotated

import typer

from clinvar_gkm.cli.app import BUNDLES, ExceptionsOption, WorkersOption, app
from clinvar_gkm.cli.summary import print_gate
from clinvar_gkm.errors import ClinvarGkmError


@app.command(rich_help_panel=BUNDLES)
def gate(
    path: Annotated[Path, typer.Argument(help="A staged release's folder, or a full bundle.")],
    exceptions: ExceptionsOption = None,
    exhaustive: Annotated[
        bool,
        typer.Option(
            "--exhaustive", help="Load every record with the GKM Toolkit. A real release takes weeks of CPU."
        ),
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
    workers: WorkersOption = None,
) -> None:
    """Run every check on a staged release, or those that apply on a lone bundle."""
    from clinvar_gkm import api

    report = api.gate(path, exceptions=exceptions, exhaustive=exhaustive, workers=workers)
    if as_json:
        print(report.model_dump_json(indent=2))
    else:
        print_gate(report)
    if not report.passed:
        failed = ", ".join(check.name for check in report.checks if check.status == "failed")
        raise ClinvarGkmError(f"{path} failed the gate: {failed}.")
