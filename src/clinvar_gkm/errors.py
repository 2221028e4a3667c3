"""The one error that users see: a single message, with no traceback."""

import importlib
from types import ModuleType


class ClinvarGkmError(Exception):
    """A mistake or bad input that the user can act on. The message names the file, place and cause."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that needs an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ClinvarGkmError(
            f"This needs {error.name}, which comes with the '{extra}' extra. "
            f"In the project's folder, run: pip install '.[{extra}]'"
        ) from error
