"""A cohort query, as typed on the command line or saved as YAML."""

import re
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import NamedTuple, Self

import yaml
from pydantic import ConfigDict, Field

from clinvar_gkm.documents import Document
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.questions.formats import as_json
from clinvar_gkm.tabular import read_rows
from clinvar_gkm.vcf.assemblies import chromosome_of

LAST_POSITION = (1 << 31) - 1
_REGION = re.compile(
    r"(?P<contig>.+?)(?::(?P<first>\d[\d,]*)(?:(?P<dash>[-\u2013])(?P<last>\d[\d,]*)?)?)?", re.ASCII
)
# A comma between regions, and not within a number such as 1,000.
_BETWEEN_REGIONS = re.compile(r",(?!\d{3}(?:[-\u2013,]|$))")


class Region(NamedTuple):
    # As `contig_key` names it. The positions count from 1, and include both ends.
    contig: str
    first: int
    last: int

    def __str__(self) -> str:
        whole = (self.first, self.last) == (0, LAST_POSITION)
        return self.contig if whole else f"{self.contig}:{self.first}-{self.last}"


class Query(Document):
    """Each kind of condition narrows the answer. Regions and genes add up, as do classifications."""

    model_config = ConfigDict(extra="forbid")

    samples: list[str] = []
    sample_table: Path | None = None
    sample_column: str | None = None
    # Conditions on the table, such as `area=North,West` and `age>40`. All must hold.
    filters: list[str] = []
    regions: list[str] = []
    genes: list[str] = []
    classifications: list[str] = []
    min_stars: int | None = Field(None, ge=0, le=4)
    changed_since: date | None = None
    # By default, the newest release.
    changed_until: date | None = None

    @classmethod
    def from_yaml(cls, data: bytes, source: object) -> Self:
        try:
            # Every value as text, so that the sample 007 and the gene NO stay what they are.
            members = yaml.load(data, yaml.BaseLoader)
        except yaml.YAMLError as error:
            raise ClinvarGkmError(f"{source} is not YAML: {' '.join(str(error).split())}") from error
        for name, value in members.items() if isinstance(members, dict) else ():
            if name in cls.model_fields and cls.model_fields[name].default == []:
                if not value:
                    raise ClinvarGkmError(f"{source}: {name} is empty. Fill it in, or remove it to take all.")
                members[name] = [value] if isinstance(value, str) else value
        return cls.parse(as_json(members).encode(), source)

    @property
    def asks_clinvar(self) -> bool:
        return bool(self.classifications) or self.min_stars is not None or self.changed_since is not None

    def parsed_regions(self) -> list[Region]:
        return [
            _region(part) for text in self.regions for part in _BETWEEN_REGIONS.split("".join(text.split()))
        ]


def _region(text: str) -> Region:
    if not (parts := _REGION.fullmatch(text)):
        raise ClinvarGkmError("A region is empty. Write it as chr1 or chr1:1000-2000.")
    first, last = (
        min(int(parts[end].replace(",", "")), LAST_POSITION) if parts[end] else None
        for end in ("first", "last")
    )
    if last is None:
        last = LAST_POSITION if parts["dash"] or first is None else first
    if last < (first or 0):
        raise ClinvarGkmError(f"The region {text} ends before it starts.")
    return Region(chromosome_of(parts["contig"]) or parts["contig"], first or 0, last)


def bed_regions(path: Path) -> list[str]:
    def regions() -> Iterator[str]:
        for row in read_rows(path, delimiter="\t", quotes=False):
            cells = " ".join(row.cells).split()
            if cells[0].startswith("#") or cells[0] in ("track", "browser"):
                continue
            if len(cells) < 3 or not (cells[1].isdecimal() and cells[2].isdecimal()):
                raise ClinvarGkmError(f"{path}, line {row.line}: expected BED's contig, start and end.")
            yield f"{cells[0]}:{int(cells[1]) + 1}-{cells[2]}"

    if not (found := list(regions())):
        raise ClinvarGkmError(f"{path} has no regions.")
    return found
