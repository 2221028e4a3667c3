"""The manual's links lead somewhere, and its examples are of commands that exist."""

import re
import shlex

import pytest
import typer

import clinvar_gkm
from clinvar_gkm.cli import app
from fixtures.manual import ROOT, blocks, run_transcript

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
COMMAND = typer.main.get_command(app)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"


@each_page
def test_examples_use_real_commands_and_options(page):
    text = page.read_text().replace("\\\n", " ")
    for line in re.findall(r"^(?:\$ )?clinvar-gkm (.*)", text, re.MULTILINE):
        command, words = COMMAND, shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {name for parameter in command.params for name in parameter.opts}
        assert {word for word in words if re.match("--?[a-zA-Z]", word)} <= known, line


def test_every_page_command_and_function_is_listed():
    readme, listed = PAGES[0].read_text(), (ROOT / "docs/commands.md").read_text()
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"docs/{page.name}" not in readme] == []
    rows = [
        row.split("|") for row in listed.partition("## Commands")[2].splitlines() if row.startswith("| `")
    ]
    assert {name for row in rows for name in re.findall("`(.*?)`", row[1])} == set(COMMAND.commands)
    assert {name for row in rows for name in re.findall(r"`(\w+)`", row[3])} <= set(clinvar_gkm.__all__)


def test_bundle_commands_run_as_shown(after_the_demo):
    assert "cmp new.json.gz replayed.json.gz" in run_transcript("commands.md", after_the_demo)


def test_bundle_functions_run_as_shown(after_the_demo, capsys):
    exec(blocks("commands.md", "python")[0], {})
    assert capsys.readouterr().out == "A=47 U=5 D=43\n"
