"""What `--from` opens: one release of a synced folder or a store, as checked files on this machine."""

import os
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.mirror import cache
from clinvar_gkm.mirror.folder import STATE_NAME, KeptFile, Mirror, hold, read_mirror
from clinvar_gkm.store import MissingError, Store, open_store
from clinvar_gkm.store.index import ROOT_INDEX, LineIndex, Release, StoredFile, line_index_path, read_line

Location = str | os.PathLike[str]


@dataclass(frozen=True)
class Period:
    """The changes that lead from the release `since` to the release `until`."""

    since: date
    until: date
    # Oldest first: those after `since`, up to and including `until`.
    releases: list[Release]

    def __str__(self) -> str:
        if not self.releases:
            return f"no release after {self.since}"
        count = len(self.releases)
        return f"after {self.since}, up to and including {self.until} ({count} release{'s' * (count > 1)})"


class Source:
    """The newest release of a store's current line, and the releases that led to it."""

    def __init__(self, store: Store, line: str, releases: list[Release]) -> None:
        self.store, self.location, self.line, self.releases = store, store.location, line, releases

    @property
    def entry(self) -> Release:
        return self.releases[-1]

    @property
    def release(self) -> date:
        return self.entry.release

    @property
    def table_names(self) -> list[str]:
        return list(self.entry.tables)

    @property
    def is_local(self) -> bool:
        return self.store.local_path(ROOT_INDEX) is not None

    @property
    def has_bundle(self) -> bool:
        return self.entry.full is not None

    def table(self, name: str) -> Path:
        """A section's table, `variants` or `submissions`."""
        return self.fetch(self._named(self.entry.tables.get(name), f"table {name}"))

    def table_hash(self, name: str) -> str:
        return self._named(self.entry.tables.get(name), f"table {name}").sha256

    def bundle(self) -> Path:
        return self.fetch(self._named(self.entry.full, "full bundle"))

    def change_table(self, name: str, entry: Release) -> Path:
        return self.fetch(self._named(entry.change_tables.get(name), f"table {name}", entry))

    def change_tables(self, name: str, period: Period) -> list[Path]:
        """`reclassifications`, `submission_changes` or `gkm_change_log`: a file for each release."""
        return [self.change_table(name, entry) for entry in period.releases]

    def fetch(self, file: StoredFile) -> Path:
        return cache.fetched(self.store, file)

    def published(self) -> list[Release]:
        """The line as its store lists it today, which says what retention has left."""
        return self.releases

    def whole_history(self) -> Period:
        return self.period(self.releases[0].release)

    def period(self, since: date | None = None, until: date | None = None) -> Period:
        """From ClinVar as it stood on `since` to `until`. By default, the newest release alone."""
        first = self.releases[0].release
        for day in filter(None, (since, until)):
            if day < first:
                raise ClinvarGkmError(
                    f"{self.location} cannot cover {day}: its history starts with release {first}. "
                    "Give that date or a later one."
                )
            if day > self.release:
                raise ClinvarGkmError(
                    f"{self.location} cannot cover {day}: its newest release is {self.release}."
                )
        if since and until and since > until:
            raise ClinvarGkmError(f"The period from {since} to {until} ends before it starts.")
        releases = [entry for entry in self.releases if entry.release <= (until or self.release)]
        if since is None and len(releases) == 1:
            raise ClinvarGkmError(
                f"{self.location} starts with release {first}, so nothing can be said about changes until "
                "the next one."
            )
        later = [entry for entry in releases if entry.release > (since or releases[-2].release)]
        return Period(releases[-len(later) - 1].release, releases[-1].release, later)

    def own_files(self) -> list[Path]:
        """Those on this machine, which no output may replace."""
        listed = (file.path for entry in self.releases for file in entry.files())
        paths = map(self.store.local_path, (ROOT_INDEX, line_index_path(self.line), *listed))
        return [path for path in paths if path and path.exists()]

    def _named(self, file: StoredFile | None, what: str, entry: Release | None = None) -> StoredFile:
        if file is None:
            raise MissingError(f"{self.location} has no {what} for release {(entry or self.entry).release}.")
        return file


class MirrorSource(Source):
    """A synced folder. Only `history` asks for files that it does not hold, and those come from its store."""

    def __init__(self, folder: Path, mirror: Mirror) -> None:
        self.folder, self.mirror = folder, mirror
        self.location, self.line, self.releases = str(folder), mirror.line, mirror.releases
        hold(folder / mirror.copy_folder, self)
        cache.keep_only(self.location, {file.sha256 for file in mirror.files()})

    @cached_property
    def store(self) -> Store:  # type: ignore[override]
        return open_store(self.mirror.store)

    @property
    def table_names(self) -> list[str]:
        return list(self.mirror.tables)

    @property
    def is_local(self) -> bool:
        return True

    @property
    def has_bundle(self) -> bool:
        return self.mirror.bundle is not None

    def table(self, name: str) -> Path:
        return self._kept(self.mirror.tables.get(name), f"table {name}", "--bundle-only")

    def table_hash(self, name: str) -> str:
        self.table(name)
        return self.mirror.tables[name].sha256

    def bundle(self) -> Path:
        return self._kept(self.mirror.bundle, "bundle", "--tables-only")

    def change_table(self, name: str, entry: Release) -> Path:
        file = self._named(entry.change_tables.get(name), f"table {name}", entry)
        kept = next((each for each in self.mirror.change_tables if each.sha256 == file.sha256), None)
        return self._kept(kept, f"table {name}", "--bundle-only")

    def published(self) -> list[Release]:
        return read_line(self.store, self.line).releases

    def own_files(self) -> list[Path]:
        paths = (self.folder / name for name in (STATE_NAME, *(file.path for file in self.mirror.files())))
        return [path for path in paths if path.exists()]

    def _kept(self, file: KeptFile | None, what: str, option: str) -> Path:
        if file is None:
            raise MissingError(f"{self.folder} has no {what}. Sync it again without {option}.")
        if file.is_untouched(self.folder):
            return self.folder / file.path
        return cache.checked(self.folder / file.path, file, "Run clinvar-gkm sync to repair the folder.")


def open_source(location: "Location | Source") -> Source:
    """Open a synced folder, or a store in a folder, a bucket or on the web."""
    if isinstance(location, Source):
        return location
    store = open_store(os.fspath(location))
    if root_index := store.local_path(ROOT_INDEX):
        while mirror := read_mirror(root_index.parent):
            source = MirrorSource(root_index.parent, mirror)
            # Otherwise a sync may have removed the copy before it was held.
            if read_mirror(root_index.parent) == mirror:
                return source
        if not root_index.exists():
            problem = (
                "is neither a synced folder nor a store" if root_index.parent.exists() else "does not exist"
            )
            raise MissingError(f"{location} {problem}. Make a synced folder with: clinvar-gkm sync STORE DIR")
    index = current_line(store)
    lasting = [file for entry in index.releases for file in (*entry.change_tables.values(), entry.delta)]
    lasting.append(index.releases[0].full)  # `history` comes back to it
    cache.keep_only(store.location, {file.sha256 for file in (*lasting, *index.releases[-1].files()) if file})
    return Source(store, index.line, index.releases)


def current_line(store: Store) -> LineIndex:
    """The current line's index, which has at least one release."""
    index = read_line(store)
    if not index.releases:
        raise MissingError(f"{store.location} has no release yet.")
    return index
