import subprocess
import sys

import pytest

from clinvar_gkm.files import atomic_output, scratch_folder

ABANDON = """
import os, pathlib, sys
from clinvar_gkm.files import scratch_folder
with scratch_folder(pathlib.Path(sys.argv[1])) as folder:
    (folder / "large").write_text("x")
    os._exit(0)
"""


@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
def test_failed_write_keeps_the_old_file_and_leaves_nothing(error, tmp_path):
    path = tmp_path / "out"
    path.write_text("old")
    with pytest.raises(error), atomic_output(path) as partial:
        partial.write_text("half")
        raise error
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(path, "old")]


def test_output_appears_only_when_whole_and_with_ordinary_permissions(tmp_path):
    path = tmp_path / "new/out"
    with atomic_output(path) as partial:
        partial.write_text("whole")
        assert not path.exists()
    (tmp_path / "ordinary").touch()
    assert path.read_text() == "whole"
    assert path.stat().st_mode == (tmp_path / "ordinary").stat().st_mode
    assert list(path.parent.iterdir()) == [path]


def test_scratch_whose_lock_cannot_be_had_is_refused_rather_than_waited_for(tmp_path, monkeypatch):
    monkeypatch.setattr("clinvar_gkm.files._SECONDS_TO_LOCK", 0.05)
    monkeypatch.setattr("secrets.token_hex", lambda _: "same")
    with scratch_folder(tmp_path) as first:
        with pytest.raises(TimeoutError), scratch_folder(tmp_path):
            pass
        assert first.is_dir()


def test_scratch_of_a_dead_process_is_swept_and_that_of_a_live_one_is_not(tmp_path):
    (tmp_path / "mine").mkdir()
    with scratch_folder(tmp_path) as live:
        subprocess.run([sys.executable, "-c", ABANDON, tmp_path], check=True)
        assert len(list(tmp_path.glob("*/large"))) == 1
        with scratch_folder(tmp_path) as second:
            assert set(tmp_path.glob("*/")) == {tmp_path / "mine", live, second}
    assert list(tmp_path.iterdir()) == [tmp_path / "mine"]
