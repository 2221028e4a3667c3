"""Who is owed which event, recorded in the store so that the next run on any machine can send it.

Each recipient has a record of the last release that it confirmed, and is owed every later one in the
index. The commit of a release is therefore also what makes its event owed. A record moves on only
after delivery, so an event can arrive twice and cannot be lost.
"""

import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, field
from datetime import date

from clinvar_gkm.contracts import registry
from clinvar_gkm.documents import Document
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.publishing import lines
from clinvar_gkm.publishing.events import DeltaPublished
from clinvar_gkm.store.base import Headers, Store
from clinvar_gkm.store.index import LineIndex, Release
from clinvar_gkm.store.writes import update

_HEADERS = Headers(registry.DELIVERY_RECORD.content_type)


@dataclass(frozen=True)
class Recipient:
    # Shown in messages.
    name: str
    # Stays the same from run to run. The store is public, so it holds only a hash of this.
    identity: str
    # Returns once the recipient has the event, and raises ClinvarGkmError otherwise.
    send: Callable[[DeltaPublished], None]


@dataclass
class Delivery:
    recipient: str
    sent: list[date] = field(default_factory=list)
    still_owed: list[date] = field(default_factory=list)
    problem: str | None = None


class DeliveryRecord(Document):
    line: str
    confirmed: date | None

    def owed(self, index: LineIndex) -> list[Release]:
        later = [entry for entry in index.releases if not self.confirmed or entry.release > self.confirmed]
        # A backfill is announced by one event, for its newest release, rather than by replaying history.
        return later if later or self.line == index.line else index.releases[-1:]


def deliver_owed(store: Store, recipients: Sequence[Recipient]) -> list[Delivery]:
    """Send each recipient what it is owed, oldest first, side by side so that none waits for another."""
    index = lines.find_line(store, lines.current_line(store))
    if index is None or index.newest is None or not recipients:
        return []
    with ThreadPoolExecutor(len(recipients)) as pool:
        runs = [pool.submit(copy_context().run, _deliver, store, index, each) for each in recipients]
    return [run.result() for run in runs]


def _deliver(store: Store, index: LineIndex, recipient: Recipient) -> Delivery:
    name = hashlib.sha256(recipient.identity.encode()).hexdigest()[:32]
    path = registry.DELIVERY_RECORD.template.format(name=name)
    delivery = Delivery(recipient.name)
    # A new recipient starts with the newest release.
    first = DeliveryRecord(line=index.line, confirmed=index.releases[-1].baseline_release)
    try:
        update(store, path, lambda old: old or first.to_bytes(), _HEADERS)
        owed = DeliveryRecord.parse(store.read(path), store.url(path)).owed(index)
        delivery.still_owed = [release.release for release in owed]
        for release in owed:
            recipient.send(DeltaPublished.of(release, index, store.location))
            _confirm(store, path, DeliveryRecord(line=index.line, confirmed=release.release))
            delivery.sent.append(delivery.still_owed.pop(0))
    except ClinvarGkmError as error:
        delivery.problem = str(error)
    return delivery


def _confirm(store: Store, path: str, record: DeliveryRecord) -> None:
    def position(record: DeliveryRecord) -> tuple[int, date]:
        return lines.revision_of(record.line), record.confirmed or date.min

    def furthest(old: bytes | None) -> bytes:
        before = DeliveryRecord.parse(old, store.url(path)) if old else record
        return max(before, record, key=position).to_bytes()

    update(store, path, furthest, _HEADERS)
