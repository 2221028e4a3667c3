"""`demo` and `serve` as a user runs them, each with its embedded Prefect server."""

import inspect
import socket
import sys

import pytest
from clinvar_gkm.flows import serving
from prefect.flows import load_flow_from_entrypoint

from clinvar_gkm.cli.serve import Role
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.releasing.preflight import check_absolute
from clinvar_gkm.yaml_file import read_yaml
from fixtures.maintainer import deployments_on, eventually, run_that_is, start_run
from fixtures.stores import free_port, running

ENTRIES = read_yaml(serving.DEFINITION)["deployments"]


@pytest.fixture(scope="module")
def demo(cli, tmp_path_factory):
    """Its folder and output. The settings would stop it, if it obeyed them."""
    folder = tmp_path_factory.mktemp("demo")
    configured = {
        "PREFECT_API_URL": f"http://127.0.0.1:{free_port()}/api",
        "CLINVAR_GKM_KEEP_TABLE_SETS": "0",
    }
    return folder / "clinvar-gkm-demo", cli("demo", cwd=folder, env=configured).stdout


def test_the_demo_shows_what_changed_whatever_is_configured(demo):
    folder, printed = demo
    assert "c.101C>T, was reclassified from Uncertain significance to Pathogenic." in printed
    files = [line.split()[1] for line in printed.partition("\nFiles\n")[2].splitlines() if line[:2] == "  "]
    assert len(files) == 6 and all((folder.parent / file).is_file() for file in files)


def test_the_demo_spares_a_folder_with_other_files(cli, tmp_path):
    (tmp_path / "store").mkdir()
    assert "holds other files" in cli("demo", tmp_path, fails=True).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["store"]


def test_serve_runs_the_maintainers_deployments_alone_and_stops_with_its_server(demo, ncbi, tmp_path):
    port, log = free_port(), tmp_path / "server.log"
    api = f"http://127.0.0.1:{port}/api"
    (tmp_path / "demo").symlink_to(demo[0])
    command = [sys.executable, "-m", "clinvar_gkm", "serve", "--to", "demo/store", "--port", port]
    env = {
        "PREFECT_HOME": str(demo[0] / "prefect"),
        "PREFECT_RUNNER_POLL_FREQUENCY": "1",
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "INFO",
        "CLINVAR_GKM_STAGING": "staging",
    }
    with running(command, f"{api}/health", tmp_path, env) as process:
        deployments = eventually(lambda: len(found := deployments_on(api)) == 6 and found, log.read_text)
        assert all(name.endswith("/maintainer") for name in deployments)
        weekly, publish = deployments["weekly-release/maintainer"], deployments["publish/maintainer"]
        assert weekly["schedules"][0]["active"] and not weekly["paused"]
        assert publish["global_concurrency_limit"]["limit"] == 1
        start_run(api, weekly)
        assert run_that_is("Completed", api, weekly, log)["parameters"] == {"skip_approval": False}
        process.terminate()
        assert process.wait(timeout=300) == 0
    assert "is up to date" in log.read_text() and "Traceback" not in log.read_text()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "No store is named"),
        (["--to", "http://127.0.0.1:9/store"], "can only be read"),
        (["laboratory", "--from", "typo"], "is not a store with releases"),
        (["cohort", "--from", "typo"], "CLINVAR_GKM_COHORT_STORE"),
        (["laboratory", "--yes"], "goes with the role maintainer"),
    ],
)
def test_serve_refuses_what_would_fail_every_run(arguments, cause, tmp_path, monkeypatch):
    from clinvar_gkm.cli import app

    monkeypatch.chdir(tmp_path)
    with pytest.raises(ClinvarGkmError, match=cause):
        app(["serve", *arguments], standalone_mode=False)


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry["entrypoint"].rpartition(".")[2])
def test_serve_leaves_out_nothing_that_is_defined_and_no_run_lacks_a_parameter(entry):
    served = {"name", "entrypoint", "parameters", "schedules", "triggers", "concurrency_limit"}
    assert entry.keys() - {"work_pool"} <= served and entry["name"] in list(Role)
    signature = inspect.signature(load_flow_from_entrypoint(entry["entrypoint"]).fn)
    for start in (*entry.get("schedules", ()), *entry.get("triggers", ())):
        signature.bind(**entry.get("parameters", {}) | start.get("parameters", {}))


def test_serve_yes_waives_no_approval_of_a_backfill_or_withdrawal():
    deployments = serving.deployments_of([Role.MAINTAINER], skip_approval=True)
    waived = [each.flow_name for each in deployments if each.parameters.get("skip_approval")]
    assert waived == ["weekly-release", "publish"]


def test_a_store_in_a_workers_temporary_folder_is_refused(monkeypatch):
    monkeypatch.setenv("CLINVAR_GKM_STORE", "store")
    check_absolute(store="s3://bucket", staging=None, snapshots="~/snapshots", output=None)
    with pytest.raises(ClinvarGkmError, match="`store` is the relative path store"):
        check_absolute(store=None)
