"""The records of some variations or submissions, with everything that they point to."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

from clinvar_gkm.bundle.records import (
    POINTER_PREFIX,
    Record,
    extension_values,
    key_of,
    pointer,
    record_of,
    targets_in,
)
from clinvar_gkm.bundle.sections import SECTIONS
from clinvar_gkm.mirror.source import Location, Source
from clinvar_gkm.questions.database import Database, among, open_database
from clinvar_gkm.questions.record_lines import record_lines


def selected_lines(
    database: Database, variation_ids: Collection[int], scv_keys: Collection[str] | None = None
) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Sorted runs of lines, each with its section. Read a run to its end before the next.

    With `scv_keys`, only those submissions. Aggregates are then left out, since they cite everyone's.
    """
    lines = record_lines(database)
    wanted: dict[str, set[str]] = defaultdict(set)
    seen: dict[str, set[str]] = defaultdict(set)
    rcvs: set[str] = set()

    def followed(section: str, run: Iterator[bytes]) -> tuple[str, Iterator[bytes]]:
        def each_line() -> Iterator[bytes]:
            for line in run:
                seen[section].add(key_of(line).decode())
                for target, key in targets_in(line):
                    wanted[target.decode()].add(key.decode())
                if section == "variation" and scv_keys is None:
                    items = extension_values(record_of(line)).get("clinvarRcvClassifications", ())
                    rcvs.update(item["accession"] for item in items)
                yield line

        return section, each_line()

    if scv_keys is None:
        yield followed(
            "variation", lines.with_keys("variation", [f"clinvar:{each}" for each in variation_ids])
        )
        table, chosen = database.table("submissions"), among("variation_id", variation_ids)
        submitted = database.tuples(f"SELECT id, rcv FROM {table} WHERE {chosen}")
        rcvs.update(rcv for _, rcv in submitted if rcv)
        yield followed("rcv", lines.of_accessions("rcv", rcvs))
        yield followed("vcv", lines.of_accessions("vcv", [f"VCV{each:09}" for each in variation_ids]))
        scv_keys = [key for key, _ in submitted]
    wanted["scv"].update(scv_keys)
    # Pointers mostly lead to earlier sections, so going backwards reads each about once.
    while section := next((name for name in reversed(SECTIONS) if wanted[name] - seen[name]), None):
        keys = wanted.pop(section) - seen[section]
        seen[section] |= keys
        yield followed(section, lines.with_keys(section, keys))


def gkm_records(variation_ids: Collection[int], source: Location | Source) -> dict[str, dict[str, Record]]:
    """The GKM records of these variations, by section and key, with each pointer replaced by its record."""
    with open_database(source) as database:
        found = {
            (section, key_of(line).decode()): record_of(line)
            for section, run in selected_lines(database, variation_ids)
            for line in run
        }
    targets = {pointer(*place): record for place, record in found.items()}

    def resolved(value: Any) -> Any:
        if isinstance(value, str):
            return resolved(targets[value]) if value.startswith(POINTER_PREFIX) else value
        if isinstance(value, dict):
            return {name: resolved(member) for name, member in value.items()}
        return [*map(resolved, value)] if isinstance(value, list) else value

    return {
        name: {key: resolved(record) for (section, key), record in found.items() if section == name}
        for name in ("variation", "scv", "vcv", "rcv")
    }
