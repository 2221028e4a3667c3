"""Negative controls for layout, schema and references. The checksums always agree with the damage."""

import gzip

import pytest

from clinvar_gkm import api
from fixtures.bundle_text import lines_of, sections_in, text_of_lines

pytestmark = pytest.mark.usefixtures("quick_gate")


def first(sections, name):
    return next(iter(sections[name].values()))


def put(section, **members):
    return lambda sections: first(sections, section).update(members)


def drop(section):
    return lambda sections: sections[section].pop(next(iter(sections[section])))


def extend(section, name, value):
    return lambda sections: first(sections, section)["extensions"].append({"name": name, "value": value})


def bare_gene(sections):
    extensions = {each["name"]: each["value"] for each in first(sections, "variation")["extensions"]}
    extensions["clinvarGeneList"][0]["gene"] = "ncbigene:900001"


PROPOSITION = "propositionPathogenicity"
RECORD_FAULTS = {
    "id unlike key": ("layout", "its id is", put("submitter", id="clinvar.submitter:7")),
    "null": ("layout", "name is null", put("submitter", name=None)),
    "empty text": ("layout", "name is empty", put("submitter", name="")),
    "empty list": ("layout", "mappings is empty", put("gene", mappings=[])),
    "empty object": ("layout", "strength is empty", put("scv", strength={})),
    "null in a list": ("layout", "members is null", put("variation", members=[None])),
    "unknown member": ("schema", "colour", put("scv", colour="red")),
    "unknown extension": ("schema", "colour", extend("variation", "colour", "red")),
    "unknown code": ("schema", "direction", put("vcv", direction="sideways")),
    "wrong type": ("schema", "copies", put("copyNumberCount", copies="3")),
    "missing member": ("schema", "proposition", lambda sections: first(sections, "rcv").pop("proposition")),
    "bare reference": ("references", "bare reference", put(PROPOSITION, subject="clinvar:90000001")),
    "bare reference in an extension": ("references", "bare reference", bare_gene),
    "wrong section": ("references", "wrong section", put(PROPOSITION, subject="#/gene/ncbigene:900001")),
    "dangling": ("references", "clinvar:7 leads nowhere", put(PROPOSITION, subject="#/variation/clinvar:7")),
    "dangling in a list": ("references", "leads nowhere", drop("evidenceLine")),
    "dangling in an extension": ("references", "ncbigene:900001 leads nowhere", drop("gene")),
    "location digest": ("references", "has the digest", put("location", start=1)),
    "allele digest": (
        "references",
        "has the digest",
        put("allele", state={"sequence": "ACGTA", "type": "LiteralSequenceExpression"}),
    ),
    "copy number digest": ("references", "has the digest", put("copyNumberCount", copies=4)),
    "refget": ("references", "refgetAccession", put("sequenceReference", refgetAccession="SQ." + "a" * 32)),
}


def each_line(old, new):
    return lambda lines: [line.replace(old, new, 1) for line in lines]


LINE_FAULTS = {
    "key order": ("out of order", lambda lines: lines[::-1]),
    "duplicate key": ("duplicate", lambda lines: [lines[0], *lines]),
    "indent": ("", lambda lines: [lines[0], lines[1][1:]]),
    "two records on a line": ("", lambda lines: [",".join(lines)]),
    "record on two lines": ("", each_line(',"type"', ',\n"type"')),
    "blank line": ("", lambda lines: [lines[0], "\n" + lines[1]]),
    "loose JSON": ("not compact", each_line('"type":', '"type": ')),
    "member order": ("sorted", lambda lines: each_line('{"id"', '{"type":"Agent","id"')(
        each_line(',"type":"Agent"', "")(lines)
    )),
    "duplicate member": ("distinct", each_line('"name":', '"name":"Other","name":')),
    "needless escape": ("not compact", each_line("Made", "\\u004dade")),
    "not JSON": ("submitter", each_line('"name":', "name:")),
}  # fmt: skip


def lone_failures(path):
    report = api.gate(path)
    assert not report.passed
    return {check.name: "\n".join(check.problems) for check in report.checks if check.status == "failed"}


def test_rewriting_the_files_without_damage_passes(damageable):
    for bundle in (damageable.full, damageable.delta):
        damageable.edit_records(bundle, lambda sections: None)
    assert damageable.failures() == {}


@pytest.mark.parametrize("fault", RECORD_FAULTS)
def test_faulty_record_in_the_full_fails_its_check(fault, damageable):
    check, words, change = RECORD_FAULTS[fault]
    damageable.edit_records(damageable.full, change)
    failures = damageable.failures()
    assert words in failures[check] and "checksums" not in failures
    assert words in lone_failures(damageable.full)[check]


@pytest.mark.parametrize("fault", ["empty object", "unknown member", "dangling", "location digest"])
def test_faulty_record_in_the_delta_fails_its_check(fault, damageable):
    check, words, change = RECORD_FAULTS[fault]
    damageable.edit_records(damageable.delta, change)
    failures = damageable.failures()
    assert words in failures[check] and "checksums" not in failures


@pytest.mark.parametrize("fault", LINE_FAULTS)
def test_faulty_line_fails_layout_with_or_without_framing(fault, damageable):
    words, change = LINE_FAULTS[fault]
    lines = lines_of(sections_in(damageable.full))
    lines["submitter"] = change(lines["submitter"])
    damageable.write_lines(damageable.full, lines)
    assert words in damageable.failures()["layout"]
    damageable.full.write_bytes(gzip.compress(text_of_lines(lines)))
    assert "layout" in lone_failures(damageable.full)


def test_key_order_is_checked_across_blocks(damageable, monkeypatch):
    monkeypatch.setattr("clinvar_gkm.bundle.blocks._ODDS_PER_BYTE", 1 << 32)  # a block for each line
    lines = lines_of(sections_in(damageable.full))
    damageable.write_lines(damageable.full, lines | {"submitter": lines["submitter"][::-1]})
    assert "out of order" in lone_failures(damageable.full)["layout"]


def test_unknown_schema_version_fails(damageable):
    damageable.write_lines(damageable.full, lines_of(sections_in(damageable.full)), "9.0.0")
    assert "9.0.0" in lone_failures(damageable.full)["schema"]


@pytest.mark.parametrize("bundle", ["full", "delta"])
@pytest.mark.parametrize("damage", [lambda data: data[:-70], lambda data: data[:200] + b"?" * 4 + data[204:]])
def test_cut_or_corrupt_bundle_fails_layout(bundle, damage, damageable):
    path = getattr(damageable, bundle)
    path.write_bytes(damage(path.read_bytes()))
    damageable.make_checksums_agree(path)
    assert "layout" in damageable.failures()
