"""NCBI's weekly releases, as the step `vcv` finds them and the variable `release` picks one."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.inputs.configuration import Configuration, Selection
from clinvar_gkm.inputs.listing import parse_date
from clinvar_gkm.inputs.manifest import Snapshot
from clinvar_gkm.inputs.snapshots import SnapshotStore
from clinvar_gkm.inputs.taking import offered_names, plan, run_jobs

_NAME_LAG = timedelta(days=1)


@dataclass(frozen=True)
class WeeklyRelease:
    name: str
    # From the name. The date inside the file names the release, and can be a day earlier.
    dated: date

    def is_after(self, published: date | None) -> bool:
        """Whether this is a later release than the one with the date `published` inside it."""
        return published is None or self.dated > published + _NAME_LAG


def weekly_releases(
    config: Path | None = None, variables: Mapping[str, str] | None = None
) -> list[WeeklyRelease]:
    """What NCBI offers now, oldest first, with no download. Empty at the start of a month."""
    configuration = Configuration(config, variables)
    found = offered_names(configuration, "vcv")
    if "date" not in configuration.steps["vcv"].offered_values():
        raise ClinvarGkmError(f"{configuration.path}: step 'vcv' needs a (?P<date>...) group in its pattern.")
    return [WeeklyRelease(match.string, parse_date(match["date"])) for match in found]


def take_release(
    release: WeeklyRelease,
    snapshots: SnapshotStore,
    selection: Selection | None = None,
    config: Path | None = None,
    variables: Mapping[str, str] | None = None,
) -> Snapshot:
    """Snapshot one weekly release, with its RCV partner and the other chosen steps."""
    configuration = Configuration(config, {**(variables or {}), "release": release.dated.isoformat()})
    jobs = plan(configuration, selection or Selection())
    if not any(job.step.role == "vcv" and job.values.get("name") == release.name for job in jobs):
        raise ClinvarGkmError(
            f"The chosen steps of {configuration.path} do not take {release.name}. "
            "Step 'vcv' must run, with `near: ${release}`."
        )
    return run_jobs(jobs, snapshots)
