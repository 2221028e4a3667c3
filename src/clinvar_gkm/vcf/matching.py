"""Matching alleles with ClinVar, many at a time: the one piece of code behind annotate, watch and cohorts.

Arrays find the pairs that are worth comparing and settle those spelled alike. `equivalence` judges the rest.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinvar_gkm.vcf import statuses
from clinvar_gkm.vcf.assemblies import CHROMOSOMES, GRCH38, chromosome_of, is_old_mitochondrion, sequences_of
from clinvar_gkm.vcf.equivalence import LONGEST_MNV, Bases, compare, leftmost, substitutions
from clinvar_gkm.vcf.reference import Fasta
from clinvar_gkm.vcf.sites import (
    Intervals,
    Mask,
    Numbers,
    ends_alike,
    keys_of,
    lengths,
    mask,
    numbers,
    repeats,
    sites_of,
    spellings,
)

# In order of precedence. The arrays hold places in this tuple, and NO_STATUS for "not in ClinVar".
STATUSES = (*statuses.FOUND, *statuses.EXPLANATIONS)
CODES = {status: code for code, status in enumerate(STATUSES)}
NO_STATUS = len(STATUSES)
# ALT values that are no allele: none at all, and a gVCF's "any other".
NO_ALLELE = pa.array([".", "<*>", "<NON_REF>"])


class Outcome(NamedTuple):
    # For each allele.
    status: Numbers
    # Pairs of an allele and a row of ClinVar, sorted: its matches or, if it has none, its candidates.
    allele: Numbers
    row: Numbers
    # How many of the ALT values were alleles.
    alleles: int

    def counts(self) -> Counter[str]:
        totals = np.bincount(self.status, minlength=NO_STATUS).tolist()
        return +Counter(dict(zip(STATUSES, totals, strict=False)))


class Matcher:
    """Takes rows with `spdi` and `placements`, from `variants` or a change table."""

    def __init__(self, rows: pa.Table, assembly: str, reference: Fasta | None = None) -> None:
        self.assembly, self._reference = assembly, reference
        self._sites = sites = sites_of(rows, assembly)
        self._row = numbers(sites["row"])
        width, shifts = lengths(sites["ref"]), numbers(sites["shifts"])
        self._start, self._width, self._aligned = numbers(sites["start"]), width, _left_aligned(sites)
        low, high = _spans(sites)
        low -= self._leftward(sites, shifts < 0)
        high += np.maximum(shifts, 0)
        size = np.digitize(width + shifts, (2, LONGEST_MNV + 1))
        # By whether the sites are long, and whether their repeats' ends are unknown.
        self._groups = [
            (each == 2, open_ended, Intervals(members, low[members], high[members]))
            for each in range(3)
            for open_ended, among in ((False, ~self._open_ended()), (True, self._open_ended()))
            if len(members := np.flatnonzero(among & (size == each)))
        ]

    def match(self, alleles: pa.RecordBatch, contigs: Mapping[str, int | None]) -> Outcome:
        """Takes the columns `contig`, `pos`, `ref` and `alt`, and the contigs' lengths where known."""
        ref, alt = pc.ascii_upper(alleles["ref"]), pc.ascii_upper(alleles["alt"])
        start = numbers(alleles["pos"]) - 1
        chromosome, status = self._place(alleles["contig"], start, contigs)
        is_allele, has_letters = ~mask(pc.is_in(alt, NO_ALLELE)), mask(pc.ascii_is_alpha(alt))
        usable = np.flatnonzero((status == NO_STATUS) & has_letters & (lengths(ref) > 0))
        for reason, applies in (
            (statuses.OVERLAPPED, mask(pc.equal(alt, "*"))),
            (statuses.SYMBOLIC, ~has_letters),
            (statuses.AMBIGUOUS, ~(_only_bases(ref) & _only_bases(alt))),
        ):
            status[applies & (status == NO_STATUS)] = CODES[reason]
        status[~is_allele] = NO_STATUS

        table = pa.record_batch({"chromosome": chromosome, "start": start, "ref": ref, "alt": alt})
        table = table.take(usable)
        allele, site = self._pairs(table)
        verdict = self._judge(table, allele, site)
        allele = usable[allele]
        np.minimum.at(status, allele, verdict)
        kept = (verdict == status[allele]) & (verdict < CODES[statuses.REF_DIFFERS])
        kept |= verdict == CODES[statuses.INFERRED]
        pairs = np.unique((allele[kept] << 32) | self._row[site[kept]])
        return Outcome(status, pairs >> 32, pairs & 0xFFFFFFFF, int(is_allele.sum()))

    def _open_ended(self) -> Mask:
        """Which sites are indels whose repeat may go on further than is known."""
        sites = self._sites
        unknown = numbers(sites["shifts"]) < 0
        if self.assembly != GRCH38:
            unknown |= lengths(sites["ref"]) != lengths(sites["alt"])
        return unknown

    def _place(
        self, contig: pa.Array, start: Numbers, contigs: Mapping[str, int | None]
    ) -> tuple[Numbers, Numbers]:
        """Each allele's chromosome, and a status for those that are on none."""
        encoded, sequences = contig.dictionary_encode(), sequences_of(self.assembly)
        facts = []
        for name in encoded.dictionary.to_pylist():
            chromosome = chromosome_of(name)
            other_version = name.upper().startswith("NC_") and name.upper() not in {
                each.accession for each in sequences.values()
            }
            if chromosome is None or other_version:
                facts.append((0, 0, CODES[statuses.OTHER_CONTIG]))
            elif is_old_mitochondrion(name, contigs.get(name), self.assembly):
                facts.append((0, 0, CODES[statuses.OLD_MITOCHONDRION]))
            else:
                facts.append((CHROMOSOMES.index(chromosome), sequences[chromosome].length, NO_STATUS))
        code, length, status = numbers(facts).reshape(-1, 3).T[:, numbers(encoded.indices)]
        status[(status == NO_STATUS) & ((start < 0) | (start >= length))] = CODES[statuses.OUTSIDE]
        return code, status

    def _bases(self, chromosome: int) -> Bases:
        if self._reference is None:
            return lambda _start, _end: None
        return partial(self._reference.bases, CHROMOSOMES[chromosome])

    def _leftward(self, table: pa.RecordBatch, among: Mask) -> Numbers:
        """How much further left each of these could be spelled."""
        chosen = np.flatnonzero(among)
        chosen = chosen[ends_alike(table["ref"].take(chosen), table["alt"].take(chosen))]
        part, distance = table.take(chosen), np.zeros(len(table), np.int64)
        distance[chosen] = [
            each.start - leftmost(each, self._bases(chromosome))
            for each, chromosome in zip(spellings(part), part["chromosome"].to_pylist(), strict=True)
        ]
        return distance

    def _pairs(self, alleles: pa.RecordBatch) -> tuple[Numbers, Numbers]:
        low, high = _spans(alleles)
        width, alt_width = lengths(alleles["ref"]), lengths(alleles["alt"])
        furthest = low - self._leftward(alleles, width != alt_width)
        everything, not_single = np.arange(len(low)), np.flatnonzero(width + alt_width > 2)
        found = [(everything[:0], everything[:0])]
        for long, open_ended, intervals in self._groups:
            among = not_single if long or open_ended else everything
            query, site = intervals.overlapping((furthest if open_ended else low)[among], high[among])
            found.append((among[query], site))
        allele, site = map(np.concatenate, zip(*found, strict=True))
        return allele, site

    def _judge(self, alleles: pa.RecordBatch, allele: Numbers, site: Numbers) -> Numbers:
        """A status for each pair. Bases are copied for few of them, because a deletion can be very long."""
        start, width = numbers(alleles["start"])[allele], lengths(alleles["ref"])[allele]
        verdict = np.full(len(site), NO_STATUS)
        settled = (start == self._start[site]) & (width == self._width[site])
        ref, alt = (
            mask(pc.equal(alleles[name].take(allele[settled]), self._sites[name].take(site[settled])))
            for name in ("ref", "alt")
        )
        # With one position and one REF, another ALT is another sequence.
        verdict[settled] = np.select(
            [~ref, alt], [CODES[statuses.REF_DIFFERS], CODES[statuses.SAME]], NO_STATUS
        )
        # Left-aligned spellings of one indel end at one base. Only REF could still differ, and that is not
        # reported of an allele that has a match.
        apart = self._aligned[site] & (start + width != self._start[site] + self._width[site])
        apart &= np.isin(allele, allele[verdict == CODES[statuses.SAME]], kind="table")
        if apart.any():
            settled |= apart & _left_aligned(alleles)[allele]
        rest = np.flatnonzero(~settled)
        if not len(rest):
            return verdict
        alleles, sites = alleles.take(allele[rest]), self._sites.take(site[rest])
        ours, theirs = spellings(alleles), spellings(sites)
        sources = [self._bases(chromosome) for chromosome in range(len(CHROMOSOMES))]
        bases = (sources[chromosome] for chromosome in sites["chromosome"].to_pylist())
        found = list(map(compare, ours, theirs, repeats(sites, self.assembly), bases))

        parts = [pair for pair, status in enumerate(found) if status == statuses.SPLIT]
        supplied: defaultdict[int, set[tuple[int, str]]] = defaultdict(set)
        for pair in parts:
            supplied[site[rest[pair]]] |= substitutions(ours[pair])
        for pair in parts:
            if not supplied[site[rest[pair]]] >= substitutions(theirs[pair]):
                found[pair] = None
        verdict[rest] = [CODES[status] if status else NO_STATUS for status in found]
        return verdict


def _spans(table: pa.RecordBatch) -> tuple[Numbers, Numbers]:
    """Keys of each REF's first and last base. An indel also touches the base after it."""
    width = lengths(table["ref"])
    change = lengths(table["alt"]) - width
    low = keys_of(numbers(table["chromosome"]), change, numbers(table["start"]))
    return low, low + width - (change == 0)


def _left_aligned(table: pa.RecordBatch) -> Mask:
    """Which are indels with no spelling further left."""
    width, alt_width = lengths(table["ref"]), lengths(table["alt"])
    anchored = (width != alt_width) & (np.minimum(width, alt_width) > 0)
    aligned: Mask = anchored & ~ends_alike(table["ref"], table["alt"])
    return aligned


def _only_bases(texts: pa.Array) -> Mask:
    plain: Mask = (lengths(pc.ascii_ltrim(texts, "ACGT")) == 0) & (lengths(texts) > 0)
    return plain
