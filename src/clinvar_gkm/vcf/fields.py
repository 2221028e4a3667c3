"""The INFO fields that annotation writes, and their values for ClinVar's variations."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from clinvar_gkm.tables.variation_columns import KIND_PREFIXES
from clinvar_gkm.vcf.sites import Mask, Numbers, mask, numbers
from clinvar_gkm.vocabulary import GERMLINE, ONLY_INCLUDED, terms_in


class Field(NamedTuple):
    name: str
    type: str
    description: str
    # In `variants`.
    column: str = ""

    def declaration(self) -> bytes:
        return f'##INFO=<ID={self.name},Number=A,Type={self.type},Description="{self.description}">'.encode()


ID = Field("CLINVAR_ID", "String", "ClinVar Variation ID; several are joined by |", "variation_id")
OF_VARIATIONS = (
    ID,
    Field("CLINVAR_CLASS", "String", "Germline classification of each ID", "germline_classification"),
    Field("CLINVAR_STARS", "Integer", "Germline review stars of the first ID", "germline_stars"),
    Field("CLINVAR_VRS", "String", "GA4GH VRS id of each ID, on GRCh38 if it is placed there", "vrs_id"),
    Field("CLINVAR_ONC", "String", "Oncogenicity of each ID", "oncogenicity_classification"),
    Field("CLINVAR_ONC_STARS", "Integer", "Oncogenicity stars of the first ID", "oncogenicity_stars"),
    Field("CLINVAR_SCI", "String", "Somatic clinical impact of each ID", "clinical_impact_classification"),
    Field("CLINVAR_SCI_STARS", "Integer", "Clinical impact stars of the first ID", "clinical_impact_stars"),
)
PART_OF = Field("CLINVAR_PART_OF", "String", "Classified only as part of these haplotypes or genotypes")
NOTE = Field("CLINVAR_NOTE", "String", "Why the allele could not be checked, or that its match is inferred")
CANDIDATE = Field("CLINVAR_CANDIDATE", "String", "Variation IDs that an unchecked allele may be or contain")
FIELDS = (*OF_VARIATIONS, PART_OF, NOTE, CANDIDATE)

_CLASSIFICATIONS = [f"{prefix}_classification" for prefix in KIND_PREFIXES.values()]
_PLACEMENT_LEAVES = [f"placements.list.element.{name}" for name in ("assembly", "chrom", "pos", "ref", "alt")]


def info_text(text: str) -> str:
    """Spaces become `_`, as in ClinVar's own VCF. Whatever means something in INFO is percent-encoded."""
    return quote(text.replace(" ", "_"), safe="/()")


def read_sites(variants: Path) -> pa.Table:
    with pq.ParquetFile(variants) as file:
        return file.read(["spdi", *_PLACEMENT_LEAVES])


class Variations:
    """The rows of `variants`, as INFO values."""

    def __init__(self, variants: Path) -> None:
        with pq.ParquetFile(variants, read_dictionary=_CLASSIFICATIONS) as file:
            table = file.read([*(field.column for field in OF_VARIATIONS), "member_variation_ids"])
        self._columns = {name: table[name].combine_chunks() for name in table.column_names}
        self._ids = numbers(self._columns[ID.column])
        self._stars = numbers(self._columns["germline_stars"].fill_null(-1))
        included, classified = np.zeros((2, len(table)), np.bool_)
        for name in _CLASSIFICATIONS:
            column = self._columns[name]
            texts = column.dictionary.to_pylist()
            marks = pa.array([terms_in(GERMLINE, text) == {ONLY_INCLUDED} for text in texts], pa.bool_())
            included |= mask(marks.take(column.indices))
            classified |= mask(pc.invert(marks).take(column.indices))
            escaped = pa.array(map(info_text, texts), pa.string())
            self._columns[name] = pa.DictionaryArray.from_arrays(column.indices, escaped)
        self.only_included: Mask = included & ~classified

        members = self._columns["member_variation_ids"]
        wholes = self._ids[numbers(pc.list_parent_indices(members))].tolist()
        self._wholes: defaultdict[int, list[int]] = defaultdict(list)
        for whole, member in sorted(zip(wholes, members.flatten().to_pylist(), strict=True)):
            self._wholes[member].append(whole)

    def best_first(self, allele: Numbers, row: Numbers) -> Numbers:
        """The rows of each allele by falling stars, then by id."""
        if not np.any(allele[1:] == allele[:-1]):
            return row
        return row[np.lexsort((self._ids[row], -self._stars[row], allele))]

    def values(self, field: Field, row: Numbers) -> pa.Array:
        if field == PART_OF:
            chosen = self.only_included[row]
            wholes = (self._wholes.get(each, ()) for each in self._ids[row[chosen]].tolist())
            texts = pa.array(["|".join(map(str, each)) or None for each in wholes], pa.string())
            return texts.take(pa.array(np.cumsum(chosen) - 1, mask=~chosen))
        return self._columns[field.column].take(row).cast(pa.string())
