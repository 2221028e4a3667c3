"""ClinVar as GA4GH GKM bundles, Parquet tables and verified deltas.

The API is imported when it is first used, so that the command line starts quickly.
"""

import importlib
from typing import TYPE_CHECKING, Any

from clinvar_gkm.errors import ClinvarGkmError

if TYPE_CHECKING:
    from clinvar_gkm.api import apply, build, diff, gate

_MODULES = {
    "api": ("apply", "build", "diff", "gate"),
}
__all__ = ["ClinvarGkmError", "apply", "build", "diff", "gate"]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
