import tempfile
from contextlib import nullcontext
from dataclasses import replace

import pytest

from fixtures.vcfs import publish_weeks, write_files


@pytest.fixture(scope="session")
def clinvar(tmp_path_factory):
    """The demo's two weeks, and a third in which only variation 90000001 changes: it becomes benign."""
    from clinvar_gkm.sample.model import Scv
    from clinvar_gkm.sample.weeks import WEEKS

    third = [
        replace(each, scvs=(Scv(900000001, "Benign", version=3),), says=())
        if each.number == 90000001
        else each
        for each in WEEKS["2026-01-11"]
    ]
    return publish_weeks({**WEEKS, "2026-01-18": third}, tmp_path_factory.mktemp("clinvar"))


@pytest.fixture(scope="session")
def bcftools_processes():
    from clinvar_gkm.workers import local_workers

    with local_workers(2, 0) as workers:
        yield workers


@pytest.fixture(autouse=True)
def shared_workers(bcftools_processes, monkeypatch):
    """Starting them for each query would take most of these tests' time. Commands start their own."""
    monkeypatch.setattr(
        "clinvar_gkm.cohort.bcftools.local_workers", lambda *_: nullcontext(bcftools_processes)
    )


@pytest.fixture
def s3_bucket(s3_bucket, monkeypatch):
    """Each new session of boto3 reads its description of S3 again."""
    import boto3

    session = boto3.Session()
    monkeypatch.setattr(boto3, "Session", lambda: session)
    return s3_bucket


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """The folder for temporary files, of this process and of commands."""
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


@pytest.fixture
def indexed(tmp_path):
    """Call it with files by path to get an indexed cohort, by default in a folder."""
    from clinvar_gkm.cohort.index import index_cohort

    def make(files, location=tmp_path / "lab"):
        assert index_cohort(write_files(location, files)).problems == []
        return location

    return make


@pytest.fixture
def ask(clinvar, tmp_path):
    from clinvar_gkm.cohort.query import Query
    from clinvar_gkm.cohort.run import query_cohort

    def run(cohort, source=clinvar, **members):
        return query_cohort(cohort, Query(**members), source, tmp_path / "answer/out.vcf.gz")

    return run


@pytest.fixture
def downloads(monkeypatch):
    """The paths of the VCF files that this process has asked an S3 server for."""
    from clinvar_gkm.store.s3 import S3Store

    paths, stream = [], S3Store.stream

    def recorded(self, path, *arguments, **options):
        paths.extend([path] if ".vcf" in path else [])
        return stream(self, path, *arguments, **options)

    monkeypatch.setattr(S3Store, "stream", recorded)
    return paths
