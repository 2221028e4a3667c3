"""ClinVar's variations as VCF spellings on one assembly, and which of them an allele could equal."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from clinvar_gkm.vcf.assemblies import CHROMOSOMES, GRCH38, MITOCHONDRION, sequences_of
from clinvar_gkm.vcf.equivalence import Repeat, Spelling

Numbers = NDArray[np.int64]
Mask = NDArray[np.bool_]

SITE_COLUMNS = ["variation_id", "spdi", "placements"]
# `row` is the row of the table that a site came from, and `chromosome` a place in CHROMOSOMES.
# An indel can start from `first` to `shifts` bases further on; `shifts` is -1 where no SPDI tells.
_SITES = pa.schema(
    {
        **dict.fromkeys(("row", "chromosome", "start", "first", "shifts"), pa.int32()),
        **dict.fromkeys(("ref", "alt"), pa.string()),
    }
)
_SPDI = r"^(?P<accession>[^:]+):(?P<start>\d{1,9}):(?P<deleted>[A-Z]*):(?P<inserted>[A-Z]*)$"
_ROWS_PER_BATCH = 1 << 17
_LONGEST_CHANGE = (1 << 20) - 1


def numbers(array: Any) -> Numbers:
    return np.asarray(array, dtype=np.int64)


def mask(array: Any) -> Mask:
    return np.asarray(pc.fill_null(array, False), dtype=np.bool_)


def lengths(texts: pa.Array) -> Numbers:
    return numbers(pc.binary_length(texts))


def ends_alike(ref: pa.Array, alt: pa.Array) -> Mask:
    """True for an allele that is not trimmed or not left-aligned. Any other has no spelling further left."""
    return mask(pc.equal(*(pc.binary_slice(each.view(pa.binary()), -1, 1 << 30) for each in (ref, alt))))


def spellings(table: pa.RecordBatch) -> list[Spelling]:
    return list(map(Spelling, *(table[name].to_pylist() for name in Spelling._fields)))


def repeats(sites: pa.RecordBatch, assembly: str) -> list[Repeat | None]:
    columns = (sites[name].to_pylist() for name in ("first", "shifts", "chromosome"))
    return [
        Repeat(first, first + shifts, assembly == GRCH38 or CHROMOSOMES[chromosome] == MITOCHONDRION)
        if shifts >= 0
        else None
        for first, shifts, chromosome in zip(*columns, strict=True)
    ]


def sites_of(rows: pa.Table, assembly: str) -> pa.RecordBatch:
    found, offset = [pa.RecordBatch.from_pylist([], _SITES)], 0
    for batch in rows.select(["spdi", "placements"]).to_batches(_ROWS_PER_BATCH):
        placed, complete = _from_placements(batch, offset, assembly)
        others = np.flatnonzero(~complete & mask(batch["spdi"].is_valid()))
        spdis = zip((others + offset).tolist(), batch["spdi"].take(others).to_pylist(), strict=True)
        found += placed, pa.RecordBatch.from_pylist(list(_from_spdis(spdis, assembly)), _SITES)
        offset += len(batch)
    return pa.concat_batches(found)


def _from_placements(batch: pa.RecordBatch, offset: int, assembly: str) -> tuple[pa.RecordBatch, Mask]:
    """The sites, and for each row whether they say all that its SPDI does."""
    places, row = batch["placements"].flatten(), numbers(pc.list_parent_indices(batch["placements"]))
    chromosome = numbers(pc.index_in(places.field("chrom"), pa.array(CHROMOSOMES)).fill_null(-1))
    wanted = mask(pc.equal(places.field("assembly"), assembly))
    wanted |= chromosome == CHROMOSOMES.index(MITOCHONDRION)
    for name in ("pos", "ref", "alt"):
        wanted &= mask(places.field(name).is_valid())
    wanted &= chromosome >= 0
    row, keep = row[wanted], pa.array(wanted)
    start = numbers(places.field("pos").filter(keep)) - 1
    ref, alt = (pc.ascii_upper(places.field(name).filter(keep)) for name in ("ref", "alt"))
    ref_length, alt_length = lengths(ref), lengths(alt)

    # A left-aligned indel starts where its repeat does, so the SPDI's width holds wherever it is placed:
    # on Y as on X, and in all likelihood on GRCh37.
    indels = np.flatnonzero(ref_length != alt_length)
    spdi = pc.extract_regex(batch["spdi"].take(row[indels]), _SPDI)
    deleted, inserted = (lengths(spdi.field(name)) for name in ("deleted", "inserted"))
    usable = mask(spdi.is_valid()) & (deleted - inserted == (ref_length - alt_length)[indels])
    usable &= ~ends_alike(ref.take(indels), alt.take(indels))
    shifts = np.zeros(len(row), np.int64)
    shifts[indels] = np.where(usable, np.minimum(deleted, inserted), -1)

    complete = np.zeros(len(batch), np.bool_)
    complete[row] = True
    complete[row[shifts < 0]] = False
    first = start + np.minimum(ref_length, alt_length)
    columns = [row + offset, chromosome[wanted], start, first, shifts, ref, alt]
    return pa.RecordBatch.from_arrays(columns, schema=_SITES), complete


def _from_spdis(spdis: Iterator[tuple[int, str]], assembly: str) -> Iterator[dict[str, Any]]:
    codes = {each.accession: CHROMOSOMES.index(name) for name, each in sequences_of(assembly).items()}
    for row, spdi in spdis:
        if (parts := re.match(_SPDI, spdi)) and parts["accession"] in codes:
            start, ref, alt = int(parts["start"]), parts["deleted"], parts["inserted"]
            values = row, codes[parts["accession"]], start, start, min(len(ref), len(alt)), ref, alt
            yield dict(zip(_SITES.names, values, strict=True))


def keys_of(chromosome: Numbers, change: Numbers, position: Numbers) -> Numbers:
    """Numbers that sort by chromosome, then change of length, then position."""
    change = np.clip(change, -_LONGEST_CHANGE, _LONGEST_CHANGE) + _LONGEST_CHANGE
    keys: Numbers = (chromosome << 53) | (change << 32) | position
    return keys


class Intervals:
    """Closed intervals, searched many at a time. One long interval slows the search among short ones."""

    def __init__(self, members: Numbers, low: Numbers, high: Numbers) -> None:
        order = np.argsort(low)
        self._members, self._low, self._high = members[order], low[order], high[order]
        self._furthest = np.maximum.accumulate(self._high)

    def __len__(self) -> int:
        return len(self._members)

    def overlapping(self, low: Numbers, high: Numbers) -> tuple[Numbers, Numbers]:
        """Pairs of a query's place in the arguments and a member that it overlaps."""
        first = np.searchsorted(self._furthest, low)
        counts = np.maximum(np.searchsorted(self._low, high, "right") - first, 0)
        query = np.repeat(np.arange(len(low)), counts)
        place = np.arange(len(query)) + np.repeat(first - (np.cumsum(counts) - counts), counts)
        overlap = self._high[place] >= low[query]
        return query[overlap], self._members[place[overlap]]
