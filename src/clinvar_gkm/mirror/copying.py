"""Filling a new copy from the held one and from the store. Nothing here touches the held copy."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from clinvar_gkm.bundle.reader import Bundle
from clinvar_gkm.deltas.apply import apply_deltas, content_hash
from clinvar_gkm.deltas.manifest import DeltaManifest
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.files import sha256_of
from clinvar_gkm.mirror.folder import BUNDLE_NAME, DOWNLOADS_NAME, TABLES_NAME, KeptFile
from clinvar_gkm.mirror.routes import Route, routes_to
from clinvar_gkm.progress import progress
from clinvar_gkm.store import MissingError, Store, TransientError, WrongBytesError
from clinvar_gkm.store.index import Release, StoredFile


@dataclass
class Copying:
    store: Store
    folder: Path
    copy: Path
    downloaded: int = 0
    notes: list[str] = field(default_factory=list)
    # The route that gave the bundle.
    route: Route | None = None
    _unusable: set[StoredFile] = field(default_factory=set)

    def is_intact(self, held: KeptFile) -> bool:
        path = self.folder / held.path
        return held.is_untouched(self.folder) or (path.is_file() and sha256_of(path) == held.sha256)

    def reuse(self, held: KeptFile, name: str) -> KeptFile:
        return self._place(self.folder / held.path, name, held.sha256)

    def take(self, wanted: dict[str, StoredFile], held: Iterable[KeptFile]) -> dict[str, KeptFile]:
        """Put published files in the copy under these names, fetching only those that are not held."""
        hashes = {file.sha256 for file in wanted.values()}
        usable = {file.sha256: file for file in held if file.sha256 in hashes and self.is_intact(file)}
        self._download([file for file in wanted.values() if file.sha256 not in usable])
        return {
            name: self.reuse(usable[file.sha256], name)
            if file.sha256 in usable
            else self._place(self._downloaded_as(file), name, file.sha256)
            for name, file in wanted.items()
        }

    def bundle(self, releases: list[Release], held: KeptFile | None, held_content: str | None) -> KeptFile:
        """The bundle of the last of `releases`, by the cheapest route that works."""
        if held and not self.is_intact(held):
            self.notes.append("The bundle that the folder held was damaged, so it was not used.")
            held = None
        failures: list[ClinvarGkmError] = []
        for route in routes_to(releases, held_content if held else None):
            if self._unusable.intersection(route.files()):
                continue
            try:
                kept = self._follow(route, held, releases[-1])
            except TransientError:
                raise  # the next run resumes, which is cheaper than any other route
            except ClinvarGkmError as error:
                failures.append(error)
                if route.full and self._unusable.isdisjoint(route.files()):
                    # The files are as published and still do not fit, so an older full would fare no better.
                    self._unusable.update(route.files())
                continue
            self.route = route
            self.notes += (f"A cheaper route failed: {error}" for error in failures)
            return kept
        if failures:
            raise failures[0]
        raise MissingError(
            f"{self.store.location} has no full and deltas that lead to {releases[-1].release}."
        )

    def derive_tables(self, workers: int | None) -> dict[str, KeptFile]:
        """Make the tables from the copy's bundle, as the publisher does."""
        from clinvar_gkm.tables.deriving import write_tables
        from clinvar_gkm.workers import local_workers

        bundle, tables = self.copy / BUNDLE_NAME, self.copy / TABLES_NAME
        with local_workers(workers, bundle.stat().st_size) as pool:
            write_tables(Bundle.framed(bundle), tables, self.copy, pool)
        return {path.stem: self._kept(path, _flushed_hash(path)) for path in sorted(tables.iterdir())}

    def _follow(self, route: Route, held: KeptFile | None, target: Release) -> KeptFile:
        self._download(route.files())
        start = route.full or held
        assert start
        base = self._downloaded_as(start) if route.full else self.folder / start.path
        # Every published bundle is framed. Any other gzip would be unpacked, to a size that nothing states.
        framed = Bundle.framed(base)
        if route.steps:
            apply_deltas(base, [*map(self._manifest, route.steps)], self.copy / BUNDLE_NAME)
            return self._kept(self.copy / BUNDLE_NAME, sha256_of(self.copy / BUNDLE_NAME))
        if route.full and content_hash(framed, "Checking the full") != target.content_sha256:
            raise WrongBytesError(
                f"{self.store.url(start.path)} does not have the content that the index states."
            )
        return self._place(base, BUNDLE_NAME, start.sha256)

    def _manifest(self, entry: Release) -> Path:
        """A delta's manifest, beside the delta, once the two are known to be what the index says."""
        assert entry.delta and entry.delta_manifest
        delta, downloaded = self._downloaded_as(entry.delta), self._downloaded_as(entry.delta_manifest)
        manifest = DeltaManifest.read(downloaded)
        if (manifest.bundle.name, manifest.content_sha256) != (delta.name, entry.content_sha256):
            raise WrongBytesError(f"{self.store.url(entry.delta_manifest.path)} disagrees with the index.")
        Bundle.framed(delta)
        return Path(shutil.copyfile(downloaded, delta.with_name(f"{delta.name}.manifest")))

    def _downloaded_as(self, file: StoredFile) -> Path:
        return self.folder / DOWNLOADS_NAME / file.sha256 / file.name

    def _download(self, files: list[StoredFile]) -> None:
        needed = [file for file in files if not _has_bytes(self._downloaded_as(file), file)]
        total = sum(file.size for file in needed)
        begun = sum(
            path.stat().st_size for file in needed for path in self._downloaded_as(file).parent.glob(".*")
        )
        if total - begun > (free := shutil.disk_usage(self.folder).free):
            raise OSError(f"{self.folder} has {free:,} bytes free, and the download needs {total - begun:,}.")
        with progress("Downloading", total) as advance:
            for file in needed:
                try:
                    self.store.download(
                        file.path,
                        self._downloaded_as(file),
                        size=file.size,
                        sha256=file.sha256,
                        advance=advance,
                    )
                except (MissingError, WrongBytesError):
                    self._unusable.add(file)
                    raise
                self.downloaded += file.size

    def _place(self, origin: Path, name: str, sha256: str) -> KeptFile:
        path = self.copy / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.hardlink_to(origin)
        return self._kept(path, sha256)

    def _kept(self, path: Path, sha256: str) -> KeptFile:
        status, inside = path.stat(), path.relative_to(self.folder).as_posix()
        return KeptFile(path=inside, size=status.st_size, sha256=sha256, modified_ns=status.st_mtime_ns)


def _has_bytes(path: Path, file: StoredFile) -> bool:
    with suppress(FileNotFoundError):
        return sha256_of(path) == file.sha256
    return False


def _flushed_hash(path: Path) -> str:
    with path.open("rb") as file:
        os.fsync(file.fileno())
    return sha256_of(path)
