import hashlib
import random
import threading
import time
from collections import namedtuple

import pytest
from pyftpdlib.handlers import FTPHandler

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.inputs.listing import NothingOfferedError
from clinvar_gkm.store import open_store
from fixtures.providers import busy, cut, error_page, stored_bytes, unharmed

OLD, NEW = random.Random(1).randbytes(300_000), random.Random(2).randbytes(300_000)


def file(location, **fields):
    return {"source": {"type": "file", "location": location, **fields}}


def newest(folder, pattern, **fields):
    return {"source": {"type": "newest", "folder": folder, "pattern": pattern, **fields}}


@pytest.mark.parametrize("protocol", ["path", "http", "ftp", "s3", "gcs"])
def test_newest_name_is_chosen_by_number_and_lends_its_value(
    protocol, request, provider, take_steps, snapshots
):
    for name, content in {"v9.bin": OLD, "v10.bin": NEW, "v11.bin.tmp": b"x", "notes 10.txt": b"ten"}.items():
        provider.put(f"data/{name}", content, md5=True)
    base = {"path": "provider", "http": provider.url}.get(protocol)
    if protocol == "ftp":
        base = request.getfixturevalue("ftp_server")(provider.root)
    elif base is None:
        base = request.getfixturevalue(f"{protocol}_bucket")
        for path in provider.root.glob("data/*"):
            open_store(base).write(f"data/{path.name}", path)
    taken = take_steps(
        notes=file(f"{base}/data/notes ${{data.number}}.txt"),
        data=newest(f"{base}/data", r"v(?P<number>\d+)\.bin", md5_suffix=".md5"),
    ).inputs
    assert [stored_bytes(snapshots, taken[name].raw) for name in ("data", "notes")] == [NEW, b"ten"]
    assert (taken["data"].raw.size, taken["data"].md5) == (len(NEW), hashlib.md5(NEW).hexdigest())
    assert taken["data"].origin.endswith("/data/v10.bin")


def test_cut_download_resumes_in_the_next_run(provider, take_steps, snapshots):
    step = file(provider.put("a.bin", OLD), md5_suffix=".md5")
    provider.put("a.bin", OLD, md5=True)
    provider.faults["a.bin"] = [unharmed, unharmed] + [cut] * 5
    with pytest.raises(ClinvarGkmError, match="Input 'a': The connection"):
        take_steps(a=step)
    assert not list(snapshots.store.list())
    assert stored_bytes(snapshots, take_steps(a=step).inputs["a"].raw) == OLD
    assert provider.requests[-1] == ("a.bin", "bytes=290625-")


def test_cut_ftp_transfer_resumes(provider, ftp_server, take_steps, snapshots):
    provider.put("a.bin", OLD)
    offsets = []

    class Cutting(FTPHandler):
        def ftp_RETR(self, path):
            offsets.append(self._restart_position)
            return super().ftp_RETR(path) if len(offsets) > 1 else self.push_dtp_data(OLD[:1000], cmd="RETR")

    taken = take_steps(a=file(f"{ftp_server(provider.root, Cutting)}/a.bin"))
    assert (stored_bytes(snapshots, taken.inputs["a"].raw), offsets) == (OLD, [0, 1000])


def test_wrong_checksum_stores_nothing(provider, take_steps, snapshots):
    provider.put("a.bin", OLD, md5=True)
    with pytest.raises(ClinvarGkmError, match=f"a.bin has the md5 {hashlib.md5(NEW).hexdigest()}"):
        take_steps(a=file(provider.put("a.bin", NEW), md5_suffix=".md5"))
    assert not list(snapshots.store.list())


@pytest.mark.parametrize("fields", [{}, {"md5_suffix": ".md5"}])
def test_file_replaced_midway_is_not_spliced(fields, provider, take_steps, snapshots):
    def replace(answer):
        provider.put("a.bin", NEW, md5=True)
        return cut(answer)

    url = provider.put("a.bin", OLD, md5=True)
    provider.faults["a.bin"] = [unharmed, unharmed, replace]
    assert stored_bytes(snapshots, take_steps(a=file(url, **fields)).inputs["a"].raw) == NEW


def test_retry_after_is_obeyed(provider, take_steps):
    provider.faults["a.bin"] = [unharmed, unharmed, busy]
    start = time.monotonic()
    assert take_steps(a=file(provider.put("a.bin", OLD))).inputs["a"].raw.size == len(OLD)
    assert time.monotonic() - start >= 1


@pytest.mark.parametrize(
    ("path", "cause"),
    [("d/a.bin", "is a web page"), ("d/a.bin.md5", "does not hold an MD5"), ("d/", "not a folder listing")],
)
def test_error_page_with_status_200_is_not_taken_for_data(path, cause, provider, take_steps):
    provider.put("d/a.bin", OLD, md5=True)
    provider.faults[path] = [error_page] * 20
    with pytest.raises(ClinvarGkmError, match=cause) as raised:
        take_steps(a=newest(f"{provider.url}/d", "a.bin", md5_suffix=".md5"))
    assert not isinstance(raised.value, NothingOfferedError)


def test_file_whose_md5_is_known_is_not_downloaded_again(provider, take_steps):
    step = file(provider.put("a.bin", OLD, md5=True), md5_suffix=".md5")
    first = take_steps(a=step)
    provider.faults["a.bin"] = [cut] * 20
    assert take_steps(a=step) == first


def test_missing_source_stops_the_take_before_any_download(provider, take_steps, snapshots):
    with pytest.raises(ClinvarGkmError, match=r"Input 'b': .*gone answered 404"):
        take_steps(a=file(provider.put("a.bin", OLD)), b=file(f"{provider.url}/gone"))
    assert not list(snapshots.store.list())


def test_secrets_reach_the_provider_and_not_the_manifest(web_server, take_steps, monkeypatch):
    monkeypatch.setenv("SHEET_TOKEN", "hush1")
    url = web_server(lambda request: (200 if request.headers["X-Key"] == "hush1" else 403, {}, b"a,b\n1,2\n"))
    address = url.replace("//", "//me:hush2@") + "/export?format=csv&signature=hush3"
    snapshot = take_steps(
        a=file(address, headers={"X-Key": "${env:SHEET_TOKEN}"}) | {"convert": {"type": "table"}}
    )
    assert (snapshot.inputs["a"].origin, snapshot.inputs["a"].records) == (f"{url}/export?format=csv", 1)
    assert b"hush" not in snapshot.to_bytes()


def test_download_that_cannot_fit_is_refused_at_once(provider, take_steps, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: namedtuple("Usage", "free")(1000))
    with pytest.raises(ClinvarGkmError, match=r"1.0 kB free.*inputs prune"):
        take_steps(a=file(provider.put("a.bin", OLD)))


def test_error_text_is_not_stored_as_a_gzip_file(provider, take_steps):
    with pytest.raises(ClinvarGkmError, match=r"is not gzip.*quota exceeded"):
        take_steps(a=file(provider.put("genome.fna.gz", b"quota exceeded")))


def test_failed_step_stops_the_others(provider, web_server, take_steps, snapshots):
    def late(request):
        time.sleep(0.5)
        return 200, {}, OLD

    wrong = file(provider.put("b.bin", NEW), md5="0" * 32)
    with pytest.raises(ClinvarGkmError, match="Input 'b'"):
        take_steps(a=file(f"{web_server(late)}/a.bin"), b=wrong)
    assert not list(snapshots.store.list())


def test_steps_run_side_by_side(web_server, take_steps):
    both = threading.Barrier(2, timeout=20)

    def answer(request):
        both.wait()
        return 200, {}, b"[1]"

    step = {"source": {"type": "rest", "url": web_server(answer), "paging": "link"}}
    assert [each.records for each in take_steps(a=step, b=step).inputs.values()] == [1, 1]
