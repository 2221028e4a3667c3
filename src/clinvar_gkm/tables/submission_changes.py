"""`submission_changes`: one row for each SCV accession that changed, so a new version is one change."""

import pyarrow as pa

from clinvar_gkm.bundle.records import Record, extension_values
from clinvar_gkm.tables.columns import INTEGER, TEXT
from clinvar_gkm.tables.reclassifications import (
    BEFORE_AND_AFTER,
    NEW,
    RECLASSIFIED,
    REMOVED,
    STARS_CHANGED,
    assertion_of,
    with_assertion,
)
from clinvar_gkm.vocabulary import GERMLINE, terms_in

UPDATED, VERSION_ONLY = "updated", "version_only"
SUBMISSION_CHANGE_COLUMNS = {
    "scv": TEXT,
    "change": TEXT,
    # False for `version_only`.
    "substantive": pa.bool_(),
    "kind": TEXT,
    "submitter_id": TEXT,
    "submitter": TEXT,
    "condition": TEXT,
    "condition_before": TEXT,
    "variation_id_before": INTEGER,
    "version_before": INTEGER,
    "version_after": INTEGER,
    **BEFORE_AND_AFTER,
}
# What changes whenever a submission is sent again, and a status, whose meaning is compared instead.
_BOOKKEEPING = ("clinvarScvVersion", "submittedScvLocalKey", "clinvarScvReviewStatus")


def submission_change(old: Record | None, new: Record | None) -> Record:
    """Each side is a row of `submissions`, with the `statement` and `proposition` as records."""
    was, now = old or {}, new or {}
    latest = now or was
    change = NEW if old is None else REMOVED if new is None else _change_between(old, new)
    return {
        **{name: latest[name] for name in ("scv", "kind", "submitter_id", "submitter", "condition")},
        "change": change,
        "substantive": change != VERSION_ONLY,
        "condition_before": was.get("condition"),
        "variation_id_before": was.get("variation_id"),
        "before": _shown(old),
        "after": _shown(new),
        **{
            f"{name}_{side}": row.get(name)
            for name in ("version", "review_status", "stars")
            for side, row in (("before", was), ("after", now))
        },
    }


def _change_between(old: Record, new: Record) -> str:
    if _meaning(old) != _meaning(new):
        return RECLASSIFIED
    if old["stars"] != new["stars"]:
        return STARS_CHANGED
    return VERSION_ONLY if _substance(old) == _substance(new) else UPDATED


def _shown(row: Record | None) -> str | None:
    return with_assertion(row["classification"], assertion_of(row)) if row and row["classification"] else None


def _meaning(row: Record) -> tuple[object, ...]:
    terms = terms_in(row["kind"] or GERMLINE, row["classification"])
    return row["kind"], terms, *map(str.casefold, assertion_of(row))


def _substance(row: Record) -> Record:
    statement: Record = row["statement"]
    extensions = extension_values(statement) | dict.fromkeys(_BOOKKEEPING)
    # The dates of submission and creation, and the ids that hold the version, are left out.
    rest = {"contributions": statement["contributions"][-1], "hasEvidenceLines": None, "id": None}
    return statement | rest | {"extensions": extensions, "proposition": row["proposition"]}
