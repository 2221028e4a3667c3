"""The library's progress, shown as Prefect artifacts."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast
from uuid import UUID

from prefect.artifacts import create_progress_artifact, update_progress_artifact

from clinvar_gkm.progress import listener


@contextmanager
def progress_artifacts() -> Iterator[None]:
    artifacts: dict[str, UUID] = {}

    def show(step: str, percentage: float) -> None:
        if step in artifacts:
            update_progress_artifact(artifacts[step], percentage)
        else:
            artifacts[step] = cast(UUID, create_progress_artifact(percentage, description=step))

    token = listener.set(show)
    try:
        yield
        for step in artifacts:
            show(step, 100)
    finally:
        listener.reset(token)
