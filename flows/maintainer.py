"""How a flow reaches the maintainer: in the terminal of the command that started it, or through Prefect."""

from contextvars import ContextVar
from enum import Enum, auto
from typing import Protocol

from clinvar_gkm.contracts.gate_report import GateReport
from prefect import get_run_logger
from prefect.flow_runs import suspend_flow_run
from prefect.input import RunInput
from prefect.runtime import deployment, flow_run

from clinvar_gkm.staging.folder import StagedRelease


class Terminal(Protocol):
    def step(self, text: str) -> None: ...
    def result(self, text: str) -> None: ...
    def gate(self, report: GateReport) -> None: ...
    def release(self, staged: StagedRelease, more_seconds: dict[str, float]) -> None: ...
    def confirm(self, question: str) -> bool | None:
        """None if nobody is there to ask."""


terminal: ContextVar[Terminal | None] = ContextVar("terminal", default=None)


class Answer(Enum):
    YES = auto()
    NO = auto()
    NOBODY = auto()


class Approval(RunInput):
    # Resuming a run without reading the form must not publish.
    approve: bool = False


def step(text: str) -> None:
    get_run_logger().info("%s", text)
    if shown := terminal.get():
        shown.step(text)


def tell(text: str) -> None:
    get_run_logger().info("%s", text)
    if shown := terminal.get():
        shown.result(text)


def can_ask() -> bool:
    """Only a deployment's own run can be suspended and taken up again."""
    return bool(terminal.get() or (deployment.id and not flow_run.parent_flow_run_id))


def ask(question: str, about: str, key: str) -> Answer:
    """In a deployment the process ends here, and the flow starts over once someone answers.

    An answer counts only for its `key`, so a flow that then finds other content asks again.
    """
    if shown := terminal.get():
        return {True: Answer.YES, False: Answer.NO, None: Answer.NOBODY}[shown.confirm(question)]
    if not can_ask():
        return Answer.NOBODY
    form = Approval.with_initial_data(description=f"**{question}**\n\n{about}", approve=False)
    approval = suspend_flow_run(wait_for_input=form, timeout=None, key=f"approve-{key}")
    return Answer.YES if isinstance(approval, Approval) and approval.approve else Answer.NO
