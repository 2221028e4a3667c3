"""How a store's operation can end, and the retry of those that may work next time."""

from collections.abc import Callable
from typing import TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

from clinvar_gkm.errors import ClinvarGkmError

ATTEMPTS = 5
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 300

T = TypeVar("T")


class MissingError(ClinvarGkmError):
    """There is no such file."""


class ConflictError(ClinvarGkmError):
    """A condition failed: the file already exists, or is no longer the version that was asked for."""


class WrongBytesError(ClinvarGkmError):
    """A file does not have its stated size or hash."""


class TransientError(ClinvarGkmError):
    """No answer, or a server's fault. After a write the outcome is unknown: it may have happened."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


def error_for_status(status: int, message: str, retry_after: float = 0) -> ClinvarGkmError:
    if status in (404, 410):
        return MissingError(message)
    if status == 412:
        return ConflictError(message)
    # S3 answers 409 while another conditional write to the same key is under way.
    if status in (408, 409, 429) or status >= 500:
        return TransientError(message, retry_after)
    return ClinvarGkmError(message)


def retried(action: Callable[[], T], attempts: int = ATTEMPTS) -> T:
    """Run `action` again after each TransientError, with back-off. It must be safe to repeat."""
    retry = retry_if_exception_type(TransientError)
    return Retrying(retry=retry, stop=stop_after_attempt(attempts), wait=_wait, reraise=True)(action)


def _wait(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = error.retry_after if isinstance(error, TransientError) else 0
    return min(max(asked, FIRST_WAIT_SECONDS * 2.0 ** (state.attempt_number - 1)), LONGEST_WAIT_SECONDS)
