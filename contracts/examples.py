"""Finding a record for each type, member and extension that occurs, for the toolkit's shards."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from operator import itemgetter

from clinvar_gkm.bundle.records import Record, pointer

# By section and feature, a pointer to a record that has it.
Examples = dict[tuple[str, str], str]

_EXTENSION_NAME = re.compile(rb'\{"name":"(\w+)","value":')
_type_of = itemgetter("type")


@dataclass
class Features:
    types: set[str] = field(default_factory=set)
    members: set[str] = field(default_factory=set)

    def add(self, section: str, valid_records: Collection[Record]) -> None:
        self.members.update(*valid_records)
        self.types.update(map(_type_of, valid_records))
        if section in ("allele", "variation"):
            for each in valid_records:
                self.types.update(map(_type_of, each.get("constraints") or [each.get("state", each)]))


def note_examples(
    section: str, features: Features, keys: list[bytes], texts: list[bytes], text: bytes, examples: Examples
) -> None:
    """For each feature of a block that has no example yet, take the block's shortest record with it."""
    for feature in (
        *(f'"type":"{name}"' for name in features.types),
        *(f'"{name}":' for name in features.members),
        *(f'"name":"{name.decode()}"' for name in set(_EXTENSION_NAME.findall(text))),
    ):
        if (section, feature) not in examples:
            _, key = min(
                (len(each), key) for key, each in zip(keys, texts, strict=True) if feature.encode() in each
            )
            examples[section, feature] = pointer(section, key.decode())
