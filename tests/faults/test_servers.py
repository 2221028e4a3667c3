"""An object store and a Prefect server that fail in the middle of a run."""

import pytest

from fixtures.fault_scenes import rehearsed, shares
from fixtures.sweep import SWEEP

FOR_GOOD = 1 << 30
STORE_FAULTS = [
    (fault, share)
    for fault in ("error", "hang", "lost request", "lost reply")
    for share in shares(fault, quick=1, sweep=5)
]


@pytest.fixture
def behind_proxy(new_scene, s3_bucket, s3_server, failing_proxy, commands):
    """A scene whose command reaches MinIO through the proxy, and the requests that publishing takes."""
    proxy = failing_proxy(s3_server["AWS_ENDPOINT_URL_S3"])

    def prepared(name):
        scene = new_scene(name).with_first_week(f"{s3_bucket}/{name}")
        scene.env |= s3_server | {"AWS_ENDPOINT_URL_S3": proxy.url, "CLINVAR_GKM_S3_TIMEOUT_SECONDS": 2}
        return scene

    def rehearse():
        other = prepared("rehearsal")
        commands.succeed(*other.publish(), env=other.env)
        return proxy.requests

    return prepared("scene"), proxy, rehearsed("s3", rehearse)


@pytest.mark.parametrize(("fault", "share"), STORE_FAULTS)
def test_publisher_rides_out_a_failed_request(fault, share, behind_proxy, commands):
    scene, proxy, requests = behind_proxy
    proxy.fail(fault, at=int(share * requests))
    commands.succeed(*scene.publish(), env=scene.env)
    assert proxy.struck == 1
    scene.assert_finished()


@pytest.mark.parametrize("share", shares("outage", quick=1, sweep=3))
def test_store_that_stays_down_is_whole_and_a_rerun_finishes(share, behind_proxy, commands):
    scene, proxy, requests = behind_proxy
    proxy.fail("lost reply", at=int(share * requests), times=FOR_GOOD)
    outcome = commands.run(*scene.publish(), env=scene.env)
    assert proxy.struck and scene.store.location in outcome.output
    # Success is claimed only for a release that readers have.
    assert len(scene.assert_whole().releases) == 2 or outcome.code == 1
    proxy.fail(None)
    commands.succeed(*scene.publish(), env=scene.env)
    scene.assert_finished()


@pytest.mark.parametrize("share", shares("prefect", quick=1, sweep=6))
def test_prefect_server_that_stops_midway_loses_no_event(
    share, new_scene, prefect_server, failing_proxy, commands
):
    proxy = failing_proxy(prefect_server["PREFECT_API_URL"])
    command_of = (lambda scene: scene.release()) if SWEEP else (lambda scene: scene.publish())

    def prepared(name):
        scene = new_scene(name).with_first_week()
        # By default Prefect tries for a minute before it gives up.
        scene.env |= {"PREFECT_API_URL": f"{proxy.url}/api", "PREFECT_CLIENT_MAX_RETRIES": 0}
        return scene

    def rehearse():
        other = prepared("rehearsal")
        commands.succeed(*command_of(other), env=other.env)
        return proxy.requests

    # How often an event is asked after varies, so the last requests may not come.
    requests, scene = rehearsed("prefect", rehearse), prepared("scene")
    proxy.fail("lost request", at=int(share * 0.7 * requests), times=FOR_GOOD)
    outcome = commands.run(*command_of(scene), env=scene.env)
    assert proxy.struck
    assert outcome.code == 0 or "Error: The Prefect server" in outcome.output, outcome.output
    scene.assert_whole()
    proxy.fail(None)
    commands.succeed(*command_of(scene), env=scene.env)
    scene.assert_finished()
