from hypothesis import given
from hypothesis import strategies as st

from clinvar_gkm.bundle.reader import Bundle
from clinvar_gkm.questions.record_lines import BundleLines
from fixtures.bundle_text import lines_of, written

ACCESSIONS = st.text("V12", min_size=1, max_size=3)
KEYS = st.builds("{}{}".format, ACCESSIONS, st.sampled_from(["", ".1", ".1-G", ".10", ".2", "#", "/"]))


@given(st.sets(KEYS, max_size=60), st.sets(KEYS, max_size=30), st.sets(ACCESSIONS))
def test_search_finds_what_a_scan_does_across_blocks(small_blocks, tmp_path, held, keys, accessions):
    sections = {"vcv": {key: {"text": "a,\nb"} for key in held}}
    lines = dict(zip(sorted(held), map(str.encode, lines_of(sections).get("vcv", [])), strict=True))
    search = BundleLines(Bundle.framed(written(sections, tmp_path / "bundle")))
    assert list(search.with_keys("vcv", keys)) == [lines[key] for key in sorted(held & keys)]
    prefixes = tuple(f"{each}." for each in accessions)
    expected = [line for key, line in lines.items() if key.startswith(prefixes)]
    assert list(search.of_accessions("vcv", accessions)) == expected
