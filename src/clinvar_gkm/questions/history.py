"""`history`: every change to a variation and its submissions, release by release.

The change tables say how classifications moved. The change log says which records changed, and their
states before and after are then looked up in the deltas and fulls.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date

from clinvar_gkm.bundle.sections import PROPOSITIONS, SECTIONS
from clinvar_gkm.mirror.source import Location, Period, Source
from clinvar_gkm.questions.database import Database, Row, among, open_database
from clinvar_gkm.questions.differences import FieldChange, differences
from clinvar_gkm.questions.identifiers import Identifier, Kind
from clinvar_gkm.questions.past_records import PastRecords, State
from clinvar_gkm.questions.resolving import identifier_of, resolve
from clinvar_gkm.questions.showing import NotFoundError

# The variation's key, or the accession, that a row of the change log belongs to.
_OWNER = "CASE section WHEN 'variation' THEN pk ELSE regexp_extract(pk, '[RSV]CV[0-9]{9}') END"
# A key less its version, which is the same for a record and its successor.
_LINEAGE = r"regexp_replace(pk, '(CV[0-9]{9})\.[0-9]+', '\1')"
_MOVE = 'variation_id, name, change, kind, condition, "before", "after", stars_before, stars_after'


@dataclass(frozen=True)
class Move:
    """A row of `reclassifications` or `submission_changes`."""

    variation_id: int
    name: str
    change: str
    kind: str | None
    condition: str | None
    before: str | None
    after: str | None
    stars_before: int | None
    stars_after: int | None
    # The RCV or SCV. None for the variation as a whole.
    accession: str | None
    submitter: str | None


@dataclass(frozen=True)
class RecordChange:
    section: str
    key: str
    # `added`, `removed` or `updated`. A new version of an accession is one update.
    change: str
    # For an update: None if either state is not to be had.
    fields: list[FieldChange] | None
    # The members that differ, as far as the change log names them.
    changed_fields: list[str]


@dataclass(frozen=True)
class ReleaseChanges:
    release: date
    baseline_release: date | None
    classifications: list[Move]
    records: list[RecordChange]


@dataclass(frozen=True)
class History:
    query: str
    variation_ids: list[int]
    since: date
    until: date
    covers: str
    # Oldest first, and only those with a change.
    releases: list[ReleaseChanges]
    notes: list[str]


def history(
    identifier: str | int,
    source: Location | Source,
    *,
    since: date | None = None,
    statements: bool = False,
    download: bool = False,
    assembly: str | None = None,
    reference: Location | None = None,
) -> History:
    """An RCV's or SCV's history is of that accession alone. `statements` adds the recomputed aggregates."""
    text = str(identifier)
    wanted = identifier_of(text)
    with open_database(source) as database:
        whole = database.source.whole_history()
        period = database.source.period(since) if since else whole
        resolved = resolve(database, [wanted], whole, assembly, reference)
        notes = [f"{text}: {resolved.remarks[wanted]}."] if wanted in resolved.remarks else []
        if not (ids := resolved.found.get(wanted)):
            absent = f"{text} ({wanted.kind}) is in no release from {whole.since} to {whole.until}."
            raise NotFoundError(" ".join([absent, *notes]))
        releases = []
        if period.releases:
            past = PastRecords(database, download)
            moves = _moves(database, period, wanted, ids)
            records = _record_changes(
                database, whole, period, _owners(database, whole, wanted, ids, statements), past
            )
            releases = [
                ReleaseChanges(
                    entry.release, entry.baseline_release, moves[entry.release], records[entry.release]
                )
                for entry in period.releases
                if moves[entry.release] or records[entry.release]
            ]
            notes += (f"Some records' fields cannot be shown. {why}" for why in sorted(past.obstacles))
    return History(text, sorted(ids), period.since, period.until, str(period), releases, notes)


def _submitted_on(ids: Collection[int]) -> str:
    return f"({among('variation_id', ids)} OR {among('variation_id_before', ids)})"


def _moves(
    database: Database, period: Period, wanted: Identifier, ids: Collection[int]
) -> dict[date, list[Move]]:
    only = among("accession", [wanted.key]) if wanted.kind in (Kind.RCV, Kind.SCV) else "true"
    moves = defaultdict(list)
    for release, *values in database.tuples(f"""
        FROM (
            SELECT compare_release, {_MOVE}, rcv AS accession, NULL AS submitter
            FROM {database.changes("reclassifications", period)} WHERE {among("variation_id", ids)}
            UNION ALL
            SELECT compare_release, {_MOVE}, scv, submitter
            FROM {database.changes("submission_changes", period)} WHERE {_submitted_on(ids)}
        ) WHERE {only} ORDER BY variation_id, accession NULLS FIRST, kind
    """):
        moves[release].append(Move(*values))
    return moves


def _owners(
    database: Database, whole: Period, wanted: Identifier, ids: Collection[int], statements: bool
) -> set[str]:
    if wanted.kind in (Kind.RCV, Kind.SCV):
        return {wanted.key}
    chosen = among("variation_id", ids)
    submitted = database.changes("submission_changes", whole)
    reclassified = database.changes("reclassifications", whole)
    queries = [
        f"SELECT scv FROM {database.table('submissions')} WHERE {chosen}",
        f"SELECT scv FROM {submitted} WHERE {_submitted_on(ids)}",
    ]
    owners = {f"clinvar:{each}" for each in ids}
    if statements:
        owners |= {f"VCV{each:09}" for each in ids}
        queries += (
            f"SELECT unnest(rcv_classifications).rcv FROM {database.table('variants')} WHERE {chosen}",
            f"SELECT rcv FROM {reclassified} WHERE {chosen} AND rcv IS NOT NULL",
        )
    return owners.union(database.values(" UNION ".join(queries)))


def _record_changes(
    database: Database, whole: Period, period: Period, owners: set[str], past: PastRecords
) -> dict[date, list[RecordChange]]:
    """The whole log is read, since it says which release wrote the state that a later one replaced."""
    sections = among("section", ["variation", "scv", "vcv", "rcv", "evidenceLine", *PROPOSITIONS])
    rows = database.rows(f"""
        SELECT *, {_LINEAGE} AS lineage,
            lag(compare_release) OVER same_key AS written, lead(compare_release) OVER same_key AS replaced
        FROM {database.changes("gkm_change_log", whole)} WHERE {sections} AND {among(_OWNER, owners)}
        WINDOW same_key AS (PARTITION BY section, pk ORDER BY compare_release)
    """)
    together = defaultdict(list)
    for row in rows:
        if row["compare_release"] > period.since:
            together[row["compare_release"], SECTIONS.index(row["section"]), row["lineage"]].append(row)
    changes: dict[date, list[RecordChange]] = defaultdict(list)
    for (release, *_), group in sorted(together.items()):
        changes[release].append(_record_change(group, past))
    return changes


def _record_change(rows: list[Row], past: PastRecords) -> RecordChange:
    old, new = next(_states(rows, "old"), None), next(_states(rows, "new"), None)
    section, named = rows[0]["section"], rows[0]["changed_fields"]
    if not (old and new):
        return RecordChange(section, rows[0]["pk"], "added" if new else "removed", [], named)
    before = past.get(old)
    after = past.get(new) if before else None
    return RecordChange(
        section, new.key, "updated", differences(before, after) if before and after else None, named
    )


def _states(rows: list[Row], side: str) -> Iterator[State]:
    span = ("written", "compare_release") if side == "old" else ("compare_release", "replaced")
    for row in rows:
        if digest := row[f"{side}_hash"]:
            yield State(row["section"], row["pk"], digest, row[span[0]], row[span[1]])
