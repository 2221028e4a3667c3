"""Tasks that list releases and take snapshots. The library retries and resumes each request itself."""

from collections.abc import Mapping
from pathlib import Path

from clinvar_gkm.tasks.progress import progress_artifacts
from prefect import get_run_logger, task
from prefect.artifacts import create_table_artifact
from prefect.cache_policies import NO_CACHE

from clinvar_gkm.inputs import taking, weekly
from clinvar_gkm.inputs.configuration import Configuration, Selection
from clinvar_gkm.inputs.manifest import Snapshot
from clinvar_gkm.inputs.snapshots import SnapshotStore


@task(name="list-weekly-releases", cache_policy=NO_CACHE)
def list_weekly_releases(
    config: Path | None = None, variables: Mapping[str, str] | None = None
) -> list[weekly.WeeklyRelease]:
    offered = weekly.weekly_releases(config, variables)
    get_run_logger().info("NCBI offers: %s", ", ".join(each.name for each in offered) or "no weekly release")
    return offered


@task(name="snapshot-inputs", cache_policy=NO_CACHE)
def snapshot_inputs(
    release: weekly.WeeklyRelease | None = None,
    snapshots: str | None = None,
    selection: Selection | None = None,
    config: Path | None = None,
    variables: Mapping[str, str] | None = None,
) -> Snapshot:
    """Run the chosen steps side by side, for one weekly release or else the newest."""
    store = SnapshotStore(snapshots)
    with progress_artifacts():
        if release:
            return _reported(weekly.take_release(release, store, selection, config, variables))
        return _reported(taking.take(Configuration(config, variables), selection or Selection(), store))


@task(name="snapshot-files", cache_policy=NO_CACHE)
def snapshot_files(files: Mapping[str, Path], snapshots: str | None = None) -> Snapshot:
    """Snapshot local files, by role."""
    with progress_artifacts():
        return _reported(taking.take_files(files, SnapshotStore(snapshots)))


def _reported(snapshot: Snapshot) -> Snapshot:
    rows = [
        {"step": name, "origin": each.origin, "bytes": each.raw.size, "sha256": each.raw.sha256}
        for name, each in snapshot.inputs.items()
    ]
    create_table_artifact(rows, key="input-snapshot", description=f"Snapshot {snapshot.id}")
    get_run_logger().info("Snapshot %s holds %s.", snapshot.id, ", ".join(snapshot.inputs))
    return snapshot
