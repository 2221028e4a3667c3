"""A staged release's folder.

It is laid out as a line's folder in a store. Names that start with a dot are never published.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from clinvar_gkm.contracts import registry
from clinvar_gkm.contracts.gate_report import GateReport
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.files import sha256_of
from clinvar_gkm.staging.manifest import FileDigest, ReleaseManifest

_HASHING_THREADS = 4


def digest_of(path: Path) -> FileDigest:
    return FileDigest(size=path.stat().st_size, sha256=sha256_of(path))


def checksum_line(sha256: str, name: str) -> str:
    return f"{sha256}  {name}\n"


@dataclass(frozen=True)
class StagedRelease:
    folder: Path
    manifest: ReleaseManifest

    @classmethod
    def open(cls, folder: Path) -> Self:
        found = list(folder.glob(registry.RELEASE_MANIFEST.template.format(date="*")))
        if len(found) != 1:
            raise ClinvarGkmError(
                f"{folder} is not a staged release: it should hold one reports/DATE/release.json, "
                f"and holds {len(found)}."
            )
        return cls(folder, ReleaseManifest.read(found[0]))

    def path(self, artifact: registry.Artifact, name: str = "") -> Path:
        return self.folder / artifact.path(self.manifest.release, name)

    @property
    def tables(self) -> Path:
        return self.path(registry.TABLE).parent

    def public_paths(self) -> list[str]:
        """Every file that publishing would upload, relative to the folder."""
        relative = (path.relative_to(self.folder) for path in self.folder.rglob("*") if path.is_file())
        return sorted(path.as_posix() for path in relative if not any(p[0] == "." for p in path.parts))

    def digests(self) -> dict[str, FileDigest]:
        """Of every public file. Hashing leaves Python's lock free, so threads share the gigabytes."""
        paths = self.public_paths()
        with ThreadPoolExecutor(_HASHING_THREADS) as threads:
            return dict(zip(paths, threads.map(digest_of, map(self.folder.joinpath, paths)), strict=True))

    def passed_files(self) -> dict[str, FileDigest]:
        """The files to publish. Refuses unless the gate passed exactly these bytes."""
        advice = f"Run: clinvar-gkm gate {self.folder}"
        report_path = self.path(registry.GATE_REPORT)
        if not report_path.exists():
            raise ClinvarGkmError(f"{self.folder} has not been through the gate. {advice}")
        report = GateReport.read(report_path)
        if not report.passed:
            raise ClinvarGkmError(f"{self.folder} failed the gate; see {self.path(registry.REPORT_PAGE)}")
        files = self.digests()
        unchecked = {
            path for path in files.keys() | report.files if files.get(path) != report.files.get(path)
        }
        unchecked.discard(registry.GATE_REPORT.path(self.manifest.release))
        if unchecked:
            raise ClinvarGkmError(f"{self.folder}: {min(unchecked)} has changed since the gate ran. {advice}")
        return files
