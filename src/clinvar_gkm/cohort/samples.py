"""Choosing samples by name, or by conditions on a table of their metadata, which are parsed and never run."""

import operator
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from decimal import Decimal
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from clinvar_gkm.cohort.index import some
from clinvar_gkm.cohort.query import Query
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.tabular import Row, Table, column_key, read_rows, read_table

SAMPLE_COLUMNS = ("sample", "sample_id", "sample_name", "samples", "IID", "id", "name")
_CONDITION = re.compile(r"(?P<column>[^<>=!]+)(?P<sign><=|>=|!=|==?|<|>)(?P<value>[^<>=].*)")
_SEVERAL = re.compile(r"([;&|,]|\s(and|or)\s)\s*\w[\w .-]*(!=|[<>=])", re.IGNORECASE)
_ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d{1,3})?", re.ASCII)
_MISSING = frozenset({"", ".", "-", "na", "n/a", "#n/a", "nan", "null"})


class Condition(NamedTuple):
    text: str
    column: str
    sign: str
    values: list[str]

    @classmethod
    def parse(cls, text: str) -> "Condition":
        if not (parts := _CONDITION.fullmatch(text.strip())):
            raise ClinvarGkmError(f"{text!r} is not a filter such as area=North,West or age>40.")
        sign, value = parts["sign"].replace("==", "="), parts["value"].strip()
        if _SEVERAL.search(value):
            raise ClinvarGkmError(f"{text!r} holds several conditions. Give each as a filter of its own.")
        if sign in _ORDERS and isinstance(_value(value), str):
            raise ClinvarGkmError(f"The filter {text!r} needs a number or a YYYY-MM-DD date after {sign}.")
        # The whole text too, for a cell that has a comma in it.
        values = (
            [value]
            if sign in _ORDERS
            else [*filter(None, map(_unquoted, value.split(","))), _unquoted(value)]
        )
        return cls(text, _unquoted(parts["column"]), sign, values)

    def holds(self, cell: str, place: str) -> bool | None:
        """None if the cell has no value to compare."""
        value, wanted = _value(cell), [*map(_value, self.values)]
        if value in _MISSING and value not in wanted:
            return None
        if not any(isinstance(each, str) for each in wanted[:-1] or wanted):
            ambiguous = isinstance(value, str) and re.fullmatch(r"\d+[,/. ][\d,/. ]+", value)
            if ambiguous or (self.sign in _ORDERS and type(value) is not type(wanted[0])):
                form = "a date written YYYY-MM-DD" if isinstance(wanted[0], date) else "a number such as 40.5"
                raise ClinvarGkmError(f"{place}: {self.text!r} needs {form}, and the cell is {cell!r}.")
        if self.sign in _ORDERS:
            return _ORDERS[self.sign](value, wanted[0])
        return (value in wanted) == (self.sign == "=")


def _unquoted(text: str) -> str:
    return re.sub(r"""^(["'])(.*)\1$""", r"\2", text.strip())


def _value(text: str) -> Decimal | date | str:
    if _NUMBER.fullmatch(text):
        return Decimal(text)
    with suppress(ValueError):
        return date.fromisoformat(re.sub(r"[T ]00:00(:00)?$", "", text))
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def listed_samples(path: Path) -> list[str]:
    """A file's names: one to a line, or a table's column of samples."""
    rows, headings = list(read_rows(path)), set(map(column_key, SAMPLE_COLUMNS))
    if any(headings & set(map(column_key, row.cells)) for row in rows[:10]):
        table = read_table(path, columns=SAMPLE_COLUMNS)
        column = table.column(*SAMPLE_COLUMNS) or 0
        names = [row.cells[column] for row in table.rows if row.cells[column]]
    else:
        names = [cell for row in rows if not row.cells[0].startswith("#") for cell in row.cells if cell]
    if not names:
        raise ClinvarGkmError(f"{path} names no samples.")
    return names


def select_samples(query: Query, indexed: list[str]) -> tuple[list[str], list[str]]:
    """The chosen samples in the index's order, and notes on whatever may have been left out by mistake."""
    known, notes = set(indexed), list[str]()
    # A name with a comma in it is a name; any other comma separates names.
    named = [
        part.strip() for text in query.samples for part in ([text] if text in known else text.split(","))
    ]
    named = [*(text for text in query.samples if text in known), *named]
    if unknown := [name for name in named if name not in known]:
        close = get_close_matches(unknown[0], indexed, 1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise ClinvarGkmError(f"No usable file has the sample {some([*map(repr, unknown)])}.{hint}")
    chosen = set(named) if query.samples else known
    if query.sample_table:
        chosen = _from_table(query, query.sample_table, chosen, known, notes)
    elif query.filters:
        raise ClinvarGkmError("A filter needs a table of the samples' metadata. Give --sample-table.")
    return [name for name in indexed if name in chosen], notes


def _from_table(query: Query, path: Path, among: set[str], known: set[str], notes: list[str]) -> set[str]:
    conditions = [Condition.parse(text) for text in query.filters]
    names = (query.sample_column,) if query.sample_column else SAMPLE_COLUMNS
    table = read_table(path, columns=[each.column for each in conditions] or names)
    rows = list(table.rows)
    column = _sample_column(table, rows, known, query.sample_column, path)
    rows = [row for row in rows if row.cells[column]]
    results = [_results(each, table, rows, path, notes) for each in conditions]
    passes: dict[str, bool] = {}
    for row, *held in zip(rows, *results, strict=True):
        if passes.setdefault(row.cells[column], all(held)) != all(held):
            raise ClinvarGkmError(
                f"{path}, line {row.line}: {row.cells[column]!r} has an earlier row, and only one of the "
                "two passes the filters."
            )
    chosen = {name for name, passed in passes.items() if passed}
    if absent := sorted(chosen - known):
        notes.append(f"Selected by {path.name}, but in no usable file: {some(absent)}.")
    if unlisted := sorted(among - passes.keys()):
        notes.append(f"Left out, because {path.name} has no row for them: {some(unlisted)}.")
    return chosen & among


def _sample_column(table: Table, rows: list[Row], known: set[str], stated: str | None, path: Path) -> int:
    if stated:
        return _column(table, stated, path)
    counts = [len(known & set(cells)) for cells in zip(*(row.cells for row in rows), strict=True)]
    holding = [place for place, count in enumerate(counts) if count]
    # A pedigree names samples in several columns, and then only the heading can tell.
    for place in (*map(table.column, SAMPLE_COLUMNS), *(holding if len(holding) == 1 else ())):
        if place is not None and place in holding:
            return place
    if holding:
        raise ClinvarGkmError(f"Several columns of {path} hold sample names. Give --sample-column.")
    raise ClinvarGkmError(f"No column of {path} holds the VCFs' sample names, such as {some(sorted(known))}.")


def _column(table: Table, name: str, path: Path) -> int:
    if (place := table.column(name)) is None:
        raise ClinvarGkmError(f"{path} has no column {name!r}. It has: {', '.join(table.header.cells)}.")
    return place


def _results(condition: Condition, table: Table, rows: list[Row], path: Path, notes: list[str]) -> list[bool]:
    place = _column(table, condition.column, path)
    results = [condition.holds(row.cells[place], f"{path}, line {row.line}") for row in rows]
    if empty := results.count(None):
        notes.append(f"Left out by {condition.text!r} for want of a value: {empty:,} of the table's rows.")
    present = {_value(row.cells[place]) for row in rows}
    unseen = [text for text in condition.values[:-1] if _value(text) not in present]
    if unseen and _value(condition.values[-1]) not in present:
        notes.append(f"No row of {path.name} has {condition.column} {' or '.join(map(repr, unseen))}.")
    wanted = {*map(_value, condition.values)}
    words = {_letters(each) for each in wanted if isinstance(each, str)} - {""}
    if alike := sorted(
        each for each in present - wanted if isinstance(each, str) and _letters(each) in words
    ):
        notes.append(
            f"{condition.text!r} takes {some([*map(repr, alike)])} in {path.name} for another value."
        )
    return [bool(result) for result in results]


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text)
