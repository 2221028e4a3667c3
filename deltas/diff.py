"""Two full bundles in; the delta, its manifest and the change log out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import chain, islice
from pathlib import Path

import orjson
import pyarrow as pa
from clinvar_gkm.deltas.change_log import CHANGE_LOG_SCHEMA, change_log_row
from clinvar_gkm.deltas.compare import changes_between
from clinvar_gkm.deltas.manifest import CheckpointFull, DeltaFile, DeltaManifest, SectionChanges

from clinvar_gkm.bundle.blocks import Block, BundleError
from clinvar_gkm.bundle.reader import Bundle, text_size
from clinvar_gkm.bundle.sections import SECTIONS
from clinvar_gkm.bundle.writer import bundle_writer, join_pieces
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.files import scratch_folder, sha256_of
from clinvar_gkm.progress import progress
from clinvar_gkm.staging.manifest import ChangeCounts
from clinvar_gkm.tables.parquet import batch_of_rows, batches_in, write_table
from clinvar_gkm.version import code_version
from clinvar_gkm.workers import Workers

_CHANGES_PER_BATCH = 2048


@dataclass(frozen=True)
class Full:
    """One side of a diff."""

    bundle: Bundle
    content_sha256: str
    release: date | None = None


@dataclass(frozen=True)
class DeltaPaths:
    delta: Path
    manifest: Path
    change_log: Path


@dataclass(frozen=True)
class _SectionJob:
    section: str
    old: list[Block]
    new: list[Block]
    dates: tuple[date | None, date | None]
    stem: Path


def write_delta(
    old: Full,
    new: Full,
    paths: DeltaPaths,
    workers: Workers,
    published_as: str | None = None,
    checkpoint: CheckpointFull | None = None,
) -> DeltaManifest:
    version = new.bundle.schema_version
    if old.bundle.schema_version != version:
        raise ClinvarGkmError(
            f"The old bundle has schema version {old.bundle.schema_version} and the new one {version}. "
            "A delta joins bundles of one version."
        )
    with scratch_folder(paths.delta.parent) as scratch:
        sections = _compare_sections(old, new, scratch, workers)
        join_pieces((scratch / f"{section}.gz" for section in sections), paths.delta, version)
        write_table(paths.change_log, CHANGE_LOG_SCHEMA, _log_batches(sections, scratch))
    name, sha256 = paths.delta.name, sha256_of(paths.delta)
    manifest = DeltaManifest(
        release=new.release,
        compare_release=new.release,
        baseline_release=old.release,
        pipeline_version=code_version(),
        schema_version=version,
        checkpoint_full=checkpoint,
        baseline_content_sha256=old.content_sha256,
        content_sha256=new.content_sha256,
        counts=total_counts(sections),
        bundle=DeltaFile(
            name=name, path=published_as or name, size=paths.delta.stat().st_size, sha256=sha256
        ),
        sha256=sha256,
        sections=sections,
    )
    manifest.write(paths.manifest)
    return manifest


def total_counts(sections: dict[str, SectionChanges]) -> ChangeCounts:
    return ChangeCounts(
        A=sum(changes.added for changes in sections.values()),
        U=sum(changes.updated for changes in sections.values()),
        D=sum(len(changes.deleted) for changes in sections.values()),
    )


def change_log_of(old: Full, new: Full, scratch: Path, workers: Workers) -> Iterator[pa.RecordBatch]:
    with scratch_folder(scratch) as folder:
        yield from _log_batches(list(_compare_sections(old, new, folder, workers)), folder)


def _log_batches(sections: Iterable[str], scratch: Path) -> Iterator[pa.RecordBatch]:
    return chain.from_iterable(batches_in(scratch / f"{section}.parquet") for section in sections)


def _compare_sections(old: Full, new: Full, scratch: Path, workers: Workers) -> dict[str, SectionChanges]:
    dates = old.release, new.release
    jobs = [
        _SectionJob(
            section, old.bundle.sections[section], new.bundle.sections[section], dates, scratch / section
        )
        for section in SECTIONS
    ]
    jobs.sort(key=lambda job: -text_size(job.new))
    found = {}
    with progress("Comparing", new.bundle.text_size()) as advance:
        for job, changes in zip(jobs, workers.map_uneven(_compare_section, jobs), strict=True):
            found[job.section] = changes
            advance(text_size(job.new))
    return {section: found[section] for section in SECTIONS if found[section] != SectionChanges()}


def _compare_section(job: _SectionJob) -> SectionChanges:
    summary = SectionChanges()

    def log_batches() -> Iterator[pa.RecordBatch]:
        changes = changes_between(job.old, job.new)
        while batch := list(islice(changes, _CHANGES_PER_BATCH)):
            delta.add_lines(job.section, [change.new for change in batch if change.new])
            summary.added += sum(change.old is None for change in batch)
            summary.updated += sum(bool(change.old and change.new) for change in batch)
            summary.deleted += [change.key.decode() for change in batch if change.new is None]
            rows = [change_log_row(job.section, change, *job.dates) for change in batch]
            yield batch_of_rows(rows, CHANGE_LOG_SCHEMA)

    try:
        with bundle_writer(job.stem.with_suffix(".gz")) as delta:
            write_table(job.stem.with_suffix(".parquet"), CHANGE_LOG_SCHEMA, log_batches())
    except orjson.JSONDecodeError as error:
        raise BundleError(
            f"A record in section {job.section} is not JSON ({error.msg}): {error.doc[:80]}"
        ) from error
    return summary
