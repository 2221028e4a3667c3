"""Answers as JSON and as delimited text, in which ClinVar's words stay text."""

import csv
import dataclasses
import json
import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any, TextIO

_FORMULA_STARTS = ("=", "+", "-", "@")


def as_json(value: object, indent: int | None = 2) -> str:
    """All ASCII, so that no character in it means anything to a terminal."""
    try:
        return json.dumps(value, indent=indent, default=_plain, allow_nan=False)
    except (TypeError, ValueError):
        return json.dumps(_within_json(value), indent=indent, default=_plain)


def _within_json(value: object) -> object:
    """A query can give what JSON lacks: NaN, infinity, and maps whose keys are not text."""
    if isinstance(value, dict):
        return {str(key): _within_json(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_within_json, value)]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return float(value) if isinstance(value, Decimal) else str(value)


def write_delimited(file: TextIO, rows: Iterable[Sequence[object]], delimiter: str = "\t") -> None:
    """A row is one line, and a spreadsheet takes no cell for a formula."""
    csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(map(_cell, row) for row in rows)


def flattened(value: object) -> object:
    """A list or a structure as the text of one cell."""
    if isinstance(value, list) and all(isinstance(item, str | int) for item in value):
        return "; ".join(map(str, value))
    return as_json(value, None) if isinstance(value, list | dict) else value


def _cell(value: object) -> object:
    text = flattened(value)
    if not isinstance(text, str):
        return text
    if not text.isprintable():
        text = "".join(each if each.isprintable() else " " for each in text)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def stars_text(stars: int | None) -> str:
    return "" if stars is None else f"{stars} star{'s' * (stars != 1)}"


def classified(classification: str | None, stars: int | None) -> str:
    if not classification:
        return "none"
    return classification if stars is None else f"{classification} ({stars_text(stars)})"
