"""Sources that answer in pages: REST APIs and Elasticsearch.

A short result must never pass for a whole one. So an empty page ends the paging only where nothing
points further, and the records are counted against the provider's total where it states one.
"""

import hashlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import httpx

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.inputs.json_records import parse_json, pick, records_at, write_json_lines
from clinvar_gkm.inputs.steps import ElasticsearchSource, RestSource
from clinvar_gkm.progress import Advance
from clinvar_gkm.store import TransientError
from clinvar_gkm.store.base import DOCUMENT_LIMIT
from clinvar_gkm.store.download import capped
from clinvar_gkm.store.errors import retried
from clinvar_gkm.store.web import web_errors, without_secrets
from clinvar_gkm.tabular import is_web_page

# Leaves out `took`, which would make each reply, and so each snapshot, differ.
_SEARCH_MEMBERS = "timed_out,_shards.failed,hits.total,hits.hits._id,hits.hits._source,hits.hits.sort"


class Page(NamedTuple):
    raw: bytes
    records: list[Any]
    total: Any


def ask(client: httpx.Client, method: str, url: httpx.URL, **options: Any) -> tuple[bytes, httpx.Response]:
    """One attempt at a request whose answer is data."""
    source = without_secrets(url)
    with web_errors(source), client.stream(method, url, **options) as response:
        body = b"".join(capped(response.raise_for_status().iter_bytes(), DOCUMENT_LIMIT, source))
    if is_web_page(body) or not body.strip():
        raise TransientError(f"{source} sent {'a web page' if body.strip() else 'nothing'} in place of data.")
    return body, response


def save_pages(
    pages: Iterator[Page], most: int, raw: Path, converted: Path, origin: str, advance: Advance
) -> int:
    """Write the replies as they came, as the items of one JSON array, and their records as JSON Lines."""
    totals, seen = set(), set()

    def records() -> Iterator[Any]:
        with raw.open("wb") as file:
            for number, page in enumerate(pages, 1):
                if number > most:
                    raise ClinvarGkmError(f"{origin} has over {most:,} pages. Raise `max_pages` to read on.")
                if page.records and (digest := hashlib.sha256(page.raw).digest()) in seen:
                    raise ClinvarGkmError(
                        f"{origin} repeats itself on page {number}. Check the paging fields."
                    )
                if page.records:
                    seen.add(digest)
                if page.total is not None:
                    totals.add(str(page.total))
                file.write((b"[" if number == 1 else b",") + page.raw)
                advance(len(page.records))
                yield from page.records
            file.write(b"]")

    count = write_json_lines(records(), converted)
    if totals - {str(count)}:
        raise ClinvarGkmError(
            f"{origin} states {' and '.join(sorted(totals))} records and sent {count}. "
            "Its data changed meanwhile, or its order is not unique."
        )
    return count


def rest_pages(client: httpx.Client, source: RestSource) -> Iterator[Page]:
    origin, parameter = without_secrets(source.url), source.parameter or source.paging
    first = httpx.URL(source.url).copy_merge_params(source.params)
    position = {"page": source.first_page, "offset": 0}.get(source.paging)
    url: httpx.URL | None = first if position is None else first.copy_set_param(parameter, position)
    count = 0
    while url is not None:
        body, response = retried(partial(ask, client, "GET", url, headers=source.headers))
        document = parse_json(body, origin)
        records = records_at(source.records, document, origin)
        total = pick(source.total, document, origin) if source.total else None
        if source.total and total is None and not count:
            raise ClinvarGkmError(f"{origin} states no total at {source.total!r}.")
        yield Page(body, records, total)
        count += len(records)
        if position is not None:
            position += len(records) if source.paging == "offset" else 1
            url = first.copy_set_param(parameter, position) if records and str(count) != str(total) else None
            continue
        onward = (
            pick(source.next, document, origin) if source.next else response.links.get("next", {}).get("url")
        )
        if onward in (None, ""):
            url = None
        elif source.paging == "cursor":
            # Solr and its kin mark the end by returning the cursor that they were given.
            url = (
                None if url.params.get(parameter) == str(onward) else first.copy_set_param(parameter, onward)
            )
        else:
            with web_errors(origin):
                url = response.url.join(str(onward))
            if (url.scheme, url.netloc) != (first.scheme, first.netloc) and source.headers:
                raise ClinvarGkmError(f"{origin} points to another server, which must not get its headers.")


def elasticsearch_pages(client: httpx.Client, source: ElasticsearchSource) -> Iterator[Page]:
    base, origin = httpx.URL(source.url), without_secrets(source.url)
    url = base.copy_with(path=f"{base.path.rstrip('/')}/{source.index}/_search")
    url = url.copy_set_param("filter_path", _SEARCH_MEMBERS)
    request: dict[str, Any] = {"query": source.query, "sort": source.sort, "size": source.page_size}
    request |= {"track_total_hits": True, "_source": source.fields or True}

    def search() -> tuple[bytes, Any]:
        body, _ = ask(client, "POST", url, json=request, headers=source.headers)
        document = parse_json(body, origin)
        if pick("timed_out || _shards.failed > `0`", document, origin):
            raise TransientError(f"{origin} gave a partial result: it timed out, or a shard failed.")
        return body, document

    while True:
        body, document = retried(search)
        if (total := pick("hits.total.value", document, origin)) is None:
            raise ClinvarGkmError(f"{origin} did not answer as Elasticsearch 7 or later does: no hits.total.")
        # `filter_path` leaves out a list that is empty.
        hits = records_at("hits.hits || `[]`", document, origin)
        yield Page(body, [{"_id": hit.get("_id"), **hit.get("_source", {})} for hit in hits], total)
        if not hits:
            return
        request["search_after"] = hits[-1].get("sort")
