import json

import pytest

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.publishing import publish
from clinvar_gkm.store import open_store
from clinvar_gkm.store.index import read_line


@pytest.fixture
def store(tmp_path, stage_files):
    store, first = open_store(tmp_path / "store"), stage_files("2025-01-27")
    publish(first, store)
    publish(stage_files("2025-02-03", after=first), store)
    return store


def test_upstreams_members_have_upstreams_shapes(store):
    root, line = json.loads(store.read("index.json")), json.loads(store.read("v1/1.2/index.json"))
    assert (root["manifest_version"], root["current"]) == (2, "v1/1.2")
    assert root["versions"]["1.2"] == {
        "line": "v1/1.2",
        "major": 1,
        "minor": 2,
        "status": "current",
        "schema": "v1/1.2/reports/2025-02-03/bundle.schema.json",
        "superseded_by": None,
        "index": "v1/1.2/index.json",
        "feed": "v1/1.2/feed.xml",
        "withdrawn": None,
    }
    assert (line["latest_release"], line["current_month"], line["archives"]) == ("2025-02-03", "2025-02", {})
    weekly, monthly, delta = (
        line["datasets"]["weekly"][-1],
        line["datasets"]["monthly"][-1],
        line["deltas"][0],
    )
    assert " ".join(weekly) == "name path size sha256 modified release latest"
    assert (weekly["name"], weekly["release"]) == ("clinvar-gkm_2025-0203.json.gz", "2025-02-03")
    assert monthly.keys() == {*weekly, "source_release"}
    assert (monthly["release"], monthly["source_release"]) == ("2025-02", "2025-01-27")
    assert " ".join(delta) == "release month path manifest bundle modified"
    assert delta["path"] == "v1/1.2/deltas/" and delta["bundle"].keys() == {"path", "sha256", "size"}
    assert store.stat(delta["manifest"])
    assert (line["parquet"]["path"], line["parquet"]["file_count"]) == ("v1/1.2/parquet/2025-02-03/", 1)


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        ("index.json", '"current": "v1/1.2"', '"current": "../other"', "current"),
        ("v1/1.2/index.json", '"v1/1.2/weekly/', '"v1/../../weekly/', "path"),
        ("v1/1.2/index.json", '"v1/1.2/reports/', '"/etc/', "manifest"),
        ("v1/1.2/index.json", '"variants": {', '"../variants": {', "tables"),
        ("v1/1.2/index.json", '"size": ', '"size": -', "size"),
        ("v1/1.2/index.json", '"release": "2025-02-03"', '"release": "2025-01-03"', "order"),
        ("v1/1.2/index.json", '"format_version": 1', '"format_version": 2', "Upgrade"),
        ("index.json", "{", "<html>", "index.json is not a valid"),
    ],
)
def test_a_hostile_or_newer_index_is_refused(store, path, old, new, message):
    file = store.local_path(path)
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(ClinvarGkmError, match=message):
        read_line(store)
