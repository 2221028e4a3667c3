import json
import re

import pytest
from clinvar_gkm.contracts import registry, toolkit

from clinvar_gkm import api
from clinvar_gkm.sample.model import Scv
from clinvar_gkm.sample.weeks import WEEKS, substitution
from fixtures.bundle_text import sections_in
from fixtures.made_up_weeks import DAYS, skip_checks, stage_weeks, write_week


def walk(value):
    yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from walk(item)


def pointers(sections):
    return {f"#/{name}/{key}" for name, records in sections.items() for key in records}


def features(sections):
    """Every type and extension name, at any depth."""
    parts = [(name, part) for name in sections for part in walk(sections[name]) if isinstance(part, dict)]
    types = {
        (name, part["type"])
        for name, part in parts
        if str(part.get("type", ""))[:1].isupper() and "ref" not in part
    }
    return types | {(name, each["name"]) for name, part in parts for each in part.get("extensions", ())}


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """The demo's weeks among enough plain variations for shards."""
    plain = [substitution(n, 5000 + n, "CT", Scv(n)) for n in range(1, 331)]
    return stage_weeks(*([*plain, *week] for week in WEEKS.values()), tmp_path_factory.mktemp("large"))


@pytest.fixture
def shards(monkeypatch):
    """What the gate gives to the toolkit. Loading all that for real would take minutes."""
    given = []

    def load(document):
        given.append(
            {name: value for name, value in json.loads(document).items() if name != "schema_version"}
        )
        return []

    monkeypatch.setattr(toolkit, "_load", load)
    skip_checks(monkeypatch, "determinism")
    return given


def test_shards_are_self_contained_and_cover_what_the_report_says(large, shards):
    detail = api.gate(large.folder).checks[-1].detail
    full = sections_in(large.path(registry.FULL))
    for shard in shards:
        assert {each for each in walk(shard) if str(each)[:2] == "#/"} <= pointers(shard)
        assert all(record == full[name][key] for name in shard for key, record in shard[name].items())
    covered = set().union(*map(pointers, shards))
    assert len(covered) < 5000 < len(pointers(full))
    assert f"{len(shards)} shards with {len(covered):,} of {len(pointers(full)):,} records" in detail
    assert set().union(*map(features, shards)) == features(full)
    assert pointers(sections_in(large.path(registry.DELTA))) <= covered


def test_variation_with_many_submissions_does_not_swell_the_shards(shards, tmp_path, monkeypatch):
    monkeypatch.setattr(toolkit, "WHOLE_FILE_LIMIT", 0)
    monkeypatch.setattr(toolkit, "ROOT_BUDGET", 10)
    xml = write_week([substitution(1, 1000, "CT", *map(Scv, range(1, 201)))], DAYS[0], tmp_path)
    assert api.gate(api.build(xml, tmp_path / "full.json.gz").bundle).passed
    assert any("vcv" in shard for shard in shards)
    assert max(len(shard.get("scv", ())) for shard in shards) < 20


def test_exhaustive_leaves_no_record_out(large, shards):
    detail = api.gate(large.path(registry.FULL), exhaustive=True).checks[-1].detail
    everything = pointers(sections_in(large.path(registry.FULL)))
    assert set().union(*map(pointers, shards)) == everything
    assert f"all {len(everything):,} records" in detail


def test_small_bundle_is_given_whole(sample_staged, shards):
    full = sample_staged[1].path(registry.FULL)
    assert "the whole file" in api.gate(full).checks[-1].detail
    assert shards == [sections_in(full)]


def test_real_toolkit_accepts_shards(sample_staged, monkeypatch):
    monkeypatch.setattr(toolkit, "WHOLE_FILE_LIMIT", 0)
    monkeypatch.setattr(toolkit, "ROOT_BUDGET", 5)
    result = api.gate(sample_staged[1].path(registry.FULL)).checks[-1]
    assert result.status == "passed" and re.match(r"\d+ shards? ", result.detail)


@pytest.mark.parametrize("limit", [5000, 0], ids=["whole", "shards"])
def test_record_that_only_the_toolkit_rejects_fails_the_gate(limit, damageable, monkeypatch):
    class Lenient:
        def is_valid(self, _records):
            return True

    # Our schema is stricter than the toolkit, so it has to be blinded for a fault to get that far.
    monkeypatch.setattr("clinvar_gkm.contracts.record_pass.section_validator", lambda _section: Lenient())
    monkeypatch.setattr(toolkit, "WHOLE_FILE_LIMIT", limit)
    damageable.edit_records(
        damageable.full, lambda full: full["scv"]["clinvar.submission:SCV900000001.2"].update(direction="up")
    )
    report = api.gate(damageable.full)
    assert [check.name for check in report.checks if check.status == "failed"] == ["toolkit"]
