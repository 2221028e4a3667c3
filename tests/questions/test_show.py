import json
import subprocess
import sys

import pytest

import clinvar_gkm
from clinvar_gkm import NotFoundError, show, sql, sync
from fixtures import laboratory as lab
from fixtures.laboratory import DAYS


def numbers(shown):
    return [each.variation_id for each in shown.variations]


def test_every_kind_of_id_finds_the_variation_in_any_letter_case(synced):
    [expected] = show(lab.UPGRADED, synced).variations
    names = [
        *("VCV000000101.1", expected.conditions[0].rcv, "SCV000001010", "rs10100", expected.vrs_id),
        *("NC_000001.11:100999:C:T", "NM_900001.1:c.101C>T", "NC_000001.11:g.101000C>T", expected.name),
        "chr1-101000-C-T",
    ]
    for name in names:
        for text in (name, name.swapcase()):
            assert show(text, synced).variations == [expected], text


def test_coordinates_on_two_assemblies_say_which_is_which(synced):
    both = show("1-102000-C-T", synced)
    assert numbers(both) == [lab.UPGRADED, lab.CONFLICTED]
    assert both.notes == ["1-102000-C-T: Variation ID 102 on GRCh38; Variation ID 101 on GRCh37."]
    assert numbers(show("1-102000-C-T", synced, assembly="hg19")) == [lab.UPGRADED]
    assert numbers(show("GRCh38:1-102000-C-T", synced)) == [lab.CONFLICTED]


@pytest.mark.parametrize("text", ["1-118004-ACA-A", "1-118000-TCAC-TC", "NC_000001.11:118000:CACA:CA"])
def test_other_spelling_of_an_indel_is_found(text, synced):
    assert numbers(show(text, synced, assembly="GRCh38")) == [lab.DELETION]


def test_text_and_json_say_who_submitted_what_and_the_conflict(synced, command):
    text = " ".join(command("show", lab.CONFLICTED, "--from", synced).out.split())
    for part in (
        f"ClinVar release {DAYS[-1]}",
        f"germline {lab.CONFLICTING} 1 criteria provided, conflicting classifications",
        "Conflict (germline): Pathogenic (1), Uncertain significance (1)",
        "SCV000001021.1 Uncertain significance 1 2025-06-01 Made-up Laboratory B",
    ):
        assert part in text
    shown = command("show", lab.CONFLICTED, "--from", synced, "--json").json()
    [variation] = shown["variations"]
    assert shown["release"] == str(DAYS[-1])
    assert variation["conflicts"][0]["submitted"] == {"Pathogenic": 1, lab.UNCERTAIN: 1}
    assert [(each["submitter"][-1], each["classification"]) for each in variation["submissions"]] == [
        ("A", "Pathogenic"),
        ("B", lab.UNCERTAIN),
    ]


def test_disagreement_under_an_expert_panel_is_not_called_clinvars_conflict(synced):
    [variation] = show(lab.OVERRULED, synced).variations
    assert [(each.classification, each.stars) for each in variation.classifications] == [("Benign", 3)]
    assert [each.in_aggregate for each in variation.conflicts] == [False]


def test_somatic_classifications_are_shown_with_their_drug(synced, command):
    text = command("show", lab.SOMATIC, "--from", synced).out
    assert "Tier I - Strong (therapeutic, resistance, Amab;Bmab)" in text and "Oncogenic" in text


def test_gene_lists_its_variations_and_haplotypes_name_their_parts(synced, command):
    shown = show("demo2", synced)
    assert (
        numbers(shown) == [lab.HAPLOTYPE, lab.MEMBER, lab.SOMATIC] == numbers(show("ncbigene:900002", synced))
    )
    assert (shown.variations[0].members, shown.variations[1].part_of) == ([lab.MEMBER], [lab.HAPLOTYPE])
    assert numbers(show(shown.variations[0].name, synced)) == [lab.HAPLOTYPE]
    assert "Variations: 3" in command("show", "DEMO2", "--from", synced).out
    assert "SCV000001150" in command("show", "DEMO2", "--from", synced, "--details").out


def test_merged_variation_leads_to_the_one_that_replaced_it(synced):
    shown = show(lab.MERGED, synced)
    assert (numbers(shown), shown.notes) == ([lab.SURVIVOR], ["113: replaced by Variation ID 114."])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (lab.WITHDRAWN, "It was in an earlier release: see clinvar-gkm history."),
        ("BRCA9", f"BRCA9 .gene. is not in release {DAYS[-1]}.$"),
        ("NM_1.1:c.1A>G", "Only the spellings that ClinVar lists"),
        ("1-101000-G-T", "not checked: on GRCh38, REF is not the base"),
    ],
)
def test_id_that_names_nothing_says_why(text, cause, synced):
    with pytest.raises(NotFoundError, match=cause):
        show(text, synced)


def test_records_have_no_pointer_left_and_need_no_bundle(synced, weekly_stores, command, tmp_path):
    records = command("show", lab.SOMATIC, "--from", synced, "--records").json()
    assert '"#/' not in json.dumps(records)
    assert (
        records["scv"]["clinvar.submission:SCV000001190.1"]["proposition"]["subject"]["id"] == "clinvar:119"
    )
    assert records["vcv"] and records["rcv"]
    sync(weekly_stores[-1], tmp_path, tables_only=True)
    assert command("show", lab.SOMATIC, "--from", tmp_path, "--records").json() == records


def test_cache_that_cannot_be_written_only_costs_time(weekly_stores, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("CLINVAR_GKM_CACHE", str(tmp_path / "file"))
    assert numbers(show("NC_000001.11:g.101000C>T", weekly_stores[0])) == [lab.UPGRADED]


def test_show_loads_no_slow_library(synced):
    script = "import sys, clinvar_gkm; clinvar_gkm.show('rs10100', sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script, synced], capture_output=True, text=True, check=True
    )
    assert not {"prefect", "pyarrow", "numpy", "httpx", "jinja2", "deepdiff"} & set(loaded.stdout.split())


def test_every_name_of_the_api_is_there():
    assert sorted(name for names in clinvar_gkm._MODULES.values() for name in names) == [
        name for name in clinvar_gkm.__all__ if name != "ClinvarGkmError"
    ]
    assert all(getattr(clinvar_gkm, name).__name__ == name for name in dir(clinvar_gkm))
    assert not hasattr(clinvar_gkm, "shoe")


def test_real_variations_are_found_by_everything_that_clinvar_lists(real_store):
    from clinvar_gkm.questions.database import open_database
    from clinvar_gkm.questions.identifiers import parse_identifier
    from clinvar_gkm.questions.resolving import resolve

    query = """
        SELECT variation_id, unnest(hgvs || variants.rsids || [vrs_id, spdi] || [
            concat_ws(':', place.assembly, place.chrom, place.pos, place.ref, place.alt)
            FOR place IN variants.placements IF place.pos IS NOT NULL AND place.assembly LIKE 'GRCh%'
        ]) AS text FROM variants JOIN variation USING (variation_id)
    """
    rows = [row for row in sql(query, real_store).to_pylist() if row["text"]]
    with open_database(real_store) as database:
        found = resolve(database, filter(None, (parse_identifier(row["text"]) for row in rows))).found
    assert len(rows) > 1000
    assert [
        row for row in rows if row["variation_id"] not in found.get(parse_identifier(row["text"]), ())
    ] == []
