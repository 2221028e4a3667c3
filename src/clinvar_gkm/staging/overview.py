"""The facts about a staged release that its report, its Markdown summary and the terminal all show."""

from collections import Counter
from dataclasses import dataclass, field
from heapq import nsmallest
from itertools import chain
from typing import NamedTuple

from clinvar_gkm.bundle.records import Record
from clinvar_gkm.bundle.sections import SECTIONS
from clinvar_gkm.contracts import registry
from clinvar_gkm.contracts.checks import Check, Finding
from clinvar_gkm.staging.figures import Figures
from clinvar_gkm.staging.folder import StagedRelease
from clinvar_gkm.staging.manifest import ReleaseManifest
from clinvar_gkm.staging.workings import Journal, Workings
from clinvar_gkm.tables.parquet import batches_in
from clinvar_gkm.tables.reclassifications import NEW, RECLASSIFIED, REMOVED
from clinvar_gkm.vocabulary import GERMLINE, broad_class, is_pathogenic

MOST_NOTABLE = 50
_EXAMPLES_PER_CHECK = 5
_MEANINGS = {check.label: check.meaning for check in Check}
_SHOWN = [
    "variation_id",
    "name",
    "kind",
    "rcv",
    "change",
    "before",
    "after",
    "stars_before",
    "stars_after",
]


class SectionCounts(NamedTuple):
    section: str
    records: int
    added: int
    updated: int
    deleted: int


class FindingCounts(NamedTuple):
    check: str
    meaning: str
    findings: int
    before: int | None
    examples: list[Finding]


@dataclass
class Overview:
    manifest: ReleaseManifest
    stages: dict[str, Figures]
    sections: list[SectionCounts] = field(default_factory=list)
    findings: list[FindingCounts] = field(default_factory=list)
    # Of variations as wholes: how many rows of each `change`, and germline moves between broad classes.
    changes: Counter[str] = field(default_factory=Counter)
    moves: Counter[tuple[str, str]] = field(default_factory=Counter)
    notable: list[Record] = field(default_factory=list)
    # Germline reclassifications across the line that matters most to a patient's report.
    became_pathogenic: int = 0
    ceased_pathogenic: int = 0
    # How many rows of each `change` for RCVs, and for SCVs.
    condition_changes: Counter[str] = field(default_factory=Counter)
    submission_changes: Counter[str] = field(default_factory=Counter)


def overview_of(staged: StagedRelease) -> Overview:
    workings, manifest = Workings(staged.folder), staged.manifest
    overview = Overview(manifest, Journal.read(workings.journal).finished)
    changed: Counter[tuple[str, str]] = Counter()
    baseline = None
    if manifest.baseline_release:
        baseline = ReleaseManifest.read(workings.baseline_manifest)
        for batch in batches_in(
            staged.path(registry.CHANGE_TABLE, "gkm_change_log"), ["section", "change_type"]
        ):
            changed.update(zip(batch[0].to_pylist(), batch[1].to_pylist(), strict=True))
        _add_reclassifications(staged, overview)
        for batch in batches_in(staged.path(registry.CHANGE_TABLE, "submission_changes"), ["change"]):
            overview.submission_changes.update(batch[0].to_pylist())
    counts = (
        SectionCounts(name, manifest.records.get(name, 0), *(changed[name, kind] for kind in "AUD"))
        for name in SECTIONS
    )
    overview.sections = [each for each in counts if any(each[1:])]
    examples = _example_findings(staged)
    overview.findings = [
        FindingCounts(
            check,
            _MEANINGS.get(check, ""),
            count,
            baseline.findings.get(check, 0) if baseline else None,
            examples.get(check, []),
        )
        for check, count in manifest.findings.items()
    ]
    return overview


def _add_reclassifications(staged: StagedRelease, overview: Overview) -> None:
    for batch in batches_in(staged.path(registry.CHANGE_TABLE, "reclassifications"), _SHOWN):
        every = batch.to_pylist()
        overview.condition_changes.update(row["change"] for row in every if row["rcv"])
        rows = [row for row in every if not row["rcv"]]
        overview.changes.update(row["change"] for row in rows)
        overview.moves.update(
            (broad_class(row["before"]), broad_class(row["after"]))
            for row in rows
            if row["kind"] == GERMLINE and row["change"] in (NEW, REMOVED, RECLASSIFIED)
        )
        for row in rows:
            if row["change"] == RECLASSIFIED and _crosses(row):
                overview.became_pathogenic += is_pathogenic(row["after"] or "")
                overview.ceased_pathogenic += is_pathogenic(row["before"] or "")
        candidates = (
            row
            for row in rows
            if row["change"] == RECLASSIFIED or (row["change"] == REMOVED and _crosses(row))
        )
        overview.notable = nsmallest(MOST_NOTABLE, chain(overview.notable, candidates), key=_notability)


def _crosses(row: Record) -> bool:
    return row["kind"] == GERMLINE and is_pathogenic(row["before"] or "") != is_pathogenic(row["after"] or "")


def _notability(row: Record) -> tuple[bool, int, int]:
    """Moves into or out of pathogenic first, and the best reviewed of them first."""
    return not _crosses(row), -max(row["stars_before"] or 0, row["stars_after"] or 0), row["variation_id"]


def _example_findings(staged: StagedRelease) -> dict[str, list[Finding]]:
    examples: dict[str, list[Finding]] = {}
    for batch in batches_in(staged.path(registry.FINDINGS)):
        for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
            if len(kept := examples.setdefault(row[0], [])) < _EXAMPLES_PER_CHECK:
                kept.append(Finding(*row))
    return examples
