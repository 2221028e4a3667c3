"""What the maintainers' commands share: their options, and the terminal that their flows talk to."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from clinvar_gkm.cli.summary import print_gate, print_release

if TYPE_CHECKING:
    from clinvar_gkm.contracts.gate_report import GateReport
    from clinvar_gkm.staging.folder import StagedRelease

ToOption = Annotated[
    str | None,
    typer.Option(
        "--to",
        metavar="STORE",
        help="A folder, s3://BUCKET/PREFIX or gs://...",
        show_default="CLINVAR_GKM_STORE",
    ),
]
PublishedInOption = Annotated[
    str | None,
    typer.Option("--from", metavar="STORE", help="Where it is published.", show_default="CLINVAR_GKM_STORE"),
]
StagingOption = Annotated[
    Path | None,
    typer.Option(
        help="Where releases are staged. Keep it apart from the public store.",
        show_default="CLINVAR_GKM_STAGING, or ~/.local/state/clinvar-gkm/staging",
    ),
]


class Console:
    def step(self, text: str) -> None:
        print(text, file=sys.stderr, flush=True)

    def result(self, text: str) -> None:
        print(text, flush=True)

    def gate(self, report: "GateReport") -> None:
        print_gate(report)
        sys.stdout.flush()

    def release(self, staged: "StagedRelease", more_seconds: dict[str, float]) -> None:
        print_release(staged, more_seconds)

    def confirm(self, question: str) -> bool | None:
        if not (sys.stdin and sys.stdin.isatty()):
            return None
        try:
            return typer.confirm(question, err=True)
        except typer.Abort:
            return False


@contextmanager
def running_flows(console: Console | None = None) -> Iterator[None]:
    """Import flows inside the block: Prefect reads its logging settings as it is first imported."""
    from clinvar_gkm.flows.server import prefect_server

    with prefect_server():
        from clinvar_gkm.flows.maintainer import terminal

        token = terminal.set(console or Console())
        try:
            yield
        finally:
            terminal.reset(token)
