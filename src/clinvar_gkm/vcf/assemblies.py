"""Chromosomes under their several names, and the assembly that a VCF's header proves."""

import re
from collections.abc import Mapping
from functools import cache

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.vrs.sequences import Sequence, chromosomes

GRCH38, GRCH37 = "GRCh38", "GRCh37"
MITOCHONDRION = "MT"
CHROMOSOMES = (*map(str, range(1, 23)), "X", "Y", MITOCHONDRION)
# b37 and b38 count only as whole words, because they also occur inside hashes and names.
_SPELLINGS = {
    GRCH38: "grch38|hg38|hs38|assembly38|(?<![a-z0-9])b38(?![a-z])",
    GRCH37: "grch37|hg19|hs37|assembly19|g1k_v37|(?<![a-z0-9])b37(?![a-z])",
}
_OTHER_ASSEMBLIES = "hg18|ncbi36|chm13|t2t|grcm3[89]|mm10|mm39"


def assembly_named(text: str) -> str:
    for assembly, spellings in _SPELLINGS.items():
        if re.fullmatch(rf"({spellings}|{assembly[-2:]})(\.p\d+)?", text.strip().lower()):
            return assembly
    raise ClinvarGkmError(f"{text!r} is not an assembly that ClinVar is matched on. Give GRCh38 or GRCh37.")


@cache
def sequences_of(assembly: str) -> dict[str, Sequence]:
    return {
        str(each.chromosome): each
        for each in chromosomes().values()
        if each.assembly == assembly or each.chromosome == MITOCHONDRION
    }


def chromosome_of(contig: str) -> str | None:
    """ClinVar's name for `chr1`, `1`, `NC_000001.11` or `chrM`. None for a scaffold or decoy."""
    if sequence := chromosomes().get(contig.upper()):
        return sequence.chromosome
    name = contig.upper().removeprefix("CHR")
    return MITOCHONDRION if name == "M" else name if name in CHROMOSOMES else None


def is_old_mitochondrion(contig: str, length: int | None, assembly: str) -> bool:
    """hg19's chrM is NC_001807, which is numbered differently. GRCh37's own MT is ClinVar's."""
    if chromosome_of(contig) != MITOCHONDRION:
        return False
    if length is not None:
        return length != sequences_of(assembly)[MITOCHONDRION].length
    return assembly == GRCH37 and contig.upper() in ("CHRM", "M")


def assembly_in_words(text: str) -> str | None:
    """The assembly that a reference's name or address mentions, if it mentions no other."""
    named = [
        assembly
        for assembly, spellings in (*_SPELLINGS.items(), (None, _OTHER_ASSEMBLIES))
        if re.search(rf"({spellings})(?!\d)", text.lower())
    ]
    return named[0] if len(named) == 1 else None


def assembly_by_length(contigs: Mapping[str, int | None], source: object) -> str | None:
    evidence: dict[str | None, str] = {}
    for contig, length in contigs.items():
        chromosome = chromosome_of(contig)
        if chromosome is None or chromosome == MITOCHONDRION:
            continue
        if length is None and contig.upper() in chromosomes():
            length = chromosomes()[contig.upper()].length
        if length is not None:
            fitting = (each for each in _SPELLINGS if sequences_of(each)[chromosome].length == length)
            evidence.setdefault(next(fitting, None), f"{contig} has length {length:,}")
    if None in evidence:
        raise ClinvarGkmError(
            f"{source} is on neither GRCh38 nor GRCh37: {evidence[None]}. Lift it over to one of them."
        )
    if len(evidence) > 1:
        raise ClinvarGkmError(
            f"{source} mixes assemblies: {evidence[GRCH38]} (GRCh38), and {evidence[GRCH37]} (GRCh37)."
        )
    return next(iter(evidence), None)
