import re
from pathlib import Path

from clinvar_gkm.contracts import registry
from clinvar_gkm.contracts.gate import CHECKS

MANUAL = (Path(__file__).parents[2] / "docs/gate.md").read_text()


def test_every_file_in_a_published_line_has_an_entry(sample_store):
    line = sample_store / registry.FIRST_LINE
    paths = [path.relative_to(line).as_posix() for path in line.glob("**/[!.]*") if path.is_file()]
    assert len(paths) > 60
    assert [path for path in paths if not registry.artifact_at(path)] == []
    assert not registry.artifact_at("parquet/2026-01-04/notes.parquet")


def test_manual_lists_the_checks_in_order_and_every_path_of_a_release():
    assert tuple(re.findall(r"^\| `([a-z]+)` \|", MANUAL, flags=re.MULTILINE)) == CHECKS
    for each in registry.ARTIFACTS:
        if each.owner != "store":
            assert each.gate_check in CHECKS
            assert f"| `{each.template}` | {each.owner} | `{each.gate_check}` | {each.retention} |" in MANUAL
