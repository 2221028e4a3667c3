"""Whether a release is believable beside its baseline, and the exceptions that a maintainer may accept.

Each limit is a share and a count together, so that neither a small release nor a usual week passes it.
"""

from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Annotated

from clinvar_gkm.contracts.gate_report import CheckResult
from pydantic import BaseModel, StringConstraints, TypeAdapter, ValidationError

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.staging.manifest import ReleaseManifest
from clinvar_gkm.yaml_file import read_yaml

# ClinVar's worst known weeks lost 0.007% of the variations and 0.13% of the SCVs.
MOST_REMOVED_SHARE, MOST_REMOVED_COUNT = 0.005, 20
MOST_FINDINGS_GROWTH, MOST_MORE_FINDINGS = 1.5, 100

_Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class AcceptedException(BaseModel, extra="forbid"):
    name: _Words
    reason: _Words
    expires: date


def read_exceptions(path: Path) -> list[AcceptedException]:
    try:
        return TypeAdapter(list[AcceptedException]).validate_python(read_yaml(path) or [])
    except ValidationError as error:
        first = error.errors()[0]
        place = (f"entry {at + 1}" if isinstance(at, int) else f"{at}:" for at in first["loc"])
        cause = " ".join([*place, first["msg"]])
        raise ClinvarGkmError(
            f"{path} should list exceptions, each with name, reason and expires: {cause}"
        ) from error


def check_plausibility(
    release: ReleaseManifest,
    baseline: ReleaseManifest,
    removed: dict[str, int],
    exceptions: list[AcceptedException],
    today: date,
) -> CheckResult:
    """`removed` counts the variations and the SCVs that are gone, by section."""
    latest = {each.name: each for each in sorted(exceptions, key=lambda each: each.expires)}
    problems, held = [], False
    for name, fact in _surprises(release, baseline, removed):
        exception = latest.get(name)
        if exception and exception.expires >= today:
            problems.append(f"{name}: {fact}. Accepted until {exception.expires}: {exception.reason}")
        else:
            held = True
            expired = f" The exception expired on {exception.expires}." if exception else ""
            problems.append(f"{name}: {fact}.{expired}")
    detail = (
        f"{removed['variation']:,} variations and {removed['scv']:,} SCVs removed since {baseline.release}"
    )
    status = "failed" if held else "accepted" if problems else "passed"
    return CheckResult.model_validate(
        {"name": "plausibility", "status": status, "detail": detail, "problems": problems}
    )


def _surprises(
    release: ReleaseManifest, baseline: ReleaseManifest, removed: dict[str, int]
) -> Iterator[tuple[str, str]]:
    for section, noun in (("variation", "variations"), ("scv", "submissions")):
        before = baseline.records.get(section, 0)
        if removed[section] > max(MOST_REMOVED_COUNT, MOST_REMOVED_SHARE * before):
            yield f"removed-{noun}", f"{removed[section]:,} of {before:,} {noun} are gone"
    growth = max(release.records.get("variation", 0) / max(baseline.records.get("variation", 0), 1), 1)
    for check, count in release.findings.items():
        before = baseline.findings.get(check, 0)
        if count > max(before + MOST_MORE_FINDINGS, before * growth * MOST_FINDINGS_GROWTH):
            yield f"findings-{check}", f"{count:,} findings, after {before:,}"
