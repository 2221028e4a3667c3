"""`gkm_change_log`: one row for each record that was added, updated or deleted."""

from datetime import date
from hashlib import sha256
from typing import Any

import pyarrow as pa
from clinvar_gkm.deltas.compare import Change

from clinvar_gkm.bundle.records import Record, encode, json_of, record_of

CHANGE_LOG_SCHEMA = pa.schema(
    {
        "section": pa.string(),
        "pk": pa.string(),
        "change_type": pa.string(),
        "baseline_release": pa.date32(),
        "compare_release": pa.date32(),
        "old_hash": pa.string(),
        "new_hash": pa.string(),
        "changed_fields": pa.list_(pa.string()),
    }
)


def change_log_row(
    section: str, change: Change, baseline: date | None, release: date | None
) -> tuple[Any, ...]:
    key, old, new = change
    fields = changed_fields(record_of(old), record_of(new)) if old and new else []
    return section, key, change.change_type, baseline, release, _hash(old), _hash(new), fields


def changed_fields(old: Record, new: Record) -> list[str]:
    """The members that differ. An extension is named as `extensions.<name>`."""
    fields = _differing(old, new)
    if "extensions" in fields and (extensions := _differing(_by_name(old), _by_name(new))):
        fields = fields - {"extensions"} | {f"extensions.{name}" for name in extensions}
    return sorted(fields)


def _differing(old: Record, new: Record) -> set[str]:
    # As bytes, because Python holds that 1 equals true.
    changed = {name for name in old.keys() & new.keys() if encode(old[name]) != encode(new[name])}
    return changed | (old.keys() ^ new.keys())


def _by_name(record: Record) -> Record:
    try:
        return {extension["name"]: extension for extension in record.get("extensions", ())}
    except (KeyError, TypeError):
        return {}  # `diff` takes records that the schema would not


def _hash(line: bytes | None) -> str | None:
    return sha256(json_of(line)).hexdigest() if line else None
