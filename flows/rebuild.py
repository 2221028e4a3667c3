"""The `rebuild` flow: a published release again, from its snapshot alone. It never changes the store."""

import shutil
from datetime import date
from pathlib import Path

from clinvar_gkm.flows.failures import report_crash, reporting_failure
from clinvar_gkm.flows.maintainer import step, tell
from clinvar_gkm.flows.staging import Candidate, set_up, stage_release
from clinvar_gkm.tasks.staging import compare_with_published
from clinvar_gkm.tasks.workers import flow_workers
from prefect import flow
from prefect.runtime import deployment

from clinvar_gkm.releasing import preflight
from clinvar_gkm.releasing.area import discard, folder_in, held
from clinvar_gkm.releasing.comparison import Difference, as_staged_on
from clinvar_gkm.releasing.history import published_release
from clinvar_gkm.releasing.opening import manifest_of, opened, snapshot_of
from clinvar_gkm.staging.manifest import ReleaseManifest
from clinvar_gkm.store.index import read_line


@flow(name="rebuild", on_crashed=[report_crash])
def rebuild(
    release: date | None = None,
    store: str | None = None,
    dry_run: bool = False,
    output: Path | None = None,
    line: str | None = None,
    exceptions: Path | None = None,
    workers: int | None = None,
    staging: Path | None = None,
    snapshots: str | None = None,
) -> Difference:
    """Rebuild a published release from its snapshot, and say how the result differs.

    Args:
        release: Its date. By default the newest.
        store: Where it is published. By default CLINVAR_GKM_STORE.
        dry_run: Only compare: run no gate, and keep no files.
        output: A new folder for the files. By default they stay in the staging folder.
        line: The line that it is in. By default the current one.
        exceptions: A YAML list of accepted plausibility exceptions. By default CLINVAR_GKM_EXCEPTIONS.
        workers: Worker processes. By default one for each core.
        staging: Where releases are staged. By default CLINVAR_GKM_STAGING.
        snapshots: Where snapshots are kept. By default CLINVAR_GKM_SNAPSHOTS.
    """
    with reporting_failure() as subject:
        if deployment.id:
            preflight.check_absolute(staging=staging, output=output)
        source = preflight.named_store(store)
        subject.store = source.location
        preflight.check_output_folder(output, source, dry_run)
        setup = set_up(source, staging, snapshots, workers, exceptions)
        index = read_line(source, line)
        entry = published_release(source, index, release)
        subject.release, published = entry.release, manifest_of(source, entry)
        snapshot, before = snapshot_of(published, setup.snapshots), as_staged_on(index, entry)
        if entry.baseline_release and not before:
            tell(f"The store no longer keeps the full of {entry.baseline_release}, so no delta is rebuilt.")
        folder = folder_in(setup.area / ("dry-run" if dry_run else "rebuilt"), entry.release, snapshot.id)
        with held(folder, step), opened(setup.snapshots, snapshot, setup.area, verify=True) as sources:
            # Reusing an earlier run's stages would prove nothing.
            discard(folder)
            candidate = Candidate(
                entry.release, snapshot, sources, folder, index.line, before, entry.missed_releases
            )
            try:
                staged = stage_release(setup, candidate, gated=not dry_run)
                with flow_workers(workers, sources.size()) as pool:
                    difference = compare_with_published(staged, source.location, entry, pool)
            finally:
                if dry_run:
                    discard(folder)
            if output:
                output.mkdir(parents=True, exist_ok=True)
                for child in list(folder.iterdir()):
                    shutil.move(child, output)
                discard(folder)
        tell(_in_words(difference, published, staged.manifest))
        tell(
            "This was a dry run, and no files were kept."
            if dry_run
            else f"The files are in {output or folder}"
        )
        return difference


def _in_words(difference: Difference, published: ReleaseManifest, rebuilt: ReleaseManifest) -> str:
    verdict = "the same content as" if difference.same_content else "other content than"
    lines = [
        f"Release {published.release}, rebuilt from snapshot {published.snapshot}, "
        f"has {verdict} was published.",
        *(f"  {section:<34}{change}" for section, change in difference.sections.items()),
        f"{len(difference.same_files)} files have the same bytes, and {len(difference.other_files)} differ.",
        *(f"  {path}" for path in difference.other_files),
    ]
    if published.code_version != rebuilt.code_version:
        lines.append(
            f"It was published by clinvar-gkm {published.code_version}, and this is {rebuilt.code_version}. "
            "Manifests name the version."
        )
    if not difference.same_content:
        lines.append("To correct the published data, run: clinvar-gkm backfill")
    return "\n".join(lines)
