from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from clinvar_gkm.cli.app import QUESTIONS, app, date_option
from clinvar_gkm.cli.questions import (
    AssemblyOption,
    FastaOption,
    FromOption,
    IdArgument,
    JsonOption,
    print_json,
    print_table,
)
from clinvar_gkm.cli.summary import printable

if TYPE_CHECKING:
    from clinvar_gkm.questions.history import Move, RecordChange

_LONGEST_VALUE = 200


@app.command(rich_help_panel=QUESTIONS)
def history(
    identifier: IdArgument,
    source: FromOption,
    since: Annotated[date | None, date_option("Only the releases after this date.")] = None,
    statements: Annotated[
        bool, typer.Option("--statements", help="Include the recomputed VCV and RCV statements.")
    ] = False,
    download: Annotated[
        bool, typer.Option("--download", help="Fetch even a full bundle, where an old state is only there.")
    ] = False,
    as_json: JsonOption = False,
    assembly: AssemblyOption = None,
    reference: FastaOption = None,
) -> None:
    """List every change to a variant across releases, with each field before and after."""
    from clinvar_gkm.questions.history import history

    found = history(
        identifier,
        source,
        since=since,
        statements=statements,
        download=download,
        assembly=assembly,
        reference=reference,
    )
    if as_json:
        print_json(found)
        return
    print(printable(f"History of {found.query}: {found.covers}."), *map(printable, found.notes), sep="\n")
    if not found.releases:
        print("No changes.")
    for each in found.releases:
        print(f"\nRelease {each.release}")
        if each.classifications:
            header = "Variation ID", "Record", "Change", "Before", "After", "Concerns"
            print_table(header, map(_cells, each.classifications), "  ")
            print()
        for record in each.records:
            _print_record(record)


def _cells(move: "Move") -> tuple[object, ...]:
    from clinvar_gkm.questions.formats import classified

    return (
        move.variation_id,
        move.accession or f"VCV{move.variation_id:09}",
        move.change.replace("_", " "),
        classified(move.before, move.stars_before),
        classified(move.after, move.stars_after),
        ", ".join(filter(None, (move.kind, move.submitter, move.condition))),
    )


def _print_record(record: "RecordChange") -> None:
    print(printable(f"  {record.section} {record.key}: {record.change}"))
    if record.fields is None:
        print(printable(f"    {', '.join(record.changed_fields) or 'A new version'} (values not available)"))
    for change in record.fields or ():
        print(printable(f"    {change.field}: {_short(change.before)} -> {_short(change.after)}"))


def _short(value: object) -> str:
    from clinvar_gkm.questions.formats import as_json

    text = "(absent)" if value is None else value if isinstance(value, str) else as_json(value, None)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}... (--json has all of it)"
