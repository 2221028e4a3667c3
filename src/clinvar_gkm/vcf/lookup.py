"""Which ClinVar variations a VCF file, or a list of alleles, holds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from clinvar_gkm.vcf.assemblies import MITOCHONDRION, assembly_named, chromosome_of, sequences_of
from clinvar_gkm.vcf.matching import NO_STATUS, STATUSES, Matcher, Outcome
from clinvar_gkm.vcf.reader import open_vcf
from clinvar_gkm.vcf.reference import open_reference
from clinvar_gkm.vcf.sites import SITE_COLUMNS, Numbers
from clinvar_gkm.vcf.statuses import FOUND, INFERRED, notes_on

__all__ = ["SITE_COLUMNS", "Allele", "Hit", "Matches", "match_alleles", "match_vcf"]

_ALLELES = pa.schema({"contig": pa.string(), "pos": pa.int64(), "ref": pa.string(), "alt": pa.string()})
_BEYOND_ANY_CHROMOSOME = 1 << 40


class Allele(NamedTuple):
    chrom: str
    pos: int
    ref: str
    alt: str

    def __str__(self) -> str:
        return "-".join(map(str, self))


class Hit(NamedTuple):
    # A place in the list of alleles, or the VCF's line number.
    entry: int
    allele: Allele
    variation_id: int | None
    status: str


@dataclass
class Matches:
    assembly: str
    alleles: int = 0
    found: list[Hit] = field(default_factory=list)
    # Alleles that could not be checked, each with its candidates if it has any.
    doubts: list[Hit] = field(default_factory=list)
    # Alleles by the reason why they could not be checked.
    unchecked: Counter[str] = field(default_factory=Counter)
    inferred: int = 0

    def notes(self) -> list[str]:
        return notes_on(self.unchecked + Counter({INFERRED: self.inferred}))

    def _add(self, outcome: Outcome, alleles: pa.RecordBatch, entries: Numbers, rows: pa.Table) -> None:
        counts = outcome.counts()
        self.alleles += outcome.alleles
        self.inferred += counts[INFERRED]
        self.unchecked.update({status: count for status, count in counts.items() if status not in FOUND})
        ids: dict[int, set[int]] = {}
        paired = rows["variation_id"].take(outcome.row).to_pylist()
        for place, variation_id in zip(outcome.allele.tolist(), paired, strict=True):
            ids.setdefault(place, set()).add(variation_id)
        places = np.flatnonzero(outcome.status != NO_STATUS)
        chosen = map(Allele, *(alleles[name].take(places).to_pylist() for name in _ALLELES.names))
        facts = places.tolist(), entries[places].tolist(), chosen, outcome.status[places].tolist()
        for place, entry, allele, code in zip(*facts, strict=True):
            status = STATUSES[code]
            variations: Sequence[int | None] = sorted(ids[place]) if place in ids else (None,)
            hits = self.found if status in FOUND else self.doubts
            hits += (Hit(entry, allele, variation_id, status) for variation_id in variations)


def match_alleles(
    alleles: Sequence[Allele], rows: pa.Table, assembly: str, reference: Path | None = None
) -> Matches:
    """Match with `rows`, which have SITE_COLUMNS. People who type chrM mean ClinVar's mitochondrion."""
    matches = Matches(assembly_named(assembly))
    contigs, positions, refs, alts = zip(*alleles, strict=True) if alleles else ((), (), (), ())
    bounded = [min(position, _BEYOND_ANY_CHROMOSOME) for position in positions]
    batch = pa.record_batch([list(contigs), bounded, list(refs), list(alts)], schema=_ALLELES)
    length = sequences_of(matches.assembly)[MITOCHONDRION].length
    lengths = {contig: length for contig in set(contigs) if chromosome_of(contig) == MITOCHONDRION}
    with open_reference(reference, matches.assembly) as fasta:
        outcome = Matcher(rows, matches.assembly, fasta).match(batch, lengths)
    matches._add(outcome, batch, np.arange(len(batch)), rows)
    return matches


def match_vcf(
    path: Path, rows: pa.Table, assembly: str | None = None, reference: Path | None = None
) -> Matches:
    """Match every alternate allele of a VCF file with `rows`, whatever the genotypes."""
    with open_vcf(path) as vcf:
        matches = Matches(vcf.header.assembly(assembly))
        with open_reference(reference, matches.assembly) as fasta:
            matcher = Matcher(rows, matches.assembly, fasta)
            for chunk in vcf.chunks:
                parsed = chunk.rows()
                alleles = parsed.alleles()
                outcome = matcher.match(alleles, vcf.header.contigs)
                matches._add(outcome, alleles, parsed.line[np.asarray(alleles["row"])], rows)
    return matches
