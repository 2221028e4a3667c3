import sys
from collections.abc import Iterator
from enum import StrEnum
from itertools import chain
from typing import Annotated, Any

import typer

from clinvar_gkm.cli.app import QUESTIONS, app
from clinvar_gkm.cli.questions import FromOption, JsonOption, print_table

_ROWS_PER_BATCH = 10_000


class Format(StrEnum):
    TABLE = "table"
    TSV = "tsv"
    CSV = "csv"
    JSON = "json"


@app.command(rich_help_panel=QUESTIONS)
def sql(
    source: FromOption,
    query: Annotated[
        str | None,
        typer.Argument(help="DuckDB's SQL, or - to read it from stdin. Without it, list the views."),
    ] = None,
    form: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.TABLE,
    as_json: JsonOption = False,
) -> None:
    """Run SQL over the tables, such as variants, submissions and reclassifications."""
    from clinvar_gkm.mirror.source import open_source
    from clinvar_gkm.questions.querying import connection_for, view_names

    opened, form = open_source(source), Format.JSON if as_json else form
    if query is None:
        _print_rows(["view"], iter([[(name,) for name in view_names(opened)]]), form)
        return
    query = sys.stdin.read() if query == "-" else query
    with connection_for(query, opened) as connection:
        if columns := connection.execute(query).description:
            batches = iter(lambda: connection.fetchmany(_ROWS_PER_BATCH), [])
            _print_rows([column[0] for column in columns], batches, form)


def _print_rows(header: list[str], batches: Iterator[list[tuple[Any, ...]]], form: Format) -> None:
    """A batch at a time, so that a large answer is never held whole."""
    from clinvar_gkm.questions.formats import as_json, flattened, write_delimited

    # Most queries that fail do so here, before anything is printed.
    batches = chain([next(batches, [])], batches)
    if form == Format.TABLE:
        for batch in batches:
            print_table(header, ([*map(flattened, row)] for row in batch))
    elif form == Format.JSON:
        names = [
            name if name not in header[:place] else f"{name}_{place + 1}" for place, name in enumerate(header)
        ]
        print("[", end="")
        for number, row in enumerate(chain.from_iterable(batches)):
            print(",\n" if number else "\n", as_json(dict(zip(names, row, strict=True)), None), end="")
        print("\n]")
    else:
        write_delimited(
            sys.stdout, chain([header], chain.from_iterable(batches)), "," if form == Format.CSV else "\t"
        )
