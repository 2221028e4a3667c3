"""VRS's fully justified normalization of an allele.

An insertion or deletion is widened over every place where it could equally lie. A canonical SPDI is
that wide already, so its own deleted bases are all the reference that is needed.
"""

from os.path import commonprefix

from msgspec import Struct

from clinvar_gkm.bundle.records import Record
from clinvar_gkm.vrs.sequences import Sequence

# As in ga4gh.vrs: a longer reference-length state does not spell out its sequence.
_LONGEST_SPELLED_OUT = 50
_FIRST_MARGIN = 128


class NoVrsResult(Exception):
    """Why a variation cannot be given an id."""


class Edit(Struct):
    """Bases `start` to `end` (interbase) become `inserted`."""

    start: int
    end: int
    # As the source states them, if it does.
    deleted: str | None
    # None for a duplication (twice the deleted bases) or no change (once).
    inserted: str | None
    copies: int = 1
    justified: bool = False


class Normalized(Struct):
    start: int
    end: int
    state: Record


def normalize(edit: Edit, sequence: Sequence) -> Normalized:
    start, end, deleted = edit.start, edit.end, edit.deleted
    if not 0 <= start <= end <= sequence.length:
        raise NoVrsResult(f"the position is outside {sequence.accession}")
    if deleted is not None and len(deleted) != end - start:
        raise NoVrsResult("the stated bases do not fill the stated interval")
    if sequence.stored:
        actual = sequence.bases(start, end)
        if deleted not in (None, actual):
            raise NoVrsResult(
                f"wrong reference base: {deleted[:20]} is stated, and {sequence.accession} has {actual[:20]}"
            )
        deleted = actual
    if deleted is None:
        raise _needs_reference(sequence)
    inserted = deleted * edit.copies if edit.inserted is None else edit.inserted
    if deleted == inserted:
        if not deleted:
            raise NoVrsResult("nothing is deleted or inserted")
        return Normalized(start, end, _reference_length(inserted, len(inserted)))
    low, high, new = trim(start, deleted, inserted)
    if new and high > low:
        return Normalized(low, high, _literal(new))
    if sequence.stored:
        return _justify_on(sequence, low, high, new)
    if not edit.justified:
        raise _needs_reference(sequence)
    return _justify(deleted, start, low, high, new)


def trim(start: int, deleted: str, inserted: str) -> tuple[int, int, str]:
    """The interval and inserted bases that remain without the shared prefix, then the shared suffix."""
    if len(deleted) == len(inserted) == 1 and deleted != inserted:
        return start, start + 1, inserted
    prefix = len(commonprefix([deleted, inserted]))  # noqa: RUF071
    deleted, inserted = deleted[prefix:], inserted[prefix:]
    suffix = len(commonprefix([deleted[::-1], inserted[::-1]]))  # noqa: RUF071
    return start + prefix, start + prefix + len(deleted) - suffix, inserted[: len(inserted) - suffix]


def _needs_reference(sequence: Sequence) -> NoVrsResult:
    return NoVrsResult(f"normalizing it needs the bases of {sequence.accession} (--reference)")


def _justify_on(sequence: Sequence, start: int, end: int, inserted: str) -> Normalized:
    margin = _FIRST_MARGIN
    while True:
        low, high = max(start - margin, 0), min(end + margin, sequence.length)
        result = _justify(sequence.bases(low, high), low, start, end, inserted)
        if (low == 0 or result.start > low) and (high == sequence.length or result.end < high):
            return result
        margin *= 8


def _justify(window: str, offset: int, start: int, end: int, inserted: str) -> Normalized:
    """Widen a pure insertion or deletion within `window`, the reference bases from `offset` on."""
    start, end = start - offset, end - offset
    seed = inserted or window[start:end]
    low, high = start, end
    while low > 0 and window[low - 1] == seed[(low - start - 1) % len(seed)]:
        low -= 1
    while high < len(window) and window[high] == seed[(high - end) % len(seed)]:
        high += 1
    reference, alternate = window[low:high], window[low:start] + inserted + window[end:high]
    subunit = _repeat_subunit(reference, alternate, len(seed)) if inserted else len(seed)
    state = _reference_length(alternate, subunit) if subunit else _literal(alternate)
    return Normalized(low + offset, high + offset, state)


def _repeat_subunit(reference: str, alternate: str, inserted: int) -> int | None:
    """The longest unit that divides the insertion and, repeated, extends the reference into the alternate."""
    added = alternate[len(reference) :]
    for length in range(min(inserted, len(reference)), 0, -1):
        if inserted % length == 0 and reference[-length:] * (inserted // length) == added:
            return length
    return None


def _literal(bases: str) -> Record:
    return {"sequence": bases, "type": "LiteralSequenceExpression"}


def _reference_length(bases: str, subunit: int) -> Record:
    state = {"length": len(bases), "repeatSubunitLength": subunit, "type": "ReferenceLengthExpression"}
    return state | {"sequence": bases} if len(bases) <= _LONGEST_SPELLED_OUT else state
