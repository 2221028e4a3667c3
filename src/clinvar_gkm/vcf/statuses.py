"""What matching can say of an alternate allele. One that was checked and is not in ClinVar has no status."""

from collections import Counter

SAME = "same"
INFERRED = "inferred"
FOUND = SAME, INFERRED

NEEDS_REFERENCE = "needs_reference"
CONTAINS = "contains_variation"
SPLIT = "split_variation"
REF_DIFFERS = "ref_differs"
SYMBOLIC = "symbolic"
OVERLAPPED = "overlapping_deletion"
AMBIGUOUS = "ambiguous_bases"
OTHER_CONTIG = "other_contig"
OLD_MITOCHONDRION = "old_mitochondrion"
OUTSIDE = "outside_chromosome"

# Why an allele could not be checked. Where several reasons hold, the first is given.
EXPLANATIONS = {
    OTHER_CONTIG: "not on chromosomes 1 to 22, X, Y or MT",
    OLD_MITOCHONDRION: "on a chrM that may be hg19's; ClinVar's is NC_012920.1, of length 16569",
    OUTSIDE: "beyond the chromosome's end; is the assembly right?",
    SYMBOLIC: "symbolic or a breakend, with no bases to compare",
    OVERLAPPED: "a * that stands for a deletion in another row",
    AMBIGUOUS: "written with letters other than A, C, G and T",
    NEEDS_REFERENCE: "possibly a shifted form of a ClinVar indel; --reference decides",
    CONTAINS: "a change of several bases, some of which are a ClinVar variation",
    SPLIT: "one of several rows that, on one haplotype, are a ClinVar variation",
    REF_DIFFERS: "REF is not the base that ClinVar or the reference has there; is the assembly right?",
}


def notes_on(statuses: Counter[str]) -> list[str]:
    """A sentence for each kind of result that a person must be told about."""
    notes = [
        f"Not checked: {_alleles(statuses[reason])}, {explanation}{'' if explanation[-1] == '?' else '.'}"
        for reason, explanation in EXPLANATIONS.items()
        if statuses[reason]
    ]
    if statuses[INFERRED]:
        notes.append(
            f"Inferred: {_alleles(statuses[INFERRED])}, shifted within a repeat whose length is known "
            "on GRCh38 only. --reference confirms such matches."
        )
    return notes


def _alleles(count: int) -> str:
    return f"{count:,} allele{'' if count == 1 else 's'}"
