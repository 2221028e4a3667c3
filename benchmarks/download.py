"""Snapshotting a large file from loopback, against `curl | sha256sum`: `python -m benchmarks.download`."""

import argparse
import hashlib
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple

from clinvar_gkm.files import scratch_folder

PEER = "curl | sha256sum"
MOST_RATIO, MOST_MEGABYTES = 1.5, 300


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


class _Handler(SimpleHTTPRequestHandler):
    def copyfile(self, source: Any, outputfile: Any) -> None:
        # The kernel sends the file, so the server leaves the cores to what is measured.
        try:
            self.connection.sendfile(source)
        except ConnectionError:
            self.close_connection = True

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def _served(folder: Path) -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def _write_file(path: Path, megabytes: int) -> str:
    block, sha256, md5 = random.Random(0).randbytes(1_000_000), hashlib.sha256(), hashlib.md5()
    with path.open("wb") as file:
        for _ in range(megabytes):
            file.write(block)
            sha256.update(block)
            md5.update(block)
        os.fsync(file.fileno())
    Path(f"{path}.md5").write_text(md5.hexdigest())
    return sha256.hexdigest()


def _measure(command: list[str], sha256: str) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status or sha256 not in output:
        sys.exit(f"{command[0]} did not report the file's SHA-256:\n{output}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak)


def run(megabytes: int = 2000, rounds: int = 3) -> dict[str, Cost]:
    """Median times and the highest memory of each command, as a whole process. They take turns."""
    with scratch_folder() as folder, _served(folder) as address:
        sha256, url = _write_file(folder / "data.bin", megabytes), f"{address}/data.bin"
        source = {"type": "file", "location": url}
        steps = {"plain": {"source": source}, "md5": {"source": source | {"md5_suffix": ".md5"}}}
        (folder / "inputs.yaml").write_text(json.dumps({"steps": steps}))
        take = [sys.executable, "-m", "clinvar_gkm", "inputs", "take", "--json"]
        take += ["--config", str(folder / "inputs.yaml"), "--snapshots", str(folder / "snapshots")]
        commands = {
            PEER: ["sh", "-c", 'curl --silent --fail "$0" | sha256sum', url],
            "inputs take": [*take, "plain"],
            "inputs take, with MD5": [*take, "md5"],
        }
        costs: dict[str, list[Cost]] = {name: [] for name in commands}
        for _ in range(rounds):
            for name, command in commands.items():
                costs[name].append(_measure(command, sha256))
                shutil.rmtree(folder / "snapshots", ignore_errors=True)
    return {name: _summary(each) for name, each in costs.items()}


def _summary(costs: list[Cost]) -> Cost:
    seconds, cpu_seconds, peaks = zip(*costs, strict=True)
    return Cost(statistics.median(seconds), statistics.median(cpu_seconds), max(peaks))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=3)
    costs = run(**vars(parser.parse_args()))
    for name, cost in costs.items():
        ratio = cost.seconds / costs[PEER].seconds
        is_met = ratio <= MOST_RATIO and cost.peak_megabytes < MOST_MEGABYTES
        verdict = "" if name == PEER else "meets the target" if is_met else "MISSES the target"
        print(
            f"{name:<22} {cost.seconds:6.1f} s  {ratio:4.2f}x  {cost.cpu_seconds:6.1f} s CPU  "
            f"{cost.peak_megabytes:4.0f} MB  {verdict}"
        )


if __name__ == "__main__":
    main()
