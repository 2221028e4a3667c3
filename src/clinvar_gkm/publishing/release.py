"""Publishing one staged release: upload and check its files, then commit by one write of the line's index."""

from dataclasses import dataclass

from clinvar_gkm.contracts import registry
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.publishing import lines, rules
from clinvar_gkm.publishing.upkeep import tidy
from clinvar_gkm.publishing.uploads import check_complete, upload_release
from clinvar_gkm.settings import PublishingSettings
from clinvar_gkm.staging.folder import StagedRelease
from clinvar_gkm.staging.manifest import ReleaseManifest
from clinvar_gkm.store.base import Store
from clinvar_gkm.store.errors import MissingError
from clinvar_gkm.store.index import LineIndex, Release, StoredFile, line_index_path, read_root


@dataclass(frozen=True)
class Publication:
    # False if the store already had this release.
    published: bool
    line: str
    release: Release
    # Where its main files are: `index`, `full`, `delta`, `report`...
    locations: dict[str, str]
    removed: list[str]
    # Upkeep that failed after the commit. The release stands, and the next run does it.
    unfinished: list[str]


def main_files(release: Release) -> dict[str, StoredFile]:
    files = {
        "full": release.full,
        "delta": release.delta,
        "delta_manifest": release.delta_manifest,
        "change_log": release.change_tables.get("gkm_change_log"),
        "manifest": release.manifest,
        "report": release.reports.get(registry.REPORT_PAGE.template.rpartition("/")[2]),
    }
    return {role: file for role, file in files.items() if file}


def check_publishable(manifest: ReleaseManifest, store: Store, *, backfill: bool = False) -> Release | None:
    """The store's entry if it has this release already, or None if it would take it. Otherwise a refusal.

    This writes nothing, so it can be asked before a maintainer is.
    """
    root = read_root(store)
    current = root.current if root else registry.FIRST_LINE
    may_be_new = backfill and root and lines.revision_of(manifest.line) > lines.revision_of(current)
    if manifest.line != current and not may_be_new:
        raise rules.RefusedError(
            f"Release {manifest.release} was staged for the line {manifest.line}, and the current line of "
            f"{store.location} is {current}. Stage it again: clinvar-gkm release"
        )
    index = lines.find_line(store, manifest.line)
    if index is None and root and manifest.line == current:
        raise MissingError(
            f"{store.url(line_index_path(current))} is missing, though the root index names it. Restore it."
        )
    empty = LineIndex(
        line=manifest.line, schema_version=manifest.schema_version, updated_at=lines.now(), releases=[]
    )
    return rules.already_published(index or empty, manifest)


def publish(
    staged: StagedRelease, store: Store, *, backfill: bool = False, settings: PublishingSettings | None = None
) -> Publication:
    """Publish what the gate passed. It is safe to repeat, to kill, and to run twice at once.

    With `backfill`, the release may be for a new line, which readers do not see until `switch_line`.
    """
    settings = settings or PublishingSettings.load()
    files = staged.passed_files()
    # What the gate passed is the manifest on disk, which need not be the one that the caller holds.
    staged = StagedRelease.open(staged.folder)
    check_complete(staged, files)
    manifest, line = staged.manifest, staged.manifest.line
    ours = None
    release = check_publishable(manifest, store, backfill=backfill)
    if release is None:
        lines.open_line(store, line, manifest.schema_version, settings)
        try:
            ours = upload_release(staged, files, store)
            release = _commit(store, manifest, ours, settings)
        except ClinvarGkmError:
            # If a rival has won, and perhaps removed our files meanwhile, that is the cause to report.
            release = _after_failure(store, manifest, backfill, settings)
            if release is None:
                raise
    upkeep = tidy(store, line, settings)
    paths = {"index": line_index_path(line)} | {role: file.path for role, file in main_files(release).items()}
    return Publication(
        published=ours is not None and ours.published_at == release.published_at,
        line=line,
        release=release,
        locations={role: store.url(path) for role, path in paths.items()},
        removed=upkeep.removed,
        unfinished=upkeep.unfinished,
    )


def _after_failure(
    store: Store, manifest: ReleaseManifest, backfill: bool, settings: PublishingSettings
) -> Release | None:
    try:
        return check_publishable(manifest, store, backfill=backfill)
    except rules.RefusedError as refusal:
        tidy(store, manifest.line, settings)
        raise refusal from None


def _commit(store: Store, manifest: ReleaseManifest, ours: Release, settings: PublishingSettings) -> Release:
    """The entry that the index ends up with: ours, or that of a quicker rival with equal content."""
    committed = ours

    def add(index: LineIndex) -> LineIndex:
        nonlocal committed
        found = rules.already_published(index, manifest)
        committed = found or ours
        return index if found else rules.with_release(index, ours, settings)

    lines.update_line(store, manifest.line, add)
    return committed
