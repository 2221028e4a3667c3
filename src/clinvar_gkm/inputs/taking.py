"""Taking a snapshot. All sources are found first, so that a missing one costs no download."""

import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, nullcontext
from contextvars import copy_context
from functools import partial
from pathlib import Path

from rich.progress import Progress

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.inputs.configuration import Configuration, Selection
from clinvar_gkm.inputs.efetch import parse_ids
from clinvar_gkm.inputs.fetching import Job, Meter, run_job
from clinvar_gkm.inputs.listing import choose_name, matches
from clinvar_gkm.inputs.locations import list_names, open_location
from clinvar_gkm.inputs.manifest import Input, Snapshot
from clinvar_gkm.inputs.snapshots import SnapshotStore
from clinvar_gkm.inputs.steps import EfetchSource, FileSource, NewestSource, Step
from clinvar_gkm.progress import Advance, progress, stderr
from clinvar_gkm.store.errors import retried
from clinvar_gkm.store.web import WebStore

_STEPS_AT_ONCE = 4


class _Stopped(Exception):
    """Another step failed, or the user interrupted. What was downloaded stays, to be resumed."""


def take(configuration: Configuration, selection: Selection, snapshots: SnapshotStore) -> Snapshot:
    return run_jobs(plan(configuration, selection), snapshots)


def take_files(files: Mapping[str, Path], snapshots: SnapshotStore) -> Snapshot:
    """Snapshot local files by role. Each is copied and hashed in one pass, so later edits cannot reach it."""
    return run_jobs(file_jobs(files), snapshots)


def file_jobs(files: Mapping[str, Path]) -> list[Job]:
    return [
        _find(role, Step.model_validate({"role": role, "source": FileSource(location=str(path))}), Path.cwd())
        for role, path in files.items()
    ]


def plan(configuration: Configuration, selection: Selection) -> list[Job]:
    """Find each chosen step's source, with no download. A step that only lends a value gives no job."""
    chosen = configuration.choose(selection)
    jobs = _find_all(configuration, chosen)
    return [jobs[name] for name in chosen]


def offered_names(configuration: Configuration, name: str) -> list[re.Match[str]]:
    """Every name that a `newest` step could take, oldest first."""
    configuration.choose(Selection(only=[name]))
    earlier = _find_all(configuration, configuration.in_order([name])[:-1])
    source = configuration.resolved(name, {each: job.values for each, job in earlier.items()}).source
    if not isinstance(source, NewestSource):
        raise ClinvarGkmError(f"{configuration.path}: step {name!r} needs a source of type `newest`.")
    with _in_step(name):
        folder = open_location(source.folder, configuration.path.parent, source.headers)
        return matches(source.pattern, list_names(folder))


def run_jobs(jobs: Sequence[Job], snapshots: SnapshotStore) -> Snapshot:
    if isinstance(snapshots.store, WebStore):
        raise ClinvarGkmError(f"{snapshots.location} cannot be written to. Give a folder or a bucket.")
    stop = threading.Event()

    def run(job: Job) -> Input:
        with _in_step(job.name):
            return run_job(job, snapshots, meter)

    with _meters(stop) as meter, ThreadPoolExecutor(_STEPS_AT_ONCE) as pool:
        futures = {job.name: pool.submit(copy_context().run, run, job) for job in jobs}
        try:
            for future in as_completed(futures.values()):
                future.result()
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
    return snapshots.commit({name: future.result() for name, future in futures.items()})


def _find_all(configuration: Configuration, names: Sequence[str]) -> dict[str, Job]:
    jobs: dict[str, Job] = {}
    for name in configuration.in_order(names):
        step = configuration.resolved(name, {each: job.values for each, job in jobs.items()})
        jobs[name] = _find(name, step, configuration.path.parent)
    return jobs


def _find(name: str, step: Step, base: Path) -> Job:
    source = step.source
    with _in_step(name):
        if isinstance(source, NewestSource):
            folder = open_location(source.folder, base, source.headers)
            match = choose_name(source, list_names(folder), folder.origin)
            return Job(name, step, folder.child(match.string), {"name": match.string} | match.groupdict(""))
        if isinstance(source, FileSource):
            location = open_location(source.location, base, source.headers)
            retried(location.describe)
            return Job(name, step, location)
        if isinstance(source, EfetchSource):
            parse_ids(source.ids)
        return Job(name, step, open_location(source.url, base))


@contextmanager
def _in_step(name: str) -> Iterator[None]:
    try:
        yield
    except ClinvarGkmError as error:
        error.args = (f"Input {name!r}: {error}",)
        raise
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        raise ClinvarGkmError(f"Input {name!r}: {place}{error.strerror or error}.") from error


@contextmanager
def _meters(stop: threading.Event) -> Iterator[Meter]:
    """A terminal has room for one live display, so the steps' bars share it."""
    with Progress(console=stderr, transient=True, disable=not stderr.is_terminal) as bars:

        @contextmanager
        def meter(label: str, total: int) -> Iterator[Advance]:
            bar = bars.add_task(label, total=total or None)
            with (
                progress(label, total) if bars.disable else nullcontext(partial(bars.advance, bar)) as report
            ):

                def advance(amount: int) -> None:
                    if stop.is_set():
                        raise _Stopped
                    report(amount)

                yield advance

        yield meter
