"""The maintainer's commands, each as a whole process."""

import shlex
import shutil
from functools import partial
from pathlib import Path

from benchmarks.measuring import PRODUCT, Interlude, run, show, show_heading
from benchmarks.peers import Pace
from benchmarks.workloads import one_record
from clinvar_gkm.contracts.gate_report import GateReport

from clinvar_gkm.staging.figures import Figures
from clinvar_gkm.store import open_store
from clinvar_gkm.store.index import read_line

_BAD_WEEK_EXCEPTION = """
- name: findings-aggregate-disagrees
  reason: The bad week rewrites labels without recomputing ClinVar's aggregates
  expires: 2999-01-01
"""


def start_up(folder: Path) -> float:
    """Returns the seconds that a release takes whatever its size."""
    show_heading("Start-up")
    xml = one_record(folder / "one.xml")
    show("--help", run(*PRODUCT, "--help", watching=folder))
    show("build, one record", run(*PRODUCT, "build", xml, "-o", folder / "one.json.gz", watching=folder))
    _release(xml, folder / "small-store", folder)
    figures = _release(one_record(xml, "2026-01-11"), folder / "small-store", folder)
    show("release, one record", figures)
    return figures.seconds


def bundle_commands(weeks: list[Path], folder: Path, variations: int, pace: Pace) -> None:
    show_heading("Bundle commands")
    old, new, delta = folder / "old.json.gz", folder / "new.json.gz", folder / "delta"
    for xml, bundle in zip(weeks, (old, new), strict=True):
        figures, peer_rate = pace.beside(partial(run, *PRODUCT, "build", xml, "-o", bundle, watching=folder))
        show("build", figures, against_peer(variations / figures.cpu_seconds, peer_rate, "CPU second"))
    diff = run(*PRODUCT, "diff", old, new, "-o", delta, watching=folder)
    apply = run(*PRODUCT, "apply", old, delta, "-o", folder / "applied.json.gz", watching=folder)

    def gzip_seconds(script: str, path: Path) -> float:
        return run("sh", "-c", script.format(shlex.quote(str(path))), watching=folder).cpu_seconds

    inflate = {
        path: gzip_seconds("gzip -dc {} >/dev/null", path) for path in (old, new, delta / "delta.json.gz")
    }
    both_ways = {
        path: gzip_seconds("gzip -dc {} | gzip -1 >/dev/null", path)
        for path in (new, delta / "delta.json.gz")
    }
    deflate = {path: seconds - inflate[path] for path, seconds in both_ways.items()}
    for name, figures, plain in (
        ("diff", diff, inflate[old] + inflate[new] + deflate[delta / "delta.json.gz"]),
        ("apply", apply, inflate[old] + inflate[delta / "delta.json.gz"] + deflate[new]),
    ):
        show(name, figures, f"{figures.cpu_seconds / plain:.2f}x the CPU of gzip -dc and gzip -1")
    gzip_seconds("gzip -dc {0} | gzip -3 >{0}.3", new)
    ratio = new.stat().st_size / Path(f"{new}.3").stat().st_size
    print(f"The bundle has {new.stat().st_size / 1e6:,.0f} MB, {ratio:.2f}x gzip -3.")


def release(
    title: str, xml: Path, store: Path, variations: int, fixed_seconds: float, pace: Pace | None
) -> None:
    show_heading(title)
    command = partial(_release, xml, store, store.parent)
    figures, peer_rate = pace.beside(command) if pace else (command(), 0.0)
    newest = read_line(open_store(str(store))).releases[-1]
    for name, stage in GateReport.read(store / newest.reports["gate.json"].path).stages.items():
        # A stage times itself, so its wall time includes the peer's turns.
        ratio = (
            against_peer(variations / stage.cpu_seconds, peer_rate, "CPU second") if name == "build" else ""
        )
        show(f"  {name}", stage, ratio)
    rate = variations / max(figures.seconds - fixed_seconds, 0.01)
    show("release", figures, against_peer(rate, peer_rate, "second, start-up aside"))


def _release(xml: Path, store: Path, folder: Path, interlude: Interlude | None = None) -> Figures:
    exceptions = folder / "exceptions.yaml"
    exceptions.write_text(_BAD_WEEK_EXCEPTION)
    environment = {
        "CLINVAR_GKM_EXCEPTIONS": str(exceptions),
        "CLINVAR_GKM_SNAPSHOTS": str(folder / "snapshots"),
        "CLINVAR_GKM_STAGING": str(folder / "staging"),
        "PREFECT_HOME": str(folder / "prefect"),
    }
    command = *PRODUCT, "release", xml, "--to", store, "--yes"
    figures = run(*command, watching=folder, environment=environment, interlude=interlude)
    shutil.rmtree(folder / "snapshots")
    return figures


def against_peer(rate: float, peer_rate: float, unit: str) -> str:
    return f"{rate:,.0f} variations per {unit}" + (
        f": {rate / peer_rate:.2f}x clinvar-proto's {peer_rate:,.0f}" if peer_rate else ""
    )
