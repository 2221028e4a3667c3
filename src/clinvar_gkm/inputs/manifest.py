"""A snapshot's manifest. Its id depends on content alone: not on names, addresses or times."""

import hashlib
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Annotated

import orjson
from pydantic import BaseModel, Field

from clinvar_gkm.documents import Document
from clinvar_gkm.inputs.steps import Role
from clinvar_gkm.staging.manifest import InputFile

ID_LENGTH = 32
Sha256 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


class StoredFile(InputFile, frozen=True):
    sha256: Sha256


class Input(BaseModel, frozen=True):
    role: Role | None
    origin: str
    fetched: datetime
    raw: StoredFile
    converted: StoredFile | None = None
    records: int | None = None
    # The provider's checksum, which the download matched.
    md5: str | None = None
    # What the step found, such as the date in a file's name.
    values: dict[str, str] = {}

    @property
    def used(self) -> StoredFile:
        """The file that a build reads."""
        return self.converted or self.raw

    @property
    def files(self) -> list[StoredFile]:
        return [self.raw, self.converted] if self.converted else [self.raw]


class Snapshot(Document):
    id: str
    taken: datetime
    code_version: str
    # By step.
    inputs: dict[str, Input]

    def by_role(self) -> dict[str, InputFile]:
        """What a release's manifest records as its inputs."""
        used = {each.role: each.used for each in self.inputs.values() if each.role}
        return {role: InputFile(**used[role].model_dump()) for role in sorted(used)}

    def files(self) -> list[StoredFile]:
        return [file for each in self.inputs.values() for file in each.files]


class Receipt(Document):
    """Says which stored file has a provider's MD5, so that it is not downloaded again."""

    file: StoredFile


def snapshot_id(inputs: Mapping[str, Input]) -> str:
    content = {each.role or name: [file.sha256 for file in each.files] for name, each in inputs.items()}
    return hashlib.sha256(orjson.dumps(content, option=orjson.OPT_SORT_KEYS)).hexdigest()[:ID_LENGTH]


def total_size(snapshots: Iterable[Snapshot]) -> int:
    """The bytes that these take together, each shared file counted once."""
    return sum({file.sha256: file.size for snapshot in snapshots for file in snapshot.files()}.values())
