import json
from urllib.parse import parse_qsl, urlsplit

import pytest

from clinvar_gkm.errors import ClinvarGkmError
from fixtures.providers import busy, error_page, stored_bytes, stored_records

RECORDS = [{"n": number} for number in range(5)]
PAGING = {"link": {}, "next": {"next": "next"}, "cursor": {"next": "cursor"}, "page": {}, "offset": {}}


def api(pages, total=5):
    def answer(request):
        query = dict(parse_qsl(urlsplit(request.path).query))
        assert query["kind"] == "gene"
        index = int(query.get("cursor", int(query.get("page", 1)) - 1))
        index = -(-int(query["offset"]) // 2) if "offset" in query else index
        body, headers = {"items": pages[index] if index < len(pages) else [], "total": total}, {}
        if index + 1 < len(pages):
            body |= {"cursor": index + 1, "next": f"/api?kind=gene&cursor={index + 1}"}
            headers["Link"] = f'<{body["next"]}>; rel="next"'
        return 200, headers, json.dumps(body).encode()

    return answer


def rest(url, paging, **fields):
    source = {"type": "rest", "url": f"{url}/api", "params": {"kind": "gene"}, "records": "items"}
    return {"source": source | {"paging": paging} | PAGING[paging] | fields}


@pytest.mark.parametrize("paging", PAGING)
def test_every_page_is_read_and_kept(paging, web_server, take_steps, snapshots):
    taken = take_steps(a=rest(web_server(api([RECORDS[:2], RECORDS[2:4], RECORDS[4:]])), paging)).inputs["a"]
    assert stored_records(snapshots, taken) == RECORDS
    assert json.loads(stored_bytes(snapshots, taken.raw))[1]["items"] == RECORDS[2:4]


def test_empty_page_does_not_cut_the_result_short(web_server, take_steps):
    url = web_server(api([RECORDS[:2], [], RECORDS[2:]]))
    assert take_steps(a=rest(url, "cursor")).inputs["a"].records == 5
    with pytest.raises(ClinvarGkmError, match="states 5 records and sent 2"):
        take_steps(a=rest(url, "page", total="total"))


def test_api_that_ignores_the_paging_does_not_loop(web_server, take_steps):
    with pytest.raises(ClinvarGkmError, match="repeats itself on page 2"):
        take_steps(a=rest(web_server(api([RECORDS])), "page", parameter="p"))


def test_passing_faults_are_retried_and_an_error_object_is_not_an_end(web_server, take_steps):
    faults = [busy, error_page, api([RECORDS]), lambda _: (200, {}, b'{"error": "quota"}')]
    url = web_server(lambda request: faults.pop(0)(request))
    with pytest.raises(ClinvarGkmError, match=r"no list of records at 'items'. Its members are: error"):
        take_steps(a=rest(url, "page"))


def test_headers_do_not_follow_a_link_to_another_server(web_server, provider, take_steps):
    url = web_server(lambda _: (200, {"Link": f'<{provider.url}/x>; rel="next"'}, b'{"items": [1]}'))
    with pytest.raises(ClinvarGkmError, match="another server"):
        take_steps(a=rest(url, "link", headers={"X-Key": "hush"}))
    assert not provider.requests


def elasticsearch(web_server, keys, failed_shards=0):
    def answer(request):
        assert urlsplit(request.path).path == "/genes/_search"
        body = json.loads(request.body)
        hits = [{"_id": str(n), "_source": {"n": n}, "sort": [key]} for n, key in enumerate(keys)]
        hits = [hit for hit in hits if hit["sort"] > body.get("search_after", [-1])][: body["size"]]
        found = {"total": {"value": len(keys), "relation": "eq"}} | ({"hits": hits} if hits else {})
        return (
            200,
            {},
            json.dumps({"timed_out": False, "_shards": {"failed": failed_shards}, "hits": found}).encode(),
        )

    source = {"type": "elasticsearch", "index": "genes", "sort": ["key"], "page_size": 2}
    return {"source": source | {"url": web_server(answer)}}


def test_elasticsearch_is_read_to_its_end(web_server, take_steps, snapshots):
    taken = take_steps(a=elasticsearch(web_server, range(5))).inputs["a"]
    assert stored_records(snapshots, taken) == [{"_id": str(n), "n": n} for n in range(5)]


@pytest.mark.parametrize(
    ("keys", "failed", "cause"),
    [([1, 2, 2, 3], 0, "states 4 records and sent 3"), ([1], 1, "partial result")],
)
def test_elasticsearch_hits_are_never_lost_silently(keys, failed, cause, web_server, take_steps):
    with pytest.raises(ClinvarGkmError, match=cause):
        take_steps(a=elasticsearch(web_server, keys, failed))
