"""Whether every pointer resolves, for more keys than fit in memory.

Keys and pointers are compared by 64-bit hashes, one range of hashes at a time. With 92 million keys,
the chance that a given dangling pointer goes unseen is 5 in a million million.
"""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from clinvar_gkm.contracts.gate_report import MOST_PROBLEMS_SHOWN
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from clinvar_gkm.bundle.records import POINTER_PREFIX, key_of, pointer
from clinvar_gkm.workers import Workers

if TYPE_CHECKING:
    from clinvar_gkm.contracts.record_pass import PassJob

Hashes = NDArray[np.uint64]

# A whole JSON string. The search starts at the `#`, because quotes are everywhere.
_POINTER = re.compile(rb'%b(?<=[:,\[]"%b)[^"]*' % ((POINTER_PREFIX.encode(),) * 2))
_RANGES = 32
_LIMITS = np.arange(1, _RANGES, dtype=np.uint64) * np.uint64((1 << 64) // _RANGES)


def _hashes(texts: Iterable[bytes]) -> Hashes:
    return np.fromiter(map(xxh3_64_intdigest, texts), np.uint64)


class PointerHashes:
    """The keys that some blocks define, and the pointers that they hold."""

    def __init__(self) -> None:
        self._defined, self._used = [_hashes(())], [_hashes(())]

    def add(self, section: str, keys: list[bytes], text: bytes) -> None:
        self._defined.append(_hashes(map(pointer(section, "").encode().__add__, keys)))
        self._used.append(_hashes(_POINTER.findall(text)))

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            for parts in (self._defined, self._used):
                hashes = np.sort(np.concatenate(parts))
                hashes = np.append(hashes[:1], hashes[1:][hashes[1:] != hashes[:-1]])
                # First where each range ends, so that a reader takes only the one that it wants.
                np.append(np.searchsorted(hashes, _LIMITS), len(hashes)).astype(np.uint64).tofile(file)
                hashes.tofile(file)


def _read_range(path: Path, number: int) -> list[Hashes]:
    parts = []
    with path.open("rb") as file:
        for _ in ("defined", "used"):
            ends = [0, *np.fromfile(file, np.uint64, _RANGES).tolist()]
            parts.append(
                np.fromfile(file, np.uint64, ends[number + 1] - ends[number], offset=8 * ends[number])
            )
            file.seek(8 * (ends[-1] - ends[number + 1]), 1)
    return parts


def dangling_pointers(defining: list["PassJob"], using: list["PassJob"], workers: Workers) -> Iterator[str]:
    """Pointers in either list of jobs that lead to no key of the first."""
    jobs = [*defining, *using]
    files = [job.hashes for job in jobs]
    missing: dict[int, set[int]] = {}
    for found in workers.map(partial(_missing_in_range, files, len(defining)), range(_RANGES)):
        for place, hashes in found.items():
            missing.setdefault(place, set()).update(hashes)
    for place in sorted(missing):
        yield from _named(jobs[place], missing[place])


def _missing_in_range(files: list[Path], defining: int, number: int) -> dict[int, list[int]]:
    """By a file's place, some of its pointers that none of the first `defining` files has as a key."""
    parts = [_read_range(file, number) for file in files]
    defined = np.sort(np.concatenate([_hashes(()), *(keys for keys, _ in parts[:defining])]))
    missing = {}
    for place, (_, used) in enumerate(parts):
        found = (
            defined[np.searchsorted(defined, used) % len(defined)] == used
            if len(defined)
            else np.zeros(len(used), bool)
        )
        if not found.all():
            missing[place] = used[~found][:MOST_PROBLEMS_SHOWN].tolist()
    return missing


def _named(job: "PassJob", hashes: set[int]) -> Iterator[str]:
    for block in job.blocks:
        for line in block.lines():
            for target in _POINTER.findall(line):
                if xxh3_64_intdigest(target) in hashes:
                    yield f"{job.section} {key_of(line).decode()}: {target.decode()} leads nowhere"
