"""pysam's bundled bcftools. It has global state and writes to the process's stderr, so it runs in workers.

Its arguments are fixed options and paths in a scratch folder. Sample names reach it only as lines of a file.
"""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from clinvar_gkm.errors import ClinvarGkmError, import_extra
from clinvar_gkm.workers import SMALL_INPUT_BYTES, Workers, local_workers

_STDERR = 2


class Bcftools:
    def __init__(self, workers: Workers, scratch: Path) -> None:
        self._workers, self._scratch = workers, scratch

    def run(self, subject: str, command: str, *arguments: object) -> str:
        """Run a command from any thread, and return its warnings. An error starts with `subject`."""
        job = str(self._scratch), command, "--no-version", *map(str, arguments)
        [(succeeded, said)] = self._workers.map(_run, [job])
        if not succeeded:
            lines = [line for line in said.splitlines() if line.strip() and not line.startswith("[W::")]
            cause = re.sub(r"\[[^]]*] ", "", " ".join(lines[:2] or said.splitlines()[-1:]))
            raise ClinvarGkmError(f"{subject}: bcftools {command} says: {cause[:400]}")
        return said


@contextmanager
def bcftools_workers(count: int, scratch: Path) -> Iterator[Bcftools]:
    import_extra("pysam", "vcf")
    # Asked for one worker or told of a small input, `local_workers` would use this process.
    with local_workers(max(count, 2), SMALL_INPUT_BYTES) as workers:
        yield Bcftools(workers, scratch)


def _run(job: Sequence[str]) -> tuple[bool, str]:
    import pysam.bcftools

    tempfile.tempdir, command, *arguments = job
    with tempfile.TemporaryFile() as log:
        os.dup2(log.fileno(), _STDERR)
        failure = None
        try:
            getattr(pysam.bcftools, command)(*arguments, catch_stdout=False)
        except (pysam.utils.SamtoolsError, UnicodeError) as error:
            failure = str(getattr(error, "value", error)).partition("stderr=")[2]
        log.seek(0)
        return failure is None, log.read().decode(errors="replace") + (failure or "")
