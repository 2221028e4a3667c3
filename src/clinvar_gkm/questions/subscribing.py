"""`subscribe`: acting on each new release, in order and at least once.

The place reached is written only after the action has succeeded, so a failure or a kill repeats it.
"""

import os
import re
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from filelock import FileLock

from clinvar_gkm.documents import Document
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.files import atomic_output
from clinvar_gkm.mirror.folder import CHANGES_NAME, claim, read_mirror
from clinvar_gkm.mirror.source import Location, current_line
from clinvar_gkm.mirror.sync import SyncResult, sync
from clinvar_gkm.questions.digest_formats import WRITERS
from clinvar_gkm.questions.watching import Digest, watch
from clinvar_gkm.store import open_store
from clinvar_gkm.store.index import LineIndex, Release


class CommandFailed(ClinvarGkmError):
    """The subscriber's command did not end with status 0."""


class Place(Document):
    """The last release that was acted on. With none, the next is the line's first."""

    release: date | None
    content_sha256: str | None = None
    published_at: datetime | None = None


@dataclass(frozen=True)
class Handled:
    release: date
    synced: SyncResult
    # None without a list, and for a line's first release, which has no changes to tell.
    digest: Digest | None
    # The digest as a web page. The TSV and JSON are beside it.
    page: Path | None


@dataclass(frozen=True)
class Subscription:
    store: Location
    folder: Path
    watch: Path | None = None
    # For the shell. Nothing from the store is put into it: it finds what it needs in its environment.
    command: str | None = None
    # Subscriptions that share a folder keep their places apart by this. By default, the list's file name.
    name: str | None = None
    # Where a new subscription starts. By default it starts with the newest release.
    since: date | None = None
    tables_only: bool = False
    assembly: str | None = None
    reference: Path | None = None
    column: str | None = None
    sheet: str | None = None
    # Called last for each release. If it raises, the release stays due.
    action: Callable[[Handled], object] | None = None

    @property
    def home(self) -> Path:
        name = re.sub(r"[^\w.-]|^\.", "_", self.name or (self.watch.name if self.watch else "default"))
        return self.folder.expanduser().absolute() / "subscriptions" / name

    def catch_up(self) -> Iterator[Handled]:
        """Act on each release that is new, and yield it once the place reached is on disk."""
        if self.watch and not self.watch.is_file():
            raise ClinvarGkmError(f"The list {self.watch} is not a file.")
        store = open_store(os.fspath(self.store))
        current_line(store)  # a mistaken store leaves no folder behind
        claim(self.folder.expanduser())
        self.home.mkdir(parents=True, exist_ok=True)
        path = self.home / "place.json"
        with FileLock(self.home / ".lock"):
            index = current_line(store)
            place = self._start(index, Place.read(path) if path.exists() else None)
            place.write(path)
            for entry in _after(place, index):
                handled = self._act(entry, index)
                place = Place(
                    release=entry.release,
                    content_sha256=entry.content_sha256,
                    published_at=entry.published_at,
                )
                place.write(path)
                yield handled

    def _start(self, index: LineIndex, place: Place | None) -> Place:
        first, newest = index.releases[0].release, index.releases[-1]
        # The changes that led up to a line's first release are in no table.
        has_gap = bool(self.watch and place and place.release and place.release < first)
        if place and not has_gap:
            return place
        if self.since and first <= self.since <= newest.release:
            return Place(release=self.since)
        if place:
            raise ClinvarGkmError(
                f"The last digest was of {place.release}, and the store's line {index.line} starts with "
                f"{first}, so changes in between cannot be told. Check the list afresh, then go on with "
                f"--since {first}."
            )
        if self.since:
            raise ClinvarGkmError(
                f"The store cannot cover the time since {self.since}: it has {first} to {newest.release}."
            )
        held = read_mirror(self.folder.expanduser())
        if held and first <= held.entry.release < newest.release:
            return Place(release=held.entry.release)
        return Place(release=newest.baseline_release)

    def _act(self, entry: Release, index: LineIndex) -> Handled:
        folder = self.folder.expanduser().absolute()
        held = read_mirror(folder)
        # A folder that is further on has this release's changes too, and is not taken back.
        target = index.find(held.entry.release) if held and held.entry.release > entry.release else entry
        synced = sync(
            self.store,
            folder,
            release=None if target is None else target.release,
            tables_only=self.tables_only,
        )
        digest = page = None
        if self.watch and entry.baseline_release:
            digest = watch(
                self.watch,
                folder,
                since=entry.baseline_release,
                until=entry.release,
                assembly=self.assembly,
                reference=self.reference,
                column=self.column,
                sheet=self.sheet,
            )
            page = self.home / f"{entry.release}.html"
            for suffix, writer in WRITERS.items():
                with atomic_output(page.with_suffix(f".{suffix}")) as partial:
                    partial.write_text(writer(digest), encoding="utf-8")
        handled = Handled(entry.release, synced, digest, page)
        if self.command:
            _run(self.command, handled, entry, folder)
        if self.action:
            self.action(handled)
        return handled


def subscribe(
    store: Location,
    folder: Location,
    *,
    watch: Location | None = None,
    command: str | None = None,
    action: Callable[[Handled], object] | None = None,
    name: str | None = None,
    since: date | None = None,
    tables_only: bool = False,
    assembly: str | None = None,
    reference: Location | None = None,
    column: str | None = None,
    sheet: str | None = None,
) -> list[Handled]:
    """For each release that is due: sync, write the digest, run `command` and call `action`."""
    entries, fasta = (Path(path) if path else None for path in (watch, reference))
    subscription = Subscription(
        store,
        Path(folder),
        entries,
        command,
        name,
        since,
        tables_only,
        assembly,
        fasta,
        column,
        sheet,
        action,
    )
    return list(subscription.catch_up())


def _after(place: Place, index: LineIndex) -> list[Release]:
    later = [entry for entry in index.releases if place.release is None or entry.release > place.release]
    newest = index.releases[-1]
    # A backfill gives the release that was handled other content. A stale cache may still serve the old.
    is_later = place.published_at is not None and newest.published_at > place.published_at
    is_rebuilt = (
        is_later and newest.release == place.release and newest.content_sha256 != place.content_sha256
    )
    return [newest] if is_rebuilt else later


def _run(command: str, handled: Handled, entry: Release, folder: Path) -> None:
    facts = {
        "FROM": folder,
        "RELEASE": entry.release,
        "BASELINE_RELEASE": entry.baseline_release or "",
        "CHANGE_TABLES": folder / CHANGES_NAME / str(entry.release) if entry.change_tables else "",
        "DIGEST": handled.page or "",
        "CHANGES": len(handled.digest.changes) if handled.digest else 0,
    }
    environment = os.environ | {f"CLINVAR_GKM_{name}": str(value) for name, value in facts.items()}
    status = subprocess.run(
        command, shell=True, env=environment, stdin=subprocess.DEVNULL, check=False
    ).returncode
    if status:
        raise CommandFailed(
            f"The command ended with status {status} for release {entry.release}, which stays due."
        )
