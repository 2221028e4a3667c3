"""Keeping a folder at a store's release. The held copy stays in use until the next is whole and checked."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from filelock import FileLock

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.mirror.copying import Copying
from clinvar_gkm.mirror.folder import (
    BUNDLE_NAME,
    CHANGES_NAME,
    STATE_NAME,
    TABLES_NAME,
    KeptFile,
    Mirror,
    check_links,
    claim,
    clear_downloads,
    new_copy,
    read_mirror,
    tidy,
)
from clinvar_gkm.mirror.source import Location, current_line
from clinvar_gkm.store import open_store
from clinvar_gkm.store.index import LineIndex, Release


@dataclass(frozen=True)
class SyncResult:
    release: date
    line: str
    content_sha256: str
    # The release that the folder held before.
    previous: date | None
    changed: bool
    downloaded_bytes: int = 0
    took_full: bool = False
    deltas_applied: int = 0
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Parts:
    bundle: bool
    tables: bool
    derive_tables: bool
    workers: int | None


def sync(
    store: Location,
    folder: Location,
    *,
    release: date | None = None,
    tables_only: bool = False,
    bundle_only: bool = False,
    derive_tables: bool = False,
    workers: int | None = None,
) -> SyncResult:
    """Bring `folder` to the store's newest release, or to `release`."""
    if bundle_only + tables_only + derive_tables > 1:
        raise ClinvarGkmError("Give at most one of --tables-only, --bundle-only and --derive-tables.")
    if "://" in os.fspath(folder):
        raise ClinvarGkmError("The second argument is the folder on this machine to sync into.")
    parts = _Parts(not tables_only, not bundle_only, derive_tables, workers)
    origin, path = open_store(os.fspath(store)), Path(folder).expanduser().absolute()
    _releases_up_to(current_line(origin), release)  # a mistake in either leaves no folder behind
    claim(path)
    with FileLock(path / ".sync.lock"):
        # Read again, because the wait for another sync may have been long.
        index, held = current_line(origin), read_mirror(path)
        releases = _releases_up_to(index, release)
        target, previous = releases[-1], held.entry.release if held else None
        if held and release is None:
            _refuse_going_back(held, index.line, target, path)
        summary = target.release, index.line, target.content_sha256, previous
        if held:
            check_links(path, held)
        tidy(path)
        if held and held.store == origin.location and _is_current(held, target, parts, path):
            clear_downloads(path)  # a sync that was killed at its very end leaves them
            return SyncResult(*summary, changed=False)
        work = Copying(origin, path, new_copy(path, target.release))
        try:
            clear_downloads(path, but=(file for entry in releases for file in entry.files()))
            _fill(work, index.line, releases, held, parts).write(path / STATE_NAME)
            clear_downloads(path)
        finally:
            tidy(path)
    if parts.tables:
        _prepare_lookups(path)
    if held and held.line != index.line:
        work.notes.append(f"The store's current line is now {index.line}, in place of {held.line}.")
    took_full, applied = (bool(work.route.full), len(work.route.steps)) if work.route else (False, 0)
    return SyncResult(*summary, True, work.downloaded, took_full, applied, work.notes)


def _prepare_lookups(folder: Path) -> None:
    from clinvar_gkm.questions.database import open_database
    from clinvar_gkm.questions.lookups import hgvs_index

    # The sync has succeeded. A question that needs the index tries again, and says what is wrong.
    with suppress(ClinvarGkmError), open_database(folder) as database:
        hgvs_index(database)


def _releases_up_to(index: LineIndex, release: date | None) -> list[Release]:
    if release is None:
        return index.releases
    if index.find(release) is None:
        nearest = sorted((entry.release for entry in index.releases), key=lambda day: abs(day - release))[:2]
        raise ClinvarGkmError(
            f"The store has no release dated {release}. The nearest: {', '.join(map(str, sorted(nearest)))}."
        )
    return [entry for entry in index.releases if entry.release <= release]


def _refuse_going_back(held: Mirror, line: str, target: Release, folder: Path) -> None:
    """A stale cache in front of a store can serve an earlier index, or name a line that was superseded."""
    if (target.release, target.published_at) < (held.entry.release, held.entry.published_at) and (
        (target.release, target.content_sha256) != (held.entry.release, held.entry.content_sha256)
    ):
        raise ClinvarGkmError(
            f"{folder} holds release {held.entry.release} of {held.line}, which is newer than the store's "
            f"{target.release} of {line}. To go back, give --release {target.release}."
        )


def _is_current(held: Mirror, target: Release, parts: _Parts, folder: Path) -> bool:
    complete = (held.bundle or not parts.bundle) and (held.tables or not parts.tables)
    return bool(complete) and held.entry.id == target.id and all(f.is_untouched(folder) for f in held.files())


def _fill(work: Copying, line: str, releases: list[Release], held: Mirror | None, parts: _Parts) -> Mirror:
    target, held_files = releases[-1], held.files() if held else []
    same = held if held and held.entry.content_sha256 == target.content_sha256 else None
    # A part that was not asked for is kept while it is still of this release.
    wants_bundle = parts.bundle or bool(same and same.bundle)
    wants_tables = parts.tables or bool(same and same.tables)
    tables: dict[str, KeptFile] = {}
    changes: dict[str, KeptFile] = {}
    if wants_tables:
        changes = work.take(
            {
                f"{CHANGES_NAME}/{entry.release}/{name}.parquet": file
                for entry in releases
                for name, file in entry.change_tables.items()
            },
            held_files,
        )
        if same and same.tables and all(map(work.is_intact, same.tables.values())):
            tables = {name: work.reuse(file, _table_name(name)) for name, file in same.tables.items()}
        elif not parts.derive_tables:
            taken = work.take({_table_name(name): file for name, file in target.tables.items()}, held_files)
            tables = {name: taken[_table_name(name)] for name in target.tables}
    bundle = None
    if wants_bundle or not tables:
        bundle = work.bundle(releases, *((held.bundle, held.entry.content_sha256) if held else (None, None)))
    if wants_tables and not tables:
        tables = work.derive_tables(parts.workers)
        work.notes.append("The tables were made here, from the bundle.")
    if not wants_bundle:
        (work.copy / BUNDLE_NAME).unlink(missing_ok=True)
    if held and ((held.bundle and not wants_bundle) or (held.tables and not wants_tables)):
        part = "tables" if wants_bundle else "bundle"
        work.notes.append(f"The folder no longer holds the {part} of release {held.entry.release}.")
    return Mirror(
        store=work.store.location,
        line=line,
        releases=releases,
        copy_folder=work.copy.relative_to(work.folder).as_posix(),
        bundle=bundle if wants_bundle else None,
        tables=tables,
        change_tables=list(changes.values()),
    )


def _table_name(name: str) -> str:
    return f"{TABLES_NAME}/{name}.parquet"
