"""A worker's job in the first pass: a few chunks of XML become one sorted run.

A run is framed as a bundle is, but a key may repeat in it, and a shared record's line ends with a tab
and the recency of the variation that it came from.
"""

from array import array
from itertools import islice
from typing import NamedTuple

from lxml import etree

from clinvar_gkm.building.run_jobs import RunJob
from clinvar_gkm.building.sources import load_lookups
from clinvar_gkm.building.xml_file import IN_A_NAMESPACE, Chunk
from clinvar_gkm.bundle.blocks import even_block_ends
from clinvar_gkm.bundle.sections import SECTIONS, SHARED_SECTIONS
from clinvar_gkm.bundle.writer import bundle_writer
from clinvar_gkm.contracts.checks import Check, Finding
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.transform.archive import Archive, read_archive
from clinvar_gkm.transform.lookups import Lookups
from clinvar_gkm.transform.output import Collected
from clinvar_gkm.transform.repeated_traits import lift_traits
from clinvar_gkm.transform.writing import write_archives

RECENCY_MARK = b"\t"
# With many more, their values no longer fit in the processor's cache.
_ARCHIVES_IN_STEP = 24


class RunResult(NamedTuple):
    job: RunJob
    findings: set[Finding]
    claimed: dict[str, "array[int]"]


def write_run(job: RunJob) -> RunResult:
    collected, lookups = Collected(), load_lookups(job.lookups_folder)
    archives = (
        archive
        for chunk in job.chunks()
        for position, xml in chunk.records()
        for archive in _read(chunk, position, xml, lookups, collected)
    )
    while batch := list(islice(archives, _ARCHIVES_IN_STEP)):
        write_archives(batch, lookups)
    with bundle_writer(job.run, ends=even_block_ends) as writer:
        for section in SECTIONS:
            if section in SHARED_SECTIONS:
                writer.add_lines(section, sorted(map(RECENCY_MARK.join, collected.shared[section].items())))
            else:
                writer.add_lines(section, sorted(collected.lines[section]))
    return RunResult(job, collected.findings, collected.claimed)


def _read(chunk: Chunk, position: int, xml: bytes, lookups: Lookups, collected: Collected) -> list[Archive]:
    lean, traits = lift_traits(xml, chunk.declaration, chunk.parse)
    try:
        holder = chunk.parse(lean)
    except etree.XMLSyntaxError:
        try:  # the line numbers must be the original's
            holder, traits = chunk.parse(xml), []
        except etree.XMLSyntaxError as error:
            raise chunk.malformed(position, error) from None
    archives = []
    for element in holder:
        if element.tag == "VariationArchive":
            try:
                if archive := read_archive(element, xml, traits, lookups, collected):
                    archives.append(archive)
            except ClinvarGkmError as error:
                line = chunk.line_at(position) + (element.sourceline or 1) - 1
                raise ClinvarGkmError(f"{chunk.path}, record at line {line}: {error}") from None
        elif str(element.tag).endswith("}VariationArchive"):
            raise Check.MALFORMED_XML.broken(f"{chunk.path}: {IN_A_NAMESPACE}")
        else:
            finding = Finding(Check.UNKNOWN_ELEMENT.label, "between records", str(element.tag), "not carried")
            collected.findings.add(finding)
    return archives
