"""The gate's verdict, bound to the hashes of the very files that it read."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from clinvar_gkm.documents import Document
from clinvar_gkm.staging.figures import Figures
from clinvar_gkm.staging.manifest import FileDigest


class CheckResult(BaseModel):
    name: str
    # "accepted": it failed, and a maintainer's exception covers it. "skipped": it could not or need not run.
    status: Literal["passed", "failed", "accepted", "skipped"]
    detail: str
    problems: list[str] = []


MOST_PROBLEMS_SHOWN = 20


def verdict(name: str, detail: str, problems: Sequence[str]) -> CheckResult:
    shown = list(problems[:MOST_PROBLEMS_SHOWN]) + ["and more"] * (len(problems) > MOST_PROBLEMS_SHOWN)
    return CheckResult(name=name, status="failed" if problems else "passed", detail=detail, problems=shown)


class GateReport(Document):
    passed: bool
    checks: list[CheckResult]
    # Time, memory and disk, from the build to the gate itself.
    stages: dict[str, Figures] = {}
    # Every file to be published but this report, by its path in the line's folder.
    files: dict[str, FileDigest]
