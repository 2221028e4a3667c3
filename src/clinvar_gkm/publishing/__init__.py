"""Putting staged releases into a store, keeping the store in order, and telling consumers."""

from clinvar_gkm.publishing.backfill import next_line, switch_line, withdraw, withdrawable
from clinvar_gkm.publishing.lines import Head, head_of
from clinvar_gkm.publishing.release import Publication, check_publishable, publish
from clinvar_gkm.publishing.rules import RefusedError

__all__ = [
    "Head",
    "Publication",
    "RefusedError",
    "check_publishable",
    "head_of",
    "next_line",
    "publish",
    "switch_line",
    "withdraw",
    "withdrawable",
]
