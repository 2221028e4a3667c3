"""Whether two VCF alleles on one chromosome are the same change. Pure rules, with no tables.

Trimmed, a substitution or delins has one spelling. An insertion or deletion has one for each place in its
repeat, and two spellings are the same change exactly when the bases between them continue that repeat.
The evidence for those bases is, in turn: both REFs, ClinVar's SPDI, and a reference.
"""

from collections.abc import Callable
from typing import NamedTuple

from clinvar_gkm.vcf.statuses import CONTAINS, INFERRED, NEEDS_REFERENCE, REF_DIFFERS, SAME, SPLIT
from clinvar_gkm.vrs.normalize import trim

# With no SPDI and no reference, how far an indel is suspected of having been shifted.
LONGEST_SHIFT = 1000
# Longer substitutions are inversions and the like, which no caller joins from or splits into single bases.
LONGEST_MNV = 50

# The reference's bases from one interbase position to another, where they are known.
Bases = Callable[[int, int], str | None]


class Spelling(NamedTuple):
    # Interbase: POS less one.
    start: int
    ref: str
    alt: str


class Repeat(NamedTuple):
    """The first and last place where a ClinVar indel can start."""

    first: int
    last: int
    # False if it was measured on the other assembly.
    certain: bool


def compare(allele: Spelling, site: Spelling, repeat: Repeat | None, bases: Bases) -> str | None:
    """The allele's status with regard to a site that changes the length equally; None if they differ."""
    if _disagree(allele.start, allele.ref, site.start, site.ref):
        return REF_DIFFERS
    ours, theirs = trim(*allele), trim(*site)
    if ours == theirs:
        return SAME
    if len(allele.ref) == len(allele.alt):
        return _compare_substitutions(allele, site)
    (first, unit), (last, other_unit) = sorted((_indel(allele, ours), _indel(site, theirs)))
    turn = (last - first) % len(unit) if unit else 0
    if not (unit and other_unit) or unit[turn:] + unit[:turn] != other_unit:
        return None
    end = last + (len(unit) if len(allele.ref) > len(allele.alt) else 0)
    needed = (unit * ((end - first) // len(unit) + 1))[: end - first]
    if any(_disagree(first, needed, each.start, each.ref) for each in (allele, site)):
        return None
    if _cover(allele, site, first, end):
        return SAME
    within = repeat is not None and repeat.first <= ours[0] <= repeat.last
    if repeat and repeat.certain:
        return SAME if within else None
    if (actual := bases(first, end)) is not None:
        return SAME if actual == needed else None
    return INFERRED if within else NEEDS_REFERENCE


def leftmost(allele: Spelling, bases: Bases) -> int:
    """A position at or before the anchor base of the allele's left-aligned spelling."""
    start, unit = _indel(allele, trim(*allele))
    if not unit:
        return allele.start
    offset, known = allele.start, allele.ref[: start - allele.start]
    while offset > 0 and (unit * (len(known) // len(unit) + 1)).endswith(known):
        wider = max(offset - len(known) - 16, 0)
        if (more := bases(wider, offset)) is None:
            return max(offset - LONGEST_SHIFT, 0)
        offset, known = wider, more + known
    return offset


def substitutions(allele: Spelling) -> set[tuple[int, str]]:
    pairs = enumerate(zip(allele.ref, allele.alt, strict=True), allele.start)
    return {(position, new) for position, (old, new) in pairs if old != new}


def _compare_substitutions(allele: Spelling, site: Spelling) -> str | None:
    if len(site.ref) > LONGEST_MNV:
        return None
    ours, theirs = substitutions(allele), substitutions(site)
    if not ours or not theirs:
        return None
    # SPLIT is provisional: it stands only if other alleles supply the rest.
    return CONTAINS if theirs < ours else SPLIT if ours & theirs else None


def _indel(allele: Spelling, trimmed: tuple[int, int, str]) -> tuple[int, str]:
    """Where bases are only inserted or only deleted, and which. No bases for a delins."""
    start, end, inserted = trimmed
    deleted = allele.ref[start - allele.start : end - allele.start]
    return start, "" if deleted and inserted else deleted or inserted


def _disagree(start: int, bases: str, other_start: int, other: str) -> bool:
    low, high = max(start, other_start), min(start + len(bases), other_start + len(other))
    return low < high and bases[low - start : high - start] != other[low - other_start : high - other_start]


def _cover(one: Spelling, other: Spelling, start: int, end: int) -> bool:
    for each in sorted((one, other)):
        if each.start <= start:
            start = max(start, each.start + len(each.ref))
    return start >= end
