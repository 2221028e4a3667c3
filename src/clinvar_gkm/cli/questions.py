"""Options and printing that the questions share."""

from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from clinvar_gkm.cli.app import date_option
from clinvar_gkm.cli.summary import printable

if TYPE_CHECKING:
    from clinvar_gkm.questions.entries import Unmatched

_WIDEST_COLUMN = 60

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
StoreArgument = Annotated[str, typer.Argument(help="A folder, s3://, gs:// or https://.")]
TablesOnlyOption = Annotated[bool, typer.Option("--tables-only", help="Skip the bundle.")]
ColumnOption = Annotated[
    str | None, typer.Option(help="The list's column of ids, by name or number, where that is not obvious.")
]
SheetOption = Annotated[str | None, typer.Option(help="The sheet, in a workbook that has several.")]
AssemblyOption = Annotated[str | None, typer.Option(help="GRCh38 or GRCh37, for coordinates.")]
FastaOption = Annotated[
    Path | None, typer.Option("--reference", help="A FASTA, to match shifted GRCh37 indels.")
]
IdArgument = Annotated[
    str,
    typer.Argument(
        metavar="ID", help="A Variation ID, VCV, RCV, SCV, rsID, VRS id, SPDI, HGVS, chr-pos-ref-alt or gene."
    ),
]


def print_json(value: object) -> None:
    from clinvar_gkm.questions.formats import as_json

    print(as_json(value))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], indent: str = "") -> None:
    """Aligned columns. Nothing is cut or wrapped, so that a line can be searched for and copied."""
    lines = [["" if cell is None else printable(str(cell)) for cell in row] for row in (header, *rows)]
    # One very long value must not push the other rows' columns off the screen.
    widths = [min(max(map(len, column)), _WIDEST_COLUMN) for column in zip(*lines, strict=True)]
    for line in lines:
        print(indent + "  ".join(map(str.ljust, line, widths)).rstrip())


def print_unmatched(unmatched: "Sequence[Unmatched]") -> None:
    if unmatched:
        print(f"\nNot matched ({len(unmatched):,})")
        print_table(
            ("Line", "Entry", "Why"), ((each.line, each.entry, each.reason) for each in unmatched), "  "
        )
