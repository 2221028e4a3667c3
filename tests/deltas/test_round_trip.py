import hashlib
import json
from datetime import date

import pyarrow.parquet as pq
from hypothesis import given, settings
from hypothesis import strategies as st

from clinvar_gkm import api
from clinvar_gkm.bundle.reader import open_bundle
from fixtures.bundle_text import SECTION_ORDER, compact, filler, sections_in, text_of, unzipped, written

# Few letters, so that keys are often shared and often each other's prefixes.
keys = st.text("#-.1:aé\uffee😀", min_size=1, max_size=3)
values = st.sampled_from([0, 1, True, False, "", 'a": {\n', [1, 2], [2, 1], "x" * 150])
records = st.dictionaries(st.sampled_from(["id", "name", "extensions"]), values, max_size=2)
sides = st.one_of(records.map(lambda record: (record, record)), st.tuples(*[st.none() | records] * 2))
pairs = st.dictionaries(
    st.sampled_from(["sequenceReference", "gene", "scv", "rcv"]), st.dictionaries(keys, sides, max_size=25)
)


def side(pair, number, common):
    own = {
        name: {key: both[number] for key, both in section.items() if both[number] is not None}
        for name, section in pair.items()
    }
    return own | {"gene": common | own.get("gene", {})}


def digest(record):
    return None if record is None else hashlib.sha256(compact(record).encode()).hexdigest()


def expected_log(old, new):
    return [
        (name, key, "A" if was is None else "D" if now is None else "U", was, now)
        for name in SECTION_ORDER
        for key in sorted({*old.get(name, ()), *new.get(name, ())})
        if (was := digest(old.get(name, {}).get(key))) != (now := digest(new.get(name, {}).get(key)))
    ]


def check_round_trip(old, new, folder, **options):
    before, after = written(old, folder / "old.gz"), written(new, folder / "new.gz")
    api.diff(before, after, folder / "delta", **options)
    api.apply(before, folder / "delta", folder / "out.gz")
    assert (folder / "out.gz").read_bytes() == after.read_bytes()
    assert unzipped(folder / "out.gz") == text_of(new)

    log, columns = expected_log(old, new), ["section", "pk", "change_type", "old_hash", "new_hash"]
    rows = pq.read_table(folder / "delta/gkm_change_log.parquet", columns=columns).to_pylist()
    assert [tuple(row.values()) for row in rows] == log
    manifest = json.loads((folder / "delta/manifest.json").read_bytes())
    assert manifest["counts"] == {kind: sum(row[2] == kind for row in log) for kind in "AUD"}

    # As a consumer replays it with no code of ours.
    held = {name: dict(old.get(name, {})) for name in SECTION_ORDER}
    for name, changes in manifest["sections"].items():
        for key in changes["deleted"]:
            del held[name][key]
    delta = sections_in(folder / "delta/delta.json.gz")
    for name, section in delta.items():
        held[name] |= section
    assert text_of(held) == text_of(new)
    assert sum(map(len, delta.values())) == sum(row[2] != "D" for row in log)


@settings(max_examples=80)
@given(pairs, st.sampled_from([0, 40]))
def test_old_plus_delta_is_byte_identical_to_new(small_blocks, tmp_path, pair, unchanged):
    common = filler(unchanged)
    check_round_trip(side(pair, 0, common), side(pair, 1, common), tmp_path)


def test_round_trip_holds_with_real_block_sizes_long_runs_of_changes_and_workers(tmp_path):
    old = {"gene": filler(3), "scv": filler(12_000, size=150)}
    kept = {key: record for key, record in old["scv"].items() if not key.startswith("key:3")}
    added = {f"key:5+{number}": {"n": number} for number in range(5000)}
    new = {"scv": kept | added | {"key:9999": {"text": "x" * 600_000}}, "rcv": filler(5000)}
    check_round_trip(old, new, tmp_path, workers=2)
    with open_bundle(tmp_path / "old.gz") as bundle:
        assert len(bundle.sections["scv"]) > 8


def test_change_log_names_the_members_and_extensions_that_changed(tmp_path):
    def record(stars, **members):
        return {"extensions": [{"name": "same", "value": 1}, {"name": "stars", "value": stars}], **members}

    old = written({"scv": {"k": record(1, flag=1, gone="x", kept="y")}}, tmp_path / "old.gz")
    new = written({"scv": {"k": record(2, flag=True, kept="y")}}, tmp_path / "new.gz")
    api.diff(old, new, tmp_path, baseline_release=date(2026, 1, 4), release=date(2026, 1, 11))
    [row] = pq.read_table(tmp_path / "gkm_change_log.parquet").to_pylist()
    assert row["changed_fields"] == ["extensions.stars", "flag", "gone"]
    assert (row["baseline_release"], row["compare_release"]) == (date(2026, 1, 4), date(2026, 1, 11))
