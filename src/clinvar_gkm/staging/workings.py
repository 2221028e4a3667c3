"""What a staged release keeps for the gate and for a rerun, and never publishes."""

from dataclasses import dataclass
from pathlib import Path

from clinvar_gkm.documents import Document
from clinvar_gkm.staging.figures import Figures
from clinvar_gkm.staging.manifest import ReleaseManifest


class Journal(Document):
    """How far staging has got."""

    # A hash of the inputs, the baseline and the code: finished stages are reused only if it matches.
    fingerprint: str
    # Filled in stage by stage.
    manifest: ReleaseManifest
    finished: dict[str, Figures] = {}


@dataclass(frozen=True)
class Workings:
    staged_folder: Path

    def _path(self, name: str) -> Path:
        return self.staged_folder / ".workings" / name

    @property
    def journal(self) -> Path:
        return self._path("journal.json")

    @property
    def baseline_full(self) -> Path:
        return self._path("baseline.json.gz")

    @property
    def baseline_manifest(self) -> Path:
        return self._path("baseline-release.json")

    @property
    def input_slice(self) -> Path:
        return self._path("slice.xml.gz")

    @property
    def lookups(self) -> Path:
        return self._path("lookups")

    @property
    def scratch(self) -> Path:
        return self._path("scratch")
