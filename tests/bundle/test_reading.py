import gzip
import hashlib
import json
import lzma
import subprocess

import pytest

from clinvar_gkm.bundle.reader import open_bundle
from clinvar_gkm.errors import ClinvarGkmError
from fixtures.bundle_text import SECTION_ORDER, filler, text_of, unzipped, written

SECTIONS = {
    "gene": {"g:1": {"name": "é \u2028 😀"}, "g:10": {"text": 'a\nb\t"c": {},\n'}, "g:1.1": {"n": 0}},
    "scv": filler(200),
}
TWO = text_of({"gene": {"a": {"n": 1}, "b": {"n": 2}}, "scv": {"c": {"n": 3}}})


@pytest.mark.parametrize("sections", [{}, SECTIONS, {name: {"k": {"n": 1}} for name in SECTION_ORDER}])
def test_plain_gzip_and_json_readers_get_the_published_layout(sections, small_blocks, tmp_path):
    path = written(sections, tmp_path / "b.json.gz")
    assert unzipped(path) == text_of(sections)
    assert subprocess.run(["gzip", "-dc", path], capture_output=True, check=True).stdout == text_of(sections)
    with gzip.open(path, "rt", encoding="utf-8") as file:
        assert json.load(file) == {"schema_version": "1.2.0+ext.1", **sections}
    with open_bundle(path) as bundle:
        assert bundle.content_sha256() == hashlib.sha256(text_of(sections)).hexdigest()


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lzma.compress])
def test_bundle_unzipped_or_zipped_again_gets_its_very_bytes_back(pack, small_blocks, tmp_path):
    (tmp_path / "copy").write_bytes(pack(text_of(SECTIONS)))
    with open_bundle(tmp_path / "copy", tmp_path / "scratch") as bundle:
        assert bundle.path.read_bytes() == written(SECTIONS, tmp_path / "b.gz").read_bytes()
    assert not any((tmp_path / "scratch").iterdir())


def test_look_up_finds_every_key_and_no_neighbour(small_blocks, tmp_path):
    with open_bundle(written(SECTIONS, tmp_path / "b.gz")) as bundle:
        assert len(bundle.sections["scv"]) > 30
        for key, record in SECTIONS["scv"].items():
            assert bundle.get("scv", [key, key + "x", "a", "key:", "z"]) == {key: record}
        assert bundle.get("gene", SECTIONS["gene"]) == SECTIONS["gene"]
        assert bundle.get("rcv", ["key:1"]) == {}


def test_closure_follows_pointers_and_survives_a_cycle(tmp_path):
    sections = {
        "gene": {"g": {"back": "#/scv/a/1"}, "unused": {}},
        "scv": {"a/1": {"items": [{"gene": "#/gene/g"}, "#/gene/absent"]}},
    }
    with open_bundle(written(sections, tmp_path / "b.gz")) as bundle:
        assert bundle.closure(["#/scv/a/1"]) == {"scv": sections["scv"], "gene": {"g": {"back": "#/scv/a/1"}}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"", "line 1: .*end of the file"),
        (b"<?xml version='1.0'?>\n", "line 1: not in a bundle's line layout"),
        (json.dumps(json.loads(TWO)).encode(), "line 1: not in a bundle's line layout"),
        (json.dumps(json.loads(TWO), indent=2).encode(), "line 4: .*a whole record"),
        (TWO.replace(b"\n", b"\r\n"), "Windows line ends"),
        (TWO.replace(b'"b"', b'"a"'), "line 5: key a is a duplicate"),
        (TWO.replace(b'"a"', b'"z"'), "line 5: key b is out of order"),
        (TWO.replace(b'"scv"', b'"allele"'), "line 7: section allele .*out of order"),
        (TWO.replace(b'"scv"', b'"gene"'), "line 7: section gene .*repeated"),
        (TWO.replace(b'"scv"', b'"extra"'), "line 7: section extra is unknown"),
        (TWO.replace(b"},\n    ", b"},\n\n    "), "line 5"),
        (TWO[:-2], "line 10: .*end of the file"),
        (b"\xef\xbb\xbf" + TWO, "byte order mark"),
        (TWO.decode().encode("utf-16"), "byte order mark"),
        (TWO.replace(b":2", b":"), "line 5: the record is not JSON"),
        (TWO.replace(b":2", b':"\xe9"'), "line 5: the record is not JSON in UTF-8"),
        (TWO.replace(b'"b"', b'"\xe9"'), "line 5: the record is not JSON in UTF-8"),
        (TWO.replace(b'"b"', b'"%b"' % (b"b" * 513)), "line 5: the key is longer than the limit"),
        (TWO + TWO, "line 11"),
    ],
)
def test_text_in_another_layout_is_refused_with_its_line(text, message, tmp_path):
    (tmp_path / "b.json").write_bytes(text)
    with pytest.raises(ClinvarGkmError, match=rf"b\.json.*{message}"), open_bundle(tmp_path / "b.json"):
        pass
