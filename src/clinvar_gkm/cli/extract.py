from pathlib import Path
from typing import Annotated

import typer

from clinvar_gkm.cli.app import QUESTIONS, app
from clinvar_gkm.cli.questions import (
    AssemblyOption,
    ColumnOption,
    FastaOption,
    FromOption,
    JsonOption,
    SheetOption,
    print_json,
    print_unmatched,
)
from clinvar_gkm.cli.summary import print_counts


@app.command(rich_help_panel=QUESTIONS)
def extract(
    source: FromOption,
    output: Annotated[Path, typer.Option("--output", "-o", help="The bundle to write: .json.gz or .json.")],
    gene: Annotated[list[str] | None, typer.Option(help="A gene, or several with commas between.")] = None,
    region: Annotated[
        list[str] | None, typer.Option(help="Such as chr17:43044295-43125483. Needs --assembly.")
    ] = None,
    submitter: Annotated[
        list[str] | None, typer.Option(help="Only the submissions of this name or Organization ID.")
    ] = None,
    entries: Annotated[Path | None, typer.Option("--list", help="A list of ids or genes, or a VCF.")] = None,
    plain: Annotated[
        bool, typer.Option("--plain", help="Write ClinGen's schema 1.2.0. With no selection, everything.")
    ] = False,
    assembly: AssemblyOption = None,
    reference: FastaOption = None,
    column: ColumnOption = None,
    sheet: SheetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a self-contained bundle for genes, regions, submitters or a list."""
    from clinvar_gkm.questions.extracting import extract

    result = extract(
        source,
        output,
        genes=gene or (),
        regions=region or (),
        submitters=submitter or (),
        entries=entries,
        plain=plain,
        assembly=assembly,
        reference=reference,
        column=column,
        sheet=sheet,
    )
    if as_json:
        print_json(result)
        return
    print_counts(
        f"Wrote {output} from release {result.release}, schema {result.schema_version}", result.records
    )
    for note in result.notes:
        print(note)
    print_unmatched(result.unmatched)
