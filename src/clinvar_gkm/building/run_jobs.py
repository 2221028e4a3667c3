"""Gathering chunks of XML into jobs, each of which becomes one sorted run."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from clinvar_gkm.building.xml_file import Chunk
from clinvar_gkm.errors import ClinvarGkmError

# Jobs start small, so that a small input is shared among the workers too. They grow until a whole release
# gives few enough runs to merge at once, which saves a pass over all records.
_FIRST_JOB_BYTES, _GROWTH_BYTES, _MOST_JOB_BYTES = 16 << 20, 1 << 20, 128 << 20


@dataclass(frozen=True)
class RunJob:
    # The chunks' data waits in this file, and not in the memory of a queue or a scheduler.
    # It is not for a worker to remove: its job may be run again.
    xml: Path
    # Each without its data, and with the size of that.
    emptied: list[tuple[Chunk, int]]
    lookups_folder: Path
    run: Path

    def chunks(self) -> Iterator[Chunk]:
        with self.xml.open("rb") as file:
            for chunk, size in self.emptied:
                if len(data := file.read(size)) != size:
                    raise ClinvarGkmError(
                        f"The scratch file {self.xml} was cut short. Run the command again."
                    )
                yield replace(chunk, data=data)


def run_jobs(chunks: Iterator[Chunk], lookups_folder: Path, scratch: Path) -> Iterator[RunJob]:
    for number in count():
        job = RunJob(scratch / f"xml{number}", [], lookups_folder, scratch / f"run{number}")
        wanted = min(_FIRST_JOB_BYTES + number * _GROWTH_BYTES, _MOST_JOB_BYTES)
        with job.xml.open("wb") as file:
            while file.tell() < wanted and (chunk := next(chunks, None)):
                job.emptied.append((replace(chunk, data=b""), file.write(chunk.data)))
        if not job.emptied:
            return
        yield job
