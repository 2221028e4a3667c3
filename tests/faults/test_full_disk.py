"""A real file system that fills up at a seeded size, and then has room again."""

import shutil
import subprocess

import pytest

from fixtures.fault_scenes import shares

PAGE = 4096


@pytest.fixture
def small_disk():
    """Call it with a folder to mount a file system there. The result leaves so many bytes free."""
    mounted = []

    def mount(folder):
        folder.mkdir(parents=True)
        if subprocess.run(["mount", "-t", "tmpfs", "tmpfs", folder], capture_output=True).returncode:
            pytest.skip("needs the right to mount a tmpfs")
        mounted.append(folder)

        def leave_free(size):
            total = shutil.disk_usage(folder).used + int(size) + PAGE
            subprocess.run(["mount", "-o", f"remount,size={total}", folder], check=True)

        return leave_free

    yield mount
    for folder in mounted:
        subprocess.run(["umount", "--lazy", folder], check=True)


def size_of(files):
    return sum(file.size for file in files)


def assert_names_the_disk(outcome):
    assert outcome.code == 1 and "No space left on device" in outcome.output, outcome.output


@pytest.mark.parametrize("share", shares("staging", quick=1, sweep=8))
def test_full_staging_disk_publishes_nothing(share, small_disk, scene, commands):
    leave_free = small_disk(scene.folder / "staging")
    leave_free(share * size_of(scene.expected.newest.files()))
    assert_names_the_disk(commands.run(*scene.with_first_week().release(), env=scene.env))
    assert len(scene.assert_whole().releases) == 1
    leave_free(1 << 26)
    commands.succeed(*scene.release(), env=scene.env)
    scene.assert_finished()


@pytest.mark.parametrize("share", shares("store", quick=1, sweep=6))
def test_full_store_disk_keeps_the_store_whole(share, small_disk, scene, commands):
    leave_free = small_disk(scene.folder / "store")
    scene.with_first_week()
    leave_free(share * size_of(scene.expected.newest.files()))
    assert_names_the_disk(commands.run(*scene.publish(), env=scene.env))
    assert len(scene.assert_whole().releases) == 1
    leave_free(1 << 26)
    commands.succeed(*scene.publish(), env=scene.env)
    scene.assert_finished()


@pytest.mark.parametrize("share", shares("mirror", quick=1, sweep=6))
def test_full_disk_leaves_a_synced_folder_usable(share, small_disk, scene, commands):
    mirror = scene.folder / "mirror"
    leave_free = small_disk(mirror)
    commands.succeed("sync", scene.source, mirror, "--release", "2026-01-04", env=scene.env)
    leave_free(share * size_of(scene.expected.newest.tables.values()) / 2)
    outcome = commands.run("sync", scene.source, mirror, env=scene.env)
    assert outcome.code == 1 and ("space" in outcome.output or "free" in outcome.output), outcome.output
    assert scene.synced_release(mirror) == "2026-01-04"
    leave_free(1 << 26)
    commands.succeed("sync", scene.source, mirror, env=scene.env)
    scene.assert_synced(mirror)
