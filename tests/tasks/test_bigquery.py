import io
import platform
import shutil
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from clinvar_gkm.deltas.change_log import CHANGE_LOG_SCHEMA
from clinvar_gkm.tasks.bigquery import load_bigquery
from google.auth.credentials import AnonymousCredentials
from google.cloud import bigquery
from prefect_gcp import GcpCredentials

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.publishing import publish, switch_line
from clinvar_gkm.store import open_store
from fixtures.stores import free_port, running, server_program


@pytest.fixture
def anonymous(monkeypatch):
    monkeypatch.setattr(
        GcpCredentials, "get_credentials_from_service_account", lambda _: AnonymousCredentials()
    )


@pytest.fixture
def credentials_block(prefect_api, anonymous, monkeypatch):
    GcpCredentials(project="from-block").save("google", overwrite=True)
    monkeypatch.setenv("CLINVAR_GKM_GCP_CREDENTIALS_BLOCK", "google")


@pytest.fixture
def stated_schemas(monkeypatch):
    """BigQuery takes a new table's schema from the Parquet file. The emulator has to be told it."""
    load = bigquery.Client.load_table_from_file

    def load_with_schema(client, source, table, job_config):
        job_config.schema = [
            bigquery.SchemaField(
                field.name,
                "DATE" if pa.types.is_date(field.type) else "STRING",
                "REPEATED" if pa.types.is_list(field.type) else "NULLABLE",
            )
            for field in pq.read_schema(source.name)
        ]
        return load(client, source, table, job_config=job_config)

    monkeypatch.setattr(bigquery.Client, "load_table_from_file", load_with_schema)


@pytest.fixture
def client(tmp_path, monkeypatch, stated_schemas):
    program, port = Path(server_program("bqemulator")).resolve(), free_port()
    # Unless DuckDB finds this extension in the home folder, the emulator tries to download it.
    [extension] = program.parents[1].glob("lib/*/site-packages/duckdb_ext*/**/spatial.duckdb_extension")
    system = f"linux_{'amd64' if platform.machine() == 'x86_64' else 'arm64'}"
    (folder := tmp_path / ".duckdb/extensions" / extension.parent.name / system).mkdir(parents=True)
    shutil.copy(extension, folder)
    options = f"--rest-host 127.0.0.1 --rest-port {port} --grpc-host 127.0.0.1 --grpc-port {free_port()}"
    env = {"HOME": str(tmp_path), "TMPDIR": str(tmp_path), "BQEMU_ENABLE_FORMAT_EXTENSIONS": "false"}
    url = f"http://127.0.0.1:{port}"
    monkeypatch.setenv("BIGQUERY_EMULATOR_HOST", url)
    with running(
        [program, "start", *options.split(), "--project", "from-block"], f"{url}/healthz", tmp_path, env
    ):
        yield bigquery.Client("from-block", AnonymousCredentials())


def parquet(row, schema=None):
    pq.write_table(pa.Table.from_pylist([row], schema), buffer := io.BytesIO())
    return buffer.getvalue()


def test_loading_again_adds_nothing_and_a_backfill_replaces_history(
    client, credentials_block, stage_files, tmp_path
):
    store = open_store(tmp_path / "store")

    def release(day, after, key, line="v1/1.2"):
        day = date(2025, 1, day)
        files = {f"parquet/{day}/variants.parquet": parquet({"id": key})}
        if after:
            row = {"section": "scv", "pk": key, "compare_release": day, "changed_fields": ["name"]}
            files[f"changes/{day}/gkm_change_log.parquet"] = parquet(row, CHANGE_LOG_SCHEMA)
        staged = stage_files(day, after=after, files=files, line=line)
        publish(staged, store, backfill=line != "v1/1.2")
        return staged

    def load():
        return len(load_bigquery.fn(store.location, "clinvar"))

    def column(query):
        return sorted(row[0] for row in client.query(query).result())

    second = release(13, release(6, None, "a"), "b")
    assert load() == 2
    release(27, release(20, second, "c"), "d")
    assert (load(), load()) == (3, 0)
    assert column("SELECT id FROM clinvar.variants") == ["d"]
    assert column("SELECT pk FROM clinvar.gkm_change_log") == ["b", "c", "d"]

    release(27, release(20, None, "x", "v1/1.2-r2"), "y", "v1/1.2-r2")
    switch_line(store, "v1/1.2-r2")
    load()
    assert (
        column("SELECT id FROM clinvar.variants") == column("SELECT pk FROM clinvar.gkm_change_log") == ["y"]
    )
    assert {table.table_id for table in client.list_tables("clinvar")} == {"variants", "gkm_change_log"}


def test_without_a_dataset_nothing_is_loaded(tmp_path):
    assert load_bigquery.fn(str(tmp_path)) == []


def test_a_gcs_store_uses_the_named_credentials_block(gcs_bucket, credentials_block, monkeypatch):
    store = open_store(gcs_bucket)
    store.write("a", b"text")
    assert (store.bucket.client.project, store.read("a")) == ("from-block", b"text")
    monkeypatch.setenv("CLINVAR_GKM_GCP_CREDENTIALS_BLOCK", "mistyped")
    with pytest.raises(ClinvarGkmError, match="'mistyped' could not be loaded"):
        open_store(gcs_bucket)
