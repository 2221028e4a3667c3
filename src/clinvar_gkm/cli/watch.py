import gc
import sys
from contextlib import ExitStack, redirect_stdout
from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from clinvar_gkm.cli.app import QUESTIONS, app, date_option
from clinvar_gkm.cli.questions import (
    AssemblyOption,
    ColumnOption,
    FastaOption,
    FromOption,
    JsonOption,
    SheetOption,
    SinceOption,
    print_table,
    print_unmatched,
)
from clinvar_gkm.errors import ClinvarGkmError

if TYPE_CHECKING:
    from clinvar_gkm.questions.watching import Digest


class Format(StrEnum):
    TABLE = "table"
    TSV = "tsv"
    JSON = "json"
    HTML = "html"


_SUFFIXES = {".txt": Format.TABLE, ".tsv": Format.TSV, ".json": Format.JSON, ".html": Format.HTML}


@app.command(rich_help_panel=QUESTIONS)
def watch(
    entries: Annotated[
        Path, typer.Argument(metavar="LIST", help="Ids or genes as text, CSV, TSV or xlsx; or a VCF.")
    ],
    source: FromOption,
    since: SinceOption = None,
    until: Annotated[date | None, date_option("Stop at this date, and not at the newest release.")] = None,
    form: Annotated[
        Format | None,
        typer.Option("--format", case_sensitive=False, show_default="by the output's name, or table"),
    ] = None,
    as_json: JsonOption = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the digest to this file.")
    ] = None,
    assembly: AssemblyOption = None,
    reference: FastaOption = None,
    column: ColumnOption = None,
    sheet: SheetOption = None,
) -> None:
    """Tell what changed for your variants or genes, with moves into and out of pathogenic first."""
    from clinvar_gkm.files import atomic_output, check_output
    from clinvar_gkm.mirror.source import open_source
    from clinvar_gkm.questions.digest_formats import WRITERS, summary_of
    from clinvar_gkm.questions.watching import watch

    form = (
        Format.JSON if as_json else form or (_SUFFIXES.get(output.suffix.lower()) if output else Format.TABLE)
    )
    if form is None:
        raise ClinvarGkmError(f"Give --format, or end the name {output} with one of {', '.join(_SUFFIXES)}.")
    opened = open_source(source)
    if output:
        check_output(output, [entries, *filter(None, [reference]), *opened.own_files()])
    # A long list makes many small objects and no cycles. Looking for them takes a quarter of the time.
    gc.disable()
    try:
        digest = watch(
            entries,
            opened,
            since=since,
            until=until,
            assembly=assembly,
            reference=reference,
            column=column,
            sheet=sheet,
        )
    finally:
        gc.enable()
    with ExitStack() as stack:
        if output:
            partial = stack.enter_context(atomic_output(output))
            stack.enter_context(redirect_stdout(stack.enter_context(partial.open("w", encoding="utf-8"))))
        if form == Format.TABLE:
            print_digest(digest)
        else:
            sys.stdout.write(WRITERS[form](digest))
    if output:
        print(*summary_of(digest), f"Wrote {output}", sep="\n")


def print_digest(digest: "Digest") -> None:
    from clinvar_gkm.questions.digest_formats import HEADINGS, cells_of, grouped, summary_of

    print(*summary_of(digest), sep="\n")
    for group, findings in grouped(digest):
        print(f"\n{group} ({len(findings):,})")
        print_table(HEADINGS, map(cells_of, findings), "  ")
    print_unmatched(digest.unmatched)
