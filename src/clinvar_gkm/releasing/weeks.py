"""Which of NCBI's weeks come next, and which snapshot stands for each."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta

from clinvar_gkm.inputs.configuration import Configuration, Selection
from clinvar_gkm.inputs.listing import parse_date
from clinvar_gkm.inputs.manifest import Snapshot
from clinvar_gkm.inputs.weekly import WeeklyRelease

_WEEK = timedelta(days=7)
# NCBI's day of the week drifts by a day or two.
_DRIFT = timedelta(days=4)


def missed_weeks(baseline: date | None, release: date) -> list[date]:
    """The dates, a week apart, on which a release was due between these two."""
    if baseline is None:
        return []
    return [baseline + _WEEK * number for number in range(1, (release - baseline - _DRIFT) // _WEEK + 1)]


def weeks_due(weeks: Iterable[WeeklyRelease], published: date | None) -> list[WeeklyRelease]:
    """Oldest first. An empty store starts with the newest."""
    later = sorted({week for week in weeks if week.is_after(published)}, key=lambda week: week.dated)
    return later if published else later[-1:]


def weeks_kept(snapshots: Sequence[Snapshot], selection: Selection) -> dict[WeeklyRelease, Snapshot]:
    """The newest snapshot of each week that has the chosen steps. NCBI may have removed the week since."""
    steps = set(Configuration().choose(selection))
    found = ((snapshot.inputs["vcv"].values, snapshot) for snapshot in snapshots if "vcv" in snapshot.inputs)
    return {
        WeeklyRelease(values["name"], parse_date(values["date"])): snapshot
        for values, snapshot in found
        if set(snapshot.inputs) == steps and {"name", "date"} <= values.keys()
    }


def has_same_xml(one: Snapshot, other: Snapshot) -> bool:
    return all(one.by_role().get(role) == other.by_role().get(role) for role in ("vcv", "rcv"))
