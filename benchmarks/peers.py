"""The other Python readers of ClinVar's XML, each in an environment of its own. Both only parse."""

import subprocess
import venv
from collections.abc import Callable
from pathlib import Path

from benchmarks.measuring import Interlude, run

from clinvar_gkm.staging.figures import Figures

REQUIREMENTS = {"clinvar-proto": ["clinvar-proto==0.2.0", "lxml"], "clinvar-this": ["clinvar-this==0.18.5"]}
_PROTO = Path(__file__).with_name("peer_proto.py")
# Short and frequent, because a shared core's speed can double from one second to the next.
_VARIATIONS_PER_TURN, _SECONDS_BETWEEN_TURNS = 150, 4


class Pace:
    """clinvar-proto's speed on the same file, in turns with a command: a shared machine's speed drifts."""

    def __init__(self, xml: Path, work: Path) -> None:
        self._command = [_programs("clinvar-proto", work) / "python", _PROTO, xml, str(_VARIATIONS_PER_TURN)]

    def beside(self, command: Callable[..., Figures]) -> tuple[Figures, float]:
        """The command's figures, and the peer's variations per CPU second."""
        turns = []
        with subprocess.Popen(
            self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as peer:

            def take_turn() -> None:
                assert peer.stdin and peer.stdout
                print(file=peer.stdin, flush=True)
                turns.append(float(peer.stdout.readline()))

            take_turn()
            turns.clear()  # the first fills the peer's caches
            figures = command(interlude=Interlude(take_turn, _SECONDS_BETWEEN_TURNS))
            take_turn()
        return figures, _VARIATIONS_PER_TURN * len(turns) / sum(turns)


def _programs(name: str, work: Path) -> Path:
    programs = work / name / "bin"
    if not (programs / "installed").exists():
        venv.create(programs.parent, with_pip=True, clear=True)
        subprocess.run([programs / "pip", "install", "--quiet", *REQUIREMENTS[name]], check=True)
        (programs / "installed").touch()
    return programs


def run_peer(name: str, xml: Path, work: Path) -> Figures:
    programs = _programs(name, work)
    output = work / "peer-output"
    output.mkdir(exist_ok=True)
    if name == "clinvar-proto":
        return run(programs / "python", _PROTO, xml, watching=output)
    figures = run(programs / name, "data", "xml-to-jsonl", xml, output / "records.jsonl", watching=output)
    (output / "records.jsonl").unlink()
    return figures
