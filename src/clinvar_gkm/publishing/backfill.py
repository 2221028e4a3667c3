"""Correcting published data: a new line takes over from the old one, which may then be withdrawn."""

from itertools import chain, count, takewhile

from clinvar_gkm.contracts import registry
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.publishing import lines
from clinvar_gkm.publishing.rules import RefusedError
from clinvar_gkm.publishing.upkeep import tidy
from clinvar_gkm.settings import PublishingSettings
from clinvar_gkm.store.base import Store
from clinvar_gkm.store.index import LineIndex, Withdrawal, read_line


def next_line(store: Store, *, fresh: bool = False) -> str:
    """The line for a backfill: the one that an interrupted backfill left, unless `fresh`, or a new one."""
    current = read_line(store)
    if current.superseded_by:
        return current.superseded_by
    revision, last = lines.revision_of(current.line) + 1, None
    while found := lines.find_line(store, lines.line_at(revision)):
        revision, last = revision + 1, found
    return last.line if last and last.status != "frozen" and not fresh else lines.line_at(revision)


def switch_line(store: Store, line: str, *, settings: PublishingSettings | None = None) -> list[str]:
    """Make `line` the current one and freeze the old. Returns the upkeep that failed, if any.

    The old line is frozen first. That write is what stops a weekly release from being committed to it
    unnoticed, and readers go on reading it whole until the root index names the new one.
    """
    settings = settings or PublishingSettings.load()
    old, new = read_line(store).line, _existing(store, line)
    if new.status == "frozen" or new.newest is None or lines.revision_of(line) < lines.revision_of(old):
        raise RefusedError(f"{line} is frozen, empty or older than {old}, so it cannot become current.")
    reaches = new.newest.release

    def freeze(index: LineIndex) -> LineIndex:
        if index.superseded_by == line:
            return index
        if index.superseded_by:
            raise RefusedError(f"Another backfill has already replaced {old} with {index.superseded_by}.")
        if index.newest and index.newest.release > reaches:
            raise RefusedError(
                f"{line} ends at {reaches}, and {old} at {index.newest.release}, so readers would go "
                f"backwards. Run the backfill again, up to {index.newest.release}."
            )
        return index.model_copy(update={"status": "frozen", "superseded_by": line, "updated_at": lines.now()})

    def claim(index: LineIndex) -> LineIndex:
        if index.status == "frozen":
            raise RefusedError(f"{line} has just been withdrawn, so it cannot become current.")
        return index.model_copy(update={"supersedes": old})

    if old != line:
        # A refusal that can be foreseen leaves no claim.
        freeze(read_line(store, old))
        # A withdrawal writes the same index, so only one of the two can go ahead.
        lines.update_line(store, line, claim)
        lines.update_line(store, old, freeze)
        lines.update_root(store, switch=(old, line))
    return [
        problem for each in lines.listed_lines(store) for problem in tidy(store, each, settings).unfinished
    ]


def withdrawable(store: Store, line: str) -> LineIndex:
    """The index of a line that may be withdrawn, to show before asking. The line in use is refused."""
    current = read_line(store)
    if line in (current.line, current.superseded_by):
        raise RefusedError(
            f"{line} is the line that readers use. Replace it first, with: clinvar-gkm backfill"
        )
    return _existing(store, line)


def withdraw(
    store: Store, line: str, reason: str, *, settings: PublishingSettings | None = None
) -> list[str]:
    """Remove every release of a superseded or abandoned line for good. Returns the paths removed."""
    settings = settings or PublishingSettings.load()
    withdrawable(store, line)
    reason = notice_of(reason)

    def empty(index: LineIndex) -> LineIndex:
        if index.withdrawn:
            return index
        claimed = index.supersedes if index.status != "frozen" else None
        if claimed and read_line(store, claimed).superseded_by in (None, line):
            raise RefusedError(f"A backfill is switching readers to {line}. Let it finish, or run it again.")
        return LineIndex(
            line=line,
            status="frozen",
            superseded_by=index.superseded_by,
            schema_version=index.schema_version,
            updated_at=lines.now(),
            base_url=index.base_url,
            notes=f"Withdrawn: {reason}",
            withdrawn=Withdrawal(at=lines.now(), reason=reason),
            releases=[],
        )

    lines.update_line(store, line, empty)
    upkeep = tidy(store, line, settings)
    if upkeep.unfinished:
        raise ClinvarGkmError(f"The withdrawal is not complete; run it again. {' '.join(upkeep.unfinished)}")
    return upkeep.removed


def unused_lines(store: Store) -> list[str]:
    """The lines, besides the current one, that hold releases. The root index lacks an abandoned one."""
    current, later = lines.current_line(store), map(lines.line_at, count(2))
    found = takewhile(bool, (lines.find_line(store, line) for line in chain([registry.FIRST_LINE], later)))
    return [index.line for index in found if index and index.releases and index.line != current]


def notice_of(reason: str) -> str:
    """One line of printable text, which XML can hold."""
    notice = " ".join("".join(letter if letter.isprintable() else " " for letter in reason).split())
    if not notice:
        raise ClinvarGkmError("A withdrawal needs a reason, which readers will see in the index.")
    return notice


def _existing(store: Store, line: str) -> LineIndex:
    lines.revision_of(line)
    if index := lines.find_line(store, line):
        return index
    raise ClinvarGkmError(
        f"{store.location} has no line {line}. It has: {', '.join(lines.listed_lines(store))}"
    )
