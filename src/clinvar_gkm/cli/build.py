from pathlib import Path
from typing import Annotated

import typer

from clinvar_gkm.cli.app import BUNDLES, GenesOption, RcvOption, ReferenceOption, WorkersOption, app
from clinvar_gkm.cli.summary import print_counts


@app.command(rich_help_panel=BUNDLES)
def build(
    xml: Annotated[
        list[Path], typer.Argument(help="ClinVar VCV XML: a release, efetch replies or bare records.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The bundle to write, as gzip.")],
    rcv: RcvOption = None,
    reference: ReferenceOption = None,
    genes: GenesOption = None,
    workers: WorkersOption = None,
) -> None:
    """Turn ClinVar XML into a bundle. Its findings table is written beside it."""
    from clinvar_gkm import api

    built = api.build(xml, output, rcv=rcv, reference=reference, genes=genes, workers=workers)
    print_counts("Records", built.records)
    print_counts("Findings", built.findings)
    print(f"Wrote {built.bundle} and {built.findings_table}")
