"""Which release a line takes next, and which files it keeps. No I/O happens here."""

from datetime import date, timedelta
from itertools import pairwise

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.settings import PublishingSettings
from clinvar_gkm.staging.manifest import ReleaseManifest
from clinvar_gkm.store.index import Datasets, Delta, LineIndex, MonthlyFull, Release, TableSet, WeeklyFull
from clinvar_gkm.tables.parquet import TABLE_FORMAT_VERSION

_BACKFILL = "Published data changes only by rebuilding it into a new line: clinvar-gkm backfill"


class RefusedError(ClinvarGkmError):
    """The store cannot take this as it stands, and trying again will not help."""


def already_published(index: LineIndex, manifest: ReleaseManifest) -> Release | None:
    """The line's entry for this very release, or None if it can come next. Anything else is refused."""
    release, newest = f"Release {manifest.release}", index.newest
    if found := index.find(manifest.release):
        if found.content_sha256 == manifest.content_sha256:
            return found
        raise RefusedError(f"{release} is already published in {index.line}, with other content. {_BACKFILL}")
    if index.status == "frozen":
        raise RefusedError(
            f"{release} was staged for {index.line}, which is frozen. If a backfill was interrupted, run it "
            "again to finish it. Then stage the release again: clinvar-gkm release"
        )
    check_date(index, manifest.release)
    expected = (newest.release, newest.content_sha256) if newest else (None, None)
    if (manifest.baseline_release, manifest.baseline_content_sha256) != expected:
        raise RefusedError(
            f"{release} was staged on a stale baseline: "
            f"{_named(manifest.baseline_release, manifest.baseline_content_sha256)}, where the newest in "
            f"{index.line} is {_named(*expected)}. Stage it again: clinvar-gkm release"
        )
    if newest and manifest.schema_version != newest.schema_version:
        raise RefusedError(
            f"{release} has schema version {manifest.schema_version}, and {index.line} has "
            f"{newest.schema_version}. {_BACKFILL}"
        )
    return None


def check_date(index: LineIndex, release: date) -> None:
    """Refuse a release that its date alone rules out."""
    if index.newest and release < index.newest.release and not index.find(release):
        raise RefusedError(
            f"Release {release} is older than {index.newest.release}, the newest in {index.line}. {_BACKFILL}"
        )


def _named(release: date | None, content_sha256: str | None) -> str:
    return f"{release} (content {(content_sha256 or '')[:12]})" if release else "none"


def with_release(index: LineIndex, new: Release, settings: PublishingSettings) -> LineIndex:
    """The index once `new` is committed: it no longer names the files that retention lets go."""
    releases = [entry.model_copy() for entry in (*index.releases, new)]
    monthly = _monthly_sources(releases)
    weekly = releases[-settings.keep_weekly_fulls :]
    keeps_full = {entry.release for entry in (*weekly, *monthly.values())}
    for entry in releases:
        if entry.release not in keeps_full:
            entry.full = entry.full_checksum = None
    for entry in releases[: -settings.keep_table_sets]:
        entry.tables = {}
    datasets = Datasets(
        weekly=[full for entry in weekly if (full := _full(entry, entry.release.isoformat()))],
        monthly=[
            MonthlyFull(**dict(full), source_release=entry.release)
            for month, entry in monthly.items()
            if (full := _full(entry, month))
        ],
    )
    return LineIndex(
        line=index.line,
        supersedes=index.supersedes,
        schema_version=new.schema_version,
        updated_at=new.published_at,
        base_url=settings.base_url or index.base_url,
        current_month=_month(new.release),
        latest_release=new.release,
        datasets=datasets,
        deltas=[delta for entry in releases if (delta := _delta(entry))],
        parquet=_table_set(new),
        releases=releases,
    )


def _month(day: date) -> str:
    return f"{day:%Y-%m}"


def _monthly_sources(releases: list[Release]) -> dict[str, Release]:
    """As upstream's, a month's full is the last release before that month.

    The line's first release stands for its own month, so that every week can be rebuilt.
    """
    sources = {_month(releases[0].release): releases[0]}
    for entry, following in pairwise(releases):
        if _month(entry.release) != _month(following.release):
            sources[_month(entry.release.replace(day=1) + timedelta(days=31))] = entry
    return sources


def _full(entry: Release, label: str) -> WeeklyFull | None:
    if entry.full is None:
        return None
    return WeeklyFull(**dict(entry.full), name=entry.full.name, modified=entry.published_at, release=label)


def _delta(entry: Release) -> Delta | None:
    if entry.delta is None or entry.delta_manifest is None:
        return None
    return Delta(
        release=entry.release,
        month=_month(entry.release),
        path=entry.delta.path.removesuffix(entry.delta.name),
        manifest=entry.delta_manifest.path,
        bundle=entry.delta,
        modified=entry.published_at,
    )


def _table_set(entry: Release) -> TableSet | None:
    tables = list(entry.tables.values())
    if not tables or entry.full is None:
        return None
    return TableSet(
        path=tables[0].path.removesuffix(tables[0].name),
        manifest=entry.manifest.path,
        source_release=entry.release,
        dataset=entry.full.name,
        build_date=entry.published_at.date(),
        builder=f"clinvar-gkm {entry.code_version}",
        table_spec_version=str(TABLE_FORMAT_VERSION),
        schema_version=entry.schema_version,
        file_count=len(tables),
        size=sum(table.size for table in tables),
    )
