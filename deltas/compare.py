"""Which records differ between two versions of a section. Bytes alone decide."""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterator
from typing import Literal, NamedTuple

from clinvar_gkm.bundle.blocks import Block
from clinvar_gkm.bundle.records import key_of, keys_of


class Change(NamedTuple):
    key: bytes
    old: bytes | None
    new: bytes | None

    @property
    def change_type(self) -> Literal["A", "U", "D"]:
        return "A" if self.old is None else "D" if self.new is None else "U"


def changes_between(old_blocks: list[Block], new_blocks: list[Block]) -> Iterator[Change]:
    """Changes in key order. A block that both sides have is passed over without inflating it."""
    olds, news = deque(old_blocks), deque(new_blocks)
    old: list[bytes] = []
    new: list[bytes] = []
    while olds or news or old or new:
        if not old and not new and olds and news and _same(olds[0], news[0]):
            olds.popleft(), news.popleft()
            continue
        old = old or (olds.popleft().lines() if olds else [])
        new = new or (news.popleft().lines() if news else [])
        # Both sides are complete up to the smaller of their last keys.
        limit = min(key_of(lines[-1]) for lines in (old, new) if lines)
        old_end, new_end = bisect_right(old, limit, key=key_of), bisect_right(new, limit, key=key_of)
        yield from _changes(set(old[:old_end]), set(new[:new_end]))
        old, new = old[old_end:], new[new_end:]


def _same(old: Block, new: Block) -> bool:
    return (old.first_key, old.size) == (new.first_key, new.size) and old.compressed() == new.compressed()


def _changes(old: set[bytes], new: set[bytes]) -> list[Change]:
    gone, come = old - new, new - old
    before, after = dict(zip(keys_of(gone), gone, strict=True)), dict(zip(keys_of(come), come, strict=True))
    return [Change(key, before.get(key), after.get(key)) for key in sorted(before.keys() | after.keys())]
