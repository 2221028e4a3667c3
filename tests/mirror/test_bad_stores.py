"""A broken or hostile store gives a message, no wrong bytes, and no harm in the folder or around it."""

import gzip
import json
import random
from hashlib import sha256

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from clinvar_gkm import ClinvarGkmError, show, sync
from clinvar_gkm.store import TransientError
from fixtures.laboratory import DAYS, UPGRADED

BUNDLE = "clinvar-gkm.json.gz"
pytestmark = pytest.mark.usefixtures("no_waits")


@pytest.fixture
def folder(publisher, tmp_path):
    """It holds the third week, and the store has the fourth."""
    sync(publisher.at(2), tmp_path / "lab/clinvar")
    publisher.at(3)
    return tmp_path / "lab/clinvar"


@pytest.fixture
def refused(publisher, folder, command):
    """The message of a sync that fails, and leaves the earlier copy as it was."""

    def run(store=publisher.folder):
        before = (folder / BUNDLE).read_bytes()
        message = command("sync", store, folder, fails=True).error
        assert (folder / BUNDLE).read_bytes() == before
        assert show(UPGRADED, folder).release == DAYS[2]
        assert len(list(folder.glob("copies/*"))) == 1
        assert list(folder.parent.iterdir()) == [folder]
        return message

    return run


def flip(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def without_fulls(publisher):
    for week in range(4):
        publisher.edit(lambda entry: entry.update(full=None), week)


def forge_delta(publisher, content):
    manifest = json.loads(publisher.path("delta_manifest").read_bytes())
    manifest["bundle"].update(sha256=sha256(content).hexdigest(), size=len(content))
    publisher.forge("delta", content)
    publisher.forge("delta_manifest", json.dumps(manifest).encode())


BROKEN_CHAINS = {
    "delta is damaged": lambda store: flip(store.path("delta")),
    "delta is gone": lambda store: store.path("delta").unlink(),
    "manifest is not JSON": lambda store: store.forge("delta_manifest", b"<html>"),
    "delta is not listed": lambda store: store.edit(lambda entry: entry.update(delta=None)),
    "other baseline": lambda store: store.edit(lambda entry: entry.update(baseline_content_sha256="0" * 64)),
    "delta of another week": lambda store: forge_delta(store, store.path("delta", 1).read_bytes()),
    "delta is a gzip bomb": lambda store: forge_delta(store, gzip.compress(b" " * 10_000_000)),
}


@pytest.mark.parametrize("damage", BROKEN_CHAINS.values(), ids=BROKEN_CHAINS)
def test_broken_chain_fails_alone_and_is_bypassed_by_a_full(damage, publisher, folder, refused):
    damage(publisher)
    full = publisher.entry()["full"]
    without_fulls(publisher)
    refused()
    publisher.edit(lambda entry: entry.update(full=full))
    assert sync(publisher.folder, folder).took_full
    assert (folder / BUNDLE).read_bytes() == publisher.path("full").read_bytes()


def test_full_of_another_week_is_not_accepted(publisher, refused):
    publisher.edit(lambda entry: entry.update(delta=None))
    publisher.forge("full", publisher.path("full", 0).read_bytes())
    assert "does not have the content that the index states" in refused()


@pytest.mark.parametrize("member", ["tables.variants", "change_tables.reclassifications"])
def test_damaged_table_is_neither_synced_nor_read(member, publisher, refused, command):
    flip(publisher.path(member))
    assert "should have" in refused()
    assert (
        "published size and hash" in command("history", "DEMO1", "--from", publisher.folder, fails=True).error
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda entry: entry["delta"].update(path="../../outside"),
        lambda entry: entry["delta"].update(path="/outside"),
        lambda entry: entry["delta"].update(sha256="../../../outside"),
        lambda entry: entry["tables"].update({"../../../../outside": entry["delta"]}),
        lambda entry: entry["change_tables"].update({"\x1b[2J\x9b": entry["delta"]}),
        lambda entry: entry.update(release="../../outside"),
        lambda entry: entry.update(release="2020-01-01"),
        lambda entry: entry.update(published_at="2020-01-01T00:00:00"),
    ],
)
def test_index_cannot_lead_out_of_the_folder_or_speak_to_the_terminal(change, publisher, refused):
    publisher.edit(change)
    message = refused()
    assert "is not a valid LineIndex" in message
    assert message.isprintable()


def test_manifest_cannot_name_a_file_elsewhere(publisher, refused):
    without_fulls(publisher)
    manifest = json.loads(publisher.path("delta_manifest").read_bytes())
    manifest["bundle"]["name"] = "../../mirror.json"
    publisher.forge("delta_manifest", json.dumps(manifest).encode())
    assert "must be a file name" in refused()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"<html>Sign in", "not a valid"),
        (b'{"format_version": 2}', "Upgrade"),
        (b"[" * 100_000, "not a valid"),
    ],
    ids=["page", "newer", "deep"],
)
def test_unreadable_index_is_named(content, cause, publisher, refused):
    (publisher.folder / "v1/1.2/index.json").write_bytes(content)
    assert cause in refused()


def test_file_longer_than_stated_is_cut_off(publisher, folder, refused, web_server):
    def answer(request):
        padding = b"\0" * 5_000_000 * request.path.endswith(".parquet")
        return 200, {}, (publisher.folder / request.path[1:]).read_bytes() + padding

    assert "larger than it should be" in refused(web_server(answer))
    assert not [path for path in folder.glob(".downloads/**/*") if path.is_file()]


def test_download_that_cannot_fit_is_not_begun(publisher, refused):
    publisher.edit(lambda entry: entry["tables"]["variants"].update(size=10**18, sha256="0" * 64))
    assert "bytes free, and the download needs" in refused()


def test_delta_cannot_swell_past_the_stated_sizes(publisher, refused, tmp_path):
    """Its records repeat, so they are small in one block, and large in the result, where each ends one."""
    from clinvar_gkm.bundle.blocks import block_ends
    from clinvar_gkm.bundle.writer import bundle_writer

    noise = random.Random(0).randbytes(8000).hex()
    lines = [f'    "key:{number:05}": {{"text":"{noise}"}}'.encode() for number in range(5000)]
    lines = [lines[end - 1] for end in block_ends(lines)]
    with bundle_writer(tmp_path / "delta", ends=lambda _: []) as writer:
        writer.add_lines("gene", lines)
    without_fulls(publisher)
    forge_delta(publisher, (tmp_path / "delta").read_bytes())
    assert "which its inputs cannot explain" in refused()


def test_interrupted_download_resumes_where_it_stopped(publisher, folder, web_server):
    table, starts, down = publisher.path("tables.scv"), [], True

    def answer(request):
        content = (publisher.folder / request.path[1:]).read_bytes()
        if not request.path.endswith("/scv.parquet"):
            return 200, {}, content
        starts.append(start := int(request.headers.get("Range", "bytes=0-")[6:-1]))
        if down:
            return (503, {}, b"") if start else (200, {"Content-Length": len(content)}, content[:1000])
        return 206, {"Content-Range": f"bytes {start}-{len(content) - 1}/{len(content)}"}, content[start:]

    url = web_server(answer)
    with pytest.raises(TransientError):
        sync(url, folder)
    assert show(UPGRADED, folder).release == DAYS[2]
    down = False
    starts.clear()
    sync(url, folder)
    assert starts == [1000]
    assert (folder / "tables/scv.parquet").read_bytes() == table.read_bytes()


@pytest.mark.parametrize("member", ["tables.variants", "change_tables.reclassifications"])
@pytest.mark.parametrize("is_parquet", [False, True])
@pytest.mark.parametrize("entry", ["101", "1-101000-C-T\n1-102000-C-T"])
def test_table_of_another_shape_gives_a_message(member, is_parquet, entry, publisher, command, tmp_path):
    publisher.at(3)
    pq.write_table(pa.table({"other": [1]}), tmp_path / "table")
    publisher.forge(member, (tmp_path / "table").read_bytes() if is_parquet else b"not Parquet")
    (tmp_path / "list").write_text(entry)
    assert (
        str(publisher.folder)
        in command("watch", tmp_path / "list", "--from", publisher.folder, fails=True).error
    )


def test_remote_tables_are_fetched_once_and_let_go_when_outdated(
    publisher, web_server, tmp_path, monkeypatch
):
    monkeypatch.setenv("CLINVAR_GKM_CACHE", str(tmp_path / "cache"))
    asked = []

    def answer(request):
        asked.append(request.path.rpartition("/")[2])
        return 200, {}, (publisher.folder / request.path[1:]).read_bytes()

    url = web_server(answer).replace("//", "//lab:hunter2@")
    for week in (0, 0, 1):
        publisher.at(week)
        assert show(UPGRADED, url).release == DAYS[week]
    assert (
        sorted(name for name in asked if name != "index.json")
        == ["submissions.parquet"] * 2 + ["variants.parquet"] * 2
    )
    [cached] = tmp_path.glob("cache/**/*-variants.parquet")
    flip(cached)
    assert show(UPGRADED, url) == show(UPGRADED, publisher.folder)
    sync(url, tmp_path / "clinvar")
    assert "hunter2" not in (tmp_path / "clinvar/mirror.json").read_text()


def test_folder_that_is_no_source_says_how_to_make_one(tmp_path):
    with pytest.raises(ClinvarGkmError, match="neither a synced folder nor a store"):
        show(UPGRADED, tmp_path)
