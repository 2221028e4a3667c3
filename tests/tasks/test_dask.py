"""Staging on a real Dask scheduler with separate worker processes."""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from clinvar_gkm.contracts.gate import gate_staged

from clinvar_gkm.building import merge, run_jobs, xml_file
from clinvar_gkm.building.sources import Sources
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.sample.model import Scv, release_xml
from clinvar_gkm.sample.weeks import substitution
from clinvar_gkm.staging.folder import StagedRelease
from clinvar_gkm.staging.plan import plan_release
from clinvar_gkm.staging.stages import STAGES, run_stage
from clinvar_gkm.store import open_store
from clinvar_gkm.workers import Workers

pytest.importorskip("prefect_dask", reason="needs the dask extra")
DASK = Path(sys.executable).with_name("dask")


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """The worker processes of a cluster that CLINVAR_GKM_DASK_ADDRESS names."""
    found = tmp_path / "scheduler.json"
    common = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        found,
    ]
    worker = ["worker", "--no-nanny", "--nthreads", "1", "--local-directory", tmp_path]
    with (tmp_path / "dask.log").open("w") as log:
        commands = (["scheduler", "--port", "0"], worker, worker)
        processes = [subprocess.Popen([DASK, *each, *common], stdout=log, stderr=log) for each in commands]
        try:
            deadline = time.monotonic() + 120
            while (tmp_path / "dask.log").read_text().count("Registered to") < 2:
                assert time.monotonic() < deadline, (tmp_path / "dask.log").read_text()
                time.sleep(0.2)
            monkeypatch.setenv("CLINVAR_GKM_DASK_ADDRESS", json.loads(found.read_text())["address"])
            yield processes[1:]
        finally:
            for process in processes:
                process.kill()
                process.wait()


def stage(xml, folder, workers):
    sources = Sources((xml,))
    plan = plan_release(
        folder, sources, sources.release_date(), open_store(str(folder.parent / "store")), "v1/1.2", None
    )
    for name in STAGES:
        run_stage(name, plan, workers)
    staged = StagedRelease.open(folder)
    return staged, {path: (folder / path).read_bytes() for path in staged.public_paths()}


def test_cluster_gives_the_local_bytes_even_when_a_worker_is_killed(cluster, tmp_path, monkeypatch):
    from clinvar_gkm.tasks.workers import flow_workers

    xml = tmp_path / "release.xml"
    xml.write_text(release_xml(substitution(n, 1000 + n, "CT", Scv(n)) for n in range(1, 401)))
    _, expected = stage(xml, tmp_path / "local", Workers())

    monkeypatch.setattr(xml_file, "CHUNK_BYTES", 50_000)
    monkeypatch.setattr(run_jobs, "_MOST_JOB_BYTES", 1)
    monkeypatch.setattr(merge, "MOST_RUNS_AT_ONCE", 8)
    with flow_workers(None, 0) as workers:
        assert workers.count == 2
        assert stage(xml, tmp_path / "whole", workers)[1] == expected

        submit, submitted = workers.executor.submit, []

        def submit_and_kill(*job):
            submitted.append(submit(*job))
            if len(submitted) == 12:
                cluster[0].kill()
            return submitted[-1]

        monkeypatch.setattr(workers.executor, "submit", submit_and_kill)
        staged, found = stage(xml, tmp_path / "interrupted", workers)
        assert cluster[0].poll() is not None
        assert found == expected
        assert gate_staged(staged, workers).passed


def test_unreachable_scheduler_is_named(monkeypatch, unused_port):
    from clinvar_gkm.tasks import workers

    monkeypatch.setattr(workers, "_SECONDS_TO_CONNECT", 1)
    monkeypatch.setenv("CLINVAR_GKM_DASK_ADDRESS", f"tcp://127.0.0.1:{unused_port}")
    with pytest.raises(ClinvarGkmError, match="cannot be reached"), workers.flow_workers(None, 0):
        pass


@pytest.fixture
def unused_port():
    """Bound and not listening, so that nothing else can answer on it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]
