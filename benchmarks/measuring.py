"""Running a command and measuring all of its processes."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from clinvar_gkm.staging.figures import Figures, measured

PRODUCT = (sys.executable, "-m", "clinvar_gkm")


class Interlude(NamedTuple):
    """Something to do at intervals, with the command suspended. Its time does not count."""

    action: Callable[[], None]
    seconds_between: float


def run(
    *command: object,
    watching: Path,
    environment: dict[str, str] | None = None,
    interlude: Interlude | None = None,
) -> Figures:
    """Disk is the growth of the folder `watching`."""
    with tempfile.TemporaryFile() as log:
        with measured(watching) as before:
            pass
        process = subprocess.Popen(
            [*map(str, command)], stdout=log, stderr=log, env=os.environ | (environment or {})
        )
        with measured(watching, process.pid) as figures, _interrupted(process.pid, interlude) as pauses:
            _, status, usage = os.wait4(process.pid, 0)
        figures.seconds -= sum(pauses)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            sys.exit(f"{' '.join(map(str, command))} failed:\n{log.read().decode()[-3000:]}")
    # The kernel's own total, which holds the workers that have ended too.
    figures.cpu_seconds = usage.ru_utime + usage.ru_stime
    figures.peak_disk = max(figures.peak_disk - before.peak_disk, 0)
    return figures


@contextmanager
def _interrupted(process_id: int, interlude: Interlude | None) -> Iterator[list[float]]:
    """Yields the length of each pause."""
    pauses: list[float] = []
    done, root = threading.Event(), psutil.Process(process_id)

    def interrupt() -> None:
        while interlude and not done.wait(interlude.seconds_between):
            with ExitStack() as resumptions, suppress(psutil.NoSuchProcess):
                for process in (root, *root.children(recursive=True)):
                    process.suspend()
                    resumptions.callback(_resume, process)
                started = time.monotonic()
                interlude.action()
                pauses.append(time.monotonic() - started)

    with ThreadPoolExecutor(1) as thread:
        interruptions = thread.submit(interrupt)
        try:
            yield pauses
        finally:
            done.set()
    interruptions.result()


def _resume(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        process.resume()


def show(name: str, figures: Figures, remark: str = "") -> None:
    sizes = f"{figures.peak_memory / 1e6:>10,.0f}{figures.peak_disk / 1e6:>10,.0f}"
    print(f"{name:<28}{figures.seconds:>9.2f}{figures.cpu_seconds:>9.2f}{sizes}  {remark}", flush=True)


def show_heading(title: str) -> None:
    print(f"\n{title:<28}{'wall s':>9}{'CPU s':>9}{'memory MB':>10}{'disk MB':>10}", flush=True)
