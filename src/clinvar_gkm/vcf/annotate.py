"""Adding ClinVar to a VCF's INFO column. Every other byte of a row, and the rows' order, stay as they are."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.files import atomic_output, check_output
from clinvar_gkm.mirror.source import Location, Source, open_source
from clinvar_gkm.progress import progress
from clinvar_gkm.vcf import bgzf, fields
from clinvar_gkm.vcf.matching import CODES, STATUSES, Matcher, Outcome
from clinvar_gkm.vcf.reader import INFO, Chunk, Header, Rows, Vcf, joined, open_vcf, slices
from clinvar_gkm.vcf.reference import Fasta, open_reference
from clinvar_gkm.vcf.sites import Mask, Numbers, lengths, numbers
from clinvar_gkm.vcf.statuses import EXPLANATIONS, FOUND, INFERRED, SAME, notes_on
from clinvar_gkm.workers import Workers, alongside

# Arrow and numpy work outside Python's lock; beyond a few threads, reading and writing set the pace.
THREADS = min(os.cpu_count() or 1, 4)
_RELEASE_LINE = b"##clinvar-gkm_annotation="
_NAMES = "|".join(each.name for each in fields.FIELDS)
_NOTES = pa.array([*(None if status == SAME else status for status in STATUSES), None], pa.string())
_ONLY_INCLUDED, _ROWS, _ALLELES = "only_included", "rows", "alleles"


@dataclass(frozen=True)
class Annotated:
    release: date
    assembly: str
    rows: int
    alleles: int
    # Alleles that are in ClinVar, and those of them that are inferred or have no classification of their own.
    matched: int
    inferred: int
    only_included: int
    # Alleles by the reason why they could not be checked.
    unchecked: dict[str, int] = field(default_factory=dict)

    def notes(self) -> list[str]:
        notes = notes_on(Counter({**self.unchecked, INFERRED: self.inferred}))
        if self.only_included:
            notes.append(
                f"Classified only as part of a haplotype or genotype: {self.only_included:,}. "
                f"See {fields.PART_OF.name}."
            )
        return notes


def annotate(
    vcf: Location,
    output: Location,
    source: Location | Source,
    *,
    assembly: str | None = None,
    reference: Location | None = None,
) -> Annotated:
    """Write `vcf` to `output` with ClinVar's Variation ID, classification, stars and VRS id for each ALT."""
    vcf, output, reference = Path(vcf), Path(output), Path(reference) if reference else None
    if output.suffix.lower() == ".bcf" or str(output) == "-":
        raise ClinvarGkmError(f"{output} cannot be the output. Name a .vcf or .vcf.gz file.")
    check_output(output, [vcf, reference] if reference else [vcf])
    with open_vcf(vcf) as opened:
        assembly = opened.header.assembly(assembly)
        with open_reference(reference, assembly) as fasta:
            annotator = Annotator(open_source(source), assembly, fasta)
            with atomic_output(output) as partial, progress("Annotating", vcf.stat().st_size) as advance:
                return annotator.write(opened, partial, advance)


class Annotator:
    def __init__(self, source: Source, assembly: str, reference: Fasta | None) -> None:
        variants, self._source = source.table("variants"), source
        with alongside(lambda: fields.Variations(variants)) as variations:
            self._matcher = Matcher(fields.read_sites(variants), assembly, reference)
        self._variations = variations.result()

    def write(self, vcf: Vcf, output: Path, advance: Callable[[int], None] = lambda _: None) -> Annotated:
        counts: Counter[str] = Counter()
        done = 0
        compressed = output.suffix.lower() in (".gz", ".bgz")

        def annotated(chunk: Chunk) -> tuple[bytes | memoryview, Counter[str]]:
            text, counts = self._annotate(chunk)
            return bgzf.blocks(text) if compressed else text, counts

        with output.open("wb") as file, ThreadPoolExecutor(THREADS) as pool:
            header = self._header(vcf.header)
            file.write(bgzf.blocks(header) if compressed else header)
            for text, more in Workers(pool, THREADS).map(annotated, vcf.chunks):
                file.write(text)
                counts += more
                advance(vcf.position() - done)
                done = vcf.position()
            file.write(bgzf.END if compressed else b"")
        return Annotated(
            self._source.release,
            self._matcher.assembly,
            counts[_ROWS],
            counts[_ALLELES],
            sum(counts[status] for status in FOUND),
            counts[INFERRED],
            counts[_ONLY_INCLUDED],
            {reason: counts[reason] for reason in EXPLANATIONS if counts[reason]},
        )

    def _header(self, header: Header) -> bytes:
        earlier = (_RELEASE_LINE, *(f"##INFO=<ID={each.name},".encode() for each in fields.FIELDS))
        lines = [line for line in header.meta if not line.startswith(earlier)]
        if not any(line.startswith(b"##fileformat=") for line in lines):
            lines.insert(0, b"##fileformat=VCFv4.2")
        release = (
            f"<ID=ClinVar,Release={self._source.release},Assembly={self._matcher.assembly},"
            f"ContentSha256={self._source.entry.content_sha256}>"
        )
        lines += (each.declaration() for each in fields.FIELDS)
        lines += _RELEASE_LINE + release.encode(), "\t".join(header.columns).encode(errors="surrogateescape")
        return b"\n".join([*lines, b""])

    def _annotate(self, chunk: Chunk) -> tuple[memoryview, Counter[str]]:
        rows = chunk.rows()
        alleles = rows.alleles()
        outcome = self._matcher.match(alleles, chunk.header.contigs)
        row_of = numbers(alleles["row"])
        # Values from an earlier annotation would outlive a variation's removal.
        stale = b"CLINVAR_" in chunk.data
        touched = np.full(len(rows.line), stale)
        touched[row_of[outcome.status < len(STATUSES)]] = True
        chosen = np.flatnonzero(touched[row_of])
        additions = [
            _entries(each, values, row_of[chosen])
            for each, values in self._values(outcome, chosen)
            if values.null_count < len(values)
        ]
        counts = outcome.counts() + Counter({_ROWS: len(rows.line), _ALLELES: outcome.alleles})
        included = self._variations.only_included[outcome.row]
        included &= outcome.status[outcome.allele] <= CODES[INFERRED]
        counts[_ONLY_INCLUDED] = len(np.unique(outcome.allele[included]))
        infos = _infos(rows.take(np.flatnonzero(touched)), additions, stale)
        return _with_infos(rows, touched, infos), counts

    def _values(self, outcome: Outcome, chosen: Numbers) -> Iterator[tuple[fields.Field, pa.Array]]:
        """Each field's value for the chosen alleles."""
        found = outcome.status[outcome.allele] <= CODES[INFERRED]
        for pairs, group in ((found, (*fields.OF_VARIATIONS, fields.PART_OF)), (~found, (fields.CANDIDATE,))):
            allele = outcome.allele[pairs]
            row = self._variations.best_first(allele, outcome.row[pairs])
            first = np.searchsorted(allele, chosen)
            count = np.searchsorted(allele, chosen, "right") - first
            own = pa.array(first, mask=count == 0)
            several = count.max(initial=0) > 1
            for each in group:
                values = self._variations.values(fields.ID if each == fields.CANDIDATE else each, row)
                if several and each.type == "String":
                    yield each, _joined(values, np.append(first, len(row)), "|")
                else:
                    yield each, values.take(own)
        yield fields.NOTE, _NOTES.take(outcome.status[chosen])


def _joined(values: pa.Array, offsets: Numbers, separator: str) -> pa.Array:
    """Each run of values as one text, with `.` for a missing one; null where all are missing."""
    present = np.append(0, np.cumsum(np.asarray(values.is_valid())))[offsets]
    empty = pa.array(np.diff(present) == 0)
    runs = pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), values.fill_null("."), mask=empty)
    return pc.binary_join(runs, separator)


def _entries(each: fields.Field, values: pa.Array, row_of: Numbers) -> pa.Array:
    """`;NAME=value,value` for each row, or nothing."""
    offsets = np.append(np.flatnonzero(np.diff(row_of, prepend=-1)), len(row_of))
    return pc.binary_join_element_wise(f";{each.name}", _joined(values, offsets, ","), "=").fill_null("")


def _infos(rows: Rows, additions: list[pa.Array], stale: bool) -> pa.Array:
    info = rows.column(INFO)
    if stale:
        info = pc.replace_substring_regex(info, f"(^|;)({_NAMES})=[^;]*", "")
    info = pc.if_else(
        pc.equal(info, b"."), b"", pc.ascii_rtrim(info.view(pa.string()), ";").view(pa.binary())
    )
    info = pc.binary_join_element_wise(info.view(pa.string()), *additions, "")
    info = pc.ascii_ltrim(info, ";").view(pa.binary())
    return pc.if_else(pc.equal(info, b""), b".", info)


def _with_infos(rows: Rows, touched: Mask, infos: pa.Array) -> memoryview:
    """The rows' text, with another INFO in those that are touched."""
    text = joined(lines := rows.lines())
    start, end = rows.starts[rows.first + INFO], rows.starts[rows.first + INFO + 1]
    # Empty lines are gone from the text.
    shift = np.cumsum(lengths(lines)) - rows.starts[rows.first + rows.width]
    kept = slices(
        text, np.append(0, (end + shift - 1)[touched]), np.append((start + shift)[touched], len(text))
    )
    return joined(pc.binary_join_element_wise(kept, pa.concat_arrays([infos, pa.array([b""])]), b""))
