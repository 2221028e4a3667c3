"""How two states of a record differ, field by field."""

from dataclasses import dataclass
from typing import Any

from clinvar_gkm.bundle.records import Record, encode

# Lists whose items are told apart by these members, and not by their place.
_ITEM_NAMES = {
    "extensions": ("name",),
    "contributions": ("activityType",),
    "clinvarClassifications": ("kind",),
    "clinvarRcvClassifications": ("accession", "kind", "assertionType", "significance"),
    "clinvarLocations": ("assembly", "chromosome"),
}


@dataclass(frozen=True)
class FieldChange:
    field: str
    # None where the field is absent.
    before: Any
    after: Any


def differences(old: Record, new: Record) -> list[FieldChange]:
    from deepdiff import DeepDiff
    from deepdiff.helper import notpresent

    tree = DeepDiff(
        _by_name(old), _by_name(new), view="tree", threshold_to_diff_deeper=0, ignore_private_variables=False
    )
    changes = []
    for level in (level for levels in tree.values() for level in levels):
        path = (
            f"[{step}]" if isinstance(step, int) else f".{step}" for step in level.path(output_format="list")
        )
        sides = (None if side is notpresent else side for side in (level.t1, level.t2))
        changes.append(FieldChange("".join(path).removeprefix("."), *sides))
    return sorted(changes, key=lambda change: change.field)


def _by_name(value: Any, member: str = "") -> Any:
    """The value with its lists keyed, so that an item added at the front does not change all that follow."""
    if isinstance(value, dict):
        return {name: _by_name(each, name) for name, each in value.items()}
    if not isinstance(value, list):
        return value
    if naming := _ITEM_NAMES.get(member):
        keyed = {" ".join(str(item[name]) for name in naming if name in item): item for item in value}
        if len(keyed) == len(value):
            is_extension = member == "extensions"
            return {
                key: _by_name(item.get("value") if is_extension else item, key) for key, item in keyed.items()
            }
    # deepdiff aligns lists of plain values as a text diff does.
    return [encode(item).decode() if isinstance(item, dict | list) else item for item in value]
