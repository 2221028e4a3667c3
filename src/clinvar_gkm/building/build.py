"""XML to a finished bundle and its findings table."""

from array import array
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np

from clinvar_gkm.building.findings_table import FindingsLog
from clinvar_gkm.building.merge import merge_runs
from clinvar_gkm.building.rcv_index import RcvIndex
from clinvar_gkm.building.run_jobs import RunJob, run_jobs
from clinvar_gkm.building.runs import write_run
from clinvar_gkm.building.sources import RCV_INDEX, Sources, prepare_lookups
from clinvar_gkm.building.xml_file import VCV, XmlFile
from clinvar_gkm.bundle.reader import Bundle
from clinvar_gkm.contracts.checks import Check, Finding
from clinvar_gkm.files import atomic_output, scratch_folder
from clinvar_gkm.progress import progress
from clinvar_gkm.transform.output import UNIQUE_IDS
from clinvar_gkm.workers import Workers


@dataclass(frozen=True)
class BuildResult:
    bundle: Path
    findings_table: Path
    release: date | None
    # By section, and by check.
    records: dict[str, int]
    findings: dict[str, int]


def build_bundle(
    sources: Sources,
    output: Path,
    findings_table: Path,
    workers: Workers,
    release: date | None = None,
    keep_lookups_in: Path | None = None,
) -> BuildResult:
    """`release` is the date to hold the RCV XML to, where the VCV XML has none."""
    files = [XmlFile(path, VCV) for path in sources.vcv]
    release = sources.release_date() or release
    with (
        atomic_output(output) as bundle,
        atomic_output(findings_table) as table,
        scratch_folder(output.parent) as scratch,
        closing(FindingsLog(scratch)) as log,
    ):
        lookups = (keep_lookups_in or scratch).absolute()
        log.add(prepare_lookups(sources, lookups, release))
        with progress("Transforming", sources.size()) as advance:
            chunks = (chunk for file in files for chunk in file.chunks(advance))
            jobs = run_jobs(chunks, lookups, scratch)
            runs = _write_runs(jobs, lookups, workers, log, ", ".join(map(str, sources.vcv)))
        log.add(merge_runs(runs, bundle, workers))
        findings = log.write(table)
    return BuildResult(output, findings_table, release, Bundle.framed(output).counts(), findings)


def _write_runs(
    jobs: Iterable[RunJob], lookups: Path, workers: Workers, log: FindingsLog, source: str
) -> list[Path]:
    runs, claimed = [], {kind: array("Q") for kind in UNIQUE_IDS}
    for result in workers.map(write_run, jobs):
        _refuse_repeats(result.claimed, source)  # most repeats are neighbours: no need to wait for the end
        result.job.xml.unlink()
        runs.append(result.job.run)
        log.add(result.findings)
        for kind, numbers in result.claimed.items():
            claimed[kind] += numbers
    if not claimed["variation"]:
        raise Check.MALFORMED_XML.broken(f"{source} holds no VariationArchive record as ClinVar writes them.")
    _refuse_repeats(claimed, source)
    if (lookups / RCV_INDEX).exists():
        for finding in _only_in_rcv_xml(RcvIndex(lookups / RCV_INDEX), claimed["SCV"]):
            log.add([finding])
    return runs


def _refuse_repeats(claimed: dict[str, "array[int]"], source: str) -> None:
    for kind, check in UNIQUE_IDS.items():
        ordered = np.sort(np.asarray(claimed[kind]))
        if len(repeats := ordered[1:][ordered[1:] == ordered[:-1]]):
            name = f"{kind}{repeats[0]:09}" if kind.isupper() else f"{kind} {repeats[0]}"
            raise check.broken(f"{source}: {name} occurs more than once.")


def _only_in_rcv_xml(index: RcvIndex, scvs: "array[int]") -> Iterator[Finding]:
    for number in map(int, np.setdiff1d(index.scvs, np.asarray(scvs), assume_unique=True)):
        yield Finding(
            Check.SCV_ONLY_IN_RCV_XML.label, f"SCV{number:09}", index.rcv_of(number) or "", "left out"
        )
