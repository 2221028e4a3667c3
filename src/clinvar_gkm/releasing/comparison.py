"""How a rebuilt release differs from the published one."""

import re
from dataclasses import dataclass, field

from clinvar_gkm.bundle.reader import Bundle, open_bundle
from clinvar_gkm.contracts import registry
from clinvar_gkm.deltas.diff import DeltaPaths, Full, write_delta
from clinvar_gkm.files import scratch_folder
from clinvar_gkm.releasing.opening import manifest_of
from clinvar_gkm.staging.folder import StagedRelease, digest_of
from clinvar_gkm.staging.workings import Workings
from clinvar_gkm.store.base import Store
from clinvar_gkm.store.index import LineIndex, Release, StoredFile
from clinvar_gkm.workers import Workers

# They hold timings.
_NEVER_THE_SAME = (registry.GATE_REPORT, registry.REPORT_PAGE)


@dataclass
class Difference:
    same_content: bool
    # Paths in the line's folder.
    same_files: list[str] = field(default_factory=list)
    other_files: list[str] = field(default_factory=list)
    # By section, in words. Empty if the content is the same.
    sections: dict[str, str] = field(default_factory=dict)


def as_staged_on(index: LineIndex, release: Release) -> LineIndex | None:
    """The index as this release found it, or None if it had no baseline or retention has removed that."""
    earlier = [each for each in index.releases if each.release < release.release]
    if not earlier or earlier[-1].full is None:
        return None
    # A release becomes a month's full only when the next is committed. The line's first is one at once.
    first, *later = index.datasets.monthly
    monthly = [first, *(each for each in later if each.source_release < earlier[-1].release)]
    datasets = index.datasets.model_copy(update={"monthly": monthly})
    return index.model_copy(update={"releases": earlier, "datasets": datasets})


def compare(staged: StagedRelease, store: Store, published: Release, workers: Workers) -> Difference:
    """Only the files that both have are compared: retention removes some, and a delta needs its baseline."""
    difference = Difference(staged.manifest.content_sha256 == published.content_sha256)
    # Without the baseline, the manifest lacks what it said of it.
    has_baseline = staged.manifest.baseline_release == published.baseline_release
    skipped = _NEVER_THE_SAME if has_baseline else (*_NEVER_THE_SAME, registry.RELEASE_MANIFEST)
    for file in published.files():
        path = re.sub(r"^attempt-\d+/", "", file.path.removeprefix(f"{staged.manifest.line}/"))
        if registry.artifact_at(path) not in skipped and (staged.folder / path).exists():
            same = digest_of(staged.folder / path).sha256 == file.sha256
            (difference.same_files if same else difference.other_files).append(path)
    if not difference.same_content:
        difference.sections = (
            _changed_records(staged, store, published, published.full, workers)
            if published.full
            else _changed_counts(manifest_of(store, published).records, staged.manifest.records)
        )
    return difference


def _changed_records(
    staged: StagedRelease, store: Store, published: Release, full: StoredFile, workers: Workers
) -> dict[str, str]:
    with scratch_folder(Workings(staged.folder).scratch) as scratch:
        paths = DeltaPaths(scratch / "delta.json.gz", scratch / "manifest.json", scratch / "log.parquet")
        new = Full(Bundle.framed(staged.path(registry.FULL)), staged.manifest.content_sha256, None)
        fetched = store.link_or_download(full.path, scratch / full.name, size=full.size, sha256=full.sha256)
        with open_bundle(fetched, scratch) as old:
            delta = write_delta(Full(old, published.content_sha256, None), new, paths, workers)
    return {
        name: f"{changes.added:,} added, {changes.updated:,} updated, {len(changes.deleted):,} deleted"
        for name, changes in delta.sections.items()
        if changes.added or changes.updated or changes.deleted
    }


def _changed_counts(before: dict[str, int], after: dict[str, int]) -> dict[str, str]:
    return {
        name: f"{after.get(name, 0):,} records, from {before.get(name, 0):,}"
        for name in before | after
        if before.get(name) != after.get(name)
    }
