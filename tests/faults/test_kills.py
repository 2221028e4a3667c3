"""SIGKILL at seeded moments. Readers never see half a release, and a rerun gives the same bytes."""

import signal

import pytest

from fixtures.fault_scenes import rehearsed, shares

# The number of moments varies a little with the threads' timing.
REACHED = 0.98


def kill_and_rerun(command_of, share, commands, new_scene, name, victim="command"):
    def rehearse():
        other = new_scene("rehearsal").with_first_week()
        return commands.succeed(*command_of(other), env=other.env).moments

    at = int(share * REACHED * rehearsed(name, rehearse))
    scene = new_scene("scene").with_first_week()
    outcome = commands.run(*command_of(scene), env=scene.env, at=at, victim=victim)
    assert outcome.struck, outcome.output
    scene.assert_whole()
    commands.succeed(*command_of(scene), env=scene.env)
    scene.assert_finished()
    return outcome


@pytest.mark.parametrize("share", shares("release", quick=2, sweep=50))
def test_killed_weekly_flow_is_completed_by_a_rerun(share, commands, new_scene):
    outcome = kill_and_rerun(lambda scene: scene.release(), share, commands, new_scene, "release")
    assert outcome.code == -signal.SIGKILL


@pytest.mark.parametrize("share", shares("publish", quick=3, sweep=60))
def test_killed_publisher_is_completed_by_a_rerun(share, commands, new_scene):
    outcome = kill_and_rerun(lambda scene: scene.publish(), share, commands, new_scene, "publish")
    assert outcome.code == -signal.SIGKILL


def with_workers(scene):
    return scene.release("--workers", 2)


@pytest.mark.parametrize("share", shares("worker", quick=1, sweep=8))
def test_killed_worker_fails_the_run_clearly_or_not_at_all(share, commands, new_scene):
    # Workers are there only until the gate ends.
    outcome = kill_and_rerun(with_workers, share / 3, commands, new_scene, "workers", victim="worker")
    assert outcome.code == 0 or "A worker process was killed" in outcome.output


@pytest.mark.parametrize("share", shares("parent", quick=1, sweep=4))
def test_workers_end_with_a_killed_flow(share, commands, new_scene):
    outcome = kill_and_rerun(with_workers, 0.1 + share / 4, commands, new_scene, "workers")
    assert outcome.code == -signal.SIGKILL


@pytest.mark.parametrize("share", shares("sync", quick=3, sweep=80))
def test_killed_sync_leaves_a_usable_copy(share, commands, scene):
    def at_first_week(name):
        commands.succeed("sync", scene.source, scene.folder / name, "--release", "2026-01-04", env=scene.env)
        return "sync", scene.source, scene.folder / name

    moments = rehearsed("sync", lambda: commands.succeed(*at_first_week("rehearsal"), env=scene.env).moments)
    sync, mirror = at_first_week("mirror"), scene.folder / "mirror"
    assert commands.run(*sync, env=scene.env, at=int(share * REACHED * moments)).code == -signal.SIGKILL
    release = scene.synced_release(mirror)
    answer = commands.succeed("show", 90000001, "--from", mirror, "--json", env=scene.env).output
    assert release in answer and ("Pathogenic" in answer) == (release == "2026-01-11")
    commands.succeed(*sync, env=scene.env)
    scene.assert_synced(mirror)
