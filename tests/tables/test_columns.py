import re
from datetime import date
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from clinvar_gkm.contracts import registry

from clinvar_gkm.sample.model import Place, Scv, Trait, Variation
from clinvar_gkm.sample.weeks import WEEKS
from fixtures.awkward_weeks import IMPACT, PANEL, picked, table_of
from fixtures.bundle_text import SECTION_ORDER, compact, sections_in
from fixtures.made_up_weeks import stage_weeks

MANUAL = Path(__file__).parents[2] / "docs/tables.md"


def has(staged, table, where, **expected):
    [row] = [row for row in table_of(staged, table) if where.items() <= row.items()]
    assert {name: row[name] for name in expected} == expected
    return row


@pytest.mark.parametrize("section", SECTION_ORDER)
def test_section_table_has_the_exact_records_sorted_by_id(section, awkward_staged):
    records = sections_in(awkward_staged.path(registry.FULL)).get(section, {})
    expected = [(key, compact(record)) for key, record in sorted(records.items())]
    assert picked(table_of(awkward_staged, section), "id", "record") == expected


def test_variants_has_coordinates_genes_and_each_kinds_stars(awkward_staged):
    ids = [row["id"] for row in table_of(awkward_staged, "variants")]
    assert ids == sorted(f"clinvar:{number}" for number in range(1, 24) if number not in (10, 14))
    row = has(
        awkward_staged, "variants", {"variation_id": 2},
        name="NM_900001.1(DEMO1):c.2000C>T", genes=["DEMO1"], rsids=["rs200"], spdi="NC_000001.11:1999:C:T",
        grch38_chrom="1", grch38_pos=2000, grch38_ref="C", grch38_alt="T", grch37_pos=3000,
        germline_classification="Pathogenic", germline_review_status=PANEL, germline_stars=3,
        oncogenicity_classification=None, clinical_impact_stars=None,
    )  # fmt: skip
    allele = has(awkward_staged, "allele", {"id": row["vrs_id"]}, sequence="T")
    has(
        awkward_staged,
        "location",
        {"id": allele["location"]},
        start=1999,
        start_min=1999,
        end=2000,
        end_max=2000,
    )
    has(
        awkward_staged,
        "variants",
        {"variation_id": 19},
        oncogenicity_classification="Oncogenic",
        germline_stars=1,
    )
    has(
        awkward_staged, "variants", {"variation_id": 20},
        clinical_impact_classification="Tier I - Strong", clinical_impact_stars=1, germline_stars=None,
    )  # fmt: skip


def test_open_range_has_its_known_bounds_as_numbers(awkward_staged):
    row = has(
        awkward_staged, "variants", {"variation_id": 15},
        genes=["ABLE", "ZED"], grch37_start=5000, grch37_stop=9000, grch37_pos=None, grch38_chrom=None,
    )  # fmt: skip
    count = has(awkward_staged, "copyNumberCount", {"id": row["vrs_id"]}, copies=3)
    has(
        awkward_staged, "location", {"id": count["location"]},
        start=None, start_min=None, start_max=4999, end=None, end_min=9000, end_max=None,
    )  # fmt: skip


def test_submissions_has_one_row_for_each_scv(awkward_staged):
    numbers = [int(row["scv"][3:]) for row in table_of(awkward_staged, "submissions")]
    assert numbers == sorted([61, 121, 191, *(n * 10 for n in range(1, 24) if n not in (10, 14, 22))])
    has(
        awkward_staged, "submissions", {"scv": "SCV000000210"},
        version=2, variation_id=21, submitter="Made-up Laboratory A", condition="Made-up syndrome",
        condition_id="clinvar.trait:900001", kind="germline", classification="Pathogenic", stars=1,
        rcv="RCV000000210", contributes=True,
        date_submitted=date(2025, 7, 2), date_created=date(2025, 7, 1), date_evaluated=date(2026, 1, 5),
    )  # fmt: skip
    two = "Another disease; Other syndrome"
    has(awkward_staged, "submissions", {"variation_id": 15}, condition=two, date_evaluated=None)
    has(awkward_staged, "submissions", {"scv": "SCV000000191"}, kind="oncogenicity")
    has(
        awkward_staged, "submissions", {"variation_id": 20},
        kind=IMPACT, assertion_type="therapeutic", significance="resistance", drug="Fictumab",
    )  # fmt: skip
    has(awkward_staged, "submissions", {"variation_id": 16}, classification="Puzzling", stars=1)


def test_pointers_are_bare_keys_beside_their_section(awkward_staged):
    scv = has(awkward_staged, "scv", {"accession": "SCV000000010"}, submitter="clinvar.submitter:900001")
    has(
        awkward_staged, scv["proposition_section"], {"id": scv["proposition"]},
        subject="clinvar:1", object_section="condition", object="clinvar.trait:900001", gene_symbol="DEMO1",
    )  # fmt: skip
    therapy = has(awkward_staged, "therapy", {"name": "Fictumab"})
    has(
        awkward_staged, "propositionSomaticClinicalImpact", {"id": "SCV000000200-TR"},
        predicate="predictsResistanceTo", object_section="therapy", object=therapy["id"],
        conditionQualifier="clinvar.trait:900001",
    )  # fmt: skip
    has(awkward_staged, "gene", {"gene_id": 900002}, name="DEMO2", hgnc_id="HGNC:900002")
    has(awkward_staged, "condition", {"name": "Other syndrome"}, medgen_id="CN900002")


def test_bare_variations_and_a_renamed_gene_reach_every_table(tmp_path):
    bare = Variation(
        1, variation_type="Variation", genes=(), scvs=(Scv(1, "Odd", "an odd status", traits=()),)
    )
    loss = Variation(2, "A loss", "copy number loss", places=(Place("GRCh38", "1", 10, stop=9000),))
    first = [bare, loss, *WEEKS["2026-01-04"]]
    second = [Variation(2, genes=((900001, "RENAMED"),), scvs=(Scv(2, traits=(Trait(900001, "New name"),)),))]
    staged = stage_weeks(first, second, tmp_path)
    assert staged.passed_files()
    has(staged, "submission_changes", {"variation_id": 1}, change="removed", genes=[], stars_before=None)
    has(
        staged,
        "submission_changes",
        {"variation_id": 90000001},
        genes=["DEMO1"],
        condition="Made-up syndrome",
    )
    has(staged, "submission_changes", {"variation_id": 2}, genes=["RENAMED"], condition="New name")


def manual_entries():
    """By heading, the tables that it names in backticks and the columns in the first cells below it."""
    parts = re.split(r"^#+ (.*)$", MANUAL.read_text(), flags=re.MULTILINE)
    for heading, body in zip(parts[1::2], parts[2::2], strict=True):
        cells = re.findall(r"^\| (`[^|]*) \| (\S+)", body, flags=re.MULTILINE)
        yield heading, body, {name: kind for cell, kind in cells for name in re.findall(r"`(\w+)`", cell)}


def type_name(kind):
    return str(kind).split("<")[0].split("[")[0].replace("32", "")


def test_manual_lists_every_table_with_its_columns_and_a_true_key(awkward_staged):
    entries = list(manual_entries())
    shared = {heading: columns for heading, _, columns in entries}
    documented = set()
    for heading, body, columns in entries:
        for name in re.findall(r"`(\w+)`", heading):
            documented.add(name)
            [path] = awkward_staged.folder.glob(f"*/*/{name}.parquet")
            own = dict(columns)
            for title in re.findall(r"\[([^]]+)\]\(#[a-z-]+-columns\)", body):
                own |= shared[title.capitalize()]
            if name in SECTION_ORDER:
                own |= {"id": "string", "record": "string"}
            assert own == {field.name: type_name(field.type) for field in pq.read_schema(path)}, name
            if (
                key := ["id"]
                if name in SECTION_ORDER
                else re.findall(r"`(\w+)`", re.search(r"Key: .*?\.", body)[0])
            ):
                values = picked(table_of(awkward_staged, name), *key)
                assert len(values) == len(set(values)), name
    assert documented == {path.stem for path in awkward_staged.folder.glob("[!.]*/*/*.parquet")}
