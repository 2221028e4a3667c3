"""Building a slice of the input again, backwards and in a new process, must give the same records."""

import gzip
import secrets
from contextlib import closing
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from clinvar_gkm.contracts.gate_report import CheckResult, verdict

from clinvar_gkm.building.run_jobs import run_jobs
from clinvar_gkm.building.runs import write_run
from clinvar_gkm.building.xml_file import VCV, Chunk, XmlFile
from clinvar_gkm.bundle.reader import Bundle
from clinvar_gkm.bundle.records import key_of
from clinvar_gkm.bundle.sections import SECTIONS, SHARED_SECTIONS
from clinvar_gkm.files import scratch_folder
from clinvar_gkm.staging.workings import Workings

# About 500 records.
_SLICE_BYTES = 8 << 20


def save_slice(xml: Path, target: Path) -> None:
    """Keep the input's first records, in reverse order."""
    with closing(XmlFile(xml, VCV).chunks()) as chunks:
        first = [*takewhile(lambda chunk: chunk.offset < _SLICE_BYTES, chunks)]
    records = [record for chunk in first for _, record in chunk.records()]
    target.write_bytes(
        gzip.compress(b"".join([first[0].declaration, b"<slice>", *reversed(records), b"</slice>"]), 1)
    )


def check_determinism(full: Bundle, workings: Workings) -> CheckResult:
    import loky

    chunks = list(XmlFile(workings.input_slice, VCV).chunks())
    chunk: Chunk = replace(chunks[0], data=b"".join(each.data for each in chunks))
    environment = {"PYTHONHASHSEED": str(secrets.randbelow(1 << 32))}
    with scratch_folder(workings.scratch) as scratch, loky.ProcessPoolExecutor(1, env=environment) as process:
        [job] = run_jobs(iter([chunk]), workings.lookups, scratch)
        result = process.submit(write_run, job).result()
        again = Bundle.framed(job.run)
        problems = [problem for section in SECTIONS for problem in _differences(section, again, full)]
    detail = (
        f"{len(result.claimed['variation']):,} variations built again, in reverse order, in another process"
    )
    return verdict("determinism", detail, problems)


def _differences(section: str, again: Bundle, full: Bundle) -> list[str]:
    lines = {key_of(line): line for block in again.sections[section] for line in block.lines()}
    staged = {key_of(line): line for line in full.lines_for(section, lines)}
    # A shared record may rightly come from a variation outside the slice.
    shared = section in SHARED_SECTIONS
    return [
        f"{section} {key.decode()} {'differs from' if key in staged else 'is not in'} the full"
        for key, line in lines.items()
        if key not in staged or (not shared and staged[key] != line)
    ]
