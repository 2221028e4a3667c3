"""Imports point one way, and what must have one definition has one."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

from clinvar_gkm.bundle.sections import PROPOSITIONS

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src/clinvar_gkm"
SOURCES = {
    path.relative_to(PACKAGE if path.is_relative_to(PACKAGE) else ROOT).as_posix(): path.read_text()
    for folder in (PACKAGE, *(ROOT / name for name in ("contracts", "deltas", "flows", "tasks")))
    for path in folder.rglob("*.py")
}
# Each may import those after it. Everything else is the library.
LAYERS = ["__main__.py", "cli", "flows", "tasks"]


def imports_of(text):
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "relative imports would escape these tests"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def layer_of(name):
    return LAYERS.index(name) if name in LAYERS else len(LAYERS)


def test_imports_point_one_way():
    backwards = [
        (file, name)
        for file, text in SOURCES.items()
        for name in imports_of(text)
        if name.startswith("clinvar_gkm.") and layer_of(name.split(".")[1]) < layer_of(file.split("/")[0])
    ]
    assert backwards == []


def test_only_flows_and_tasks_import_prefect():
    users = {
        file for file, text in SOURCES.items() if any(n.split(".")[0] == "prefect" for n in imports_of(text))
    }
    assert {file.split("/")[0] for file in users} == {"flows", "tasks"}


def test_help_loads_no_heavy_library():
    script = "import sys, clinvar_gkm.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"prefect", "pyarrow", "duckdb", "pydantic", "numpy", "lxml", "httpx"} & set(loaded.split())


_PROPOSITION_TYPES = "|".join(form[0] for forms in PROPOSITIONS.values() for form in forms.values())


@pytest.mark.parametrize(
    ("pattern", "home"),
    [
        pytest.param(r"""["']#/(?!\$defs)""", "bundle/records.py", id="pointer format"),
        pytest.param(
            r"if (\w+) or \1 == 0|not in \(None, (\"\"|\[\])|def \w*(prune|remove|without)_?(empty|null)",
            "bundle/records.py",
            id="empty-value removal",
        ),
        pytest.param(
            r'"variation",\s+"condition",\s+"conditionSet",\s+"therapy",',
            "bundle/sections.py",
            id="section list",
        ),
        pytest.param(_PROPOSITION_TYPES, "bundle/sections.py", id="proposition types"),
    ],
)
def test_has_one_definition(pattern, home):
    assert [file for file, text in SOURCES.items() if re.search(pattern, text)] == [home]
