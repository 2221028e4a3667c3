import json
from datetime import date, timedelta
from urllib.parse import urljoin

import pytest
from lxml import etree, html

from clinvar_gkm.publishing import publish
from clinvar_gkm.settings import PublishingSettings
from clinvar_gkm.store import open_store
from clinvar_gkm.store.index import read_line
from fixtures.staged_files import leftovers, whole_releases
from fixtures.stores import Killed, faulty, kill

pytestmark = pytest.mark.usefixtures("no_waits")
ATOM = {"": "http://www.w3.org/2005/Atom"}
WEEKS = [date(2025, 1, 6) + timedelta(weeks=number) for number in range(54)]


@pytest.fixture
def store(tmp_path):
    return open_store(tmp_path / "store")


@pytest.fixture
def publish_weeks(stage_files):
    def run(store, weeks, after=None, **options):
        for week in weeks:
            after = stage_files(week, after=after)
            publish(after, store, **options)
        return after

    return run


def test_after_a_year_with_a_missed_week_every_release_can_be_rebuilt(store, publish_weeks):
    weeks = [week for week in WEEKS if week != date(2025, 6, 30)]
    staged = None
    for week in weeks:
        staged = publish_weeks(store, [week], staged)
        assert all(map(store.stat, read_line(store).paths())) and not leftovers(store)

    index = read_line(store)
    assert whole_releases(store) == [week.isoformat() for week in weeks]
    assert [full.release for full in index.datasets.weekly] == [week.isoformat() for week in weeks[-4:]]
    monthly = {full.release: full.source_release for full in index.datasets.monthly}
    assert list(monthly) == [f"2025-{month:02}" for month in range(1, 13)] + ["2026-01"]
    assert (monthly["2025-01"], monthly["2025-07"]) == (weeks[0], date(2025, 6, 23))
    assert {entry.release for entry in index.releases if entry.full} == {*monthly.values(), *weeks[-4:]}
    assert [entry.release for entry in index.releases if entry.tables] == weeks[-4:]
    assert [delta.release for delta in index.deltas] == weeks[1:]
    assert all(entry.change_tables and entry.reports for entry in index.releases[1:])
    for week in weeks:
        held = index.find(max(source for source in monthly.values() if source <= week))
        for entry in index.releases:
            if held.release < entry.release <= week:
                assert entry.delta and entry.baseline_content_sha256 == held.content_sha256
                held = entry
        assert held.release == week


def test_retention_leaves_files_that_are_not_a_releases(store, publish_weeks):
    foreign = {"v1/1.2/weekly/notes_2025-0106.txt", "v1/1.2/README.txt"}
    for path in foreign:
        store.write(path, b"kept")
    publish_weeks(store, WEEKS[:6])
    assert leftovers(store) == foreign


def test_every_link_of_the_pages_and_the_feed_leads_to_a_file(store, publish_weeks):
    publish_weeks(store, WEEKS[:6])
    feed = etree.fromstring(store.read("v1/1.2/feed.xml"))
    titles = [entry.findtext("title", namespaces=ATOM) for entry in feed.findall("entry", ATOM)]
    assert titles == [f"ClinVar {week}" for week in reversed(WEEKS[:6])]
    assert len({element.text for element in feed.iterfind(".//id", ATOM)}) == 7
    pages = {path: html.fromstring(store.read(path)) for path in ("index.html", "v1/1.2/index.html")}
    for path, document in (pages | {"v1/1.2/feed.xml": feed}).items():
        targets = {urljoin(path, link) for link in document.xpath("//@href")}
        assert "v1/1.2/reports/2025-01-13/report.html" in targets
        assert all(map(store.stat, targets))


@pytest.mark.parametrize("kind", ["s3", "gcs"])
def test_buckets_serve_the_right_type_and_cache_only_what_is_immutable(request, kind, publish_weeks):
    store = open_store(request.getfixturevalue(f"{kind}_bucket"))
    publish_weeks(store, WEEKS[:1])
    long = "public, max-age=2592000, immutable"
    for path, expected in {
        "index.json": ("application/json", "no-cache"),
        "index.html": ("text/html; charset=utf-8", "no-cache"),
        "v1/1.2/index.json": ("application/json", "no-cache"),
        "v1/1.2/feed.xml": ("application/atom+xml", "no-cache"),
        "v1/1.2/weekly/clinvar-gkm_2025-0106.json.gz": ("application/gzip", long),
        "v1/1.2/weekly/clinvar-gkm_2025-0106.json.gz.sha256": ("text/plain; charset=utf-8", long),
        "v1/1.2/parquet/2025-01-06/variants.parquet": ("application/vnd.apache.parquet", long),
    }.items():
        if kind == "s3":
            found = store.client.head_object(Bucket=store.bucket, Key=path)
            assert (found["ContentType"], found["CacheControl"]) == expected
        else:
            blob = store.bucket.get_blob(path)
            assert (blob.content_type, blob.cache_control) == expected


@pytest.fixture
def cloudflare(web_server):
    class Cloudflare:
        purged, status, success = set(), 200, True

    def answer(request):
        urls = json.loads(request.body)["files"]
        valid = (
            request.path == f"/zones/{'a' * 32}/purge_cache"
            and request.headers["Authorization"] == "Bearer hunter2"
            and len(urls) <= 100
        )
        if valid and Cloudflare.status == 200 and Cloudflare.success:
            Cloudflare.purged.update(url.removeprefix("https://data.example/") for url in urls)
        return Cloudflare.status if valid else 400, {}, json.dumps({"success": Cloudflare.success}).encode()

    Cloudflare.settings = PublishingSettings(
        public_url="https://data.example/",
        cloudflare_zone_id="a" * 32,
        cloudflare_api_token="hunter2",
        cloudflare_api_url=web_server(answer),
        keep_table_sets=1,
    )
    return Cloudflare


OLD_TABLE = "v1/1.2/parquet/2025-01-06/variants.parquet"


def test_changed_and_removed_paths_are_purged_a_hundred_at_a_time(store, publish_weeks, cloudflare):
    strays = [f"v1/1.2/attempt-{number}/reports/2025-01-06/gate.json" for number in range(2, 110)]
    for path in strays:
        store.write(path, b"")
    publish_weeks(store, WEEKS[:2], settings=cloudflare.settings)
    assert cloudflare.purged >= {"index.json", "index.html", "v1/1.2/index.json", "v1/1.2/feed.xml", *strays}
    assert not list(store.list("purges"))


@pytest.mark.parametrize("trouble", ["down", "refusing", "killed"])
def test_a_purge_that_did_not_happen_is_made_by_the_next_run(
    store, publish_weeks, stage_files, cloudflare, trouble
):
    staged = stage_files(WEEKS[1], after=publish_weeks(store, WEEKS[:1]))
    if trouble == "killed":
        dying = faulty(store, OLD_TABLE.__eq__, lambda do_it, path: (do_it(), kill(do_it, path)))
        with pytest.raises(Killed):
            publish(staged, dying, settings=cloudflare.settings)
    else:
        cloudflare.status, cloudflare.success = 503 if trouble == "down" else 200, False
        result = publish(staged, store, settings=cloudflare.settings)
        assert result.published and "Cloudflare" in result.unfinished[0] and "hunter2" not in str(result)
    assert store.stat(OLD_TABLE) is None and OLD_TABLE not in cloudflare.purged

    cloudflare.status, cloudflare.success = 200, True
    assert not publish(staged, store, settings=cloudflare.settings).unfinished
    assert OLD_TABLE in cloudflare.purged
