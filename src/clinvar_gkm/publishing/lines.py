"""Where a store stands, and the conditional writes of its indexes."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from clinvar_gkm.contracts import registry
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.settings import PublishingSettings
from clinvar_gkm.store.base import Headers, Store
from clinvar_gkm.store.errors import ConflictError, MissingError, retried
from clinvar_gkm.store.index import (
    ROOT_INDEX,
    LineIndex,
    LineSummary,
    Release,
    RootIndex,
    line_index_path,
    read_line,
    read_root,
)
from clinvar_gkm.store.writes import update

_INDEX_HEADERS = Headers(registry.INDEX.content_type)


@dataclass(frozen=True)
class Head:
    """The line that the next release goes into, and its baseline."""

    line: str
    newest: Release | None


def head_of(store: Store, line: str | None = None) -> Head:
    """Where a line stands; by default the current one. A store that does not exist yet is empty."""
    line = line or current_line(store)
    index = find_line(store, line)
    return Head(line, index.newest if index else None)


def current_line(store: Store) -> str:
    root = read_root(store)
    return root.current if root else registry.FIRST_LINE


def listed_lines(store: Store) -> list[str]:
    root = read_root(store)
    return [summary.line for summary in root.versions.values()] if root else []


def find_line(store: Store, line: str) -> LineIndex | None:
    with suppress(MissingError):
        return read_line(store, line)
    return None


def revision_of(line: str) -> int:
    """1 for `v1/1.2`, 2 for `v1/1.2-r2`."""
    first, _, revision = line.partition("-r")
    if first != registry.FIRST_LINE or not (line == first or revision.isdecimal()):
        raise ClinvarGkmError(f"{line!r} is not a line, such as {registry.FIRST_LINE} or {line_at(2)}.")
    return int(revision or 1)


def line_at(revision: int) -> str:
    return f"{registry.FIRST_LINE}-r{revision}"


def now() -> datetime:
    return datetime.now(UTC)


def open_line(store: Store, line: str, schema_version: str, settings: PublishingSettings) -> None:
    """Create whichever index is missing, so that even a first release is committed by one write."""
    empty = LineIndex(
        line=line, schema_version=schema_version, updated_at=now(), base_url=settings.base_url, releases=[]
    )
    root = RootIndex(
        updated_at=now(), base_url=settings.base_url, current=line, versions=summary_by_version(empty)
    )
    update(store, line_index_path(line), lambda old: old or empty.to_bytes(), _INDEX_HEADERS)
    update(store, ROOT_INDEX, lambda old: old or root.to_bytes(), _INDEX_HEADERS)
    _insist_on_conditions(store)


def _insist_on_conditions(store: Store) -> None:
    """Some S3 and GCS look-alikes accept a condition and ignore it, and every promise rests on them."""
    root, version = store.read_with_version(ROOT_INDEX)
    if root is None or version is None:
        raise MissingError(f"{store.url(ROOT_INDEX)} was written, and cannot be read back.")
    # With its last digit changed, it is wrong and still well formed.
    wrong_version = re.sub(r"\w(?=\W*$)", lambda digit: "1" if digit[0] == "0" else "0", version)

    def is_ignored(replaces: str | None) -> bool:
        with suppress(ConflictError):
            retried(lambda: store.write(ROOT_INDEX, root, replaces=replaces, headers=_INDEX_HEADERS))
            return True
        return False

    if is_ignored(None) or is_ignored(wrong_version):
        raise ClinvarGkmError(
            f"The server behind {store.location} ignores conditional writes, so two publishers could "
            "overwrite each other. Nothing was published. Use S3, R2, GCS, MinIO, SeaweedFS or a folder."
        )


def update_line(store: Store, line: str, change: Callable[[LineIndex], LineIndex]) -> None:
    path = line_index_path(line)

    def changed(old: bytes | None) -> bytes:
        if old is None:
            raise MissingError(f"{store.location} has no line {line}.")
        return change(LineIndex.parse(old, store.url(path))).to_bytes()

    update(store, path, changed, _INDEX_HEADERS)


def update_root(store: Store, switch: tuple[str, str] | None = None) -> None:
    """Bring the root index into line with the lines' own, and if asked `switch` from one line to another."""

    def changed(old: bytes | None) -> bytes:
        before = RootIndex.parse(old or b"", store.url(ROOT_INDEX))
        after = before.model_copy(update={"versions": {}})
        if switch and before.current == switch[0]:
            after.current = switch[1]
        for line in sorted({after.current, *(old.line for old in before.versions.values())}, key=revision_of):
            index = read_line(store, line)
            after.versions |= summary_by_version(index)
            after.base_url = index.base_url or after.base_url
        if after != before:
            after.updated_at = now()
        return after.to_bytes()

    update(store, ROOT_INDEX, changed, _INDEX_HEADERS)


def summary_by_version(index: LineIndex) -> dict[str, LineSummary]:
    version = index.line.rpartition("/")[2]
    major, minor = map(int, version.partition("-")[0].split("."))
    reports = index.newest.reports if index.newest else {}
    schema = reports.get(registry.BUNDLE_SCHEMA.template.rpartition("/")[2])
    summary = LineSummary(
        line=index.line,
        major=major,
        minor=minor,
        status=index.status,
        bundle_schema=schema.path if schema else None,
        superseded_by=index.superseded_by,
        index=line_index_path(index.line),
        feed=f"{index.line}/{registry.FEED.template}",
        withdrawn=index.withdrawn,
    )
    return {version: summary}
