"""The commands and the weekly flow, on a real Prefect server that must learn nothing private."""

import json
import re
import sqlite3
from contextlib import closing
from datetime import date

import pytest
from typer.testing import CliRunner

from clinvar_gkm.cli import app
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.store import open_store
from fixtures.vcfs import carriers_in, vcf_text, write_files

# Every sample's name, and every file's, has this in it.
PRIVATE = "Patient"
FILES = {
    "PatientA.vcf": vcf_text(["1 1000101 C T 0|1", "1 1000202 G A 1|1"], samples=["PatientA"]),
    "PatientB.vcf": vcf_text(["1 1000101 C T 1|1"], samples=["PatientB"]),
    "PatientC.vcf": vcf_text(["1 1000101 C T 0|7"], samples=["PatientC"]),
}
SECOND, THIRD = date(2026, 1, 11), date(2026, 1, 18)


def invoke(*arguments):
    return CliRunner().invoke(app, ["cohort", *map(str, arguments)], catch_exceptions=False).stdout


@pytest.fixture
def told_to_prefect(prefect_api, prefect_server, caplog):
    """Gives each row of the server's database once it holds this text, having checked them and the logs."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker
    from tenacity import retry, stop_after_delay, wait_fixed

    @retry(stop=stop_after_delay(60), wait=wait_fixed(0.2), reraise=True)
    def dump(*expected):
        with closing(sqlite3.connect(f"{prefect_server['PREFECT_HOME']}/prefect.db")) as database:
            text = "\n".join(database.iterdump())
        for table, words in expected:
            assert re.search(f'(?m)^INSERT INTO "{table}".*{words}', text)
        return text

    def check(*expected):
        for worker in (APILogWorker, EventsWorker):
            worker.drain_all(timeout=30)
        for text in (dump(*expected), caplog.text):
            assert re.findall(rf".{{0,80}}(?:{PRIVATE}[A-Z]|[01]\|[17]|1000101-C)", text) == []

    return check


def test_the_commands_answer_and_tell_prefect_only_counts(
    cli, clinvar, told_to_prefect, prefect_server, temporary, tmp_path, monkeypatch
):
    cohort, output = write_files(tmp_path / "lab", FILES), tmp_path / "PatientA.vcf.gz"
    said = invoke("index", cohort)
    assert "Usable files: 2. Samples: 2. Rows: 3." in said and "Not usable: PatientC.vcf, line 9" in said

    (tmp_path / "samples.csv").write_text("sample,age\nPatientA,50\nPatientB,30\n")
    query = "query", cohort, "--from", clinvar, "--sample-table", tmp_path / "samples.csv", "-o", output
    said = cli("cohort", *query, "--filter", "age>40", "--changed-since", SECOND, env=prefect_server).stdout
    assert "after 2026-01-11, up to and including 2026-01-18" in said and "Not searched: PatientC.vcf" in said
    assert carriers_in(tmp_path / "PatientA.carriers.tsv", "sample", "genotype", "before", "after") == [
        ("PatientA", "0|1", "Pathogenic", "Benign")
    ]
    said = invoke(*query, "-s", "PatientB", "--classification", "conflicting")
    assert "No row matches" in said and "No sample carries" in said

    def fail(*_):
        raise ClinvarGkmError("PatientA has 0|1")

    monkeypatch.setattr("clinvar_gkm.cohort.run.combine", fail)
    with pytest.raises(ClinvarGkmError, match="PatientA has"):
        invoke(*query)
    told_to_prefect(
        ("artifact", "files searched"), ("log", "Files to search"), ("events", "Failed.*withheld")
    )
    assert list(temporary.glob(".clinvar-gkm*")) == []


def test_a_dry_run_prints_the_plan_with_no_download_and_no_server(
    clinvar, s3_bucket, indexed, downloads, tmp_path, monkeypatch
):
    cohort = indexed({name: FILES[name] for name in ("PatientA.vcf", "PatientB.vcf")}, s3_bucket)
    (tmp_path / "saved.yaml").write_text("genes: DEMO1\nsamples: PatientB\n")
    monkeypatch.delattr("clinvar_gkm.flows.server.prefect_server")
    downloads.clear()
    query = "query", cohort, "--from", clinvar, "--query", tmp_path / "saved.yaml", "--dry-run"
    said = invoke(*query, "-s", "PatientA,PatientB")
    assert (
        "DEMO1: 1:1000101-1001010" in said and "Files to download: 2 of 2" in said and "subset, merge" in said
    )
    assert [each["file"] for each in json.loads(invoke(*query, "--json"))["files"]] == ["PatientB.vcf"]
    assert downloads == []


def test_each_weeks_table_reaches_the_laboratorys_store_once(
    clinvar, s3_bucket, told_to_prefect, tmp_path, monkeypatch
):
    from clinvar_gkm.flows.cohort import cohort_weekly

    saved, lab = tmp_path / "watched.yaml", open_store(write_files(s3_bucket, FILES))
    for name, value in {"STORE": clinvar, "COHORT_STORE": s3_bucket, "COHORT_QUERY": saved}.items():
        monkeypatch.setenv(f"CLINVAR_GKM_{name}", str(value))
    published = list(open_store(clinvar).list())

    saved.write_text("samples: [PatientA, PatientX]\n")
    with pytest.raises(ClinvarGkmError, match=r"withheld.*carriers/watched/failure\.txt"):
        cohort_weekly(release=SECOND)
    assert b"No usable file has the sample 'PatientX'" in lab.read("carriers/watched/failure.txt")

    # The event of the third week is lost, and that of the second comes twice.
    saved.write_text("samples: [PatientA]\nclassifications: pathogenic\n")
    assert cohort_weekly(release=SECOND) == [SECOND, THIRD]
    assert cohort_weekly(release=SECOND) == []
    tables = {}
    for file in lab.list("carriers/watched"):
        (path := tmp_path / file.path.rpartition("/")[2]).write_bytes(lab.read(file.path))
        if path.suffix != ".json":
            tables[path.name] = carriers_in(path, "sample", "variation_id", "after")
    assert tables == {
        "2026-01-11.carriers.tsv": [
            ("PatientA", "90000001", "Pathogenic"),
            ("PatientA", "90000002", "Conflicting classifications of pathogenicity"),
        ],
        "2026-01-18.carriers.tsv": [("PatientA", "90000001", "Benign")],
    }
    assert "PatientC.vcf" in json.loads((tmp_path / "2026-01-18.json").read_text())["notes"][0]
    assert list(open_store(clinvar).list()) == published
    told_to_prefect(
        ("log", "table of release 2026-01-18"), ("events", "failure.txt"), ("events", "deliver-carriers")
    )


def test_late_lost_and_early_events_each_get_the_right_releases(clinvar, tmp_path):
    from clinvar_gkm.cohort.weekly import Weekly
    from clinvar_gkm.store import TransientError

    weekly = Weekly(str(clinvar), str(tmp_path), tmp_path / "q.yaml")
    assert weekly.due(None) == weekly.due(THIRD) == [THIRD]
    write_files(tmp_path, {f"carriers/q/{THIRD}.carriers.tsv": ""})
    assert (weekly.due(None), weekly.due(SECOND), weekly.due(date(2026, 1, 4))) == ([], [SECOND], [])
    with pytest.raises(TransientError, match="2026-01-25 was announced"):
        weekly.due(date(2026, 1, 25))
    with pytest.raises(ClinvarGkmError, match="store of ClinVar releases"):
        Weekly(str(clinvar), str(tmp_path), tmp_path / "q.yaml", results=f"{clinvar}/ours")
