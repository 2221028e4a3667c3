"""The same job started twice, as when a schedule and a person overlap."""

import pytest

from fixtures.fault_scenes import content_hash, litter
from fixtures.sweep import SWEEP

pytestmark = pytest.mark.parametrize("attempt", range(2 if SWEEP else 1))


def assert_all_succeed(outcomes):
    assert [outcome.code for outcome in outcomes] == [0, 0], [outcome.output for outcome in outcomes]


@pytest.mark.parametrize("machines", [1, 2])
def test_two_weekly_flows_publish_once(attempt, machines, scene, commands):
    scene.with_first_week()
    own = [scene.release("--staging", scene.folder / f"staging/{number % machines}") for number in (0, 1)]
    outcomes = commands.together(*own, env=scene.env)
    assert_all_succeed(outcomes)
    assert sorted("Published release 2026-01-11" in outcome.output for outcome in outcomes) == [False, True]
    scene.assert_finished()


def test_two_syncs_leave_one_copy(attempt, scene, commands):
    sync = "sync", scene.source, scene.folder / "mirror"
    assert_all_succeed(commands.together(sync, sync, env=scene.env))
    scene.assert_synced(scene.folder / "mirror")


def test_two_builds_of_one_file_leave_it_whole(attempt, scene, commands):
    build = "build", scene.xml, "-o", scene.folder / "bundle.json.gz"
    assert_all_succeed(commands.together(build, build, env=scene.env))
    assert content_hash(build[-1]) == scene.expected.newest.content_sha256
    assert litter(scene.folder) == []
