"""A store's indexes: the root one names the lines, and each line's names its releases and their files.

They have upstream's members in upstream's shapes. A line's `releases` is our own and says everything:
`datasets`, `deltas` and `parquet` are derived from it. Every path is relative to the store's root,
and none that could lead out of a folder gets past these models.
"""

from collections.abc import Iterator
from datetime import date, datetime
from itertools import pairwise
from typing import Annotated, Any, Literal, Self
from uuid import NAMESPACE_URL, UUID, uuid5

from pydantic import AwareDatetime, BaseModel, Field, NonNegativeInt, StringConstraints, model_validator

from clinvar_gkm.contracts import registry
from clinvar_gkm.documents import Document
from clinvar_gkm.staging.manifest import ChangeCounts
from clinvar_gkm.store.base import Store
from clinvar_gkm.store.errors import MissingError

ROOT_INDEX = registry.INDEX.template

_PART = r"[A-Za-z0-9][A-Za-z0-9._-]*"
Name = Annotated[str, StringConstraints(pattern=f"^{_PART}$", max_length=200)]
StorePath = Annotated[str, StringConstraints(pattern=f"^{_PART}(/{_PART})*$", max_length=1000)]
Sha256 = Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]
Status = Literal["current", "frozen"]


class StoredFile(BaseModel, frozen=True):
    path: StorePath
    size: NonNegativeInt
    sha256: Sha256

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class Release(BaseModel):
    """One published release. Retention empties `full`, `full_checksum` and `tables`, and nothing else."""

    release: date
    published_at: AwareDatetime
    schema_version: str
    code_version: str
    content_sha256: Sha256
    # None for a line's first release, which has no delta.
    baseline_release: date | None = None
    baseline_content_sha256: Sha256 | None = None
    counts: ChangeCounts | None = None
    missed_releases: list[date] = []
    manifest: StoredFile
    full: StoredFile | None = None
    full_checksum: StoredFile | None = None
    delta: StoredFile | None = None
    delta_checksum: StoredFile | None = None
    delta_manifest: StoredFile | None = None
    # By table name, such as `variants` and `gkm_change_log`.
    tables: dict[Name, StoredFile] = {}
    change_tables: dict[Name, StoredFile] = {}
    # By file name, such as `report.html`.
    reports: dict[Name, StoredFile] = {}

    @property
    def id(self) -> UUID:
        """Names this publication in events and the feed. Another line's or store's has another id."""
        return uuid5(
            NAMESPACE_URL, f"{self.manifest.path} {self.content_sha256} {self.published_at.isoformat()}"
        )

    def files(self) -> Iterator[StoredFile]:
        for _, value in self:
            members = value.values() if isinstance(value, dict) else [value]
            yield from (member for member in members if isinstance(member, StoredFile))


class WeeklyFull(BaseModel):
    name: str
    path: StorePath
    size: int
    sha256: Sha256
    modified: datetime
    release: str
    # Upstream marks its `00-latest` copies with this, and there are none here.
    latest: bool = False


class MonthlyFull(WeeklyFull):
    source_release: date


class Datasets(BaseModel):
    monthly: list[MonthlyFull] = []
    weekly: list[WeeklyFull] = []


class Delta(BaseModel):
    release: date
    month: str
    # The folder.
    path: str
    manifest: StorePath
    bundle: StoredFile
    modified: datetime


class TableSet(BaseModel):
    # The folder.
    path: str
    manifest: StorePath
    source_release: date
    dataset: str
    build_date: date
    builder: str
    table_spec_version: str
    schema_version: str
    file_count: int
    size: int


class Withdrawal(BaseModel):
    at: datetime
    reason: str


class LineIndex(Document):
    description: str = "ClinVar as GA4GH GKM records: weekly fulls, deltas and Parquet tables"
    line: StorePath
    status: Status = "current"
    superseded_by: StorePath | None = None
    # Set as a backfill starts to switch readers from that line to this one.
    supersedes: StorePath | None = None
    schema_version: str
    updated_at: datetime
    base_url: str | None = None
    current_month: str | None = None
    latest_release: date | None = None
    notes: str = "Paths are relative to the store's root. Take them from this index, and check each hash."
    datasets: Datasets = Datasets()
    deltas: list[Delta] = []
    # Upstream moves old files here. Ours never move, so this stays empty.
    archives: dict[str, Any] = {}
    parquet: TableSet | None = None
    withdrawn: Withdrawal | None = None
    # Oldest first. Empty until the first release is committed, and once the line is withdrawn.
    releases: list[Release]

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if any(earlier.release >= later.release for earlier, later in pairwise(self.releases)):
            raise ValueError("its releases are not in order of date")
        return self

    @property
    def newest(self) -> Release | None:
        return self.releases[-1] if self.releases else None

    def find(self, release: date) -> Release | None:
        return next((entry for entry in self.releases if entry.release == release), None)

    def paths(self) -> set[str]:
        return {file.path for release in self.releases for file in release.files()}


class LineSummary(BaseModel, validate_by_name=True):
    line: StorePath
    major: int
    minor: int
    status: Status
    # The path of the newest release's bundle schema.
    bundle_schema: StorePath | None = Field(default=None, alias="schema")
    superseded_by: StorePath | None = None
    index: StorePath
    feed: StorePath
    withdrawn: Withdrawal | None = None


class RootIndex(Document):
    manifest_version: int = 2
    updated_at: datetime
    base_url: str | None = None
    current: StorePath
    # By the last part of the line's name, such as `1.2` and `1.2-r2`.
    versions: dict[str, LineSummary]


def line_index_path(line: str) -> str:
    return f"{line}/{registry.INDEX.template}"


def read_root(store: Store) -> RootIndex | None:
    """The root index, or None if nothing was ever published to the store."""
    try:
        return RootIndex.parse(store.read(ROOT_INDEX), store.url(ROOT_INDEX))
    except MissingError:
        return None


def read_line(store: Store, line: str | None = None) -> LineIndex:
    """A line's index; by default the current line's. Raises MissingError if there is none."""
    if line is None:
        root = read_root(store)
        if root is None:
            raise MissingError(
                f"{store.location} is not a store with releases: it has no {ROOT_INDEX}. Check the location."
            )
        line = root.current
    path = line_index_path(line)
    return LineIndex.parse(store.read(path), store.url(path))
