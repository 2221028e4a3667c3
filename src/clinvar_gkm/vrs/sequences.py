"""The sequences that variations can be placed on: the human chromosomes, and those of a reference FASTA."""

import csv
import os
import re
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import BinaryIO

from clinvar_gkm.contracts.checks import Check, Finding
from clinvar_gkm.errors import ClinvarGkmError, import_extra
from clinvar_gkm.vrs.digests import sha512t24u

ASSEMBLIES = ("GRCh38", "GRCh37", "NCBI36")
_REFSEQ = re.compile(r"[A-Z]{2}_\d+\.\d+")


@dataclass(frozen=True, slots=True)
class Sequence:
    accession: str
    length: int
    refget: str
    # Known for chromosomes. The mitochondrion is in GRCh37 too, and is listed once, under the newest.
    assembly: str | None = None
    chromosome: str | None = None
    # Where its bases are, if a reference has them: a file and an offset in it.
    stored: tuple[Path, int] | None = None

    def bases(self, start: int, end: int) -> str:
        assert self.stored
        path, offset = self.stored
        with path.open("rb", buffering=0) as file:
            return os.pread(file.fileno(), end - start, offset + start).decode()


@cache
def chromosomes() -> dict[str, Sequence]:
    """GRCh38's and GRCh37's chromosomes by accession. gnomad_methods and agct publish the same digests."""
    rows = csv.DictReader((files(__package__) / "chromosomes.tsv").read_text().splitlines(), delimiter="\t")
    return {
        row["accession"]: Sequence(
            row["accession"], int(row["length"]), row["refget"], row["assembly"], row["chromosome"]
        )
        for row in rows
    }


@dataclass
class Reference:
    """What a FASTA adds to the chromosomes."""

    # Where each sequence starts in the flat file.
    offsets: dict[Sequence, int] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)


def read_reference(fasta: Path, store_at: Path) -> Reference:
    """Copy a FASTA's bases to one flat file that every worker can read.

    A chromosome is recognised by its digest, whatever it is called. A masked or edited one is left
    out, because ids made from it would be wrong.
    """
    pysam = import_extra("pysam", "vcf")
    fasta.stat()
    reference = Reference()
    try:
        with pysam.FastxFile(str(fasta)) as entries, store_at.open("wb") as store:
            for entry in entries:
                _add(reference, entry.name, entry.sequence.encode().upper(), store)
    except ValueError as error:
        raise ClinvarGkmError(f"{fasta} is not a whole FASTA file: {error}") from error
    if not reference.offsets:
        raise ClinvarGkmError(
            f"{fasta} has no usable sequence: none is an unmasked GRCh38 or GRCh37 chromosome, "
            "and none is named by another RefSeq accession."
        )
    return reference


def _add(reference: Reference, name: str, bases: bytes, store: BinaryIO) -> None:
    refget = f"SQ.{sha512t24u(bases)}"
    known = chromosomes().values()
    sequence = next((each for each in known if each.refget == refget), None)
    if sequence is None:
        if any(name.removeprefix("chr") in (each.accession, each.chromosome) for each in known):
            check = Check.REFERENCE_SEQUENCE_DIFFERS.label
            reference.findings.append(Finding(check, name, refget, "not used: it is masked or edited"))
            return
        if not _REFSEQ.fullmatch(name):
            return
        sequence = Sequence(name, len(bases), refget)
    reference.offsets[sequence] = store.tell()
    store.write(bases)
