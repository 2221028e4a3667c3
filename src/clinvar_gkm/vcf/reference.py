"""A reference FASTA, read by position."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from clinvar_gkm.errors import ClinvarGkmError, import_extra
from clinvar_gkm.files import scratch_folder
from clinvar_gkm.vcf.assemblies import assembly_by_length, chromosome_of, is_old_mitochondrion


class Fasta:
    def __init__(self, file: Any, path: Path, assembly: str) -> None:
        lengths = dict(zip(file.references, file.lengths, strict=True))
        if (found := assembly_by_length(lengths, path)) not in (None, assembly):
            raise ClinvarGkmError(f"{path} is {found}, and the variants are on {assembly}.")
        self._contigs = {
            chromosome: contig
            for contig, length in lengths.items()
            if (chromosome := chromosome_of(contig)) and not is_old_mitochondrion(contig, length, assembly)
        }
        if not self._contigs:
            raise ClinvarGkmError(f"{path} has no chromosome of {assembly}.")
        self._file, self._path, self._lock = file, path, threading.Lock()

    def bases(self, chromosome: str, start: int, end: int) -> str | None:
        """None where the file lacks the chromosome or masks the bases, as analysis sets do on Y."""
        if chromosome not in self._contigs:
            return None
        try:
            with self._lock:
                bases: str = self._file.fetch(self._contigs[chromosome], start, end).upper()
        except (OSError, ValueError) as error:
            raise ClinvarGkmError(f"{self._path} is cut short, or its .fai is another file's.") from error
        return None if "N" in bases else bases


@contextmanager
def open_reference(path: Path | None, assembly: str) -> Iterator[Fasta | None]:
    if path is None:
        yield None
        return
    pysam = import_extra("pysam", "vcf")
    path.stat()
    with scratch_folder() as folder:
        readable = path
        if not Path(f"{path}.fai").exists():
            # htslib writes its index beside the file, in a folder that may be shared or read-only.
            readable = folder / path.name
            readable.symlink_to(path.absolute())
        verbosity = pysam.set_verbosity(0)
        try:
            file = pysam.FastaFile(str(readable))
        except (OSError, ValueError) as error:
            raise ClinvarGkmError(f"{path} is not a FASTA file, plain or compressed with bgzip.") from error
        finally:
            pysam.set_verbosity(verbosity)
        with file:
            yield Fasta(file, path, assembly)
