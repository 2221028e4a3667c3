"""A query from start to end, as steps that a flow or a plain function runs in order."""

import os
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import date
from functools import cache
from itertools import chain
from pathlib import Path

from clinvar_gkm.cohort.bcftools import bcftools_workers
from clinvar_gkm.cohort.carriers import write_carriers
from clinvar_gkm.cohort.combine import combine
from clinvar_gkm.cohort.dimensions import QUERY_LINE
from clinvar_gkm.cohort.findings import Findings
from clinvar_gkm.cohort.index import current_index, refuse_release_store
from clinvar_gkm.cohort.plan import Group, Plan, make_plan
from clinvar_gkm.cohort.query import Query
from clinvar_gkm.cohort.subset import Subsetter
from clinvar_gkm.errors import ClinvarGkmError, import_extra
from clinvar_gkm.files import atomic_output, check_output, scratch_folder
from clinvar_gkm.mirror.source import Location, open_source
from clinvar_gkm.progress import progress
from clinvar_gkm.questions.formats import as_json
from clinvar_gkm.store import open_store
from clinvar_gkm.tables.parquet import sql_connection
from clinvar_gkm.vcf.annotate import THREADS, Annotator
from clinvar_gkm.vcf.matching import Matcher
from clinvar_gkm.vcf.reader import Vcf, open_vcf
from clinvar_gkm.vcf.reference import open_reference
from clinvar_gkm.vcf.sites import numbers
from clinvar_gkm.vcf.statuses import notes_on
from clinvar_gkm.workers import Workers

_VCF_SUFFIX = ".vcf.gz"


@dataclass(frozen=True)
class Request:
    store: Location
    query: Query
    source: Location
    output: Path | None = None
    # By default, beside `output`.
    carriers: Path | None = None
    index: Location | None = None
    reference: Path | None = None


@dataclass(frozen=True)
class Answer:
    release: date
    period: str | None
    assembly: str
    # The paths and versions of the files that were searched.
    inputs: dict[str, str]
    samples: int
    vcf: Path | None
    rows: int | None
    carriers: Path
    carrier_rows: int
    carrier_samples: int
    notes: list[str]


class Run:
    """Call `plan`, `subset`, `combine` and `write` in turn. Only the last touches the outputs."""

    _plan: Plan

    def __init__(self, request: Request, resources: ExitStack) -> None:
        self._request, self._resources = request, resources
        self._planned = False

    def plan(self) -> Plan:
        if self._planned:
            return self._plan
        request = self._request
        self._store = open_store(os.fspath(request.store))
        kept = open_store(os.fspath(request.index)) if request.index else self._store
        self._index = index = current_index(self._store, kept)
        self._source = open_source(request.source)
        if request.output or request.carriers:
            self._carriers = self._checked_outputs()
        self._scratch = self._resources.enter_context(scratch_folder())
        self._sql = self._resources.enter_context(sql_connection(self._scratch))
        findings = Findings(request.query, self._source, self._sql)
        self._variations = cache(findings.variations)
        self._plan = make_plan(index, request.query, findings, self._variations, self._source.release)
        self._fasta = self._resources.enter_context(open_reference(request.reference, self._plan.assembly))
        self._planned = True
        return self._plan

    def subset(self) -> None:
        plan, vcf_too = self._plan, self._request.output is not None
        # Entered first, so that the workers are stopped before their threads are waited for.
        pool = self._resources.enter_context(ThreadPoolExecutor(THREADS + 1))
        self._resources.callback(pool.shutdown, wait=False, cancel_futures=True)
        self._bcftools = self._resources.enter_context(bcftools_workers(THREADS, self._scratch))
        self._threads, variations = Workers(pool, THREADS), self._variations()
        matcher, ids = Matcher(variations, plan.assembly, self._fasta), numbers(variations["variation_id"])
        matched_only = self._request.query.asks_clinvar
        subsetter = Subsetter(plan, self._store, matcher, ids, matched_only, self._bcftools, self._scratch)
        self._names = subsetter.names
        if vcf_too:
            self._annotator = pool.submit(Annotator, self._source, plan.assembly, self._fasta)

        self._resources.callback(subsetter.stopped.set)
        self._stems: list[list[Path]] = []
        jobs = []
        for number, group in enumerate(plan.groups or [Group([])]):
            stems = [self._scratch / f"{number}-{place}" for place in range(len(group.inputs) or 1)]
            self._stems.append(stems)
            jobs += [(each, group.samples, stem) for each, stem in zip(group.inputs, stems, strict=False)]
            if vcf_too and not group.inputs:
                subsetter.without_rows(group.samples, stems[0])
        with progress("Subsetting", sum(each.file.size for each in plan.inputs)) as advance:
            results = self._threads.map(lambda job: subsetter.subset(*job, vcf_too), jobs, ahead=4)
            self._counts = Counter[str]()
            for each, counts in zip(plan.inputs, results, strict=True):
                self._counts += counts
                advance(each.file.size)

    def combine(self) -> None:
        if self._request.output:
            parts = [[stem.with_suffix(".bcf") for stem in stems] for stems in self._stems]
            rows = dict.fromkeys(self._names.values(), 0)
            for each in self._plan.inputs:
                for key, span in each.dimensions.contigs.items():
                    rows[self._names[key]] += span.rows
            self._combined = combine(parts, rows, self._bcftools, self._threads, self._scratch)

    def write(self) -> Answer:
        plan, output, rows = self._plan, self._request.output, None
        places = {key: (place, name) for place, (key, name) in enumerate(self._names.items())}
        contigs = {
            span.name: places[key] for each in plan.inputs for key, span in each.dimensions.contigs.items()
        }
        with ExitStack() as outputs:
            table = outputs.enter_context(atomic_output(self._carriers))
            calls = sorted(self._scratch.glob("*.parquet"))
            written = outputs.enter_context(ThreadPoolExecutor(1)).submit(
                write_carriers, self._sql, calls, contigs, table
            )
            if output:
                index = outputs.enter_context(atomic_output(Path(f"{output}.tbi")))
                rows = self._write_vcf(outputs.enter_context(atomic_output(output)), index)
            counts = written.result()
        inputs = {each.file.path: each.file.version for each in plan.inputs}
        facts = plan.release, plan.period, plan.assembly, inputs, len(plan.samples)
        return Answer(*facts, output, rows, self._carriers, *counts, plan.notes + notes_on(self._counts))

    def _checked_outputs(self) -> Path:
        """Returns the carriers table's path."""
        request = self._request
        output = request.output
        if output and not output.name.endswith(_VCF_SUFFIX):
            raise ClinvarGkmError(
                f"{output} must end in {_VCF_SUFFIX}: the result is compressed and indexed."
            )
        carriers = request.carriers or Path(f"{str(output).removesuffix(_VCF_SUFFIX)}.carriers.tsv")
        inputs = [request.query.sample_table, request.reference, *self._source.own_files()]
        inputs += (self._store.local_path(file.path) for file in self._index.files if file.dimensions)
        for path in (carriers, output) if output else (carriers,):
            check_output(path, [each for each in inputs if each and each.exists()])
            refuse_release_store(open_store(path.parent))
        if output and carriers.resolve() == output.resolve():
            raise ClinvarGkmError(f"{output} cannot be both the VCF and the carriers table.")
        return carriers

    def _write_vcf(self, path: Path, index: Path) -> int:
        query = self._request.query.model_dump(mode="json", exclude_defaults=True)
        lines = [QUERY_LINE + as_json(query, None).encode()]
        if self._plan.period:
            lines.append(f"##clinvar-gkm_cohort_changes={self._plan.period}".encode())
        for each in self._plan.inputs:
            described = {"file": self._store.url(each.file.path), "version": each.file.version}
            lines.append(f"##clinvar-gkm_cohort_input={as_json(described, None)}".encode())
        with ExitStack() as stack:
            parts = [stack.enter_context(open_vcf(part)) for part in self._combined]
            header = replace(parts[0].header, meta=parts[0].header.meta + lines)
            whole = Vcf(header, chain.from_iterable(part.chunks for part in parts), lambda: 0)
            rows = self._annotator.result().write(whole, path).rows
        import_extra("pysam", "vcf").tabix_index(str(path), preset="vcf", index=str(index))
        return rows


@contextmanager
def started(request: Request) -> Iterator[Run]:
    """A run whose workers and temporary files go when the block ends, however it ends."""
    with ExitStack() as resources:
        yield Run(request, resources)


def plan_cohort_query(
    store: Location, query: Query, source: Location, *, index: Location | None = None
) -> Plan:
    """Which files a query would download, and how they would be combined. Refuses as the query would."""
    with started(Request(store, query, source, index=index)) as run:
        return run.plan()


def query_cohort(
    store: Location,
    query: Query,
    source: Location,
    output: Location | None = None,
    *,
    carriers: Location | None = None,
    index: Location | None = None,
    reference: Location | None = None,
) -> Answer:
    """Write the rows and samples that `query` selects to `output`, and their carriers table beside it.

    With `carriers` alone, no VCF is made.
    """
    if not (output or carriers):
        raise ClinvarGkmError("Give `output`, `carriers` or both.")
    vcf, table, fasta = (Path(each) if each else None for each in (output, carriers, reference))
    with started(Request(store, query, source, vcf, table, index, fasta)) as run:
        run.plan()
        run.subset()
        run.combine()
        return run.write()
