"""A damaged bundle gives an error or the right answer, and never a wrong one."""

import gzip
import hashlib
import json
import random

import pytest

from clinvar_gkm import api
from clinvar_gkm.bundle.reader import open_bundle
from clinvar_gkm.errors import ClinvarGkmError
from fixtures.bundle_text import filler, text_of, written

SECTIONS = {"gene": filler(7, size=4), "scv": filler(2, size=4)}
QUESTIONS = {
    "hash": (lambda bundle: bundle.content_sha256(), hashlib.sha256(text_of(SECTIONS)).hexdigest()),
    "counts": (lambda bundle: bundle.counts(), {"gene": 7, "scv": 2}),
    "records": (lambda bundle: dict(bundle.records("gene")), SECTIONS["gene"]),
    "look-up": (lambda bundle: bundle.get("scv", ["key:0"]), {"key:0": SECTIONS["scv"]["key:0"]}),
}


def flipped(data, position, bit):
    return data[:position] + bytes([data[position] ^ 1 << bit]) + data[position + 1 :]


def wrong_answers(data, path):
    path.write_bytes(data)
    wrong = []
    try:
        with open_bundle(path, path.parent) as bundle:
            for name, (ask, right) in QUESTIONS.items():
                try:
                    wrong += [name] if ask(bundle) != right else []
                except ClinvarGkmError:
                    continue
    except ClinvarGkmError as error:
        assert path.name in str(error)
    return wrong


@pytest.fixture
def data(small_blocks, tmp_path):
    return written(SECTIONS, tmp_path / "whole.gz").read_bytes()


def test_no_flipped_bit_gives_a_wrong_answer(data, tmp_path):
    assert wrong_answers(data, tmp_path / "b.gz") == []
    wrong = {
        (position, bit): answers
        for position in range(len(data))
        for bit in (0, 1 + position % 7)
        if (answers := wrong_answers(flipped(data, position, bit), tmp_path / "b.gz"))
    }
    assert wrong == {}


def test_no_damaged_byte_of_a_bundle_zipped_again_gives_a_wrong_answer(tmp_path):
    data = gzip.compress(text_of(SECTIONS), mtime=0)
    for position in range(len(data)):
        assert wrong_answers(flipped(data, position, position % 8), tmp_path / "b.gz") == [], position


def test_edited_text_is_read_as_json_reads_it_or_is_refused(tmp_path):
    chance, accepted = random.Random(1), 0
    pieces = [
        b"",
        b"0",
        b"a",
        b'"',
        b"\\",
        b"\n",
        b"{",
        b"}",
        b",",
        b" ",
        b"\xff",
        b'},"k":{',
        b'    "key:1": {},\n',
    ]
    for _ in range(600):
        text = text_of(SECTIONS)
        at = chance.randrange(len(text))
        text = text[:at] + chance.choice(pieces) + text[at + chance.choice((0, 1, 1, 30)) :]
        (tmp_path / "b.json").write_bytes(text)
        try:
            with open_bundle(tmp_path / "b.json", tmp_path) as bundle:
                read = {name: dict(bundle.records(name)) for name in bundle.counts()}
        except ClinvarGkmError as error:
            assert "b.json, line" in str(error)
            continue
        assert json.loads(text) == {"schema_version": bundle.schema_version, **read}
        accepted += 1
    assert 40 < accepted < 560


def test_bundle_cut_at_any_byte_is_refused(data, tmp_path):
    for length in range(len(data)):
        (tmp_path / "b.gz").write_bytes(data[:length])
        with pytest.raises(ClinvarGkmError, match=r"b\.gz"), open_bundle(tmp_path / "b.gz", tmp_path):
            pass


def test_two_bundles_in_one_file_are_not_read_as_the_first(data, tmp_path):
    (tmp_path / "b.gz").write_bytes(data + data)
    with pytest.raises(ClinvarGkmError, match="after the bundle's end"), open_bundle(tmp_path / "b.gz"):
        pass


def test_apply_never_copies_damage_into_its_output(data, tmp_path):
    later = SECTIONS | {"rcv": {"k": {"n": 1}}}
    new = written(later, tmp_path / "new.gz")
    api.diff(tmp_path / "whole.gz", new, tmp_path / "delta")
    for position in range(0, len(data), 3):
        (tmp_path / "b.gz").write_bytes(flipped(data, position, 0))
        try:
            api.apply(tmp_path / "b.gz", tmp_path / "delta", tmp_path / "out.gz")
        except ClinvarGkmError:
            continue
        with open_bundle(tmp_path / "out.gz") as bundle:
            assert {name: dict(bundle.records(name)) for name in bundle.counts()} == later, position
