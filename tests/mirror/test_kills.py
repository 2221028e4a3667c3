"""A sync is killed as it is about to change the disk, at steps all along its way."""

import shutil
import subprocess
import sys

from clinvar_gkm import show, sync
from fixtures.laboratory import DAYS, UPGRADED

# Each sync is a fork, so that the package is imported once. It kills itself before its change number `step`.
# The first, which is not killed, says which steps there are.
SWEEP = """
import os, shutil, signal, sys
from clinvar_gkm import sync

store, held, work = sys.argv[1:]
CHANGES = "os.rename", "os.link", "os.symlink", "os.remove", "os.rmdir", "os.mkdir"

def run(step):
    folder, seen = shutil.copytree(held, f"{work}/{step}", symlinks=True), []
    if os.fork() == 0:
        def count(event, arguments):
            if event in CHANGES:
                seen.append(f"{event} {os.path.basename(str(arguments[1]))}")
                if len(seen) == step:
                    os.kill(os.getpid(), signal.SIGKILL)
        sys.addaudithook(count)
        sync(store, folder)
        with open(f"{work}/steps", "w") as file:
            file.write("\\n".join(seen))
        os._exit(0)
    assert os.waitstatus_to_exitcode(os.wait()[1]) == (-signal.SIGKILL if step else 0)

run(0)
steps = open(f"{work}/steps").read().splitlines()
commit = steps.index("os.rename mirror.json") + 1
stride = int(os.environ.get("CLINVAR_GKM_TEST_KILL_STRIDE", 25))
for step in {*range(1, len(steps), stride), commit + 1, *range(commit, commit + 20, 3)}:
    run(step)
"""


def test_killed_sync_leaves_a_whole_release_and_the_next_finishes(weekly_stores, publisher, tmp_path):
    held, work, bundle = tmp_path / "held", tmp_path / "work", "clinvar-gkm.json.gz"
    sync(publisher.at(0), held)
    store = publisher.at(1)
    fulls = [publisher.path("full", week).read_bytes() for week in (0, 1)]
    subprocess.run([sys.executable, "-c", SWEEP, store, held, work], check=True)
    releases = set()
    for folder in work.glob("[1-9]*"):
        shown = show(UPGRADED, folder)
        releases.add(shown.release)
        assert shown == show(UPGRADED, weekly_stores[DAYS.index(shown.release)])
        assert (folder / bundle).read_bytes() in fulls
        sync(store, folder)
        assert (folder / bundle).read_bytes() == fulls[1]
        assert len(list(folder.glob("copies/*"))) == 1
        assert not [*folder.glob(".downloads/*"), *folder.rglob(".clinvar-gkm-scratch-*/*")], folder
        shutil.rmtree(folder)
    assert releases == set(DAYS[:2])
