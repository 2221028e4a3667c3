"""A cohort query, as typed on the command line or saved as YAML."""

import re
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple, Self

from pydantic import ConfigDict, Field

from clinvar_gkm.documents import Document
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.mirror.source import Location
from clinvar_gkm.questions.formats import as_json
from clinvar_gkm.tabular import read_rows
from clinvar_gkm.vcf.assemblies import chromosome_of
from clinvar_gkm.yaml_file import read_yaml

LAST_POSITION = (1 << 31) - 1
LONGEST_SAVED_QUERY = 256 << 10
_REGION = re.compile(
    r"(?P<contig>.+?)(?::(?P<first>\d[\d,]{0,20})(?:(?P<dash>[-\u2013])(?P<last>\d[\d,]{0,20})?)?)?", re.ASCII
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
    def from_yaml(cls, path: Location) -> Self:
        """Its `sample_table` is relative to the file's own folder."""
        path, members = Path(path), {}
        written = _mapping_in(path)
        # First, because a newer format may have other members.
        if isinstance(version := written.get("format_version"), str):
            cls.parse(as_json({"format_version": version}).encode(), path)
        for key, value in written.items():
            name = str(key).replace("-", "_")
            if name not in cls.model_fields:
                names = ", ".join(list(cls.model_fields)[1:])
                raise ClinvarGkmError(f"{path}: a query has no member {key!r}. It can have: {names}.")
            values = value if isinstance(value, list) else [value]
            if not value or "" in values:
                raise ClinvarGkmError(f"{path}: {key} is empty. Fill it in, or remove it.")
            if name in members or not all(isinstance(each, str) for each in values):
                raise ClinvarGkmError(f"{path}: give {key} once, as one value or a list of values.")
            members[name] = values if cls.model_fields[name].default == [] else value
        query = cls.parse(as_json(members).encode(), path)
        query.sample_table = query.sample_table and path.parent / query.sample_table.expanduser()
        return query

    @property
    def asks_clinvar(self) -> bool:
        return bool(self.classifications) or self.min_stars is not None or self.changed_since is not None

    def parsed_regions(self) -> list[Region]:
        tight = (re.sub(r" ?([-\u2013:]) ?", r"\1", text.strip()) for text in self.regions)
        return [_region(part.strip()) for text in tight for part in _BETWEEN_REGIONS.split(text)]


def _mapping_in(path: Path) -> dict[Any, Any]:
    if path.stat().st_size > LONGEST_SAVED_QUERY:
        raise ClinvarGkmError(
            f"{path} is over {LONGEST_SAVED_QUERY >> 10} KiB. Put a long list of samples in a sample_table."
        )
    # As text, so that the sample 007 stays what it is.
    members = read_yaml(path, all_text=True)
    if not isinstance(members, dict):
        raise ClinvarGkmError(f"{path} is not a saved query, which has lines such as `genes: [BRCA1]`.")
    return members


def _region(text: str) -> Region:
    if not (parts := _REGION.fullmatch(text)):
        raise ClinvarGkmError(f"{text!r} is not a region. Write it as chr1 or chr1:1000-2000.")
    first, last = (
        min(int(parts[end].replace(",", "")), LAST_POSITION) if parts[end] else None
        for end in ("first", "last")
    )
    if last is None:
        last = LAST_POSITION if parts["dash"] or first is None else first
    if last < (first or 0):
        raise ClinvarGkmError(f"The region {text!r} ends before it starts.")
    return Region(chromosome_of(parts["contig"]) or parts["contig"], first or 0, last)


def bed_regions(path: Path) -> list[str]:
    def regions() -> Iterator[str]:
        for row in read_rows(path, delimiter="\t", quotes=False):
            cells = " ".join(row.cells).split()
            if cells[0].startswith("#") or cells[0] in ("track", "browser"):
                continue
            if len(cells) < 3 or not re.fullmatch("[0-9]{1,12} [0-9]{1,12}", " ".join(cells[1:3])):
                raise ClinvarGkmError(f"{path}, line {row.line}: expected BED's contig, start and end.")
            if int(cells[1]) >= int(cells[2]):
                raise ClinvarGkmError(f"{path}, line {row.line}: in BED, the end must be above the start.")
            yield f"{cells[0]}:{int(cells[1]) + 1}-{cells[2]}"

    if not (found := list(regions())):
        raise ClinvarGkmError(f"{path} has no regions.")
    return found
