"""Running a command and measuring all of its processes."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from clinvar_gkm.staging.figures import Figures, measured

PRODUCT = (sys.executable, "-m", "clinvar_gkm")


def run(*command: object, watching: Path, environment: dict[str, str] | None = None) -> Figures:
    """Disk is the growth of the folder `watching`."""
    with tempfile.TemporaryFile() as log:
        with measured(watching) as before:
            pass
        process = subprocess.Popen(
            [*map(str, command)], stdout=log, stderr=log, env=os.environ | (environment or {})
        )
        with measured(watching, process.pid) as figures:
            _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            sys.exit(f"{' '.join(map(str, command))} failed:\n{log.read().decode()[-3000:]}")
    # The kernel's own total, which holds the workers that have ended too.
    figures.cpu_seconds = usage.ru_utime + usage.ru_stime
    figures.peak_disk = max(figures.peak_disk - before.peak_disk, 0)
    return figures


def show(name: str, figures: Figures, remark: str = "") -> None:
    sizes = f"{figures.peak_memory / 1e6:>10,.0f}{figures.peak_disk / 1e6:>10,.0f}"
    print(f"{name:<28}{figures.seconds:>9.2f}{figures.cpu_seconds:>9.2f}{sizes}  {remark}", flush=True)


def show_heading(title: str) -> None:
    print(f"\n{title:<28}{'wall s':>9}{'CPU s':>9}{'memory MB':>10}{'disk MB':>10}", flush=True)
