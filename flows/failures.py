"""`clinvar-gkm.release-failed`: one event for each run that fails or crashes, with the cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from typing import Any

from clinvar_gkm.tasks.events import emit_confirmed
from prefect import Flow, get_run_logger
from prefect.client.schemas.objects import FlowRun, State
from prefect.runtime import flow_run

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.publishing.events import RELEASE_FAILED, ReleaseFailed

_REPORTED = f"Reported as {RELEASE_FAILED}."


@dataclass
class Subject:
    """What the run is working on, as far as it knows yet."""

    store: str | None = None
    release: date | None = None


@contextmanager
def reporting_failure() -> Iterator[Subject]:
    subject = Subject()
    try:
        yield subject
    except Exception as error:
        # A subflow's failure passes through its parent too.
        if _REPORTED not in getattr(error, "__notes__", ()):
            error.add_note(_REPORTED)
            cause = str(error) if isinstance(error, ClinvarGkmError | OSError) else repr(error)
            failed = ReleaseFailed(
                **vars(subject), flow=flow_run.flow_name, flow_run=flow_run.id, cause=cause
            )
            try:
                emit_confirmed(RELEASE_FAILED, subject.release, failed.model_dump(mode="json"))
            except ClinvarGkmError as undelivered:
                get_run_logger().warning("The failure could not be announced. %s", undelivered)
        raise


def report_crash(flow: "Flow[..., Any]", flow_run: FlowRun, state: "State[Any]") -> None:
    """A hook. If the run's process was killed, the worker calls it."""
    if flow_run.parent_task_run_id is None:
        failed = ReleaseFailed(
            flow=flow.name, flow_run=str(flow_run.id), cause=state.message or "It crashed."
        )
        emit_confirmed(RELEASE_FAILED, None, failed.model_dump(mode="json"))
