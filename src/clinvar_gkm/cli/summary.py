"""What the commands print when they finish."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from clinvar_gkm.contracts.gate_report import GateReport
    from clinvar_gkm.staging.folder import StagedRelease


def print_counts(title: str, counts: dict[str, int]) -> None:
    print(title if counts else f"{title}: none")
    for name, count in counts.items():
        print(f"  {name:<34}{count:>12,}")


def print_gate(report: "GateReport") -> None:
    for check in report.checks:
        print(f"{check.name:<13}{check.status:<9}{check.detail}")
        for problem in check.problems:
            print(f"{'':<22}{printable(problem)}")


def printable(text: str) -> str:
    """ClinVar's text on one line, with nothing that a terminal would obey."""
    return "".join(each if each.isprintable() else " " for each in text)


def print_release(staged: "StagedRelease", more_seconds: dict[str, float] | None = None) -> None:
    """Counts, changes, findings and the time of each stage. `more_seconds` adds stages after the gate."""
    from clinvar_gkm.staging.overview import overview_of

    overview, manifest = overview_of(staged), staged.manifest
    print(
        f"Release {manifest.release}, "
        + (f"since {manifest.baseline_release}" if manifest.changes else "the first in its line")
    )
    rows = {row.section: list(row[1:]) for row in overview.sections}
    rows["total"] = [*map(sum, zip(*rows.values(), strict=True))]
    width = 4 if manifest.changes else 1
    print(
        f"  {'section':<34}"
        + "".join(f"{name:>12}" for name in ("records", "added", "updated", "deleted")[:width])
    )
    for name, numbers in rows.items():
        print(f"  {name:<34}" + "".join(f"{number:>12,}" for number in numbers[:width]))
    print_counts("Findings", manifest.findings)
    seconds = {name: stage.seconds for name, stage in overview.stages.items()} | (more_seconds or {})
    print("Seconds: " + ", ".join(f"{name} {taken:.1f}" for name, taken in seconds.items()))
