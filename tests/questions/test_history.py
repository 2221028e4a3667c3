import shutil

import pytest

from clinvar_gkm import NotFoundError, history, sync
from fixtures import laboratory as lab
from fixtures.laboratory import DAYS


def fields_of(release, section):
    [record] = [each for each in release.records if each.section == section]
    return record.fields and {each.field: (each.before, each.after) for each in record.fields}


def test_each_release_has_its_fields_before_and_after_even_without_its_full(synced):
    rose, fell = history(lab.WOBBLING, synced).releases
    assert (rose.release, fell.release) == (DAYS[2], DAYS[3])
    assert fields_of(rose, "scv")["classification.name"] == (lab.UNCERTAIN, "Pathogenic")
    field = "extensions.clinvarClassifications.germline.description"
    assert fields_of(fell, "variation")[field] == ("Pathogenic", lab.UNCERTAIN)
    assert [(move.accession or "")[:3] for move in rose.classifications] == ["", "RCV", "SCV"]


def test_new_version_is_one_update_and_every_one_is_listed(synced):
    releases = history("scv000001030", synced).releases
    versions = [fields_of(each, "scv")["extensions.clinvarScvVersion"] for each in releases]
    assert [tuple(map(int, pair)) for pair in versions] == [(number, number + 1) for number in range(1, 6)]
    assert {move.change for each in releases for move in each.classifications} == {"version_only"}
    assert [each.release for each in history("SCV000001030", synced, since=DAYS[3]).releases] == DAYS[4:]


def test_removed_variation_keeps_its_history(synced, command):
    [release] = command("history", "rs10500", "--from", synced, "--json").json()["releases"]
    assert {(each["section"], each["change"]) for each in release["records"]} == {
        (section, "removed") for section in ("variation", "propositionPathogenicity", "scv")
    }
    assert release["classifications"][0]["before"] == "Likely benign"


def test_statements_are_added_on_request(synced):
    [release] = history(lab.UPGRADED, synced, statements=True).releases
    assert {"vcv", "rcv"} < {each.section for each in release.records}


def test_text_has_the_period_and_the_values(synced, command):
    text = command("history", lab.UPGRADED, "--from", synced).out
    assert f"after {DAYS[0]}, up to and including {DAYS[-1]}" in text
    assert "classification.name: Uncertain significance -> Pathogenic" in text
    assert "No changes." in command("history", lab.IN_IDS, "--from", synced).out


def test_without_its_store_a_folder_gives_the_moves_and_says_what_is_missing(publisher, tmp_path):
    sync(publisher.at(1), tmp_path / "clinvar")
    shutil.rmtree(publisher.folder)
    found = history(lab.UPGRADED, tmp_path / "clinvar")
    assert found.releases[0].classifications[0].after == "Pathogenic"
    assert fields_of(found.releases[0], "scv") is None
    assert found.notes[0].startswith("Some records' fields cannot be shown.")


def test_large_file_is_downloaded_only_on_request(weekly_stores, web_server, monkeypatch):
    monkeypatch.setattr("clinvar_gkm.questions.past_records.UNASKED_BYTES", 100)
    url = web_server(lambda request: (200, {}, (weekly_stores[1] / request.path[1:]).read_bytes()))
    assert "Give --download" in history(lab.UPGRADED, url).notes[0]
    assert history(lab.UPGRADED, url, download=True) == history(lab.UPGRADED, weekly_stores[1])


def test_id_that_never_existed_is_refused(synced):
    with pytest.raises(NotFoundError, match="in no release from 2026-01-04 to 2026-02-08"):
        history(999, synced)
