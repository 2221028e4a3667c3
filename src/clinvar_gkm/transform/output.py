"""Where the transform puts its records and findings."""

from array import array
from collections.abc import Callable, Sequence
from typing import Any

from msgspec import Struct

from clinvar_gkm.bundle.records import (
    POINTER_PREFIX,
    POINTER_TARGETS,
    Record,
    key_of,
    line_of,
    record_of,
)
from clinvar_gkm.bundle.sections import SECTIONS, SHARED_SECTIONS
from clinvar_gkm.contracts.checks import Check, Finding

# What no two records may share, and the contract that says so. Unshared records' keys follow from these.
UNIQUE_IDS = {
    "variation": Check.DUPLICATE_VARIATION,
    "SCV": Check.DUPLICATE_SCV,
    "VCV": Check.DUPLICATE_KEY,
    "RCV": Check.DUPLICATE_KEY,
}
_LONGEST_ORIGINAL = 2000


class Form(Struct):
    """A line as a `%` format, and how to pick what fills its blanks."""

    section: str
    line: bytes
    pick: Callable[[Sequence[bytes]], tuple[bytes, ...]]


class Collected:
    """The lines and findings of any number of ClinVar records."""

    def __init__(self) -> None:
        self.lines: dict[str, list[bytes]] = {name: [] for name in SECTIONS if name not in SHARED_SECTIONS}
        # Each distinct line, with the recency of the newest record that wrote it.
        self.shared: dict[str, dict[bytes, bytes]] = {name: {} for name in SHARED_SECTIONS}
        self.findings: set[Finding] = set()
        self.claimed: dict[str, array[int]] = {kind: array("Q") for kind in UNIQUE_IDS}


class Output(Struct):
    """One ClinVar record's way into what is collected."""

    _collected: Collected
    _accession: str
    _recency: bytes
    # Some text in the record could be taken for a pointer.
    _guard_text: bool

    def add(self, section: str, key: str, record: Record) -> None:
        line = line_of(key, record)
        self._collected.lines[section].append(self._guarded(line) if self._guard_text else line)

    def add_filled(self, forms: list[Form], values: Sequence[bytes]) -> None:
        """Add lines that have no free text."""
        lines = self._collected.lines
        for form in forms:
            lines[form.section].append(form.line % form.pick(values))

    def share(self, section: str, line: bytes) -> None:
        if self._guard_text:
            line = self._guarded(line)
        lines = self._collected.shared[section]
        if lines.get(line, b"") < self._recency:
            lines[line] = self._recency

    def claim(self, kind: str, identifier: str) -> None:
        """Record one of the `UNIQUE_IDS`. An accession is kept as its number."""
        self._collected.claimed[kind].append(int(identifier.removeprefix(kind)))

    def note(self, check: Check, original: str, action: str, record: str | None = None) -> None:
        self._collected.findings.add(
            Finding(check.label, record or self._accession, original[:_LONGEST_ORIGINAL], action)
        )

    def _guarded(self, line: bytes) -> bytes:
        return line_of(key_of(line).decode(), self._kept_as_text(record_of(line)))

    def _kept_as_text(self, value: Any, member: str = "") -> Any:
        if isinstance(value, dict):
            return {name: self._kept_as_text(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [self._kept_as_text(item, member) for item in value]
        if isinstance(value, str) and value.startswith(POINTER_PREFIX) and member not in POINTER_TARGETS:
            self.note(Check.TEXT_LIKE_POINTER, value, "kept with a leading space")
            return f" {value}"
        return value
