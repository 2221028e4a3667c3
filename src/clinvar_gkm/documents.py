"""The base of every JSON document that is stored: manifests, indexes and reports."""

from pathlib import Path
from typing import ClassVar, Self

from pydantic import BaseModel, ValidationError

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.files import atomic_output


class Document(BaseModel):
    """A versioned JSON document. One written in a newer format is refused, never half understood."""

    NEWEST_FORMAT: ClassVar[int] = 1
    format_version: int = 1

    @classmethod
    def parse(cls, data: bytes, source: object) -> Self:
        try:
            found = Document.model_validate_json(data).format_version
            if found > cls.NEWEST_FORMAT:
                raise ClinvarGkmError(
                    f"{source} has format version {found}, and this clinvar-gkm reads up to "
                    f"{cls.NEWEST_FORMAT}. Upgrade clinvar-gkm."
                )
            return cls.model_validate_json(data)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "the document"
            raise ClinvarGkmError(
                f"{source} is not a valid {cls.__name__}: {place}: {first['msg']}"
            ) from error

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.parse(path.read_bytes(), path)

    def to_bytes(self) -> bytes:
        return self.model_dump_json(indent=2, by_alias=True).encode() + b"\n"

    def write(self, path: Path) -> None:
        with atomic_output(path) as partial:
            partial.write_bytes(self.to_bytes())
