"""Conversions of a downloaded file to JSON Lines."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.inputs.json_records import read_documents, records_at, write_json_lines
from clinvar_gkm.inputs.owl import read_terms
from clinvar_gkm.inputs.steps import Conversion, JsonConversion, OwlConversion, TableConversion
from clinvar_gkm.tabular import read_table


def convert(conversion: Conversion, raw: Path, target: Path) -> int:
    """Returns the number of records."""
    records: Iterator[Any]
    match conversion:
        case TableConversion():
            records = _table_records(conversion, raw)
        case JsonConversion():
            records = _json_records(conversion, raw)
        case OwlConversion():
            records = read_terms(raw)
    if not (count := write_json_lines(records, target)):
        raise ClinvarGkmError(f"{raw} gives no record.")
    return count


def _table_records(conversion: TableConversion, raw: Path) -> Iterator[dict[str, str]]:
    table = read_table(raw, **conversion.model_dump(include={"columns", "sheet", "delimiter", "quotes"}))

    def place_of(name: str) -> int:
        if (place := table.column(name)) is None:
            raise ClinvarGkmError(f"{raw}, line {table.header.line}: the header has no column {name!r}.")
        return place

    names = list(table.header.cells)
    for name in conversion.columns:
        names[place_of(name)] = name
    wanted = [(place_of(name), value) for name, value in conversion.where.items()]
    for row in table.rows:
        if all(row.cells[place] == value for place, value in wanted):
            yield dict(zip(names, row.cells, strict=True))


def _json_records(conversion: JsonConversion, raw: Path) -> Iterator[Any]:
    for document in read_documents(raw):
        if conversion.records:
            yield from records_at(conversion.records, document, raw)
        else:
            yield from document if isinstance(document, list) else [document]
