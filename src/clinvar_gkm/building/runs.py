"""A worker's job in the first pass: one chunk of XML becomes one sorted run.

A run is framed as a bundle is, but a key may repeat in it, and a shared record's line ends with a tab
and the recency of the variation that it came from.
"""

import gc
from array import array
from pathlib import Path
from typing import NamedTuple

from clinvar_gkm.building.sources import load_lookups
from clinvar_gkm.building.xml_file import Chunk
from clinvar_gkm.bundle.sections import SECTIONS, SHARED_SECTIONS
from clinvar_gkm.bundle.writer import bundle_writer
from clinvar_gkm.contracts.checks import Check, Finding
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.transform.archive import transform_archive
from clinvar_gkm.transform.lookups import Lookups
from clinvar_gkm.transform.output import Output

RECENCY_MARK = b"\t"


class RunJob(NamedTuple):
    chunk: Chunk
    lookups_folder: Path
    run: Path


class RunResult(NamedTuple):
    run: Path
    findings: set[Finding]
    variation_numbers: "array[int]"
    scv_numbers: "array[int]"


def write_run(job: RunJob) -> RunResult:
    out = Output()
    # The transform makes many objects and no cycles.
    gc.disable()
    try:
        _transform(job.chunk, load_lookups(job.lookups_folder), out)
    finally:
        gc.enable()
    with bundle_writer(job.run) as writer:
        for section in SECTIONS:
            if section in SHARED_SECTIONS:
                writer.add_lines(section, sorted(map(RECENCY_MARK.join, out.shared[section].items())))
            else:
                writer.add_lines(section, sorted(out.lines[section]))
    return RunResult(
        job.run, set(out.findings), array("Q", out.variation_numbers), array("I", out.scv_numbers)
    )


def _transform(chunk: Chunk, lookups: Lookups, out: Output) -> None:
    for position, xml, holder in chunk.parsed_records():
        for element in holder:
            if element.tag != "VariationArchive":
                out.note(Check.UNKNOWN_ELEMENT, str(element.tag), "not carried", "between records")
                continue
            try:
                transform_archive(element, lookups, out, may_have_hash=b"#" in xml)
            except ClinvarGkmError as error:
                line = chunk.line_at(position) + (element.sourceline or 1) - 1
                raise ClinvarGkmError(f"{chunk.path}, record at line {line}: {error}") from None
