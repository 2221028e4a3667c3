import gzip
import hashlib
import json
from pathlib import Path

import pytest

from clinvar_gkm import api
from clinvar_gkm.errors import ClinvarGkmError
from fixtures.bundle_text import filler, text_of, written

WEEKS = [{"gene": filler(5)}, {"gene": filler(4) | {"key:0": {"n": 1}, "new": {"n": 2}}}, {"scv": filler(2)}]


@pytest.fixture(autouse=True)
def weeks(tmp_path, monkeypatch):
    """Bundles 0.gz to 2.gz, and the deltas d1 and d2 that lead to the last two."""
    monkeypatch.chdir(tmp_path)
    for number, sections in enumerate(WEEKS):
        written(sections, Path(f"{number}.gz"))
        if number:
            api.diff(f"{number - 1}.gz", f"{number}.gz", f"d{number}")


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def refused(message, function, *arguments):
    before = everything()
    with pytest.raises((ClinvarGkmError, FileNotFoundError), match=message):
        function(*arguments)
    assert everything() == before


def edit_manifest(change):
    manifest = json.loads(Path("d1/manifest.json").read_bytes())
    change(manifest)
    Path("d1/manifest.json").write_text(json.dumps(manifest))


def test_commands_diff_and_replay_a_chain_in_place(cli):
    result = cli("diff", "0.gz", "1.gz", "-o", "new/delta", "--release", "2026-01-11")
    assert "1 added, 1 updated, 1 deleted" in result.stdout
    files = {path.name: path.read_bytes() for path in Path("new/delta").iterdir()}
    assert set(files) == {"delta.json.gz", "manifest.json", "gkm_change_log.parquet"}
    manifest = json.loads(files["manifest.json"])
    assert manifest["release"] == manifest["compare_release"] == "2026-01-11"
    assert manifest["sections"] == {"gene": {"added": 1, "updated": 1, "deleted": ["key:4"]}}
    assert manifest["baseline_content_sha256"] == hashlib.sha256(text_of(WEEKS[0])).hexdigest()
    assert manifest["content_sha256"] == hashlib.sha256(text_of(WEEKS[1])).hexdigest()
    assert manifest["sha256"] == hashlib.sha256(files["delta.json.gz"]).hexdigest()

    cli("apply", "0.gz", "new/delta", "d2/manifest.json", "-o", "0.gz")
    assert Path("0.gz").read_bytes() == Path("2.gz").read_bytes()


def test_delta_on_the_wrong_base_is_refused_in_one_line(cli):
    before = everything()
    [message] = cli("apply", "2.gz", "d1", "-o", "out.gz", fails=True).stderr.splitlines()
    assert "d1/manifest.json is for another baseline" in message and "2.gz" in message
    assert everything() == before


@pytest.mark.parametrize(
    ("base", "deltas", "message"),
    [
        ("1.gz", ["d1"], "applied already"),
        ("0.gz", ["d1", "d1"], "applied already"),
        ("0.gz", ["d2", "d1"], "oldest first"),
        ("0.gz", ["d2"], "another baseline"),
        ("0.gz", ["d1", "absent"], "absent"),
        ("0.gz", ["d1/delta.json.gz"], "delta.json.gz is not a valid"),
        ("0.gz", [], "No input"),
    ],
)
def test_broken_chain_leaves_the_base_as_it_was(base, deltas, message):
    refused(message, api.apply, base, deltas, base)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest: manifest["sections"]["gene"].update(deleted=[]), "its manifest promises"),
        (lambda manifest: manifest["sections"]["gene"]["deleted"].append("key:1"), "its manifest promises"),
        (lambda manifest: manifest["sections"].update(genes={}), "genes is not a section"),
        (lambda manifest: manifest["bundle"].update(sha256="0" * 64), "checksum"),
        (lambda manifest: manifest["bundle"].update(name="../1.gz"), "not a path"),
        (lambda manifest: manifest.update(format_version=2), "Upgrade"),
        (lambda manifest: manifest.pop("content_sha256"), "content_sha256"),
    ],
)
def test_damaged_manifest_gives_no_output(change, message):
    edit_manifest(change)
    refused(message, api.apply, "0.gz", "d1", "0.gz")


@pytest.mark.parametrize("output", ["d1/delta.json.gz", "d1/manifest.json", "d1"])
def test_apply_does_not_overwrite_its_delta(output):
    refused("d1", api.apply, "0.gz", "d1", output)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_bundles_that_were_unzipped_or_zipped_again_give_the_same_files(pack):
    for number in (0, 1):
        Path(f"{number}.copy").write_bytes(pack(text_of(WEEKS[number])))
    api.diff("0.copy", "1.copy", "again")
    for path in Path("d1").iterdir():
        assert Path("again", path.name).read_bytes() == path.read_bytes()
    api.apply("0.copy", "d1", "out.gz")
    assert Path("out.gz").read_bytes() == Path("1.gz").read_bytes()


@pytest.mark.parametrize("output", ["fresh", "d1"])
def test_failed_diff_leaves_nothing_and_keeps_an_earlier_delta(output):
    Path("cut.gz").write_bytes(Path("1.gz").read_bytes()[:-60])
    refused("cut.gz .*truncated", api.diff, "0.gz", "cut.gz", output)
    written(WEEKS[1], Path("plain.gz"), "1.2.0")
    refused("schema version", api.diff, "0.gz", "plain.gz", output)


def test_updated_record_that_is_not_json_gets_a_message():
    Path("broken.json").write_bytes(text_of(WEEKS[1]).replace(b'"key:0": {', b'"key:0": {oops'))
    refused("not JSON", api.diff, "0.gz", "broken.json", "fresh")
