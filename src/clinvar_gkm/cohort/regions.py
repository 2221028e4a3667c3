"""The rows of one indexed file that cover any base of a region, as `bcftools view --regions` chooses them."""

import re

import numpy as np

from clinvar_gkm.cohort.dimensions import Span, contigs_of, ends_of
from clinvar_gkm.cohort.query import LAST_POSITION, Region
from clinvar_gkm.vcf.reader import Chunk, Rows
from clinvar_gkm.vcf.sites import Intervals, numbers

PIECE_BYTES = 32 << 10
_ROW_START = re.compile(rb"^([^\t\n]+)\t(\d+)\t", re.MULTILINE)
_AFTER_ALL = 1 << 62


class RegionFilter:
    """A place is one number: the contig's turn in the file, then the position. The rows' places rise."""

    def __init__(self, regions: list[Region], contigs: dict[str, Span]) -> None:
        self._origins = {span.name: turn << 32 for turn, span in enumerate(contigs.values())}
        asked = [(each, contigs[each.contig]) for each in regions if each.contig in contigs]
        origin = numbers([self._origins[span.name] for _, span in asked])
        first, last = numbers([each.first for each, _ in asked]), numbers([each.last for each, _ in asked])
        earliest = np.maximum(first - numbers([span.longest for _, span in asked]), 0)
        self._regions = Intervals(np.arange(len(asked)), origin | first, origin | last)
        self._starts = Intervals(np.arange(len(asked)), origin | earliest, origin | last)

    def rows(self, chunk: Chunk) -> Rows | None:
        """Their line numbers mean nothing."""
        if not (data := self._nearby(chunk.data)):
            return None
        rows = chunk._replace(data=data).rows()
        names, place = contigs_of(rows)
        origin = numbers([self._origins[name] for name in names])[place]
        first, last = (np.minimum(each, LAST_POSITION) for each in (rows.pos, ends_of(rows)))
        return rows.take(np.unique(self._regions.overlapping(origin | first, origin | last)[0]))

    def _nearby(self, data: bytes) -> bytes:
        """Leaves out, unparsed, each piece of text in which no such row can start."""
        cuts, places = list[int](), list[int]()
        while found := _ROW_START.search(data, cuts[-1] + PIECE_BYTES if cuts else 0):
            cuts.append(found.start())
            places.append(self._origins[found[1].decode()] | min(int(found[2]), LAST_POSITION))
        cuts.append(len(data))
        bounds = numbers([*places, _AFTER_ALL])
        pieces = np.unique(self._starts.overlapping(bounds[:-1], bounds[1:])[0])
        return b"".join(data[cuts[piece] : cuts[piece + 1]] for piece in pieces.tolist())
