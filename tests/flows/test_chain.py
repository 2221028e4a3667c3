"""From a deployment's run to a laboratory's digest, on a real Prefect server, worker and S3 server."""

import base64
import json
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from clinvar_gkm.flows import serving
from prefect import resume_flow_run
from prefect.workers.process import ProcessWorker
from standardwebhooks import Webhook

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.publishing import head_of
from clinvar_gkm.store import open_store
from fixtures.built import rcv_xml
from fixtures.maintainer import ask_prefect, deployments_on, eventually, run_that_is, runs_of, start_run
from fixtures.stores import S3_SECRET, running

ONE, TWO = "2026-01-04", "2026-01-11"
SIGNING_KEY = base64.b64encode(b"a signing key for tests only").decode()
URL_TOKEN, NCBI_KEY = "token-in-the-webhooks-address", "key-for-ncbi"
PREFECT = [sys.executable, "-m", "prefect"]


@pytest.fixture
def deploy(prefect_api, tmp_path):
    def run(*options):
        command = [*PREFECT, "--no-prompt", "deploy", "--prefect-file", serving.DEFINITION, *options]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return deployments_on(prefect_api)

    template = ProcessWorker.get_default_base_job_template()
    ask_prefect(prefect_api, "work_pools/", name="clinvar-gkm", type="process", base_job_template=template)
    yield run
    for each in deployments_on(prefect_api).values():
        httpx.delete(f"{prefect_api}/deployments/{each['id']}", timeout=60)


def test_a_deployments_run_reaches_the_laboratory_only_through_approval(
    maintainer, deploy, ncbi, s3_bucket, web_server, prefect_server, tmp_path, monkeypatch
):
    api, store, hooks = maintainer.api, open_store(s3_bucket), []
    endpoint = web_server(lambda request: hooks.append(request) or (204, {}, b""))
    (tmp_path / "watched.txt").write_text("VCV000000001\n")
    for name, value in {
        "STORE": s3_bucket,
        # It passes through a template on its way from the event to the parameter.
        "STAGING": tmp_path / "R&D's staging",
        "WEBHOOKS__LAB__URL": f"{endpoint}/{URL_TOKEN}",
        "WEBHOOKS__LAB__SECRET": f"whsec_{SIGNING_KEY}",
        "NCBI_API_KEY": NCBI_KEY,
        "CONSUMER_FOLDER": tmp_path / "mirror",
        "CONSUMER_WATCH": tmp_path / "watched.txt",
    }.items():
        monkeypatch.setenv(f"CLINVAR_GKM_{name}", str(value))

    assert {name.split("/")[1] for name in deploy("--name", "*/maintainer")} == {"maintainer"}
    with pytest.raises(ClinvarGkmError, match="already deployed to the work pool clinvar-gkm"):
        serving.check_not_deployed(serving.deployments_of(["maintainer"]))
    maintainer("release", maintainer.xml(ONE, "Uncertain significance"), "--yes")
    deployments = deploy("--name", "*/laboratory", "--pool", "clinvar-gkm")
    for each in deployments.values():
        # Whatever the time of day, only this test starts runs.
        ask_prefect(api, f"deployments/{each['id']}/pause_deployment")
    weekly, publish, consumer = (
        deployments[name]
        for name in ("weekly-release/maintainer", "publish/maintainer", "consumer/laboratory")
    )
    ncbi.release(TWO, maintainer.xml(TWO, "Pathogenic"), rcv_xml({100: [1]}, TWO).encode())

    worker = [*PREFECT, "worker", "start", "--pool", "clinvar-gkm", "--install-policy", "never"]
    brisk = {"PREFECT_WORKER_QUERY_SECONDS": "1", "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "INFO"}
    log = tmp_path / "server.log"
    with running(worker, f"{api}/health", tmp_path, brisk):
        start_run(api, weekly)
        run_that_is("Completed", api, weekly, log)
        waiting = run_that_is("Suspended", api, publish, log)
        assert str(head_of(store).newest.release) == ONE and len(hooks) == 1
        form = waiting["state"]["state_details"]["run_input_keyset"]["description"]
        address = f"{api}/flow_runs/{waiting['id']}/input/{form}"
        shown = eventually(lambda: (reply := httpx.get(address, timeout=60)).is_success and reply.text)
        assert f"Publish release {TWO} to {s3_bucket}?" in shown and "report.html" in shown

        resume_flow_run(waiting["id"], run_input={"approve": True})
        run_that_is("Completed", api, publish, log)
        assert run_that_is("Completed", api, consumer, log)["parameters"]["release"] == TWO
    assert len(runs_of(api, publish)) == 1

    newest = head_of(store).newest
    event = Webhook(SIGNING_KEY).verify(hooks[1].body, dict(hooks[1].headers))["data"]
    assert (event["id"], event["release"], event["baseline_release"]) == (str(newest.id), TWO, ONE)
    assert (tmp_path / "mirror/clinvar-gkm.json.gz").read_bytes() == store.read(newest.full.path)
    [digest] = (tmp_path / "mirror").rglob(f"*{TWO}*.tsv")
    assert "Uncertain significance\tPathogenic" in digest.read_text()

    # The server's database holds every log line, parameter, artifact and event.
    database = b"".join(
        path.read_bytes() for path in Path(prefect_server["PREFECT_HOME"]).glob("prefect.db*")
    )
    assert b"Told webhook lab" in database and "Told webhook lab" in log.read_text()
    everything = [
        database,
        *(store.read(file.path) for file in store.list()),
        *(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()),
        json.dumps(event).encode(),
    ]
    for secret in (S3_SECRET, SIGNING_KEY, URL_TOKEN, NCBI_KEY):
        assert not any(secret.encode() in content for content in everything)
