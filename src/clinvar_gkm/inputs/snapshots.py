"""The store of snapshots: `objects/SHA256`, `snapshots/ID.json` and `md5/MD5.json`.

A manifest is written after its objects and removed after them, so an interrupted take leaves no
snapshot, and an interrupted removal can be run again.
"""

import hashlib
import re
import shutil
import time
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from rich.filesize import decimal

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.inputs.manifest import ID_LENGTH, Input, Receipt, Snapshot, StoredFile, snapshot_id
from clinvar_gkm.inputs.settings import InputSettings
from clinvar_gkm.store import ConflictError, MissingError, WrongBytesError, open_store
from clinvar_gkm.store.base import checked_path
from clinvar_gkm.store.errors import retried
from clinvar_gkm.store.writes import holds, update, upload
from clinvar_gkm.version import code_version

_MANIFEST = re.compile(rf"snapshots/([0-9a-f]{{{ID_LENGTH}}})\.json")
_OBJECT = re.compile("objects/[0-9a-f]{64}")
_RECEIPT = re.compile(r"md5/[0-9a-f]{32}\.json")
_SPARE_BYTES = 2 << 30
_ABANDONED_AFTER_SECONDS = 24 * 3600


def _object(file: StoredFile) -> str:
    return f"objects/{file.sha256}"


class SnapshotStore:
    def __init__(self, location: str | Path | None = None) -> None:
        """Open `location`, or CLINVAR_GKM_SNAPSHOTS, or the folder under the user's home."""
        settings = InputSettings.load()
        self.store = open_store(settings.snapshots if location is None else location)
        self.location = self.store.location
        # Inside a folder store, so that a finished download needs only a new name.
        self._downloads = self.store.local_path(".downloads") or settings.downloads.expanduser()

    def download_folder(self, key: str) -> Path:
        """The same folder each time, so that the next run finds an unfinished download."""
        return self._downloads / f"step-{hashlib.sha256(key.encode()).hexdigest()[:16]}"

    def check_room(self, folder: Path, size: int) -> None:
        needed = size + min(size, _SPARE_BYTES) - sum(each.stat().st_size for each in folder.glob(".*.part"))
        if (free := shutil.disk_usage(folder).free) < needed:
            raise ClinvarGkmError(
                f"{self._downloads.parent} has {decimal(free)} free, and {decimal(needed)} are needed. "
                "Remove old snapshots with `clinvar-gkm inputs prune`, or use a larger disk."
            )

    def keep(self, path: Path, file: StoredFile, md5: str | None = None) -> None:
        """Move a file of our own into the store. It replaces a damaged copy."""
        if target := self.store.local_path(_object(file)):
            target.parent.mkdir(parents=True, exist_ok=True)
            path.chmod(path.stat().st_mode & ~0o222)
            path.replace(target)
        else:
            try:
                upload(self.store, _object(file), path, file)
            except ConflictError:
                self.store.delete(_object(file))
                upload(self.store, _object(file), path, file)
        if md5:
            update(self.store, f"md5/{md5}.json", lambda _: Receipt(file=file).to_bytes())

    def with_md5(self, md5: str) -> StoredFile | None:
        try:
            return Receipt.parse(self.store.read(f"md5/{md5}.json"), self.store.url(f"md5/{md5}.json")).file
        except MissingError:
            return None

    def commit(self, inputs: Mapping[str, Input]) -> Snapshot:
        """Write the manifest. Content that was taken before keeps its first one, which is returned."""
        taken = datetime.now(UTC)
        snapshot = Snapshot(
            id=snapshot_id(inputs), taken=taken, code_version=code_version(), inputs=dict(inputs)
        )
        if not all(self.store.stat(_object(file)) for file in snapshot.files()):
            raise ClinvarGkmError(f"{self.location} was pruned while this snapshot was taken. Take it again.")
        with suppress(ConflictError):
            retried(lambda: self.store.write(f"snapshots/{snapshot.id}.json", snapshot.to_bytes()))
        return self._read(snapshot.id)

    def get(self, snapshot: str) -> Snapshot:
        """By its id, or enough of the start of it."""
        wanted = snapshot.strip().lower()
        if re.fullmatch(f"[0-9a-f]{{{ID_LENGTH}}}", wanted):
            with suppress(MissingError):
                return self._read(wanted)
        elif len(ids := [each for each in self._ids() if wanted and each.startswith(wanted)]) == 1:
            return self._read(ids[0])
        elif ids:
            raise ClinvarGkmError(f"{snapshot!r} is the start of several snapshots' ids: {', '.join(ids)}.")
        raise MissingError(f"{self.location} has no snapshot {snapshot!r}. See `clinvar-gkm inputs list`.")

    def all(self) -> list[Snapshot]:
        """Oldest first."""
        return sorted(map(self._read, self._ids()), key=lambda snapshot: (snapshot.taken, snapshot.id))

    def faults(self, snapshot: Snapshot) -> list[str]:
        """Reads every file back. Empty if all is well."""
        return [
            f"{name}: {self._fault(file)}"
            for name, each in snapshot.inputs.items()
            for file in each.files
            if not holds(self.store, _object(file), file)
        ]

    def open(self, snapshot: str, folder: Path, *, verify: bool = True) -> dict[str, Path]:
        """Local files by role, under their own names in `folder`, which the caller removes afterwards.

        They are links into a folder store, and copies from any other. No provider is contacted.
        `verify=False` saves a pass over a folder store's files, for a snapshot that was just taken.
        """
        inputs = self.get(snapshot).inputs.values()
        return {
            each.role: self.place(each.used, folder / each.role, verify=verify)
            for each in inputs
            if each.role
        }

    def place(self, file: StoredFile, folder: Path, *, verify: bool = True) -> Path:
        target = folder / checked_path(file.name)
        if stored := self.store.local_path(_object(file)):
            if not (holds(self.store, _object(file), file) if verify else stored.is_file()):
                raise WrongBytesError(self._fault(file))
            folder.mkdir(parents=True, exist_ok=True)
            target.unlink(missing_ok=True)
            target.symlink_to(stored)
        else:
            self.store.download(_object(file), target, size=file.size, sha256=file.sha256)
        return target

    def remove(self, snapshots: Collection[Snapshot]) -> int:
        """Remove snapshots and the files that no other uses. Returns the bytes freed."""
        ids = {snapshot.id for snapshot in snapshots}
        own = {_object(file) for snapshot in snapshots for file in snapshot.files()}
        freed = self._delete(own - self._objects_used(without=ids))
        for each in ids:
            self.store.delete(f"snapshots/{each}.json")
        return freed

    def older(self, keep: int) -> list[Snapshot]:
        """All but the newest `keep` of each set of steps, so that trials never push releases out."""
        kinds = defaultdict(list)
        for snapshot in self.all():
            kinds[frozenset(snapshot.inputs)].append(snapshot)
        return [snapshot for kind in kinds.values() for snapshot in kind[: max(0, len(kind) - keep)]]

    def sweep(self) -> int:
        """Remove what failed takes left: files in no snapshot, and downloads abandoned for a day."""
        stored = {info.path for info in self.store.list("objects") if _OBJECT.fullmatch(info.path)}
        freed = self._delete(stored - self._objects_used())
        for folder in self._downloads.glob("step-*/"):
            files = [each.lstat() for each in folder.iterdir()]
            if (
                time.time() - max(each.st_mtime for each in [folder.stat(), *files])
                > _ABANDONED_AFTER_SECONDS
            ):
                freed += sum(each.st_size for each in files)
                shutil.rmtree(folder)
        return freed

    def _delete(self, objects: set[str]) -> int:
        for path in [info.path for info in self.store.list("md5") if _RECEIPT.fullmatch(info.path)]:
            if _object(Receipt.parse(self.store.read(path), self.store.url(path)).file) in objects:
                self.store.delete(path)
        present = list(filter(None, map(self.store.stat, objects)))
        for info in present:
            self.store.delete(info.path)
        return sum(info.size for info in present)

    def _objects_used(self, without: Collection[str] = ()) -> set[str]:
        return {
            _object(file) for each in self._ids() if each not in without for file in self._read(each).files()
        }

    def _ids(self) -> list[str]:
        return [
            found[1] for info in self.store.list("snapshots") if (found := _MANIFEST.fullmatch(info.path))
        ]

    def _read(self, wanted: str) -> Snapshot:
        path = f"snapshots/{wanted}.json"
        snapshot = Snapshot.parse(self.store.read(path), self.store.url(path))
        if not wanted == snapshot.id == snapshot_id(snapshot.inputs):
            raise WrongBytesError(f"{self.store.url(path)} was altered: its files do not give its id.")
        return snapshot

    def _fault(self, file: StoredFile) -> str:
        state = "does not have its recorded SHA-256" if self.store.stat(_object(file)) else "is missing"
        return (
            f"{file.name} ({self.store.url(_object(file))}) {state}. Taking the same file again restores it."
        )
