"""Choosing a file from a folder's names."""

import re
from collections.abc import Iterable
from datetime import date

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.inputs.steps import NewestSource

_DATE = re.compile(r"(\d{4})[-_.]?(\d\d)(?:[-_.]?(\d\d))?")


class NothingOfferedError(ClinvarGkmError):
    """The folder could be listed, and holds no such file."""


def parse_date(text: str) -> date:
    """A date as file names have it: 2026-07-02, 2026-0702, 20260702, or 2026-07 for the month's first day."""
    try:
        if parts := _DATE.fullmatch(text):
            return date(int(parts[1]), int(parts[2]), int(parts[3] or 1))
    except ValueError:
        pass
    raise ClinvarGkmError(f"{text!r} is not a date. Write it as YYYY-MM-DD.")


def matches(pattern: str, names: Iterable[str]) -> list[re.Match[str]]:
    """Oldest first: by the `date` group if there is one, then by name, with numbers by their value."""

    def age(match: re.Match[str]) -> tuple[date, list[str | int], str]:
        stated = match.groupdict().get("date")
        parts = re.split(r"(\d+)", match.string)
        natural = [int(part) if place % 2 else part for place, part in enumerate(parts)]
        return parse_date(stated) if stated else date.min, natural, match.string

    return sorted(filter(None, (re.fullmatch(pattern, name) for name in names)), key=age)


def choose_name(source: NewestSource, names: Iterable[str], folder: str) -> re.Match[str]:
    found = matches(source.pattern, names)
    if not found:
        raise NothingOfferedError(
            f"{folder} has no name that matches {source.pattern}. {source.advice}".strip()
        )
    if not source.near:
        return found[-1]
    wanted = parse_date(source.near)

    def days_away(match: re.Match[str]) -> int:
        return abs((parse_date(match["date"] or "") - wanted).days)

    closest = min(reversed(found), key=days_away)
    if days_away(closest) > source.within_days:
        margin = f"within {source.within_days} days of " if source.within_days else ""
        problem = f"{folder} has no file dated {margin}{wanted}. The closest is {closest.string}."
        # The advice is for a file that is yet to come.
        is_awaited = parse_date(found[-1]["date"]) < wanted
        raise NothingOfferedError(f"{problem} {source.advice if is_awaited else ''}".strip())
    return closest
