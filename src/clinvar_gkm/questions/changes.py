"""The net changes over a period. A move that was later undone is kept, with each of its steps."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from clinvar_gkm.mirror.source import Period, Source
from clinvar_gkm.questions.database import read_columns
from clinvar_gkm.tables.reclassifications import NEW, RECLASSIFIED, REMOVED, STARS_CHANGED
from clinvar_gkm.vocabulary import GERMLINE, ONLY_INCLUDED, is_pathogenic, terms_in

REVERTED = "reverted"
# Submissions that were only sent again, or reworded, are not among these.
_MOVES = [NEW, REMOVED, RECLASSIFIED, STARS_CHANGED]
_COLUMNS = [
    *("compare_release", "variation_id", "name", "genes", "change", "kind", "condition"),
    *("before", "after", "stars_before", "stars_after"),
]
_STEP_COLUMNS = "change", "before", "after", "stars_before", "stars_after"
_Row = dict[str, Any]


@dataclass(frozen=True)
class Step:
    release: date
    change: str
    before: str | None
    after: str | None
    stars_before: int | None
    stars_after: int | None


@dataclass(frozen=True)
class NetChange:
    """What became of one kind of classification: a variation's own, an RCV's or an SCV's."""

    variation_id: int
    name: str
    genes: list[str]
    kind: str | None
    # The RCV or SCV. None for the variation as a whole.
    accession: str | None
    condition: str | None
    submitter: str | None
    # `new`, `removed`, `reclassified`, `stars_changed`, or `reverted` if it ended as it began.
    change: str
    before: str | None
    after: str | None
    stars_before: int | None
    stars_after: int | None
    steps: list[Step]

    def pathogenic_path(self) -> list[bool]:
        """Whether it was pathogenic at the start, and after each step."""
        texts = [self.before, *(step.after for step in self.steps)]
        return [self.kind == GERMLINE and is_pathogenic(text or "") for text in texts]

    @property
    def crossed_pathogenic(self) -> bool:
        return any(was != now for was, now in pairwise(self.pathogenic_path()))


def net_changes(
    source: Source, period: Period, variation_ids: Collection[int] | None = None
) -> list[NetChange]:
    """Changes to ClinVar's own classifications, of each variation (`accession` is None) and of its RCVs."""
    histories: dict[tuple[Any, ...], list[_Row]] = {}
    for row in _rows(source, period, "reclassifications", ["rcv"], variation_ids):
        histories.setdefault((row["variation_id"], row["rcv"] or "", row["kind"]), []).append(row)
    return [_net(rows, rcv or None) for (_, rcv, _), rows in sorted(histories.items())]


def net_submission_changes(source: Source, period: Period, variation_ids: Collection[int]) -> list[NetChange]:
    """The same for SCVs. One that moved is removed from one variation, and new to the other."""
    histories: dict[tuple[int, str], list[_Row]] = {}
    wanted = set(variation_ids)
    for row in _rows(
        source, period, "submission_changes", ["scv", "submitter", "variation_id_before"], wanted
    ):
        for side in _sides(row):
            if side["change"] in _MOVES and side["variation_id"] in wanted:
                histories.setdefault((side["variation_id"], side["scv"]), []).append(side)
    return [_net(rows, scv) for (_, scv), rows in sorted(histories.items())]


def _sides(row: _Row) -> list[_Row]:
    if row["variation_id_before"] in (None, row["variation_id"]):
        return [row]
    left = {"variation_id": row["variation_id_before"], "name": "", "genes": [], "change": REMOVED}
    return [
        row | left | {"after": None, "stars_after": None},
        row | {"change": NEW, "before": None, "stars_before": None},
    ]


def _rows(
    source: Source, period: Period, name: str, more: list[str], variation_ids: Collection[int] | None
) -> Iterator[_Row]:
    wanted = None if variation_ids is None else pa.array(list(variation_ids), pa.int64())
    for path in source.change_tables(name, period):
        table = read_columns(path, _COLUMNS + more)
        if wanted is not None:
            chosen = pc.is_in(table["variation_id"], wanted)
            if "variation_id_before" in more:
                chosen = pc.or_(chosen, pc.is_in(table["variation_id_before"], wanted))
            table = table.filter(chosen)
        yield from table.to_pylist()


def _net(rows: list[_Row], accession: str | None) -> NetChange:
    first, last = rows[0], rows[-1]
    return NetChange(
        **{
            name: last[name]
            for name in ("variation_id", "name", "genes", "kind", "condition", "after", "stars_after")
        },
        accession=accession,
        submitter=last.get("submitter"),
        change=first["change"] if first is last else _change_between(first, last),
        before=first["before"],
        stars_before=first["stars_before"],
        steps=[Step(row["compare_release"], *(row[name] for name in _STEP_COLUMNS)) for row in rows],
    )


def _change_between(first: _Row, last: _Row) -> str:
    existed, exists = first["change"] != NEW, last["change"] != REMOVED
    if existed != exists:
        return NEW if exists else REMOVED
    was, now = meaning(first["kind"], first["before"]), meaning(last["kind"], last["after"])
    if was != now:
        return RECLASSIFIED
    return STARS_CHANGED if now and first["stars_before"] != last["stars_after"] else REVERTED


def meaning(kind: str | None, text: str | None) -> frozenset[str]:
    return terms_in(kind or GERMLINE, text or "") - {ONLY_INCLUDED}
