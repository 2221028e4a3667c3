"""The event that tells consumers of a release. It is made from the index, so it cannot precede the commit."""

from datetime import date, datetime
from typing import Self
from uuid import UUID

from clinvar_gkm.documents import Document
from clinvar_gkm.publishing.release import main_files
from clinvar_gkm.staging.manifest import ChangeCounts
from clinvar_gkm.store.index import LineIndex, Release, StoredFile, line_index_path

DELTA_PUBLISHED = "clinvar-gkm.delta-published"
RELEASE_STAGED = "clinvar-gkm.release-staged"
RELEASE_FAILED = "clinvar-gkm.release-failed"


class LocatedFile(StoredFile, frozen=True):
    url: str


class DeltaPublished(Document):
    # The same each time that the event is sent, and to every recipient.
    id: UUID
    release: date
    # These three are None for a line's first release, which has no delta.
    baseline_release: date | None
    baseline_content_sha256: str | None
    counts: ChangeCounts | None
    content_sha256: str
    missed_releases: list[date]
    schema_version: str
    published_at: datetime
    # The store's public address if it has one, and otherwise its location.
    store: str
    line: str
    index: str
    files: dict[str, LocatedFile]

    @classmethod
    def of(cls, release: Release, index: LineIndex, location: str) -> Self:
        store = index.base_url or location
        return cls(
            **{name: value for name, value in release if name in cls.model_fields},
            id=release.id,
            store=store,
            line=index.line,
            index=f"{store}/{line_index_path(index.line)}",
            files={
                role: LocatedFile(**dict(file), url=f"{store}/{file.path}")
                for role, file in main_files(release).items()
            },
        )


class ReleaseStaged(Document):
    release: date
    baseline_release: date | None
    counts: ChangeCounts | None
    content_sha256: str
    missed_releases: list[date]
    snapshot: str | None
    line: str
    store: str
    # On the machine that staged it.
    folder: str
    report: str


class ReleaseFailed(Document):
    # None where the run did not get far enough to know.
    release: date | None = None
    store: str | None = None
    flow: str | None
    flow_run: str | None
    cause: str
