"""Cutting one file down to the rows and samples that a query asks for, and finding its carriers."""

from collections import Counter
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from threading import Event

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from isal import igzip

from clinvar_gkm.cohort.bcftools import Bcftools
from clinvar_gkm.cohort.carriers import CallWriter
from clinvar_gkm.cohort.dimensions import (
    ANY_TEXT,
    OLD_MITOCHONDRION,
    contigs_of,
    fetched,
    header_text,
    opened,
)
from clinvar_gkm.cohort.plan import Input, Plan
from clinvar_gkm.cohort.regions import RegionFilter
from clinvar_gkm.store import Store
from clinvar_gkm.vcf.assemblies import CHROMOSOMES, MITOCHONDRION, sequences_of
from clinvar_gkm.vcf.matching import Matcher
from clinvar_gkm.vcf.reader import FIXED_COLUMNS, POS, Chunk, Header, Rows, joined
from clinvar_gkm.vcf.sites import Numbers, numbers


@dataclass(frozen=True)
class Subsetter:
    plan: Plan
    store: Store
    matcher: Matcher
    variation_ids: Numbers
    # Whether rows that match none of the variations are dropped.
    matched_only: bool
    bcftools: Bcftools
    scratch: Path
    # Set when the query ends, so that a failure need not wait for the other files.
    stopped: Event = field(default_factory=Event)

    @cached_property
    def names(self) -> dict[str, str]:
        """The result's contigs in order, by key. They have `chr` if the first file's have."""
        spans = [item for each in self.plan.inputs for item in each.dimensions.contigs.items()]
        first = next((span.name for key, span in spans if key in CHROMOSOMES), "")
        prefix, others = "chr" if first.lower().startswith("chr") else "", {key: key for key, _ in spans}
        names = {key: prefix + key for key in CHROMOSOMES}
        if prefix and OLD_MITOCHONDRION not in others:
            names[MITOCHONDRION] = "chrM"
        return names | {key: name for key, name in others.items() if key not in names}

    def subset(self, each: Input, samples: list[str], stem: Path, vcf_too: bool) -> Counter[str]:
        """Write `stem`.parquet of calls and `stem`.bcf. Returns the alleles' counts by status."""
        counts: Counter[str] = Counter()
        text = stem.with_suffix(".vcf.gz")
        keys = {span.name: key for key, span in each.dimensions.contigs.items()}
        regions = self.plan.regions
        rows_in = RegionFilter(regions, each.dimensions.contigs).rows if regions else Chunk.rows
        with (
            fetched(self.store, each.file, self.scratch) as path,
            opened(path, each.file.path, self.bcftools, self.scratch) as vcf,
            igzip.open(text, "wb", compresslevel=0) as file,
            CallWriter(stem.with_suffix(".parquet"), each.file.path, vcf.header, samples) as calls,
        ):
            file.write(self._header(vcf.header, each.dimensions.undeclared))
            for chunk in vcf.chunks:
                if self.stopped.is_set():
                    raise CancelledError
                if (rows := rows_in(chunk)) is None:
                    continue
                alleles = rows.alleles()
                outcome = self.matcher.match(alleles, vcf.header.contigs)
                counts += outcome.counts()
                calls.add(rows, alleles, outcome, self.variation_ids[outcome.row])
                if self.matched_only:
                    rows = rows.take(np.unique(numbers(alleles["row"])[outcome.allele]))
                if vcf_too:
                    file.write(joined(self._renamed(rows, keys)))
        if vcf_too:
            self._to_bcf(text, samples, stem, each.file.path)
        text.unlink()
        return counts

    def without_rows(self, samples: list[str], stem: Path) -> None:
        text = stem.with_suffix(".vcf")
        columns = [*FIXED_COLUMNS, *(["FORMAT", *samples] if samples else [])]
        text.write_bytes(self._header(Header("", [], columns), ["FORMAT/GT"]))
        self._to_bcf(text, samples, stem, "The samples with no rows")

    def _to_bcf(self, text: Path, samples: list[str], stem: Path, subject: str) -> None:
        listed = stem.with_suffix(".samples")
        listed.write_text("".join(f"{name}\n" for name in samples), encoding="utf-8")
        options = ["--samples-file", listed] if samples else []
        self.bcftools.run(subject, "view", *options, "-Ob1", "--write-index", "-o", f"{stem}.bcf", text)

    def _header(self, header: Header, undeclared: list[str]) -> bytes:
        sequences, added = sequences_of(self.plan.assembly), []
        for key, name in self.names.items():
            added.append(
                f"##contig=<ID={name}{f',length={sequences[key].length}' if key in sequences else ''}>"
            )
        forms = {tag: "1 String" if tag == "FORMAT/GT" else ANY_TEXT for tag in undeclared}
        for name, form in (forms | self.plan.common_forms).items():
            kind, _, tag = name.partition("/")
            shape = "" if kind == "FILTER" else "Number={},Type={},".format(*form.split(" ", 1))
            about = "Genotype" if name == "FORMAT/GT" else "The inputs have no common declaration"
            added.append(f'##{kind}=<ID={tag},{shape}Description="{about}">')
        return header_text(header, added)

    def _renamed(self, rows: Rows, keys: dict[str, str]) -> pa.Array:
        names, place = contigs_of(rows)
        if (wanted := [self.names[keys[name]] for name in names]) == names:
            return rows.lines()
        return pc.binary_join_element_wise(pa.array(wanted, pa.binary()).take(place), rows.lines(POS), b"\t")
