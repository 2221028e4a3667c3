"""A worker's job in the first pass: one chunk of XML becomes one sorted run.

A run is framed as a bundle is, but a key may repeat in it, and a shared record's line ends with a tab
and the recency of the variation that it came from.
"""

from array import array
from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from clinvar_gkm.building.sources import load_lookups
from clinvar_gkm.building.xml_file import IN_A_NAMESPACE, Chunk
from clinvar_gkm.bundle.sections import SECTIONS, SHARED_SECTIONS
from clinvar_gkm.bundle.writer import bundle_writer
from clinvar_gkm.contracts.checks import Check, Finding
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.transform.archive import Archive, transform_archive
from clinvar_gkm.transform.lookups import Lookups
from clinvar_gkm.transform.output import Collected
from clinvar_gkm.transform.repeated_traits import lift_traits

RECENCY_MARK = b"\t"
# Taking a few records through each step together keeps that step's code in the processor's caches.
# It saves a sixth of the time; with many more, their data no longer fits.
_RECORDS_IN_STEP = 8


class RunJob(NamedTuple):
    chunk: Chunk
    lookups_folder: Path
    run: Path


class RunResult(NamedTuple):
    run: Path
    findings: set[Finding]
    claimed: dict[str, "array[int]"]


def write_run(job: RunJob) -> RunResult:
    collected = Collected()
    _transform(job.chunk, load_lookups(job.lookups_folder), collected)
    with bundle_writer(job.run) as writer:
        for section in SECTIONS:
            if section in SHARED_SECTIONS:
                writer.add_lines(section, sorted(map(RECENCY_MARK.join, collected.shared[section].items())))
            else:
                writer.add_lines(section, sorted(collected.lines[section]))
    return RunResult(job.run, collected.findings, collected.claimed)


def _transform(chunk: Chunk, lookups: Lookups, collected: Collected) -> None:
    archives = _archives(chunk, collected)
    while batch := list(islice(archives, _RECORDS_IN_STEP)):
        for _ in zip_longest(
            *(_steps(chunk, position, archive, lookups, collected) for position, archive in batch)
        ):
            pass


def _archives(chunk: Chunk, collected: Collected) -> Iterator[tuple[int, Archive]]:
    for position, xml in chunk.records():
        lean, traits = lift_traits(xml, chunk.declaration, chunk.parse)
        try:
            holder = chunk.parse(lean)
        except etree.XMLSyntaxError:
            try:  # the line numbers must be the original's
                holder, lean, traits = chunk.parse(xml), xml, []
            except etree.XMLSyntaxError as error:
                raise chunk.malformed(position, error) from None
        for element in holder:
            if element.tag == "VariationArchive":
                yield position, Archive(element, lean, xml, traits)
            elif str(element.tag).endswith("}VariationArchive"):
                raise Check.MALFORMED_XML.broken(f"{chunk.path}: {IN_A_NAMESPACE}")
            else:
                finding = Finding(
                    Check.UNKNOWN_ELEMENT.label, "between records", str(element.tag), "not carried"
                )
                collected.findings.add(finding)


def _steps(
    chunk: Chunk, position: int, archive: Archive, lookups: Lookups, collected: Collected
) -> Iterator[None]:
    try:
        yield from transform_archive(archive, lookups, collected)
    except ClinvarGkmError as error:
        line = chunk.line_at(position) + (archive.element.sourceline or 1) - 1
        raise ClinvarGkmError(f"{chunk.path}, record at line {line}: {error}") from None
