"""`make bench`: the product beside its peers, on the same synthetic releases, in one run."""

import argparse
import secrets
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks import pipeline, workloads
from benchmarks.measuring import show, show_heading
from benchmarks.peers import REQUIREMENTS, Pace, run_peer

PARTS = ("peers", "bundles", "releases", "bad-week", "large-records", "consumers", "cohort", "download")
_LARGE_RECORDS = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--variations", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(1 << 20), help="by default a new one")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument(
        "--discard-first-week",
        action="store_true",
        help="remove its XML once it is released, to spare the disk",
    )
    parser.add_argument("--peer-variations", type=int, help="give the peers a smaller file of the same seed")
    parser.add_argument("--generator", type=Path, default=Path("../shared/tools/scale_release.py"))
    parser.add_argument("--work", type=Path, default=Path("build/bench"), help="inputs are kept here")
    options = parser.parse_args()
    if not options.generator.exists():
        sys.exit(f"{options.generator} is not there. Name scale_release.py with --generator.")
    work, variations, parts = options.work.absolute(), options.variations, options.parts
    outputs = work / "outputs"
    shutil.rmtree(outputs, ignore_errors=True)
    outputs.mkdir(parents=True)
    print(f"{variations:,} synthetic variations, seed {options.seed}", flush=True)
    weeks = workloads.scaled_weeks(options.generator, work, variations, options.seed)
    if "peers" in parts:
        _peers(options, work)
    pace = Pace(weeks[1], work)
    fixed_seconds, store = pipeline.start_up(outputs), outputs / "store"
    if "bundles" in parts:
        pipeline.bundle_commands(weeks, outputs, variations, pace)
    if {"releases", "bad-week", "consumers"} & set(parts):
        pipeline.release("First release", weeks[0], store, variations, fixed_seconds, pace)
        if options.discard_first_week:
            weeks[0].unlink()
        pipeline.release("Weekly release", weeks[1], store, variations, fixed_seconds, pace)
    if "consumers" in parts:
        _module("consumers", store)
        _module("annotate", store)
    if "cohort" in parts:
        _module("cohort", *([store] if store.exists() else []))
    if "bad-week" in parts:
        xml = workloads.bad_week(weeks[1], outputs / "bad-week.xml.gz")
        pipeline.release("A third changed", xml, store, variations, fixed_seconds, pace)
    if "large-records" in parts:
        xml = workloads.large_records(outputs / "large.xml", _LARGE_RECORDS)
        title = f"{_LARGE_RECORDS} records of {xml.stat().st_size / _LARGE_RECORDS / 1e6:.1f} MB"
        pipeline.release(title, xml, outputs / "large-store", _LARGE_RECORDS, fixed_seconds, None)
    if "download" in parts:
        _module("download")


def _peers(options: argparse.Namespace, work: Path) -> None:
    variations = options.peer_variations or options.variations
    [xml] = workloads.scaled_weeks(options.generator, work, variations, options.seed, weeks=1)
    show_heading(f"Peers, on {variations:,}")
    for name in REQUIREMENTS:
        figures = run_peer(name, xml, work)
        show(name, figures, f"{variations / figures.cpu_seconds:,.0f} variations per CPU second")


def _module(name: str, *arguments: Path) -> None:
    print(flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], check=True)


main()
