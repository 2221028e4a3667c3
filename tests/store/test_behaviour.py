"""What every back end must do, run on a folder, an S3 server and a GCS emulator."""

import hashlib
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.store import ConflictError, MissingError, WrongBytesError, open_store
from clinvar_gkm.store.errors import retried
from clinvar_gkm.store.writes import update

pytestmark = pytest.mark.usefixtures("no_waits")


def test_a_missing_file_is_not_an_empty_one(any_store):
    any_store.write("folder/empty", b"")
    assert any_store.read("folder/empty") == b""
    for path in ("absent", "folder", "folder/empty/below"):
        assert any_store.stat(path) is None
        with pytest.raises(MissingError):
            any_store.read(path)


def test_an_existing_file_is_never_overwritten_unasked(any_store):
    any_store.write("a", b"first")
    with pytest.raises(ConflictError):
        retried(lambda: any_store.write("a", b"other"))
    assert any_store.read("a") == b"first"


def test_a_stale_version_can_be_neither_replaced_nor_read(any_store, tmp_path):
    any_store.write("a", b"one")
    _, stale = any_store.read_with_version("a")
    any_store.write("a", b"two", replaces=stale)
    with pytest.raises(ConflictError):
        retried(lambda: any_store.write("a", b"six", replaces=stale))
    with pytest.raises(ConflictError):
        any_store.download("a", tmp_path / "out/a", size=3, version=stale)
    assert not list((tmp_path / "out").iterdir())
    any_store.download("a", tmp_path / "out/a", size=3, version=next(any_store.list()).version)
    assert (tmp_path / "out/a").read_bytes() == b"two"


def test_of_racing_creators_one_wins(any_store):
    def create(content):
        try:
            retried(lambda: any_store.write("a", content))
        except ConflictError:
            return None
        return content

    with ThreadPoolExecutor(6) as pool:
        winners = list(filter(None, pool.map(create, [b"%d" % number for number in range(6)])))
    assert winners == [any_store.read("a")]


def test_racing_updates_lose_no_change(any_store):
    def add(letter):
        update(any_store, "set", lambda old: bytes(sorted({*(old or b""), letter})))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, b"abcd"))
    assert any_store.read("set") == b"abcd"


def test_listing_a_folder_leaves_out_those_that_only_start_alike(any_store):
    paths = ["v1/1.2-r2/a", "v1/1.2/a b+é#?.vcf", "v1/1.2/deep/b"]
    for path in reversed(paths):
        any_store.write(path, path.encode())
    assert [file.path for file in any_store.list()] == paths
    assert list(any_store.list("v1/1.2")) == [any_store.stat(path) for path in paths[1:]]
    assert [file.size for file in any_store.list("v1/1.2/")] == [len(path.encode()) for path in paths[1:]]
    assert list(any_store.list("absent")) == []
    assert open_store(any_store.location + "/").read(paths[1]) == paths[1].encode()


def test_deleting_twice_is_no_error(any_store):
    any_store.write("folder/a", b"x")
    any_store.delete("folder/a")
    any_store.delete("folder/a")
    assert list(any_store.list()) == []


def test_a_stream_starts_at_any_offset(any_store):
    any_store.write("a", b"0123456789")
    assert [b"".join(any_store.stream("a", start)) for start in (7, 10)] == [b"789", b""]


def test_a_file_over_the_limit_is_not_read(any_store):
    any_store.write("a", b"x" * 11)
    with pytest.raises(WrongBytesError, match="larger"):
        any_store.read("a", limit=10)


@pytest.mark.parametrize("path", ["../a", "/etc/a", "a/../../b", "a\\b", "C:a", "", "a//b", "a\0"])
def test_a_path_cannot_lead_out_of_the_store(any_store, path):
    for action in (any_store.read, any_store.delete, lambda path: any_store.write(path, b"x")):
        with pytest.raises(ClinvarGkmError, match="not a plain path"):
            action(path)


@pytest.fixture
def large_file(tmp_path, monkeypatch):
    """Three parts' worth, with parts as small as S3 allows."""
    monkeypatch.setattr("clinvar_gkm.store.s3.PART_BYTES", 5 << 20)
    monkeypatch.setattr("clinvar_gkm.store.gcs.PIECE_BYTES", 5 << 20)
    (tmp_path / "large").write_bytes(random.Random(1).randbytes(11 << 20))
    return tmp_path / "large"


def test_a_file_of_several_parts_comes_back_whole(any_store, large_file, tmp_path):
    any_store.write("a", large_file)
    sha256 = hashlib.sha256(large_file.read_bytes()).hexdigest()
    any_store.download("a", tmp_path / "copy", size=11 << 20, sha256=sha256)
    assert (tmp_path / "copy").read_bytes() == large_file.read_bytes()


def test_a_multipart_upload_keeps_its_condition_and_cleans_up(s3_bucket, large_file):
    store = open_store(s3_bucket)
    store.write("a", b"first")
    with pytest.raises(ConflictError):
        retried(lambda: store.write("a", large_file))
    assert store.read("a") == b"first"
    assert not store.client.list_multipart_uploads(Bucket=store.bucket, Prefix="a").get("Uploads")


def test_uploads_are_as_r2_needs_them(s3_bucket, large_file):
    store, requests = open_store(s3_bucket), []
    store.client.meta.events.register("before-send.s3", lambda request, **_: requests.append(request))
    store.write("a", large_file)
    store.write("b", b"small")
    puts = [request.headers for request in requests if request.method == "PUT"]
    assert sorted(int(headers["Content-Length"]) for headers in puts) == [5, 1 << 20, 5 << 20, 5 << 20]
    assert all("Content-MD5" in headers and "checksum" not in str(headers).lower() for headers in puts)


def test_a_resumable_gcs_upload_carries_its_condition(gcs_bucket, large_file):
    """The emulator ignores this condition, so the request is what is checked."""
    store, urls = open_store(gcs_bucket), []
    store.bucket.client._http.hooks["response"].append(lambda response, **_: urls.append(response.url))
    store.write("a", large_file)
    assert any("uploadType=resumable" in url and "ifGenerationMatch=0" in url for url in urls)
