"""Running one step: from its source, through its conversion, into the snapshot store."""

import re
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.files import sha256_of
from clinvar_gkm.inputs import efetch, paging
from clinvar_gkm.inputs.conversions import convert
from clinvar_gkm.inputs.locations import Description, Location
from clinvar_gkm.inputs.manifest import Input, StoredFile
from clinvar_gkm.inputs.snapshots import SnapshotStore
from clinvar_gkm.inputs.steps import (
    EfetchSource,
    ElasticsearchSource,
    FileOptions,
    FileSource,
    RestSource,
    Step,
)
from clinvar_gkm.progress import Advance
from clinvar_gkm.store import ConflictError, MissingError, TransientError, WrongBytesError
from clinvar_gkm.store.download import download
from clinvar_gkm.store.errors import retried
from clinvar_gkm.store.web import web_client
from clinvar_gkm.tabular import is_web_page

_MOST_REPLACEMENTS = 2
# GNU md5sum puts the hash first, and BSD md5 last.
_MD5 = re.compile(rb"^\s*([0-9a-f]{32})\b|=\s*([0-9a-f]{32})\s*$", re.IGNORECASE)

Meter = Callable[[str, int], AbstractContextManager[Advance]]


@dataclass(frozen=True)
class Job:
    """A step whose source has been found."""

    name: str
    step: Step
    location: Location
    values: dict[str, str] = field(default_factory=dict)


class _Offer(NamedTuple):
    md5: str | None
    description: Description


def run_job(job: Job, snapshots: SnapshotStore, meter: Meter) -> Input:
    source = job.step.source
    with _held(snapshots.download_folder(f"{job.name} {job.location.origin}")) as folder:
        md5, records = None, None
        converted = folder / f"{job.name}.converted.{'xml' if isinstance(source, EfetchSource) else 'jsonl'}"
        if isinstance(source, FileOptions):
            path, raw, md5 = _fetch_file(job, source, folder, snapshots, meter)
            if job.step.convert:
                with _calling_it(job.location.origin, path):
                    records = convert(job.step.convert, path, converted)
        else:
            path = folder / f"{job.name}.replies"
            records = _fetch_replies(job, source, path, converted, meter)
            raw = _described(path)
        made = None if records is None else _described(converted)
        if not path.is_symlink():
            snapshots.keep(path, raw, md5)
        if made:
            snapshots.keep(converted, made)
    return Input(
        role=job.step.role,
        origin=job.location.origin,
        fetched=datetime.now(UTC).replace(microsecond=0),
        raw=raw,
        converted=made,
        records=records,
        md5=md5,
        values=job.values,
    )


@contextmanager
def _held(folder: Path) -> Iterator[Path]:
    """A step's folder, for one run at a time. Only a download that can be resumed is left in it."""
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".held"):
        try:
            yield folder
        finally:
            for path in folder.glob("[!.]*"):
                path.unlink()


@contextmanager
def _calling_it(origin: str, path: Path) -> Iterator[None]:
    """The user knows the file by where it came from."""
    try:
        yield
    except ClinvarGkmError as error:
        raise ClinvarGkmError(str(error).replace(str(path), origin)) from None


def _described(path: Path) -> StoredFile:
    return StoredFile(
        name=path.name.replace(".converted", ""), size=path.stat().st_size, sha256=sha256_of(path)
    )


def _fetch_replies(
    job: Job,
    source: RestSource | ElasticsearchSource | EfetchSource,
    raw: Path,
    converted: Path,
    meter: Meter,
) -> int:
    with web_client() as client:
        if isinstance(source, EfetchSource):
            with meter(job.name, len(efetch.parse_ids(source.ids))) as advance:
                return efetch.save_records(client, source, raw, converted, advance)
        if isinstance(source, RestSource):
            pages = paging.rest_pages(client, source)
        else:
            pages = paging.elasticsearch_pages(client, source)
        with meter(job.name, 0) as advance:
            return paging.save_pages(pages, source.max_pages, raw, converted, job.location.origin, advance)


def _fetch_file(
    job: Job, source: FileOptions, folder: Path, snapshots: SnapshotStore, meter: Meter
) -> tuple[Path, StoredFile, str | None]:
    """A file that is replaced during its download is started again, never joined to the old one's start."""
    location, replacements = job.location, 0
    name = re.sub(r"[\\:\x00-\x1f]", "_", location.name).lstrip(".") or job.name
    pinned = source.sha256 if isinstance(source, FileSource) else None
    offer = retried(lambda: _offer(location, source))
    if offer.md5 and not pinned and (known := snapshots.with_md5(offer.md5)):
        known = known.model_copy(update={"name": name})
        if offer.description.size in (None, known.size):
            with suppress(MissingError, WrongBytesError):
                return snapshots.place(known, folder), known, offer.md5
    while True:
        size, version = offer.description.size, offer.description.version
        snapshots.check_room(folder, size or 0)
        try:
            with meter(job.name, size or 0) as advance:
                got = download(
                    lambda start: _content(location, start, version),  # noqa: B023
                    folder / name,
                    source=location.origin,
                    size=size,
                    sha256=pinned,
                    md5=offer.md5,
                    version=version,
                    advance=advance,
                )
            break
        except (ConflictError, WrongBytesError):
            earlier, offer = offer, retried(lambda: _offer(location, source))
            replacements += 1
            if offer == earlier or replacements > _MOST_REPLACEMENTS:
                raise
    if not got.size:
        raise ClinvarGkmError(f"{location.origin} is empty.")
    return folder / name, StoredFile(name=name, size=got.size, sha256=got.sha256), offer.md5


def _offer(location: Location, source: FileOptions) -> _Offer:
    description = location.describe()
    md5 = source.md5 if isinstance(source, FileSource) else None
    if source.md5_suffix and not md5:
        beside = location.with_suffix(source.md5_suffix)
        if not (found := _MD5.search(beside.read())):
            raise TransientError(f"{beside.origin} does not hold an MD5.")
        md5 = (found[1] or found[2]).decode()
    return _Offer(md5 and md5.lower(), description)


def _content(location: Location, start: int, version: str | None) -> Generator[bytes, None, None]:
    """The file's bytes, unless they are an error or sign-in page that came with status 200."""
    with closing(location.stream(start, version)) as chunks:
        first = next(chunks, b"")
        if not start and len(first) > 1:
            _check_start(location, first)
        yield first
        yield from chunks


def _check_start(location: Location, first: bytes) -> None:
    is_web = location.origin.startswith(("http://", "https://"))
    if is_web_page(first) and not location.name.endswith((".html", ".htm")):
        raise (TransientError if is_web else ClinvarGkmError)(
            f"{location.origin} is a web page, not data: an error page, or one that asks to sign in."
        )
    if is_web and location.name.endswith(".gz") and not first.startswith(b"\x1f\x8b"):
        raise TransientError(f"{location.origin} is not gzip. It starts: {first[:80]!r}")
