"""What the index records of one VCF file, and reading it from the file."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from isal import igzip
from pydantic import BaseModel

from clinvar_gkm.cohort.bcftools import Bcftools
from clinvar_gkm.compressed import DamagedFile, open_compressed
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.files import scratch_folder
from clinvar_gkm.store import ConflictError, ObjectInfo, Store
from clinvar_gkm.vcf.assemblies import chromosome_of, is_old_mitochondrion
from clinvar_gkm.vcf.reader import (
    ALT,
    CHROM,
    FIXED_COLUMNS,
    INFO,
    REF,
    Header,
    Rows,
    Vcf,
    joined,
    open_vcf,
    refuse_cut_bgzf,
)
from clinvar_gkm.vcf.sites import Numbers, lengths, mask, numbers

# What hg19's mitochondrion is called here. ClinVar's is MT.
OLD_MITOCHONDRION = "chrM"
# The Number and Type of a field that is not declared.
ANY_TEXT = ". String"
QUERY_LINE = b"##clinvar-gkm_cohort_query="
# Other lines, such as commands and pedigrees, can name samples that were not asked for.
_KEPT_LINES = (b"##INFO=", b"##FORMAT=", b"##FILTER=", b"##ALT=")
_UNDECLARED = re.compile(r"(INFO|FORMAT|FILTER) '([^']+)'.* is not defined in the header")


class Span(BaseModel):
    # The contig's name in the file.
    name: str
    # The first and last POS, and the last base that any row covers.
    first: int
    last: int
    end: int
    rows: int
    # The most bases that a row covers after its POS.
    longest: int = 0


class Dimensions(BaseModel):
    assembly: str
    # Whether only the user said so.
    assembly_stated: bool
    # By `contig_key`, so that chr1 and 1 are one contig.
    contigs: dict[str, Span]
    # The Number and Type of each field, such as FORMAT/AD: "R Integer".
    forms: dict[str, str]
    # Tags that rows use and the header lacks, such as FILTER/LowQual.
    undeclared: list[str]

    @property
    def rows(self) -> int:
        return sum(span.rows for span in self.contigs.values())


def contig_key(contig: str, header: Header, assembly: str) -> str:
    if is_old_mitochondrion(contig, header.contigs.get(contig), assembly):
        return OLD_MITOCHONDRION
    return chromosome_of(contig) or contig


def contigs_of(rows: Rows) -> tuple[list[str], Numbers]:
    """The contigs that these rows are on, and each row's place among them."""
    encoded = rows.column(CHROM).view(pa.string()).dictionary_encode()
    return encoded.dictionary.to_pylist(), numbers(encoded.indices)


def ends_of(rows: Rows) -> Numbers:
    """Each row's last base: that of REF, or INFO/END."""
    ends = rows.pos + lengths(rows.column(REF)) - 1
    stated = pc.struct_field(pc.extract_regex(rows.column(INFO), r"(?:^|;)END=(?P<end>\d{1,18})"), "end")
    return np.maximum(ends, numbers(stated.view(pa.string()).cast(pa.int64()).fill_null(0)))


def header_text(header: Header, added: list[str]) -> bytes:
    """The header as bcftools is given it. Of two declarations of a tag it keeps the first: the added one."""
    form = next((line for line in header.meta if line.startswith(b"##fileformat=")), b"##fileformat=VCFv4.2")
    kept = [line for line in header.meta if line.startswith(_KEPT_LINES)]
    return b"\n".join([form, *map(str.encode, added), *kept, "\t".join(header.columns).encode(), b""])


@contextmanager
def fetched(store: Store, file: ObjectInfo, scratch: Path) -> Iterator[Path]:
    """That very version of the file, on this machine for as long as the block runs."""
    changed = ConflictError(f"{store.url(file.path)} has just changed. Index the cohort again.")
    if local := store.local_path(file.path):
        if store.stat(file.path) == file:
            yield local
        if store.stat(file.path) != file:
            raise changed
        return
    with scratch_folder(scratch) as folder:
        try:
            store.download(file.path, folder / "download", size=file.size, version=file.version)
        except ConflictError:
            raise changed from None
        yield folder / "download"


@contextmanager
def opened(path: Path, name: str, bcftools: Bcftools, scratch: Path) -> Iterator[Vcf]:
    """A VCF or BCF file. Messages call it `name`."""
    try:
        with open_compressed(path) as (file, _):
            is_bcf = file.read(3) == b"BCF"
        if not is_bcf:
            with open_vcf(path, name) as vcf:
                yield vcf
            return
        refuse_cut_bgzf(path, name)
        with scratch_folder(scratch) as folder:
            bcftools.run(name, "view", "-Oz1", "-o", folder / "text.vcf.gz", path)
            with open_vcf(folder / "text.vcf.gz", name) as vcf:
                yield vcf
    except DamagedFile as error:
        raise DamagedFile(f"{name} is truncated or damaged.") from error


def read_dimensions(
    path: Path, name: str, fallback: str | None, bcftools: Bcftools, scratch: Path
) -> tuple[Dimensions, list[str]]:
    """The file's dimensions and samples. Raises ClinvarGkmError with the reason if it cannot be used."""
    with opened(path, name, bcftools, scratch) as vcf, scratch_folder(scratch) as folder:
        header = vcf.header
        if any(line.startswith(QUERY_LINE) for line in header.meta):
            raise ClinvarGkmError(f"{name} is the result of a cohort query.")
        if not header.samples:
            raise ClinvarGkmError(f"{name} has no samples.")
        if not all(sample and sample.isprintable() for sample in header.samples):
            raise ClinvarGkmError(f"{name} has a sample name that is empty or not UTF-8 text.")
        if len(set(header.samples)) < len(header.samples):
            raise ClinvarGkmError(f"{name} has two samples of one name.")
        named = header.named_assembly()
        assembly = named or header.assembly(fallback)
        with igzip.open(folder / "tidy.vcf.gz", "wb", compresslevel=0) as tidy:
            tidy.write(header_text(header, []))
            contigs = _spans(vcf, assembly, tidy.write)
        # Only bcftools reads the genotypes' fields, and a query is too late to learn that it cannot.
        warnings = bcftools.run(name, "view", "-Ov", "-o", os.devnull, folder / "tidy.vcf.gz")
    undeclared = sorted({"/".join(found) for found in _UNDECLARED.findall(warnings)})
    if contigs and "GT" not in header.declared("FORMAT") and "FORMAT/GT" not in undeclared:
        raise ClinvarGkmError(f"{name} has no genotypes (FORMAT/GT).")
    forms = {
        f"{kind}/{tag}": f"{entry.get('Number', '.')} {entry.get('Type', 'String')}"
        for kind in ("INFO", "FORMAT")
        for tag, entry in header.declared(kind).items()
    }
    found = Dimensions(
        assembly=assembly, assembly_stated=not named, contigs=contigs, forms=forms, undeclared=undeclared
    )
    return found, header.samples


def _refuse_absent_alleles(rows: Rows, source: str) -> None:
    """htslib reads such a genotype, and ends its process when it comes to count the alleles."""
    calls, alts = rows.column(len(FIXED_COLUMNS), rows.width - 1), rows.column(ALT)
    count = np.where(mask(pc.equal(alts, b".")), 0, numbers(pc.count_substring(alts, ",")) + 1)
    beyond_one = mask(pc.match_substring_regex(calls, r"\t([^\t:]*[/|])?([2-9]|\d\d)"))
    for place in np.flatnonzero(beyond_one | (count == 0) | ~mask(pc.starts_with(calls, "GT"))).tolist():
        text = calls[place].as_py()
        if b"GT" not in (keys := text.partition(b"\t")[0].split(b":")):
            continue
        genotypes = b" ".join(set(re.findall(rb"\t(?:[^\t:]*:){%d}([^\t:]*)" % keys.index(b"GT"), text)))
        # Text that is no genotype at all is left for bcftools to name.
        named = re.findall(rb"(?<![^ /|])\d{1,9}(?![^ /|])", genotypes)
        if max(map(int, named), default=0) > count[place]:
            raise ClinvarGkmError(
                f"{source}, line {rows.line[place]}: a genotype names an allele that the row lacks."
            )


def _spans(vcf: Vcf, assembly: str, copy: Callable[[memoryview], object]) -> dict[str, Span]:
    spans: dict[str, Span] = {}
    current = None
    for chunk in vcf.chunks:
        rows = chunk.rows()
        _refuse_absent_alleles(rows, vcf.header.source)
        copy(joined(rows.lines()))
        (names, contig), ends = contigs_of(rows), ends_of(rows)
        starts = np.flatnonzero(np.diff(contig, prepend=-1)).tolist()
        for start, stop in zip(starts, [*starts[1:], len(contig)], strict=False):
            name, pos = names[contig[start]], rows.pos[start:stop]
            key = contig_key(name, vcf.header, assembly)
            span = spans.setdefault(key, Span(name=name, first=int(pos[0]), last=0, end=0, rows=0))
            backwards = np.diff(pos, prepend=span.last) < 0
            backwards[0] |= span.rows > 0 and name != current
            if backwards.any():
                raise ClinvarGkmError(
                    f"{vcf.header.source}, line {rows.line[start + backwards.argmax()]}: the rows are not "
                    "in order of contig and position. Sort them with bcftools sort."
                )
            span.last, span.end = int(pos[-1]), max(span.end, int(ends[start:stop].max()))
            span.longest = max(span.longest, int((ends[start:stop] - pos).max()))
            span.rows, current = span.rows + len(pos), name
    return spans
