"""What the transform knows beyond the record in hand. All of it is optional."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from clinvar_gkm.vrs.sequences import Sequence, chromosomes


@dataclass(frozen=True)
class Lookups:
    sequences: Mapping[str, Sequence] = field(default_factory=chromosomes)
    # The RCV accession that ClinVar's RCV XML gives for an SCV's number.
    stated_rcv: Callable[[int], str | None] | None = None
    known_genes: frozenset[str] | None = None
    discontinued_genes: frozenset[str] = frozenset()
    # An obsolete code, such as `HP:0000057`, and what replaces it.
    obsolete_terms: Mapping[str, str | None] = field(default_factory=dict)
