from pathlib import Path
from typing import Annotated

import typer

from clinvar_gkm.cli.app import QUESTIONS, app
from clinvar_gkm.cli.questions import FromOption, JsonOption, print_json

AssemblyOption = Annotated[
    str | None,
    typer.Option(metavar="GRCh38|GRCh37", help="The assembly, where a VCF's header does not tell it."),
]
FastaOption = Annotated[
    Path | None, typer.Option(help="The assembly's FASTA, to settle GRCh37 indels that are not left-aligned.")
]


@app.command(rich_help_panel=QUESTIONS)
def annotate(
    vcf: Annotated[Path, typer.Argument(help="A VCF file, compressed or not.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The VCF to write; .gz is bgzip.")],
    source: FromOption,
    assembly: AssemblyOption = None,
    reference: FastaOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add ClinVar's Variation ID, classification, stars and VRS id to each alternate allele of a VCF."""
    from clinvar_gkm.vcf.annotate import annotate

    result = annotate(vcf, output, source, assembly=assembly, reference=reference)
    if as_json:
        print_json(result)
        return
    print(
        f"Wrote {output}: {result.rows:,} rows on {result.assembly}. Of {result.alleles:,} alternate "
        f"alleles, {result.matched:,} are in ClinVar {result.release}."
    )
    for note in result.notes():
        print(note)
