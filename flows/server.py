"""The Prefect server that a command runs its flows on: the configured one, or else one of its own.

Prefect reads some settings as it is imported, so this module imports it late.
"""

import logging
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import httpx
from filelock import FileLock

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.progress import stderr
from clinvar_gkm.settings import PREFIX

_SECONDS_TO_START = 600
_SECONDS_TO_DRAIN = 10
_NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
}
# Each of our events is waited for, and by default they are stored every five seconds.
_BRISK = {"PREFECT_SERVER_SERVICES_EVENT_PERSISTER_FLUSH_INTERVAL": "0.2"}
# A server for one command needs no block types of other packages, and registering them takes seconds.
_BRIEF = {"PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false", "PREFECT_SERVER_UI_ENABLED": "false"}


def isolate(home: Path) -> None:
    """Forget every setting of ours and of Prefect's, and keep Prefect's data in `home`."""
    for name in [name for name in os.environ if name.upper().startswith((PREFIX, "PREFECT_"))]:
        del os.environ[name]
    home.mkdir(parents=True, exist_ok=True)
    # Variables outrank a .env or prefect.toml in the current folder.
    os.environ.update(
        PREFECT_HOME=str(home),
        PREFECT_API_URL="",
        PREFECT_API_KEY="",
        PREFECT_SERVER_DATABASE_CONNECTION_URL=f"sqlite+aiosqlite:///{home / 'prefect.db'}",
    )


def turn_telemetry_off() -> None:
    for name, value in _NO_TELEMETRY.items():
        os.environ.setdefault(name, value)


@contextmanager
def prefect_server(*, serving: bool = False, port: int = 0) -> Iterator[str]:
    """Flows that run inside the block use the server, whose API address is yielded.

    With `serving`, Prefect's log is shown, and an embedded server has its scheduler and web pages.
    """
    turn_telemetry_off()
    if not serving:
        # The whole log still goes to the server.
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
        # Otherwise each batch of logs and events that a stopped server misses is a line of its own.
        os.environ.setdefault("PREFECT_INTERNAL_LOGGING_LEVEL", "CRITICAL")
        logging.raiseExceptions = False
    from prefect.settings import get_current_settings

    settings = get_current_settings()
    with nullcontext() if serving else _showing_warnings():
        if settings.api.url:
            _check_reachable(settings.api.url)
            with _naming_an_outage(settings.api.url):
                yield settings.api.url
        else:
            with _embedded(settings.home, serving, port) as url, _naming_an_outage(url):
                yield url


@contextmanager
def _showing_warnings() -> Iterator[None]:
    """A run's own warnings. Its errors reach the user as the exception, without Prefect's traceback."""
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("Warning: %(message)s"))
    handler.addFilter(lambda record: record.levelno == logging.WARNING and not record.exc_info)
    loggers = [logging.getLogger(name) for name in ("prefect.flow_runs", "prefect.task_runs")]
    for logger in loggers:
        logger.addHandler(handler)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeHandler(handler)


def _check_reachable(url: str) -> None:
    from prefect import get_client

    try:
        with get_client(sync_client=True) as client:
            client.hello()
    except httpx.HTTPError as error:
        raise ClinvarGkmError(
            f"{_unusable(url, error)} "
            "Start it, check PREFECT_API_KEY, or set PREFECT_API_URL to nothing to use the embedded server."
        ) from None


@contextmanager
def _naming_an_outage(url: str) -> Iterator[None]:
    """The library turns its own HTTP errors into messages, so one that arrives here is Prefect's."""
    try:
        yield
    except httpx.HTTPError as error:
        raise ClinvarGkmError(
            f"{_unusable(url, error)} Run this again once it is back: "
            "finished work is kept, and events that are owed are sent then."
        ) from None


def _unusable(url: str, error: httpx.HTTPError) -> str:
    cause = f"it answers {error.response.status_code}" if isinstance(error, httpx.HTTPStatusError) else error
    address = httpx.URL(url).copy_with(userinfo=b"")
    return f"The Prefect server at {address} cannot be used: {str(cause).rstrip('.') or 'it timed out'}."


@contextmanager
def _embedded(home: Path, serving: bool, port: int) -> Iterator[str]:
    from prefect.context import refresh_global_settings_context

    stderr.print("Starting the embedded Prefect server")
    with _process(home, serving, port) as url:
        os.environ.update({"PREFECT_API_URL": url, f"{PREFIX}EMBEDDED_API": url})
        direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
        os.environ["no_proxy"] = ",".join(filter(None, (direct, "127.0.0.1")))
        refresh_global_settings_context()
        try:
            yield url
        finally:
            _drain()


@contextmanager
def _process(home: Path, serving: bool, port: int) -> Iterator[str]:
    # Runs share the database, as Prefect's own servers do, but two must not create its tables at once.
    with tempfile.TemporaryFile() as log, FileLock(home / "clinvar-gkm-start.lock") as starting:
        with _listening(port) as listener:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
            module, kind = f"{__package__}.embedded", "full" if serving else "brief"
            of_kind = {"PREFECT_API_URL": url} if serving else _BRIEF
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, str(listener.fileno()), kind],
                env={**os.environ, **_NO_TELEMETRY, **_BRISK, **of_kind},
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                pass_fds=[listener.fileno()],
                # Ctrl-C must leave it running long enough to record how the run ended.
                start_new_session=True,
            )
        with process:
            try:
                httpx.get(f"{url}/health", timeout=_SECONDS_TO_START, trust_env=False).raise_for_status()
            except httpx.HTTPError as error:
                log.seek(0)
                lines = [line for line in log.read().decode(errors="replace").splitlines() if "Error" in line]
                raise ClinvarGkmError(
                    f"The embedded Prefect server did not start: {lines[-1].strip() if lines else error}. "
                    f"Its data is in {home}; set PREFECT_HOME to use another folder."
                ) from None
            starting.release()
            yield url


def _listening(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise ClinvarGkmError(
            f"Port {port} cannot be used: {error.strerror}. Give another with --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _drain() -> None:
    """Send the queued logs and events while the server is still there."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    for worker in (APILogWorker, EventsWorker):
        with suppress(TimeoutError):
            worker.drain_all(timeout=_SECONDS_TO_DRAIN)
