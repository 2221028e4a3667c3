"""Merging sorted runs: into fewer runs while there are many, then into the bundle, by key ranges."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterator
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from clinvar_gkm.building.runs import RECENCY_MARK
from clinvar_gkm.building.shared_records import settle
from clinvar_gkm.bundle.blocks import Block, even_block_ends
from clinvar_gkm.bundle.reader import Bundle, batched, first_key, text_size
from clinvar_gkm.bundle.records import key_of, line_start
from clinvar_gkm.bundle.sections import SECTIONS, SHARED_SECTIONS
from clinvar_gkm.bundle.writer import bundle_writer, join_pieces
from clinvar_gkm.contracts.checks import Finding
from clinvar_gkm.progress import Advance, progress
from clinvar_gkm.workers import Workers

# A merge holds a block or two of each run, and a range inflates the blocks at its edges twice.
MOST_RUNS_AT_ONCE = 640
RANGE_BYTES = 1 << 30
_AFTER_EVERY_KEY = b"\xff"


class _Range(NamedTuple):
    section: str
    low: bytes
    high: bytes
    runs: list[list[Block]]
    size: int
    piece: Path


def merge_runs(runs: list[Path], output: Path, workers: Workers) -> list[Finding]:
    """Write the bundle, and remove the runs."""
    runs = _fewer_runs(runs, workers)
    ranges = _key_ranges([Bundle.framed(run) for run in runs], runs[0].parent)
    findings: list[Finding] = []

    def pieces(advance: Advance) -> Iterator[Path]:
        for job, found in zip(ranges, workers.map(_merge_range, ranges, ahead=4), strict=True):
            findings.extend(found)
            advance(job.size)
            yield job.piece

    with progress("Merging", sum(job.size for job in ranges)) as advance:
        join_pieces(pieces(advance), output)
    for run in runs:
        run.unlink()
    return findings


def _fewer_runs(runs: list[Path], workers: Workers) -> list[Path]:
    while (excess := len(runs) - MOST_RUNS_AT_ONCE) > 0:
        # Each group of n runs leaves n - 1 fewer; merge no more than are needed.
        size = min(MOST_RUNS_AT_ONCE, excess // workers.count + 2)
        count = min(-(-excess // (size - 1)), -(-len(runs) // size))
        groups = [runs[number * size : (number + 1) * size] for number in range(count)]
        merged = []
        with progress("Merging runs", len(groups)) as advance:
            for group, run in zip(groups, workers.map(_merge_group, groups), strict=True):
                merged.append(run)
                for each in group:
                    each.unlink()
                advance(1)
        runs = runs[count * size :] + merged
    return runs


def _merge_group(runs: list[Path]) -> Path:
    merged = runs[0].with_name(f"{runs[0].name}+")
    bundles = [Bundle.framed(run) for run in runs]
    with bundle_writer(merged, ends=even_block_ends) as writer:
        for section in SECTIONS:
            for lines in _merged([bundle.sections[section] for bundle in bundles]):
                if section in SHARED_SECTIONS:
                    # Of equal lines the newest sorts last, and is the only one needed.
                    lines = list({line.rpartition(RECENCY_MARK)[0]: line for line in lines}.values())
                writer.add_lines(section, lines)
    return merged


def _key_ranges(bundles: list[Bundle], folder: Path) -> list[_Range]:
    ranges: list[_Range] = []
    for section in SECTIONS:
        runs = [bundle.sections[section] for bundle in bundles]
        batches = list(batched(sorted((block for run in runs for block in run), key=first_key), RANGE_BYTES))
        limits = [b"", *(batch[0].first_key for batch in batches[1:]), _AFTER_EVERY_KEY]
        for batch, (low, high) in zip(batches, pairwise(limits), strict=False):
            # The block before the first that starts at `low` may end with it.
            overlapping = [
                run[max(bisect_left(run, low, key=first_key) - 1, 0) : bisect_left(run, high, key=first_key)]
                for run in runs
            ]
            ranges.append(
                _Range(section, low, high, overlapping, text_size(batch), folder / f"piece{len(ranges)}")
            )
    return ranges


def _merge_range(job: _Range) -> list[Finding]:
    findings: list[Finding] = []
    low, high = line_start(job.low), line_start(job.high)
    with bundle_writer(job.piece) as writer:
        for lines in _merged(job.runs):
            lines = lines[bisect_left(lines, low) : bisect_right(lines, high)]
            if job.section in SHARED_SECTIONS:
                lines = _settled(job.section, lines, findings)
            writer.add_lines(job.section, lines)
    return findings


def _settled(section: str, lines: list[bytes], findings: list[Finding]) -> list[bytes]:
    groups = (list(group) for _, group in groupby(lines, key_of))
    return [
        group[0].rpartition(RECENCY_MARK)[0] if len(group) == 1 else settle(section, group, findings)
        for group in groups
    ]


def _merged(runs: list[list[Block]]) -> Iterator[list[bytes]]:
    """Sorted batches of lines. All the lines of a key are in one batch.

    Blocks are read in the order of their first keys. What sorts before the next block's first key is
    complete, and `list.sort` merges sorted stretches at C speed.
    """
    waiting = deque(sorted((block for run in runs for block in run), key=first_key))
    held: list[bytes] = []
    while waiting:
        # Reading as many blocks as there are runs keeps what is carried over to a share of the batch.
        for _ in range(min(len(runs), len(waiting))):
            held += waiting.popleft().lines()
        held.sort()
        complete = bisect_left(held, line_start(waiting[0].first_key)) if waiting else len(held)
        yield held[:complete]
        held = held[complete:]
