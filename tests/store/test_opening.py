import os
import subprocess
import sys

import pytest

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.store import MissingError, open_store
from clinvar_gkm.store.index import read_line
from fixtures.stores import free_port


def test_reading_a_folder_imports_no_heavy_library(tmp_path):
    script = (
        "import sys; from clinvar_gkm.store import open_store, index; index.read_root(open_store('.'));"
        "print({'boto3', 'httpx', 'prefect', 'google.cloud', 'pyarrow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "set()\n"


@pytest.mark.parametrize("location", ["", "ftp://user:hunter2@host/x", "s3://", "r2://bucket", __file__])
def test_what_is_no_store_is_refused_without_echoing_a_password(location):
    with pytest.raises(ClinvarGkmError, match="store") as error:
        open_store(location)
    assert "hunter2" not in str(error.value)


def test_a_mistyped_folder_is_named_and_not_created(tmp_path):
    with pytest.raises(MissingError, match="typo is not a store"):
        read_line(open_store(tmp_path / "typo"))
    assert not (tmp_path / "typo").exists()


def test_a_named_pipe_does_not_hang_a_reader(tmp_path):
    os.mkfifo(tmp_path / "index.json")
    with pytest.raises(MissingError):
        open_store(tmp_path).read("index.json")


@pytest.mark.parametrize("bucket", ["s3_bucket", "gcs_bucket"])
def test_a_mistyped_bucket_is_not_taken_for_an_empty_store(request, bucket):
    with pytest.raises(ClinvarGkmError, match=r"no bucket named .*-typo"):
        read_line(open_store(request.getfixturevalue(bucket) + "-typo"))


def test_a_mistyped_gcs_bucket_is_named_on_writing(gcs_bucket):
    with pytest.raises(ClinvarGkmError, match="-typo"):
        open_store(gcs_bucket + "-typo").write("a", b"x")


def test_wrong_keys_are_named_as_the_cause_and_not_shown(s3_bucket, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
    with pytest.raises(ClinvarGkmError, match="credentials") as error:
        open_store(s3_bucket).read("a")
    assert "hunter2" not in str(error.value)


def test_a_web_store_is_read_with_its_password_and_never_shows_it(web_server, no_waits):
    def answer(request):
        allowed = request.headers["Authorization"] and request.path == "/my%20data/a%23b"
        return (200, {"ETag": '"1"'}, b"text") if allowed else (404, {}, b"")

    address = web_server(answer)
    store = open_store(address.replace("//", "//user:hunter2@") + "/my%20data/index.html")
    assert store.location == f"{address}/my%20data"
    assert store.read_with_version("a#b") == (b"text", '"1"')
    assert store.stat("absent") is None
    closed = open_store(f"http://user:hunter2@127.0.0.1:{free_port()}")
    for action in (lambda: store.read("absent"), lambda: store.write("a", b""), lambda: closed.read("a")):
        with pytest.raises(ClinvarGkmError, match=r"127\.0\.0\.1") as error:
            action()
        assert "hunter2" not in str(error.value)
