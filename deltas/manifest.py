"""A delta's manifest: upstream's members, and the content hashes of the bundles on either side."""

from datetime import date
from pathlib import Path

from pydantic import BaseModel, field_validator

from clinvar_gkm.bundle.sections import SECTIONS
from clinvar_gkm.documents import Document
from clinvar_gkm.staging.manifest import ChangeCounts

MANIFEST_NAME = "manifest.json"
DELTA_NAME = "delta.json.gz"
CHANGE_LOG_NAME = "gkm_change_log.parquet"


class SectionChanges(BaseModel):
    added: int = 0
    updated: int = 0
    deleted: list[str] = []


class DeltaFile(BaseModel):
    name: str
    path: str
    size: int
    sha256: str

    @field_validator("name")
    @classmethod
    def _stays_beside_the_manifest(cls, name: str) -> str:
        if Path(name).name != name:
            raise ValueError("must be a file name, not a path")
        return name


class CheckpointFull(BaseModel):
    path: str
    release: date
    month: str
    sha256: str


class DeltaManifest(Document):
    # A bundle holds no date, so a delta between two loose files may have none.
    release: date | None
    compare_release: date | None
    baseline_release: date | None
    pipeline_version: str
    schema_version: str
    checkpoint_full: CheckpointFull | None = None
    baseline_content_sha256: str
    content_sha256: str
    counts: ChangeCounts
    bundle: DeltaFile
    sha256: str
    sections: dict[str, SectionChanges]

    @field_validator("sections")
    @classmethod
    def _sections_are_known(cls, sections: dict[str, SectionChanges]) -> dict[str, SectionChanges]:
        if unknown := sections.keys() - set(SECTIONS):
            raise ValueError(f"{min(unknown)} is not a section")
        return sections
