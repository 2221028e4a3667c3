"""When a laboratory's task is tried again: an event can arrive before a cache shows its release."""

from typing import Any

from prefect import Task
from prefect.client.schemas.objects import State, TaskRun

from clinvar_gkm.store.errors import TransientError


def _may_pass(_task: Task[..., Any], _run: TaskRun, state: State[Any]) -> bool:
    return isinstance(state.result(raise_on_failure=False), TransientError)


WHILE_TRANSIENT: dict[str, Any] = {
    "retries": 3,
    "retry_delay_seconds": [30, 120, 600],
    "retry_condition_fn": _may_pass,
}
