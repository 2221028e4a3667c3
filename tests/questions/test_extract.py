import json
import re

import jsonschema_rs
import pytest

from clinvar_gkm import ClinvarGkmError, extract, gate, sql, sync
from fixtures import laboratory as lab
from fixtures.bundle_text import sections_in, text_of, unzipped

FURTHER = re.compile(
    rb"clinvar(Classifications|Locations|MemberVariations|RcvClassifications|Replaces|RcvMembership|Contributes"
    rb"|SomaticAssertion)"
)


@pytest.fixture
def output(tmp_path):
    return tmp_path / "part.json.gz"


def variations_in(path):
    return sorted(int(key.partition(":")[2]) for key in sections_in(path)["variation"])


def assert_self_contained(path):
    sections = sections_in(path)
    assert unzipped(path) == text_of(sections, json.loads(unzipped(path))["schema_version"])
    for section, key in re.findall(r'"#/(\w+)/([^"]+)"', unzipped(path).decode()):
        assert key in sections[section]


@pytest.mark.parametrize("plain", [False, True])
def test_toolkit_loads_an_extract(plain, synced, output, command):
    from clinvar_gkm.contracts.schema import SCHEMA_FILE
    from ga4gh.gkm.bundles import load_bundle

    output = output.with_suffix("")
    command("extract", "--gene", "demo2,IDS", "--from", synced, "-o", output, *["--plain"] * plain)
    assert len(load_bundle(output, schema=SCHEMA_FILE).to_dict()["variation"]) == 4


def test_all_genes_together_are_the_whole_bundle_with_or_without_it_at_hand(synced, weekly_stores, output):
    tables = output.with_name("tables")
    sync(weekly_stores[-1], tables, tables_only=True)
    for source in (synced, tables):
        extract(source, output, genes=["DEMO1", "DEMO2", "NASTY1", "IDS"])
        assert output.read_bytes() == (synced / "clinvar-gkm.json.gz").read_bytes()


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ({"genes": "IDS"}, [lab.IN_IDS]),
        ({"regions": "chr1:101,000-102,000", "assembly": "GRCh38"}, [lab.UPGRADED, lab.CONFLICTED]),
        ({"regions": ["1:101001-102999"], "assembly": "GRCh37"}, [lab.UPGRADED]),
        ({"entries": ["rs10100", lab.SOMATIC], "genes": ["ids"]}, [lab.UPGRADED, lab.IN_IDS, lab.SOMATIC]),
        ({"submitters": "made-up laboratory b", "genes": "DEMO2"}, [lab.SOMATIC]),
        ({"submitters": "666"}, [lab.HOSTILE]),
    ],
)
def test_selection_has_its_variations_and_all_that_they_point_to(selection, expected, synced, output):
    result = extract(synced, output, **selection)
    assert variations_in(output) == expected
    assert result.records == {name: len(records) for name, records in sections_in(output).items()}
    assert_self_contained(output)


def test_submitter_gets_only_its_own_submissions(synced, output):
    extract(synced, output, submitters=lab.LAB_B[1])
    sections = sections_in(output)
    assert list(sections["submitter"]) == ["clinvar.submitter:900002"]
    assert len(sections["scv"]) == 5 and "vcv" not in sections


def test_entry_that_matches_nothing_is_reported(synced, output, command):
    output.with_name("list").write_text("101\nrs5\n")
    printed = command("extract", "--list", output.with_name("list"), "--from", synced, "-o", output).out
    assert re.search(r"2 +rs5 +ClinVar has no such rsID", printed)


def test_plain_loses_only_the_further_extensions_and_numbers_every_condition(synced, output):
    extract(synced, output, plain=True)
    whole, text = synced / "clinvar-gkm.json.gz", unzipped(output)
    assert json.loads(text)["schema_version"] == "1.2.0"
    assert_self_contained(output)
    [listed] = set(re.findall(rb"clinvar.trait:listed-\w+", unzipped(whole)))
    [numbered] = set(re.findall(rb"clinvar.trait:\d{18}", text))
    expected = json.loads(unzipped(whole).replace(listed, numbered)) | {"schema_version": "1.2.0"}
    for record in (*expected["variation"].values(), *expected["scv"].values()):
        record["extensions"] = [
            each for each in record["extensions"] if not FURTHER.match(each["name"].encode())
        ]
    assert json.loads(text) == expected and not FURTHER.search(text)
    extract(synced, output, genes="DEMO1 DEMO2 NASTY1 IDS", plain=True)
    assert unzipped(output) == text


def test_plain_real_records_fit_upstreams_schema(shared, real_store, output):
    """Its record schemas are not at hand, so the format's description vouches for the extensions' names."""
    text = (shared / "reference/upstream-schema/clinvar-gkm-bundle-1.1.0.schema.json").read_text()
    schema = json.loads(text, object_hook=lambda each: {} if "$ref" in each else each)
    schema["properties"]["schema_version"]["const"] = "1.2.0"
    for section in schema["properties"].values():
        section["patternProperties"] = dict.fromkeys(section.get("patternProperties", ()), True)
    extract(real_store, output, plain=True)
    plain = json.loads(unzipped(output))
    jsonschema_rs.validate(schema, plain)
    assert not jsonschema_rs.is_valid(schema, sections_in(max(real_store.rglob("weekly/*.gz"))))
    names = set()
    json.loads(
        unzipped(output),
        object_hook=lambda each: names.update(e["name"] for e in each.get("extensions", ())) or each,
    )
    described = (shared / "reference/bundle-format.md").read_text()
    assert len(names) > 20 and [name for name in names if name not in described] == []


def test_real_gene_passes_the_gate(real_store, output):
    extract(real_store, output, genes="RSPO4")
    expected = sql("SELECT variation_id FROM variants WHERE 'RSPO4' IN genes ORDER BY 1", real_store)
    assert variations_in(output) == expected.column(0).to_pylist()
    assert [problem for check in gate(output).checks for problem in check.problems] == []


@pytest.mark.parametrize(
    ("selection", "cause"),
    [
        ({}, "Say what to extract"),
        ({"genes": "DEMO1,DEMO9"}, "no gene named DEMO9"),
        ({"genes": ",", "plain": True}, "nothing in that selection"),
        ({"genes": "", "plain": True}, "nothing in that selection"),
        ({"entries": [], "plain": True}, "nothing in that selection"),
        ({"regions": "1:1-5"}, "needs --assembly"),
        ({"regions": "1:5-1", "assembly": "GRCh38"}, "ends before it starts"),
        ({"regions": "1' OR true --", "assembly": "GRCh38"}, "is not a region"),
        ({"submitters": "laboratory"}, "These have it in their name: 'Made-up Laboratory A'"),
        ({"submitters": "' OR true --"}, "No submitter has"),
    ],
)
def test_mistaken_selection_writes_nothing(selection, cause, synced, output):
    with pytest.raises(ClinvarGkmError, match=cause):
        extract(synced, output, **selection)
    assert list(output.parent.iterdir()) == []


def test_source_is_not_overwritten(synced):
    with pytest.raises(ClinvarGkmError, match="would be overwritten"):
        extract(synced, synced / "clinvar-gkm.json.gz", genes="IDS")
