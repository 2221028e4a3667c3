"""The other Python readers of ClinVar's XML, each in an environment of its own. Both only parse."""

import subprocess
import venv
from collections.abc import Callable
from pathlib import Path

from benchmarks.measuring import run

from clinvar_gkm.staging.figures import Figures

REQUIREMENTS = {"clinvar-proto": ["clinvar-proto==0.2.0", "lxml"], "clinvar-this": ["clinvar-this==0.18.5"]}


class Pace:
    """clinvar-proto's speed, taken before and after each command: a shared machine's drifts by the minute."""

    def __init__(self, xml: Path, variations: int, work: Path) -> None:
        self._xml, self._variations, self._work = xml, variations, work

    def rate(self) -> float:
        return self._variations / run_peer("clinvar-proto", self._xml, self._work).cpu_seconds

    def beside(self, command: Callable[[], Figures]) -> tuple[Figures, float]:
        before, figures = self.rate(), command()
        return figures, (before + self.rate()) / 2


def run_peer(name: str, xml: Path, work: Path) -> Figures:
    programs = work / name / "bin"
    if not (programs / "installed").exists():
        venv.create(programs.parent, with_pip=True, clear=True)
        subprocess.run([programs / "pip", "install", "--quiet", *REQUIREMENTS[name]], check=True)
        (programs / "installed").touch()
    output = work / "peer-output"
    output.mkdir(exist_ok=True)
    if name == "clinvar-proto":
        return run(programs / "python", Path(__file__).with_name("peer_proto.py"), xml, watching=output)
    figures = run(programs / name, "data", "xml-to-jsonl", xml, output / "records.jsonl", watching=output)
    (output / "records.jsonl").unlink()
    return figures
