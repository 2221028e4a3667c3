import hashlib
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clinvar_gkm.store import TransientError, WrongBytesError, open_store
from clinvar_gkm.store.download import download

pytestmark = pytest.mark.usefixtures("no_waits")
DATA = random.Random(1).randbytes(1000)
EXPECTED = {"size": len(DATA), "sha256": hashlib.sha256(DATA).hexdigest()}


def source(data=DATA, cuts=(), starts=None):
    """Each fetch in turn breaks off after the next of `cuts` bytes."""
    cuts = list(cuts)

    def fetch(start):
        if starts is not None:
            starts.append(start)
        if cuts:
            yield data[start : start + cuts.pop(0)]
            raise TransientError("cut")
        yield data[start:]

    return fetch


@settings(max_examples=30)
@given(cuts=st.lists(st.integers(0, 1000), max_size=4), known=st.sampled_from([EXPECTED, {}]))
def test_cuts_anywhere_change_neither_bytes_nor_progress(tmp_path, cuts, known):
    steps = []
    result = download(source(cuts=cuts), tmp_path / "a", source="a", advance=steps.append, **known)
    assert (tmp_path / "a").read_bytes() == DATA
    assert (result.size, result.sha256, sum(steps)) == (1000, EXPECTED["sha256"], 1000)
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


def interrupt(target, data=DATA, **known):
    with pytest.raises(TransientError):
        download(source(data, cuts=[400]), target, source="a", attempts=1, **known)
    assert not target.exists()


def test_a_later_run_fetches_only_the_rest(tmp_path):
    interrupt(tmp_path / "a", **EXPECTED)
    starts = []
    download(source(starts=starts), tmp_path / "a", source="a", **EXPECTED)
    assert starts == [400] and (tmp_path / "a").read_bytes() == DATA


def test_a_damaged_partial_file_does_not_fail_the_next_run(tmp_path):
    interrupt(tmp_path / "a", DATA[::-1], **EXPECTED)
    download(source(), tmp_path / "a", source="a", **EXPECTED)
    assert (tmp_path / "a").read_bytes() == DATA


@pytest.mark.parametrize(("before", "after"), [("1", "2"), (None, None)])
def test_pieces_of_two_versions_are_never_joined(tmp_path, before, after):
    interrupt(tmp_path / "a", DATA[::-1], size=1000, version=before)
    download(source(), tmp_path / "a", source="a", size=1000, version=after)
    assert (tmp_path / "a").read_bytes() == DATA
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


def test_a_long_transfer_outlasts_more_cuts_than_there_are_attempts(tmp_path):
    data = bytes(8 << 20)
    download(source(data, cuts=[1 << 20] * 7), tmp_path / "a", source="a", version="1", attempts=2)
    assert (tmp_path / "a").stat().st_size == len(data)


@pytest.mark.parametrize(
    ("data", "known", "message"),
    [
        (DATA[::-1], EXPECTED, "sha256"),
        (DATA[:-1], EXPECTED, "999 bytes"),
        (DATA + b"x", EXPECTED, "larger"),
        (DATA, {"md5": "0" * 32}, "md5"),
    ],
)
def test_wrong_bytes_leave_the_earlier_file_and_nothing_else(tmp_path, data, known, message):
    (tmp_path / "a").write_bytes(b"earlier")
    with pytest.raises(WrongBytesError, match=message):
        download(source(data), tmp_path / "a", source="a", **known)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]


def test_an_endless_source_cannot_fill_the_disk(tmp_path):
    def endless(start):
        while True:
            yield DATA

    written = []
    with pytest.raises(WrongBytesError, match="larger"):
        download(endless, tmp_path / "a", source="a", size=2500, advance=written.append)
    assert sum(written) <= 2500


def test_downloads_to_one_target_do_not_mix(tmp_path):
    def trickle(start):
        yield from (DATA[offset : offset + 1] for offset in range(start, len(DATA)))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: download(trickle, tmp_path / "a", source="a", **EXPECTED), range(4)))
    assert (tmp_path / "a").read_bytes() == DATA


@pytest.mark.parametrize("knows_ranges", [True, False])
def test_a_cut_web_download_resumes(web_server, tmp_path, knows_ranges):
    ranges = []

    def answer(request):
        ranges.append(request.headers["Range"])
        if len(ranges) == 1:
            return 200, {"Content-Length": 1000}, DATA[:400]
        if len(ranges) == 2:
            return 429, {"Retry-After": 0}, b"later"
        return (206, {"Content-Range": "bytes 400-999/1000"}, DATA[400:]) if knows_ranges else (200, {}, DATA)

    open_store(web_server(answer)).download("a", tmp_path / "a", **EXPECTED)
    assert ranges == [None, "bytes=400-", "bytes=400-"]
    assert (tmp_path / "a").read_bytes() == DATA
