"""Progress of long steps: a bar in a terminal, an occasional line in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

SECONDS_BETWEEN_LINES = 15

# Markup is off wherever ClinVar's or the user's text may be printed.
stderr = Console(stderr=True, markup=False, highlight=False, emoji=False)

Advance = Callable[[int], None]
# Also told each step's label and percentage; Prefect tasks turn them into artifacts.
listener: ContextVar[Callable[[str, float], None] | None] = ContextVar("listener", default=None)
# Set where a step runs beside another that shows its own progress.
silenced: ContextVar[bool] = ContextVar("silenced", default=False)


@contextmanager
def progress(label: str, total: int) -> Iterator[Advance]:
    """Yield a function to call with each amount of `total` that is done."""
    if silenced.get():
        yield lambda _: None
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    notify = listener.get()
    last_line = time.monotonic()
    with Progress(
        *columns, TimeRemainingColumn(), console=stderr, transient=True, disable=not stderr.is_terminal
    ) as bar:
        task = bar.add_task(label, total=total)

        def advance(amount: int) -> None:
            nonlocal last_line
            bar.advance(task, amount)
            if time.monotonic() - last_line >= SECONDS_BETWEEN_LINES:
                last_line = time.monotonic()
                if not stderr.is_terminal:
                    stderr.print(f"{label}: {bar.tasks[0].percentage:.0f}%")
                if notify:
                    notify(label, bar.tasks[0].percentage)

        yield advance
