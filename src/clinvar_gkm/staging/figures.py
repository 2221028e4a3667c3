"""Measuring a stage: its time, and the peaks of memory and disk that it and its workers reach."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, repeat
from pathlib import Path

import psutil
from pydantic import BaseModel

# The first samples come sooner, or a short run would end before its first.
_FIRST_WAITS, _SECONDS_BETWEEN_SAMPLES = [0.1] * 10, 0.5
# Of a core. A build's folder holds hundreds of files.
_SHARE_FOR_SAMPLING = 0.01


class Figures(BaseModel):
    seconds: float = 0
    cpu_seconds: float = 0
    # Resident memory, summed over the process and its descendants.
    peak_memory: int = 0
    peak_disk: int = 0


@contextmanager
def measured(folder: Path, process_id: int | None = None) -> Iterator[Figures]:
    """The figures are complete once the block ends. Disk is what `folder` holds."""
    figures, done, root = Figures(), threading.Event(), psutil.Process(process_id)

    def sample() -> float:
        memory, cpu = 0, 0.0
        with suppress(psutil.Error):
            for process in (root, *root.children(recursive=True)):
                with suppress(psutil.Error):
                    memory += process.memory_info().rss
                    cpu += sum(process.cpu_times()[:4])
        figures.peak_memory = max(figures.peak_memory, memory)
        figures.peak_disk = max(figures.peak_disk, _size_of(folder))
        return cpu

    def watch() -> None:
        waits = chain(_FIRST_WAITS, repeat(_SECONDS_BETWEEN_SAMPLES))
        spent = 0.0
        while not done.wait(max(next(waits), spent / _SHARE_FOR_SAMPLING)):
            before = time.thread_time()
            sample()
            spent = time.thread_time() - before

    started, cpu_before = time.monotonic(), sample()
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield figures
    finally:
        done.set()
        watcher.join()
        figures.seconds, figures.cpu_seconds = time.monotonic() - started, max(sample() - cpu_before, 0)


def _size_of(folder: Path) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                size += Path(parent, name).lstat().st_size
    return size
