"""Proving a delta: read from disk and replayed on the old full as consumers do, it gives the new full."""

import filecmp
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import zip_longest
from pathlib import Path

from clinvar_gkm.deltas.apply import WrongResult, apply_deltas, replay
from clinvar_gkm.deltas.compare import Change, changes_between
from clinvar_gkm.deltas.diff import DeltaPaths, total_counts
from clinvar_gkm.deltas.manifest import DeltaManifest, SectionChanges

from clinvar_gkm.bundle.reader import Bundle, open_bundle
from clinvar_gkm.bundle.records import record_of, split_lines
from clinvar_gkm.bundle.sections import SECTIONS
from clinvar_gkm.files import scratch_folder
from clinvar_gkm.tables.parquet import batches_in

_MOST_EXPLAINED = 5
_LONGEST_EXPLANATION = 500
# From the replayed bundle to the new full: an addition is a record that the replay lacks.
_MISMATCHES = {"A": "missing", "D": "extra", "U": "different"}


@dataclass
class Verification:
    mismatches: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        return ", ".join(f"{name} {self.mismatches[name]:,}" for name in _MISMATCHES.values())


def verify_delta(old: Path, new: Bundle, paths: DeltaPaths, scratch: Path) -> Verification:
    """Raises if the delta is not for `old`, or is not the file that its manifest names."""
    manifest, result = DeltaManifest.read(paths.manifest), Verification()
    with (
        scratch_folder(scratch) as folder,
        open_bundle(old, folder) as base,
        open_bundle(paths.delta, folder) as delta,
    ):
        replayed = folder / "replayed.json.gz"
        try:
            apply_deltas(base.path, [paths.manifest], replayed)
        except WrongResult as error:
            result.problems.append(str(error))
            replay(base, delta, manifest, replayed)
        # Another compressor may give other bytes for the same content, so a difference is looked into.
        if not filecmp.cmp(replayed, new.path, shallow=False):
            _compare(Bundle.framed(replayed), new, result)
        result.problems += _count_problems(manifest, base.counts(), new.counts(), delta.counts())
        result.problems += _log_problems(manifest, delta, paths.change_log)
    return result


def _compare(replayed: Bundle, new: Bundle, result: Verification) -> None:
    if replayed.schema_version != new.schema_version:
        result.problems.append("the replay has another schema version than the full")
    for section in SECTIONS:
        for change in changes_between(replayed.sections[section], new.sections[section]):
            result.mismatches[_MISMATCHES[change.change_type]] += 1
            if result.mismatches.total() <= _MOST_EXPLAINED:
                result.problems.append(f"{section} {change.key.decode()} is {_explained(change)}")
    if not result.mismatches and replayed.content_sha256() != new.content_sha256():
        result.problems.append("the replay has the full's records, but not its bytes")


def _explained(change: Change) -> str:
    from deepdiff import DeepDiff

    if not (change.old and change.new):
        return f"{_MISMATCHES[change.change_type]} in the replay"
    difference = (
        DeepDiff(record_of(change.old), record_of(change.new)).pretty() or "only in how it is written"
    )
    return f"different (from the replay to the full): {difference[:_LONGEST_EXPLANATION]}"


def _count_problems(
    manifest: DeltaManifest, old: dict[str, int], new: dict[str, int], delta: dict[str, int]
) -> Iterator[str]:
    if manifest.counts != total_counts(manifest.sections):
        yield "the manifest's counts are not the sums of its sections"
    for section in SECTIONS:
        stated = manifest.sections.get(section, SectionChanges())
        counted, held = stated.added + stated.updated, delta.get(section, 0)
        if counted != held:
            yield f"{section}: the manifest counts {counted:,} records, and the delta has {held:,}"
        if old.get(section, 0) + stated.added - len(stated.deleted) != new.get(section, 0):
            yield f"{section}: the manifest's additions and deletions do not lead to the full's count"


def _log_problems(manifest: DeltaManifest, delta: Bundle, change_log: Path) -> Iterator[str]:
    def rows(deletions: bool) -> Iterator[tuple[str, str, str | None]]:
        for batch in batches_in(change_log, ["section", "pk", "change_type", "new_hash"]):
            for section, key, change_type, new_hash in zip(
                *(column.to_pylist() for column in batch.columns), strict=True
            ):
                if (change_type == "D") == deletions:
                    counts[change_type] += 1
                    yield section, key, new_hash

    counts: Counter[str] = Counter()
    written = (
        (section, key.decode(), sha256(text).hexdigest())
        for section, blocks in delta.sections.items()
        for block in blocks
        for key, text in zip(*split_lines(block.lines()), strict=True)
    )
    deleted = (
        (section, key, None) for section, changes in manifest.sections.items() for key in changes.deleted
    )
    for logged, actual in ((rows(False), written), (rows(True), deleted)):
        if pair := next((pair for pair in zip_longest(logged, actual) if pair[0] != pair[1]), None):
            section, key, _ = pair[1] or pair[0]
            yield f"the change log does not agree with the delta and its manifest, at {section} {key}"
            return
    if counts != Counter(dict(manifest.counts)):
        yield "the change log's counts are not the manifest's"
