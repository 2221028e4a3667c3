"""Equal content gives equal bytes, however it is ordered and however the work is divided."""

import json
import random
import re

import pytest
from lxml import etree

from clinvar_gkm.building import merge, run_jobs, xml_file
from clinvar_gkm.bundle import blocks
from clinvar_gkm.sample.model import Scv, Trait
from fixtures.built import release_of, variation, varied_variations, xml_of

SECTIONS = (
    "sequenceReference location allele copyNumberCount copyNumberChange gene variation condition "
    "conditionSet therapy therapyGroup submitter propositionPathogenicity propositionOncogenicity "
    "propositionSomaticClinicalImpact propositionClinvarCustom evidenceLine scv vcv rcv"
)
# The order of their children carries no meaning.
UNORDERED = (
    "ConditionList RCVList ClinicalAssertionList TraitMappingList HGVSlist XRefList GeneList Location Trait "
    "ClassifiedConditionList RCVClassifications"
)


def crowd():
    """Variations that share alleles, and disagree about their gene, condition and submitter."""
    return varied_variations() + [
        variation(
            Scv(n, submitter=(5, f"Lab {n % 7}"), traits=(Trait(50 + n % 5, f"Trait {n % 3}"),)),
            number=n,
            spdi=f"NC_000001.11:{n % 9}:A:G",
            hgvs=((f"NC_000001.11:g.{n % 9 + 1}delins{'G' * (n % 4)}", "genomic"),),
            genes=((7, f"GENE{n % 4}"),),
            updated=f"2025-01-0{n % 3 + 1}",
        )
        for n in range(100, 160)
    ]


@pytest.fixture(scope="module")
def whole(build):
    return build(*crowd())


def test_layout_is_what_line_by_line_readers_expect(whole):
    def compact(record):
        return json.dumps(record, separators=(",", ":"), sort_keys=True, ensure_ascii=False)

    sections = (
        f'  "{name}": {{\n'
        + ",\n".join(f'    "{k}": {compact(v)}' for k, v in sorted(whole[name].items()))
        + "\n  }"
        for name in SECTIONS.split()
    )
    assert whole.text == '{\n  "schema_version": "1.2.0+ext.1",\n' + ",\n".join(sections) + "\n}\n"
    assert not re.search(r':(null|\[\]|\{\}|"")[,}]', whole.text.replace('"sequence":""', ""))


def test_empty_section_is_left_out(build):
    assert {"therapy", "conditionSet", "copyNumberCount"}.isdisjoint(build(variation()).sections)


def test_newest_variation_settles_a_shared_record_even_with_the_lower_id(build):
    newer, older = (
        variation(genes=((7, "NEW"),)),
        variation(number=2, genes=((7, "OLD"),), updated="2020-01-01"),
    )
    assert build(newer, older)["gene"]["ncbigene:7"]["name"] == "NEW"


def test_order_of_records_and_files_changes_nothing(build, whole, tmp_path):
    records = crowd()
    random.Random(1).shuffle(records)
    for number in range(3):
        (tmp_path / f"{number}.xml").write_text(xml_of(*records[number::3]), encoding="utf-8")
    again = build(sorted(tmp_path.iterdir()))
    assert (again.bytes, again.findings) == (whole.bytes, whole.findings)


def shuffled(records):
    chance = random.Random(2)
    root = etree.fromstring(release_of(records))
    for element in [root, *root.iter(*UNORDERED.split()), *root.iterfind(".//ConditionList/TraitSet")]:
        element[:] = chance.sample(list(element), len(element))
    return etree.tostring(root)


def test_order_within_a_made_up_record_changes_nothing(build, whole):
    assert build(shuffled(etree.fromstring(xml_of(*crowd()).encode()))).text == whole.text


def test_order_within_a_real_record_changes_nothing(build, real_records, real_bundle):
    assert build(shuffled(real_records.values())).sections == real_bundle.sections


@pytest.mark.parametrize(("chunk", "runs", "span"), [(1000, 2, 3000), (20_000, 3, 1), (9000, 100, 20_000)])
def test_many_small_runs_merge_to_the_same_bytes(build, whole, monkeypatch, chunk, runs, span):
    monkeypatch.setattr(blocks, "_ODDS_PER_BYTE", (1 << 32) // 2000)
    small_blocks = build(*crowd())
    assert small_blocks.text == whole.text and small_blocks.bytes != whole.bytes
    monkeypatch.setattr(blocks, "SCRATCH_BLOCK_BYTES", 700)
    monkeypatch.setattr(xml_file, "CHUNK_BYTES", chunk)
    monkeypatch.setattr(run_jobs, "_MOST_JOB_BYTES", 2 * chunk)
    monkeypatch.setattr(merge, "MOST_RUNS_AT_ONCE", runs)
    monkeypatch.setattr(merge, "RANGE_BYTES", span)
    merged = build(*crowd())
    assert (merged.bytes, merged.findings) == (small_blocks.bytes, whole.findings)


@pytest.mark.parametrize(
    ("workers", "env"),
    [
        (
            1,
            {
                "PYTHONHASHSEED": "1",
                "LC_ALL": "C",
                "PYTHONUTF8": "0",
                "PYTHONCOERCECLOCALE": "0",
                "TZ": "UTC+12",
            },
        ),
        (3, {"PYTHONHASHSEED": "2", "LC_ALL": "tr_TR.UTF-8", "TZ": "UTC-14"}),
    ],
)
def test_workers_hash_seed_locale_and_time_zone_change_nothing(cli, whole, tmp_path, workers, env):
    for number in range(3):
        (tmp_path / f"{number}.xml").write_text(xml_of(*crowd()[number::3]), encoding="utf-8")
    cli("build", *tmp_path.glob("*.xml"), "-o", tmp_path / "out.json.gz", "--workers", workers, env=env)
    assert (tmp_path / "out.json.gz").read_bytes() == whole.bytes
    assert (tmp_path / "out.findings.parquet").read_bytes() == whole.result.findings_table.read_bytes()
