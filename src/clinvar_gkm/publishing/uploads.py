"""Uploading a release's files, none of which is ever overwritten.

A file's usual path may already hold other bytes: those of a publisher that was killed, or of one that
is running now and may yet win. No condition can tell the two apart, so neither is touched. That
folder's files go under `attempt-2/` instead, the index names them there, and whatever it does not name
is removed after the commit. A folder's files stay together, because they refer to each other by name.
"""

import re
from datetime import date
from itertools import groupby
from pathlib import PurePosixPath

from clinvar_gkm.contracts import registry
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.progress import Advance, progress
from clinvar_gkm.publishing.lines import now
from clinvar_gkm.staging.folder import StagedRelease
from clinvar_gkm.staging.manifest import FileDigest, ReleaseManifest
from clinvar_gkm.store.base import Headers, Store
from clinvar_gkm.store.errors import ConflictError
from clinvar_gkm.store.index import Release, StoredFile
from clinvar_gkm.store.writes import upload

# Thirty days rather than a year, so that a withdrawn file leaves the caches that cannot be purged.
IMMUTABLE = "public, max-age=2592000, immutable"
_MOST_ATTEMPTS = 100


def release_of(path_in_line: str) -> date | None:
    """The release that a path belongs to, or None if it is not one of a release's paths."""
    path = re.sub(r"^attempt-\d+/", "", path_in_line)
    day = re.search(r"(\d{4})-(\d\d)-?(\d\d)", path)
    try:
        return date(*map(int, day.groups())) if day and registry.artifact_at(path) else None
    except ValueError:
        return None


def check_complete(staged: StagedRelease, files: dict[str, FileDigest]) -> None:
    manifest = staged.manifest
    if stray := [path for path in files if release_of(path) != manifest.release]:
        raise ClinvarGkmError(f"{staged.folder}: {stray[0]} is not a file of release {manifest.release}.")
    needed = [registry.FULL, registry.FULL_CHECKSUM]
    if manifest.baseline_release:
        needed += [registry.DELTA, registry.DELTA_CHECKSUM, registry.DELTA_MANIFEST]
    if missing := [path for artifact in needed if (path := artifact.path(manifest.release)) not in files]:
        raise ClinvarGkmError(f"{staged.folder} lacks {missing[0]}. Stage the release again.")


def upload_release(staged: StagedRelease, files: dict[str, FileDigest], store: Store) -> Release:
    """Upload and check every file, and return the index entry that would commit them."""
    # Reports hold timings. With them last, a release staged anew after a kill seldom meets other bytes.
    paths = sorted(files, key=lambda path: (path.startswith("reports/"), path))
    stored: dict[str, StoredFile] = {}
    with progress("Publishing", sum(digest.size for digest in files.values())) as advance:
        for _, together in groupby(paths, key=lambda path: PurePosixPath(path).parent):
            group = {path: files[path] for path in together}
            stored |= _upload_together(staged, group, store, advance)
    return _entry(staged.manifest, stored)


def _upload_together(
    staged: StagedRelease, group: dict[str, FileDigest], store: Store, advance: Advance
) -> dict[str, StoredFile]:
    line = staged.manifest.line
    for folder in (line, *(f"{line}/attempt-{number}" for number in range(2, _MOST_ATTEMPTS + 1))):
        stored = {path: StoredFile(path=f"{folder}/{path}", **dict(group[path])) for path in group}
        try:
            for path, digest in group.items():
                artifact = registry.artifact_at(path)
                assert artifact, "check_complete has seen every path"
                headers = Headers(artifact.content_type, IMMUTABLE)
                upload(store, stored[path].path, staged.folder / path, digest, headers)
                advance(digest.size)
            return stored
        except ConflictError:
            continue
    raise ClinvarGkmError(
        f"{_MOST_ATTEMPTS} attempts at {store.url(f'{line}/{min(group)}')} have left other content behind. "
        f"Stop all publishers, remove the files of {staged.manifest.release} there, and publish again."
    )


def _entry(manifest: ReleaseManifest, stored: dict[str, StoredFile]) -> Release:
    rest = dict(stored)

    def take(artifact: registry.Artifact) -> StoredFile | None:
        return rest.pop(artifact.path(manifest.release), None)

    def take_tables(artifact: registry.Artifact) -> dict[str, StoredFile]:
        return {PurePosixPath(path).stem: rest.pop(path) for path in stored if artifact.matches(path)}

    return Release(
        release=manifest.release,
        published_at=now(),
        schema_version=manifest.schema_version,
        code_version=manifest.code_version,
        content_sha256=manifest.content_sha256,
        baseline_release=manifest.baseline_release,
        baseline_content_sha256=manifest.baseline_content_sha256,
        counts=manifest.changes,
        missed_releases=manifest.missed_releases,
        manifest=rest.pop(registry.RELEASE_MANIFEST.path(manifest.release)),
        full=take(registry.FULL),
        full_checksum=take(registry.FULL_CHECKSUM),
        delta=take(registry.DELTA),
        delta_checksum=take(registry.DELTA_CHECKSUM),
        delta_manifest=take(registry.DELTA_MANIFEST),
        tables=take_tables(registry.TABLE),
        change_tables=take_tables(registry.CHANGE_TABLE),
        reports={file.name: file for file in rest.values()},
    )
