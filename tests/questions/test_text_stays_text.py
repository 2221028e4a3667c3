"""One variation's name, submitter and condition are written to be obeyed. So is a list's entry."""

import csv
import io

import pytest

from fixtures.laboratory import DAYS, HOSTILE, NASTY

QUERY = f"SELECT name, [name] AS names FROM variants WHERE variation_id = {HOSTILE}"


@pytest.fixture
def digest(synced, tmp_path):
    (tmp_path / "list").write_text(f"{HOSTILE}\n@SUM(1)\x1b[2J<img src=x>\n", encoding="utf-8")
    return "watch", tmp_path / "list", "--since", DAYS[0]


def test_terminal_gets_no_control_character(digest, synced, command):
    questions = [("show", HOSTILE), ("show", "NASTY1"), ("history", HOSTILE), digest, ("sql", QUERY)]
    questions += [(*question, "--json") for question in questions] + [("show", HOSTILE, "--records")]
    printed = [command(*question, "--from", synced).out for question in questions]
    printed.append(command("sql", f"SELECT name::INT FROM ({QUERY})", "--from", synced, fails=True).error)
    for text in printed:
        assert "$(touch pwned)" in text
        assert text.replace("\n", "").isprintable()


def test_json_has_the_text_unaltered(synced, command):
    assert command("show", HOSTILE, "--from", synced, "--json").json()["variations"][0]["name"] == NASTY


def test_spreadsheet_gets_no_formula(digest, synced, command):
    for question, form, delimiter in ((digest, "tsv", "\t"), (("sql", QUERY), "csv", ",")):
        text = command(*question, "--from", synced, "--format", form).out
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
        assert any(cell.startswith("'=1+1") for cell in cells)
        assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]


def test_browser_shows_the_markup_and_does_not_run_it(digest, synced, command, chromium, tmp_path):
    command(*digest, "--from", synced, "-o", tmp_path / "digest.html")
    page = chromium(tmp_path / "digest.html")
    assert page.findtext(".//title") == f"ClinVar changes up to {DAYS[-1]}"
    assert page.xpath("//script | //img") == []
    assert '<script>document.title="run"</script>' in page.text_content()
    assert "<img src=x>" in page.text_content()
