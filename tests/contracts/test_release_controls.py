"""Negative controls for the checks of a whole staged release, and what publishing makes of their verdict."""

import gzip
import hashlib
import json
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.publishing import publish
from clinvar_gkm.staging.folder import StagedRelease
from clinvar_gkm.store import open_store
from fixtures.made_up_weeks import Damageable, skip_checks

WRONG = "0" * 64
MANIFEST, LOG = ".manifest.json", "gkm_change_log.parquet"


def member(file, path, value):
    def change(document):
        *parents, last = path.split(".")
        for name in parents:
            document = document[name]
        document[last] = value

    return lambda staged: staged.edit_json(file, change)


def cell(file, column, value, where=lambda row: True):
    return lambda staged: staged.edit_rows(
        file, lambda rows: next(filter(where, rows)).update({column: value})
    )


def rows(file, change):
    return lambda staged: staged.edit_rows(file, change)


def text(file, content):
    return lambda staged: staged.file(file).write_text(content)


def in_delta(change):
    return lambda staged: staged.edit_records(staged.delta, change)


def updated(row):
    return row["change_type"] == "U"


def swap_added_and_updated(rows):
    next(row for row in rows if row["change_type"] == "A")["change_type"] = "U"
    next(row for row in rows if row["old_hash"] and row["new_hash"])["change_type"] = "A"


def widen_stars(staged):
    table = pq.read_table(path := staged.file("/scv.parquet"))
    place = table.schema.get_field_index("stars")
    pq.write_table(table.set_column(place, "stars", table["stars"].cast(pa.int64())), path)


def other_baseline(staged):
    staged.file("baseline.json.gz").write_bytes(staged.full.read_bytes())


def loosen_record(rows):
    rows[0]["record"] = json.dumps(json.loads(rows[0]["record"]))


# The check that must fail, alone; what it must say; and the damage.
CONTROLS = {
    "stray file": ("registry", "notes.txt", lambda staged: (staged.folder / "notes.txt").write_text("x")),
    "another week's file": (
        "registry",
        "2025-0101",
        lambda staged: staged.full.with_name("clinvar-gkm_2025-0101.json.gz").write_text("x"),
    ),
    "full's checksum": ("checksums", "hash", text("/clinvar-gkm_2026-0111.json.gz.sha256", WRONG)),
    "delta's checksum": ("checksums", "hash", text("delta_2026-0111.json.gz.sha256", WRONG)),
    "delta's size": ("checksums", "size", member(MANIFEST, "bundle.size", 1)),
    "delta's repeated hash": ("checksums", "hash", member(MANIFEST, "sha256", WRONG)),
    "another schema": ("checksums", "bundle.schema.json", text("bundle.schema.json", "{}")),
    "count of findings": ("checksums", "findings", member("/release.json", "findings.name-missing", 1)),
    "record missing from the delta": (
        "replay",
        "missing 1, extra 0, different 0",
        in_delta(lambda delta: delta["scv"].pop("clinvar.submission:SCV900000012.1")),
    ),
    "deletion missing from the manifest": (
        "replay",
        "missing 0, extra 1, different 0",
        member(MANIFEST, "sections.variation.deleted", []),
    ),
    "other record in the delta": (
        "replay",
        """Value of root['name'] changed from "Another" to "NM_900001.1(DEMO1):c.101C>T\"""",
        in_delta(lambda delta: delta["variation"]["clinvar:90000001"].update(name="Another")),
    ),
    "other baseline": ("replay", "another baseline", other_baseline),
    "manifest's total": ("replay", "counts", member(MANIFEST, "counts.A", 1)),
    "manifest's section count": ("replay", "variation", member(MANIFEST, "sections.variation.added", 9)),
    "manifest's baseline": ("replay", "baseline_release", member(MANIFEST, "baseline_release", "2025-01-01")),
    "manifest's compare date": ("replay", "", member(MANIFEST, "compare_release", "2025-01-01")),
    "manifest's path": ("replay", "", member(MANIFEST, "bundle.path", "elsewhere.json.gz")),
    "release's content hash": ("replay", "content_sha256", member("/release.json", "content_sha256", WRONG)),
    "release's counts": ("replay", "counts", member("/release.json", "records.scv", 1)),
    "log lacks a row": ("replay", "change", rows(LOG, list.pop)),
    "log's new hash": ("replay", "change", cell(LOG, "new_hash", WRONG, updated)),
    "log's old hash": ("tables", "change", cell(LOG, "old_hash", WRONG, updated)),
    "log's fields": ("tables", "change", cell(LOG, "changed_fields", ["colour"], updated)),
    "log's date": ("tables", "change", cell(LOG, "compare_release", date(2025, 1, 1))),
    "log's change types": ("tables", "change", rows(LOG, swap_added_and_updated)),
    "table lacks a row": ("tables", "vcv.parquet", rows("/vcv.parquet", list.pop)),
    "table has a row more": ("tables", "rcv.parquet", rows("/rcv.parquet", lambda all: all.append(all[-1]))),
    "table's order": ("tables", "gene.parquet", rows("/gene.parquet", list.reverse)),
    "table's id": ("tables", "id is", cell("/gene.parquet", "id", "ncbigene:7")),
    "table's record bytes": ("tables", "record is", rows("/submitter.parquet", loosen_record)),
    "typed column": ("tables", "stars is 4", cell("/scv.parquet", "stars", 4)),
    "column's type": ("tables", "declared columns", widen_stars),
    "row for an absent section": (
        "tables",
        "copyNumberChange.parquet",
        rows("/copyNumberChange.parquet", lambda all: all.append({"id": "x"})),
    ),
    "unreadable table": ("tables", "allele.parquet", text("/allele.parquet", "not Parquet")),
    "variants": ("tables", "grch38_pos is 5", cell("/variants.parquet", "grch38_pos", 5)),
    "submissions": ("tables", "submissions.parquet", rows("/submissions.parquet", list.pop)),
    "reclassifications": ("tables", "'Benign'", cell("/reclassifications.parquet", "after", "Benign")),
    "submission changes": ("tables", "too few", rows("/submission_changes.parquet", list.clear)),
}


@pytest.mark.parametrize("control", CONTROLS)
def test_one_damage_fails_its_check(control, damageable, quick_gate):
    check, words, damage = CONTROLS[control]
    damage(damageable)
    failures = damageable.failures()
    assert words in failures[check]
    # The change tables are derived from the log and the baseline, so they may fail with them.
    assert failures.keys() - {check} <= ({"tables"} if check == "replay" else set())


@pytest.mark.parametrize("file", ["/variants.parquet", MANIFEST, "delta_2026-0111.json.gz", LOG])
def test_missing_file_fails_the_registry(file, damageable, quick_gate):
    damageable.file(file).unlink()
    assert f"{file} is missing" in damageable.failures()["registry"]


def test_first_release_is_held_to_its_content_hash(sample_staged, tmp_path, quick_gate):
    staged = Damageable(sample_staged[0], tmp_path / "staged")
    member("/release.json", "content_sha256", WRONG)(staged)
    assert list(staged.failures()) == ["replay"]


def test_input_that_builds_to_other_bytes_fails_determinism(damageable, monkeypatch):
    skip_checks(monkeypatch, "toolkit")
    path = damageable.file("slice.xml.gz")
    path.write_bytes(gzip.compress(gzip.decompress(path.read_bytes()).replace(b"2026-01-05", b"2026-01-06")))
    failures = damageable.failures()
    assert list(failures) == ["determinism"]
    assert "SCV900000001.2 differs" in failures["determinism"]


def test_command_passes_a_sound_release_and_reports_the_hash_of_every_file(damageable, cli):
    report = json.loads(cli("gate", damageable.folder, "--json").stdout)
    assert [check["status"] for check in report["checks"]] == ["passed"] * 10
    assert report == json.loads(damageable.file("gate.json").read_bytes())
    assert {name: file["sha256"] for name, file in report["files"].items()} == {
        path.relative_to(damageable.folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in damageable.folder.glob("[!.]*/**/*")
        if path.is_file() and path.name != "gate.json"
    }


def test_command_fails_on_a_lone_bundle_that_is_cut_short(damageable, cli):
    damageable.full.write_bytes(damageable.full.read_bytes()[:5000])
    result = cli("gate", damageable.full, fails=True)
    assert "truncated" in result.stdout and "failed the gate: checksums, layout" in result.stderr


def fail_the_gate(staged):
    cell("/scv.parquet", "stars", 4)(staged)
    assert staged.failures()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda staged: staged.file("gate.json").unlink(), "not been through the gate"),
        (fail_the_gate, "failed the gate"),
        (cell("/variants.parquet", "germline_stars", 4), "variants.parquet has changed"),
        (lambda staged: staged.edit_records(staged.full, dict.popitem), "json.gz has changed"),
        (text("report.html", "All is well"), "report.html has changed"),
        (lambda staged: staged.file("/scv.parquet").unlink(), "scv.parquet has changed"),
        (CONTROLS["stray file"][2], "notes.txt has changed"),
    ],
)
def test_publishing_refuses_bytes_that_the_gate_did_not_pass(
    damage, message, sample_staged, tmp_path, quick_gate
):
    staged = Damageable(sample_staged[0], tmp_path / "staged")
    damage(staged)
    with pytest.raises(ClinvarGkmError, match=message):
        publish(StagedRelease.open(staged.folder), open_store(str(tmp_path / "store")))
    assert not [path for path in (tmp_path / "store").rglob("*") if path.is_file()]
