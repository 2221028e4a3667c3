"""The index of a cohort: each VCF's version and dimensions. It names samples, so it is as private as they."""

import os
import shlex
from collections.abc import Generator
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass

from pydantic import BaseModel

from clinvar_gkm.cohort.bcftools import bcftools_workers
from clinvar_gkm.cohort.dimensions import Dimensions, fetched, read_dimensions
from clinvar_gkm.documents import Document
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.files import scratch_folder
from clinvar_gkm.mirror.source import Location
from clinvar_gkm.progress import progress
from clinvar_gkm.store import ObjectInfo, Store, open_store
from clinvar_gkm.store.base import DOCUMENT_LIMIT
from clinvar_gkm.store.index import ROOT_INDEX
from clinvar_gkm.store.writes import update
from clinvar_gkm.vcf.annotate import THREADS
from clinvar_gkm.vcf.assemblies import assembly_named
from clinvar_gkm.workers import Workers

INDEX_PATH = "clinvar-gkm-cohort.json"
_SUFFIXES = (".vcf", ".vcf.gz", ".vcf.bgz", ".gvcf", ".gvcf.gz", ".bcf")


class IndexedFile(BaseModel):
    path: str
    size: int
    version: str
    # Either the reason why it cannot be used, or its dimensions and a place in `sample_sets`.
    problem: str | None = None
    dimensions: Dimensions | None = None
    sample_set: int | None = None

    @property
    def info(self) -> ObjectInfo:
        return ObjectInfo(self.path, self.size, self.version)


class CohortIndex(Document):
    # Files that are split by region share one list of what may be thousands of names.
    sample_sets: list[list[str]] = []
    files: list[IndexedFile] = []

    def samples_of(self, file: IndexedFile) -> list[str]:
        return [] if file.sample_set is None else self.sample_sets[file.sample_set]

    @property
    def samples(self) -> list[str]:
        return list(dict.fromkeys(name for names in self.sample_sets for name in names))

    @property
    def problems(self) -> list[str]:
        return [file.problem for file in self.files if file.problem]


@dataclass(frozen=True)
class Indexed:
    usable: int
    samples: int
    rows: int
    # How many files were read in this run, and how many have gone since the last.
    read: int
    removed: int
    # A sentence for each file that cannot be used.
    problems: list[str]


def some(names: list[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def vcf_files(store: Store) -> list[ObjectInfo]:
    return [file for file in store.list() if file.path.lower().endswith(_SUFFIXES)]


def refuse_release_store(store: Store) -> None:
    """Nothing that names a sample may be written where releases are published."""
    local = store.local_path(ROOT_INDEX)
    parts = (str(local.resolve().parent) if local else store.location).split("/")
    for depth in range(2 if local else 3, len(parts) + 1):
        location, has_releases = "/".join(parts[:depth]), False
        around = store if location == store.location else open_store(location)
        # A laboratory's keys may be good for its own prefix alone.
        with suppress(ClinvarGkmError):
            has_releases = bool(around.stat(ROOT_INDEX) and next(around.list("v1"), None))
        if has_releases:
            raise ClinvarGkmError(
                f"{around.location} is a store of ClinVar releases, which may be public. "
                "Keep a cohort's files and results somewhere else."
            )


def current_index(store: Store, kept: Store) -> CohortIndex:
    """The index in `kept`, if it describes the files that `store` has now."""
    apart = [] if kept is store else ["--index", kept.location]
    command = shlex.join(["clinvar-gkm", "cohort", "index", store.location, *apart])
    if kept.stat(INDEX_PATH) is None:
        raise ClinvarGkmError(f"{kept.location} has no cohort index. Run: {command}")
    index = CohortIndex.parse(kept.read(INDEX_PATH), kept.url(INDEX_PATH))
    indexed = {file.path: file.info for file in index.files}
    listed = {file.path: file for file in vcf_files(store)}
    differences = {
        "new": sorted(listed.keys() - indexed.keys()),
        "changed": [path for path in listed if path in indexed and listed[path] != indexed[path]],
        "removed": sorted(indexed.keys() - listed.keys()),
    }
    if told := "; ".join(f"{kind}: {some(paths)}" for kind, paths in differences.items() if paths):
        raise ClinvarGkmError(f"The index of {store.location} is stale ({told}). Run: {command}")
    return index


def index_cohort(store: Location, *, assembly: str | None = None, index: Location | None = None) -> Indexed:
    """Read the store's new and changed VCF files into its index, which is kept in `index` if that is given.

    `assembly` is for files whose headers do not tell it.
    """
    return Indexing(store, assembly, index).run()


class Indexing:
    """Making one refuses whatever can be refused without reading a VCF."""

    def __init__(self, store: Location, assembly: str | None, index: Location | None) -> None:
        self.store, self._kept = (open_store(os.fspath(each)) for each in (store, index or store))
        self._assembly = assembly_named(assembly) if assembly else None
        self._listed = vcf_files(self.store)
        refuse_release_store(self._kept)
        stored, _ = self._kept.read_with_version(INDEX_PATH)
        self._old = CohortIndex.parse(stored, self._kept.url(INDEX_PATH)) if stored else CohortIndex()
        if not self._listed and not self._old.files:
            raise ClinvarGkmError(f"{self.store.location} has no file named *.vcf, *.vcf.gz or *.bcf.")

    def run(self) -> Indexed:
        old = self._old
        known = {
            file.info: (file, old.samples_of(file)) for file in old.files if _stands(file, self._assembly)
        }
        unread = [file for file in self._listed if file not in known]
        try:
            with closing(_read(self.store, unread, self._assembly)) as results:
                for file, samples in results:
                    known[file.info] = file, samples
        finally:
            # After a failure too, so that the next run need not start again. Queries see it as stale.
            new = self._save([known[file] for file in self._listed if file in known])
        usable = [file.dimensions for file in new.files if file.dimensions]
        removed = {file.path for file in old.files} - {file.path for file in self._listed}
        rows = sum(each.rows for each in usable)
        return Indexed(len(usable), len(new.samples), rows, len(unread), len(removed), new.problems)

    def _save(self, files: list[tuple[IndexedFile, list[str]]]) -> CohortIndex:
        sets: dict[tuple[str, ...], int] = {}
        for file, samples in files:
            file.sample_set = sets.setdefault(tuple(samples), len(sets)) if samples else None
        index = CohortIndex(sample_sets=list(map(list, sets)), files=[file for file, _ in files])
        if len(data := index.model_dump_json(exclude_none=True).encode()) > DOCUMENT_LIMIT:
            raise ClinvarGkmError(
                f"The index of {self.store.location} would be over {DOCUMENT_LIMIT >> 20} MiB. "
                "Index its folders as separate cohorts."
            )
        update(self._kept, INDEX_PATH, lambda _: data)
        return index


def _stands(file: IndexedFile, assembly: str | None) -> bool:
    """Whether an unchanged file would be indexed as it was."""
    if assembly is None:
        return True
    if file.dimensions is None:
        return False
    return not file.dimensions.assembly_stated or file.dimensions.assembly == assembly


def _read(
    store: Store, files: list[ObjectInfo], assembly: str | None
) -> Generator[tuple[IndexedFile, list[str]], None, None]:
    def read(info: ObjectInfo) -> tuple[IndexedFile, list[str]]:
        file, samples = IndexedFile(path=info.path, size=info.size, version=info.version), list[str]()
        with fetched(store, info, scratch) as path:
            try:
                file.dimensions, samples = read_dimensions(path, info.path, assembly, bcftools, scratch)
            except ClinvarGkmError as error:
                if isinstance(error.__cause__, BrokenExecutor):
                    raise  # a killed worker is no fault of the file's
                file.problem = str(error)
        return file, samples

    with (
        scratch_folder() as scratch,
        progress("Indexing", sum(file.size for file in files)) as advance,
        ThreadPoolExecutor(THREADS) as pool,
        bcftools_workers(THREADS, scratch) as bcftools,
    ):
        for file, samples in Workers(pool, THREADS).map(read, files):
            advance(file.size)
            yield file, samples
