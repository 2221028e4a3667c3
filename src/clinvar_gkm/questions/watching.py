"""`watch`: one digest of what changed for a list of variants, with what matters most first."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from clinvar_gkm.mirror.source import Location, Period, Source
from clinvar_gkm.questions.changes import (
    REVERTED,
    NetChange,
    Step,
    meaning,
    net_changes,
    net_submission_changes,
)
from clinvar_gkm.questions.database import Database, of_variations, open_database
from clinvar_gkm.questions.entries import Entries, Matched, Unmatched, match_entries
from clinvar_gkm.questions.resolving import containing
from clinvar_gkm.tables.reclassifications import NEW, RECLASSIFIED, REMOVED, STARS_CHANGED
from clinvar_gkm.vocabulary import GERMLINE, is_pathogenic


class Group(StrEnum):
    """The parts of a digest, in order."""

    INTO_PATHOGENIC = "Into pathogenic"
    OUT_OF_PATHOGENIC = "Out of pathogenic"
    CROSSED_AND_BACK = "Into or out of pathogenic, and back"
    RECLASSIFIED = "Reclassified"
    SUBMISSION = "Pathogenic submissions"
    CONDITION = "Changed for one condition"
    STARS_CHANGED = "Stars changed"
    NEW = "Newly in ClinVar"
    REMOVED = "Removed from ClinVar"
    REVERTED = "Changed, and changed back"


_GROUPS = {
    RECLASSIFIED: Group.RECLASSIFIED,
    STARS_CHANGED: Group.STARS_CHANGED,
    NEW: Group.NEW,
    REMOVED: Group.REMOVED,
    REVERTED: Group.REVERTED,
}


@dataclass(frozen=True)
class Finding(NetChange):
    group: Group
    # `variation`, `condition` or `submission`.
    level: str
    # The list's entries that name the variation.
    entries: list[str]
    # ClinVar's germline classification of the variation as a whole, at the period's end.
    germline_now: str | None


@dataclass(frozen=True)
class Digest:
    since: date
    until: date
    releases: list[date]
    covers: str
    entries: int
    entries_matched: int
    variations: int
    changes: list[Finding]
    unmatched: list[Unmatched]
    notes: list[str]


def watch(
    entries: Entries,
    source: Location | Source,
    *,
    since: date | None = None,
    until: date | None = None,
    assembly: str | None = None,
    reference: Location | None = None,
    column: str | None = None,
    sheet: str | None = None,
) -> Digest:
    """`entries` is the path of a list or a VCF, or the ids themselves. By default, the newest release."""
    with open_database(source) as database:
        period = database.source.period(since, until)
        # What has been removed at any time since is still to be matched.
        matched = match_entries(
            database, entries, database.source.period(period.since), assembly, reference, column, sheet
        )
        variations = len(matched.labels)
        _add_haplotypes(database, matched)
        findings = sorted(_findings(database, period, matched), key=_order)
    missed = [str(day) for entry in period.releases for day in entry.missed_releases]
    if missed:
        matched.notes.append(
            f"The store skipped {', '.join(missed)}. A move that lasted only that long is not seen."
        )
    return Digest(
        period.since,
        period.until,
        [entry.release for entry in period.releases],
        str(period),
        matched.entries,
        matched.matched,
        variations,
        findings,
        matched.unmatched,
        matched.notes,
    )


def _add_haplotypes(database: Database, matched: Matched) -> None:
    """An allele may be classified only as part of a haplotype or genotype."""
    direct = set(matched.labels)
    for part, whole in containing(database, direct):
        if whole not in direct:
            matched.labels[whole] += (f"{label} (as part of it)" for label in matched.labels[part])


def _order(finding: Finding) -> tuple[object, ...]:
    return list(Group).index(finding.group), finding.level != "variation", finding.genes, finding.variation_id


def _findings(database: Database, period: Period, matched: Matched) -> Iterator[Finding]:
    source, ids = database.source, matched.labels.keys()
    by_variation: dict[int, list[NetChange]] = defaultdict(list)
    for change in net_changes(source, period, ids):
        by_variation[change.variation_id].append(change)
    for change in net_submission_changes(source, period, ids):
        if any(change.pathogenic_path()):
            by_variation[change.variation_id].append(change)
    current = database.tuples(
        f"SELECT variation_id, name, genes, germline_classification FROM {database.table('variants')} "
        f"WHERE {of_variations(by_variation)}"
    )
    identities = {
        number: ({"name": name, "genes": genes}, germline) for number, name, genes, germline in current
    }
    # A digest of an earlier week must not depend on what happened afterwards.
    at_the_end = {
        later.variation_id: later.before
        for later in net_changes(source, source.period(period.until), by_variation)
        if later.accession is None and later.kind == GERMLINE
    }
    for number, changes in by_variation.items():
        identity, newest = identities.get(number, ({}, None))
        germline = at_the_end.get(number, newest)
        entries = list(dict.fromkeys(matched.labels[number]))
        for change, group in _worth_telling(changes, is_pathogenic(germline or "")):
            values = vars(change) | identity
            yield Finding(**values, group=group, level=_level(change), entries=entries, germline_now=germline)


def _level(change: NetChange) -> str:
    if change.accession is None:
        return "variation"
    return "submission" if change.accession.startswith("SCV") else "condition"


def _worth_telling(changes: list[NetChange], pathogenic_now: bool) -> Iterator[tuple[NetChange, Group]]:
    """One variation's changes, less those that only repeat what the change to its aggregate says."""
    wholes = {change.kind: change for change in changes if _level(change) == "variation"}
    for change in wholes.values():
        yield change, _crossing(change) or _GROUPS[change.change]
    conditions = [change for change in changes if _level(change) == "condition"]
    for change in conditions:
        whole = wholes.get(change.kind)
        if not (_repeats(change, whole, pathogenic_now) or _is_renumbered(change, conditions)):
            # A further condition of a variation that is pathogenic anyway is no move.
            is_move = not pathogenic_now or bool(change.before and change.after)
            yield change, (is_move and _crossing(change)) or Group.CONDITION
    whole = wholes.get(GERMLINE)
    for change in (change for change in changes if _level(change) == "submission"):
        if not (whole and (whole.change == REMOVED or _explains(whole, change))):
            yield change, Group.SUBMISSION


def _crossing(change: NetChange) -> Group | None:
    path = change.pathogenic_path()
    if path[0] != path[-1]:
        return Group.INTO_PATHOGENIC if path[-1] else Group.OUT_OF_PATHOGENIC
    return Group.CROSSED_AND_BACK if change.crossed_pathogenic else None


def _repeats(change: NetChange, whole: NetChange | None, pathogenic_now: bool) -> bool:
    if whole is None:
        return False
    if whole.change == REMOVED or (whole.change == NEW and len(whole.steps) == 1 and len(change.steps) == 1):
        return whole.change == REMOVED or pathogenic_now or not change.crossed_pathogenic
    told = {_move(whole.kind, step) for step in whole.steps}
    return all(_move(change.kind, step) in told for step in change.steps)


def _move(kind: str | None, step: Step) -> tuple[object, ...]:
    return step.release, meaning(kind, step.before), meaning(kind, step.after)


def _is_renumbered(change: NetChange, conditions: list[NetChange]) -> bool:
    """ClinVar sometimes gives the same classification of the same condition a new RCV."""

    def mirrors(other: NetChange) -> bool:
        return (other.kind, other.condition) == (change.kind, change.condition) and all(
            (meaning(one.kind, one.before), one.stars_before)
            == (meaning(two.kind, two.after), two.stars_after)
            for one, two in ((change, other), (other, change))
        )

    comes_or_goes = len(change.steps) == 1 and not (change.before and change.after)
    return comes_or_goes and any(mirrors(other) for other in conditions if other is not change)


def _explains(whole: NetChange, submission: NetChange) -> bool:
    """Whether the aggregate changed in the same releases, and to the same side of pathogenic."""
    sides = {step.release: side for step, side in zip(whole.steps, whole.pathogenic_path()[1:], strict=True)}
    own = zip(submission.steps, submission.pathogenic_path()[1:], strict=True)
    return all(sides.get(step.release) == side for step, side in own)
