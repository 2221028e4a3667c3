import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.workers import Workers, alongside, local_workers

PARENT = """
import os, sys
from clinvar_gkm.workers import local_workers
with local_workers(2, 0) as workers:
    print(workers.executor.submit(os.getpid).result(), flush=True)
    sys.stdin.read()
"""


def test_results_keep_their_order_and_a_failure_reaches_the_caller():
    with local_workers(2, 0) as workers:
        assert list(workers.map(abs, range(0, -50, -1))) == list(range(50))
        with pytest.raises(ValueError, match="seven"):
            list(workers.map(int, ["1", "seven"]))


def test_killed_worker_gives_a_message_and_no_hang():
    with local_workers(2, 0) as workers, pytest.raises(ClinvarGkmError, match="worker process was killed"):
        list(workers.map(signal.raise_signal, [signal.SIGKILL]))


def test_job_beside_others_runs_while_they_do():
    both_started = threading.Barrier(2, timeout=30)
    with ThreadPoolExecutor(2) as executor:
        workers = Workers(executor, 2)
        with workers.beside(both_started.wait, None) as result:
            assert {*workers.map(both_started.wait, [None]), result()} == {0, 1}


def test_worker_killed_in_a_job_beside_others_gives_the_same_message():
    with (
        local_workers(2, 0) as workers,
        pytest.raises(ClinvarGkmError, match="worker process was killed"),
        workers.beside(signal.raise_signal, signal.SIGKILL) as result,
    ):
        result()


def test_jobs_are_not_read_far_ahead_of_their_results():
    jobs = iter(range(1000))
    with ThreadPoolExecutor(2) as executor:
        assert next(Workers(executor, 2).map(abs, jobs, ahead=3)) == 0
    assert next(jobs) == 6


def test_workers_end_when_their_parent_is_killed():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", PARENT], **pipes) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    deadline = time.monotonic() + 30
    with suppress(psutil.NoSuchProcess):
        while worker.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)


def test_failure_in_a_step_alongside_is_not_lost():
    with alongside(lambda: 1 / 0) as step:
        pass
    with pytest.raises(ZeroDivisionError):
        step.result()
