"""Running jobs side by side: in this process, in local processes, or on a cluster.

A job is a module-level function and its arguments. It writes only to its own scratch file and gives
the same result if it is run again, so a cluster may retry it.
"""

import gc
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.progress import silenced

Job = TypeVar("Job")
Result = TypeVar("Result")

# Below this much input, starting processes takes longer than the work.
SMALL_INPUT_BYTES = 1 << 21
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_ENVIRONMENT = {
    # libxml2 makes and frees thousands of small blocks for each record, and glibc keeps only seven at hand.
    # Keeping as many of the larger blocks would hoard hundreds of megabytes.
    # Large buffers are kept, rather than mapped and faulted in again for each job.
    # Huge pages spare the processor's address cache.
    "GLIBC_TUNABLES": (
        "glibc.malloc.tcache_count=30000:glibc.malloc.tcache_max=256:glibc.malloc.mmap_threshold=33554432"
        ":glibc.malloc.trim_threshold=268435456:glibc.malloc.hugetlb=1"
    ),
    # In milliseconds. Arrow's allocator would give back a row group's memory before the next one needs it.
    "MIMALLOC_PURGE_DELAY": "30000",
    # Its default takes the growth from one kind of job to the next for a leak.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e12",
    "OPENBLAS_NUM_THREADS": "1",
}


class WorkerKilledError(ClinvarGkmError):
    """The machine failed, and not the input."""


@dataclass(frozen=True)
class Workers:
    executor: Executor | None = None
    count: int = 1

    def map(self, function: Callable[[Job], Result], jobs: Iterable[Job], ahead: int = 2) -> Iterator[Result]:
        """Results in the jobs' order. At most `ahead` jobs for each worker are held at a time."""
        if self.executor is None:
            yield from map(function, jobs)
            return
        running: deque[Future[Result]] = deque()
        with _noticing_kills():
            for job in jobs:
                running.append(self.executor.submit(_run_job, function, job))
                if len(running) >= self.count * ahead:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()

    def map_uneven(self, function: Callable[[Job], Result], jobs: list[Job]) -> Iterator[Result]:
        """As `map`, for few jobs of unequal length: no worker waits for a slow job before it."""
        return self.map(function, jobs, ahead=len(jobs))

    @contextmanager
    def beside(self, function: Callable[[Job], Result], job: Job) -> Iterator[Callable[[], Result]]:
        """Start one long job, and leave the other workers to the block. Yields the way to wait for it."""
        if self.executor is None:
            yield partial(function, job)
            return
        with _noticing_kills():
            yield self.executor.submit(_run_job, function, job).result


@contextmanager
def _noticing_kills() -> Iterator[None]:
    try:
        yield
    except BrokenExecutor as error:
        raise WorkerKilledError(
            "A worker process was killed, perhaps for lack of memory. Run the command again."
        ) from error


def _run_job(function: Callable[[Job], Result], job: Job) -> Result:
    # Jobs make many objects and few cycles. Looking for cycles as often as usual slows them by a fifth.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    return function(job)


@contextmanager
def local_workers(count: int | None, input_bytes: int) -> Iterator[Workers]:
    """`count` processes; by default one for each core. A small input needs none."""
    if count in (None, 1) and input_bytes < SMALL_INPUT_BYTES:
        yield Workers()
        return
    # Unlike multiprocessing's, loky's processes do not import the caller's script again.
    import loky

    count = count or loky.cpu_count()
    executor = loky.ProcessPoolExecutor(
        count, initializer=_follow_parent, initargs=(os.getpid(),), env=_ENVIRONMENT
    )
    try:
        yield Workers(executor, count)
    finally:
        executor.shutdown(kill_workers=True)


@contextmanager
def alongside(function: Callable[[], Result]) -> Iterator[Future[Result]]:
    """Run a step that spends its time outside Python, such as hashing, in a thread beside the block."""
    future: Future[Result] = Future()

    def run() -> None:
        silenced.set(True)
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    # A daemon, so that an interrupted command need not wait for it.
    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    yield future
    thread.join()


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
