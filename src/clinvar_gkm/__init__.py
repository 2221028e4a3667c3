"""ClinVar as GA4GH GKM bundles, Parquet tables and verified deltas.

The API is imported when it is first used, so that the command line starts quickly.
"""

import importlib
from typing import TYPE_CHECKING

from clinvar_gkm.errors import ClinvarGkmError

_MODULES = {
    "api": ("apply", "build", "diff", "gate"),
    "cohort.index": ("Indexed", "index_cohort"),
    "cohort.plan": ("Plan",),
    "cohort.query": ("Query",),
    "cohort.run": ("Answer", "plan_cohort_query", "query_cohort"),
    "mirror.sync": ("SyncResult", "sync"),
    "questions.extracting": ("Extracted", "extract"),
    "questions.history": ("History", "history"),
    "questions.querying": ("sql",),
    "questions.selections": ("gkm_records",),
    "questions.showing": ("NotFoundError", "Shown", "show"),
    "questions.subscribing": ("Handled", "subscribe"),
    "questions.watching": ("Digest", "Group", "watch"),
    "vcf.annotate": ("Annotated", "annotate"),
}
__all__ = [
    "Annotated", "Answer", "ClinvarGkmError", "Digest", "Extracted", "Group", "Handled", "History", "Indexed",
    "NotFoundError", "Plan", "Query", "Shown", "SyncResult", "annotate", "apply", "build", "diff", "extract",
    "gate", "gkm_records", "history", "index_cohort", "plan_cohort_query", "query_cohort", "show", "sql",
    "subscribe", "sync", "watch",
]  # fmt: skip

if TYPE_CHECKING:
    from clinvar_gkm.api import apply, build, diff, gate
    from clinvar_gkm.cohort.index import Indexed, index_cohort
    from clinvar_gkm.cohort.plan import Plan
    from clinvar_gkm.cohort.query import Query
    from clinvar_gkm.cohort.run import Answer, plan_cohort_query, query_cohort
    from clinvar_gkm.mirror.sync import SyncResult, sync
    from clinvar_gkm.questions.extracting import Extracted, extract
    from clinvar_gkm.questions.history import History, history
    from clinvar_gkm.questions.querying import sql
    from clinvar_gkm.questions.selections import gkm_records
    from clinvar_gkm.questions.showing import NotFoundError, Shown, show
    from clinvar_gkm.questions.subscribing import Handled, subscribe
    from clinvar_gkm.questions.watching import Digest, Group, watch
    from clinvar_gkm.vcf.annotate import Annotated, annotate
else:
    # Hidden from type checkers, which would otherwise accept any misspelled name.
    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(importlib.import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
