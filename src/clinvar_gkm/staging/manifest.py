"""The release manifest: what a release is, and what it was made from. Equal inputs give equal bytes."""

from datetime import date

from pydantic import BaseModel

from clinvar_gkm.documents import Document


class FileDigest(BaseModel, frozen=True):
    size: int
    sha256: str


class InputFile(FileDigest, frozen=True):
    name: str


class ChangeCounts(BaseModel):
    A: int = 0
    U: int = 0
    D: int = 0


class ReleaseManifest(Document):
    release: date
    line: str
    schema_version: str
    code_version: str
    content_sha256: str
    records: dict[str, int]
    findings: dict[str, int]
    # By role: `vcv`, and whichever optional inputs were used (`rcv`, `reference`, `genes`...).
    inputs: dict[str, InputFile]
    snapshot: str | None = None
    # None for the first release of a line, which has no delta.
    baseline_release: date | None = None
    baseline_content_sha256: str | None = None
    changes: ChangeCounts | None = None
    # Weeks between the baseline and this release that NCBI no longer offered.
    missed_releases: list[date] = []
