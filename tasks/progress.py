"""The library's progress, shown as Prefect artifacts."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast
from uuid import UUID

import httpx
from prefect.artifacts import create_progress_artifact, update_progress_artifact

from clinvar_gkm.progress import listener


@contextmanager
def progress_artifacts() -> Iterator[None]:
    artifacts: dict[str, UUID] = {}
    server_is_away = False

    def show(step: str, percentage: float) -> None:
        nonlocal server_is_away
        if server_is_away:
            return
        try:
            if step in artifacts:
                update_progress_artifact(artifacts[step], percentage)
            else:
                artifacts[step] = cast(UUID, create_progress_artifact(percentage, description=step))
        except httpx.HTTPError:
            # A progress bar is no reason to lose half an hour's work, or to wait out more retries.
            server_is_away = True

    token = listener.set(show)
    try:
        yield
        for step in artifacts:
            show(step, 100)
    finally:
        listener.reset(token)
