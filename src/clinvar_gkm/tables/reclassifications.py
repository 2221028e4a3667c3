"""`reclassifications`: how ClinVar's own classification of a variation, or of one of its RCVs, changed.

Meaning is compared, not text. A renamed review status, or the same terms in another order, is no change.
"""

from collections.abc import Iterator
from typing import NamedTuple

import pyarrow as pa

from clinvar_gkm.bundle.records import Record
from clinvar_gkm.tables.columns import TEXT
from clinvar_gkm.tables.variation_columns import KIND_PREFIXES
from clinvar_gkm.vocabulary import GERMLINE, ONLY_INCLUDED, terms_in

NEW, REMOVED, RECLASSIFIED, STARS_CHANGED = "new", "removed", "reclassified", "stars_changed"
STATE_COLUMNS = [
    "rcv_classifications",
    *(
        f"{prefix}_{name}"
        for prefix in KIND_PREFIXES.values()
        for name in ("classification", "review_status", "stars")
    ),
]
BEFORE_AND_AFTER = {
    "before": TEXT,
    "after": TEXT,
    "review_status_before": TEXT,
    "review_status_after": TEXT,
    "stars_before": pa.int8(),
    "stars_after": pa.int8(),
}
RECLASSIFICATION_COLUMNS = {"change": TEXT, "kind": TEXT, "rcv": TEXT, "condition": TEXT, **BEFORE_AND_AFTER}


# Terms, each with the assertion that it is about, if any.
_Meaning = frozenset[tuple[str, ...]]


class _State(NamedTuple):
    # Empty where there is no classification.
    meaning: _Meaning = frozenset()
    classification: str | None = None
    review_status: str | None = None
    stars: int | None = None
    condition: str | None = None


_ABSENT = _State()


def reclassifications_of(old: Record | None, new: Record | None) -> Iterator[Record]:
    """Rows for one variation, given its `STATE_COLUMNS` on each side that it is on."""
    before, after = _states(old), _states(new)
    whole = NEW if old is None else REMOVED if new is None else None
    changed = {
        key
        for key in before.keys() | after.keys()
        if _differ(before.get(key, _ABSENT), after.get(key, _ABSENT))
    }
    if whole and all(rcv for rcv, _ in changed):
        changed.add(("", GERMLINE))  # it comes or goes with no classification of its own
    for rcv, kind in sorted(changed):
        was, now = before.get((rcv, kind), _ABSENT), after.get((rcv, kind), _ABSENT)
        yield {
            "change": whole or (RECLASSIFIED if was.meaning != now.meaning else STARS_CHANGED),
            "kind": kind,
            "rcv": rcv or None,
            "condition": now.condition or was.condition,
            "before": was.classification,
            "after": now.classification,
            "review_status_before": was.review_status,
            "review_status_after": now.review_status,
            "stars_before": was.stars,
            "stars_after": now.stars,
        }


def assertion_of(row: Record) -> tuple[str, ...]:
    """What a tier of clinical impact is about. The other kinds have none."""
    return tuple(filter(None, (row["assertion_type"], row["significance"])))


def with_assertion(classification: str, assertion: tuple[str, ...]) -> str:
    return f"{classification} ({', '.join(assertion)})" if assertion else classification


def _differ(was: _State, now: _State) -> bool:
    return was.meaning != now.meaning or (bool(now.meaning) and was.stars != now.stars)


def _states(variation: Record | None) -> dict[tuple[str, str], _State]:
    """By RCV accession, which is empty for the variation as a whole, and kind."""
    if variation is None:
        return {}
    states = {}
    for kind, prefix in KIND_PREFIXES.items():
        if text := variation[f"{prefix}_classification"]:
            meaning: _Meaning = frozenset((term,) for term in terms_in(kind, text) - {ONLY_INCLUDED})
            states["", kind] = _State(
                meaning, text, variation[f"{prefix}_review_status"], variation[f"{prefix}_stars"]
            )
    for item in variation["rcv_classifications"]:
        key, text = (item["rcv"], item["kind"]), item["classification"] or ""
        assertion = assertion_of(item)
        # Clinical impact has a description for each assertion, and they are read together.
        earlier = states.get(key, _ABSENT)
        meaning = earlier.meaning | {(term, *assertion) for term in terms_in(item["kind"], text)}
        shown = "; ".join(filter(None, (earlier.classification, with_assertion(text, assertion))))
        states[key] = _State(meaning, shown, item["review_status"], item["stars"], item["condition"])
    return states
