"""The shipped steps, against the stand-in."""

import gzip
import json
import shutil
from datetime import date
from itertools import pairwise

import pytest
from lxml import etree

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.inputs.configuration import Configuration, Selection
from clinvar_gkm.inputs.efetch import read_ids
from clinvar_gkm.inputs.listing import NothingOfferedError
from clinvar_gkm.inputs.taking import take
from clinvar_gkm.inputs.vocabularies import read_gene_table, read_obsolete_terms
from clinvar_gkm.inputs.weekly import take_release, weekly_releases
from fixtures.providers import XML


@pytest.fixture
def two_weeks(ncbi):
    ncbi.release("2026-07-03", b"vcv 1", b"rcv 1", rcv_dated="2026-07-02")
    ncbi.release("2026-07-10", b"vcv 2", b"rcv 2", rcv_dated="2026-07-09")
    return ncbi


def xml_of(snapshots, snapshot, folder):
    paths = snapshots.open(snapshot, folder)
    return [gzip.decompress(paths[role].read_bytes()) for role in ("vcv", "rcv")]


def test_newest_week_is_taken_and_opens_offline(two_weeks, snapshots, cli, tmp_path):
    snapshot = cli("inputs", "take").stdout.strip()
    shutil.rmtree(two_weeks.root)
    assert xml_of(snapshots, snapshot, tmp_path) == [b"vcv 2", b"rcv 2"]
    assert read_gene_table(snapshots.open(snapshot, tmp_path)["genes"]).known == {"672", "3077"}


@pytest.mark.parametrize("protocol", ["http", "ftp"])
def test_missed_week_gets_its_own_rcv(protocol, two_weeks, snapshots, ftp_server, tmp_path):
    variables = {"ncbi": ftp_server(two_weeks.root) + "/"} if protocol == "ftp" else {}
    offered = weekly_releases(variables=variables)
    assert [each.is_after(date(2026, 7, 2)) for each in offered] == [False, True]
    assert not any(path.endswith(".gz") for path, _ in two_weeks.requests)
    snapshot = take_release(offered[0], snapshots, variables=variables)
    assert xml_of(snapshots, snapshot.id, tmp_path) == [b"vcv 1", b"rcv 1"]


def test_last_weeks_rcv_is_never_the_partner(two_weeks, snapshots):
    two_weeks.release("2026-07-17", b"vcv 3")
    with pytest.raises(NothingOfferedError, match="within 2 days of 2026-07-17"):
        take(Configuration(), Selection(), snapshots)


def test_empty_weekly_folder_offers_nothing_and_its_advice_works(ncbi, snapshots, cli, tmp_path):
    ncbi.put(f"{XML}/ClinVarVCVRelease_2026-07.xml.gz", gzip.compress(b"vcv"), md5=True)
    ncbi.put(f"{XML}/RCV_release/ClinVarRCVRelease_2026-07.xml.gz", gzip.compress(b"rcv"), md5=True)
    assert weekly_releases() == []
    advice = cli("inputs", "take", fails=True).stderr.rpartition(": ")[2].split()
    assert xml_of(snapshots, cli("inputs", "take", *advice).stdout, tmp_path) == [b"vcv", b"rcv"]


def test_optional_steps_give_what_the_build_reads(ncbi, snapshots, tmp_path):
    ncbi.put("json/json/hgnc_complete_set.json", b'{"response": {"docs": [{"entrez_id": "25"}]}}')
    history = b"#tax_id\tGeneID\tDiscontinued_GeneID\n9\t-\t7\n9606\t25\t4\n"
    ncbi.put("gene/DATA/gene_history.gz", gzip.compress(history))
    ncbi.put(
        "hp.owl",
        b'<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://www.w3.org/2002/07/owl#">'
        b'<Class r:about="http://purl.obolibrary.org/obo/HP_1"><deprecated>true</deprecated></Class></r:RDF>',
    )
    snapshot = take(Configuration(), Selection(only=["hgnc", "gene-history", "hpo"]), snapshots)
    paths = snapshots.open(snapshot.id, tmp_path)
    genes = read_gene_table(paths["genes"], paths["gene_history"])
    assert (genes.known, genes.discontinued, read_obsolete_terms(paths["hpo"])) == (
        {"25"},
        {"4"},
        {"HP:1": None},
    )


def test_efetch_joins_batches_within_the_rate_limit(ncbi, cli, tmp_path):
    ncbi.records = {n: f'<VariationArchive VariationID="{n}" Name="é"/>'.encode() for n in range(1, 251)}
    (tmp_path / "ids.csv").write_text("Gene;Variation ID\n" + "".join(f"HFE;{n}\n" for n in range(2, 251)))
    cli("inputs", "fetch", "VCV000000001.4,2", "--list", tmp_path / "ids.csv", "-o", tmp_path / "out.xml")
    records = etree.parse(tmp_path / "out.xml").getroot()
    assert [dict(each.attrib) for each in records] == [
        {"VariationID": str(n), "Name": "é"} for n in ncbi.records
    ]
    gaps = [later - earlier for (earlier, _), (later, _) in pairwise(ncbi.efetches)]
    assert len(gaps) == 2 and min(gaps) > 1 / 3


def test_id_that_ncbi_lacks_is_named_and_nothing_is_written(ncbi, cli, tmp_path):
    ncbi.records = {9: b'<VariationArchive VariationID="9"/>'}
    key = {"CLINVAR_GKM_NCBI_API_KEY": "hush"}
    message = cli("inputs", "fetch", 9, 77, "-o", tmp_path / "out.xml", fails=True, env=key).stderr
    assert "1 of the ids: 77." in message and not (tmp_path / "out.xml").exists()
    assert ncbi.efetches[0][1]["api_key"] == ["hush"] and "hush" not in message


def test_rsid_is_not_taken_for_a_variation_id(tmp_path):
    (tmp_path / "ids.txt").write_text("# ours\n9\nrs1800562\n")
    with pytest.raises(ClinvarGkmError, match="line 3: 'rs1800562' is not a Variation ID"):
        read_ids(tmp_path / "ids.txt")


def test_flow_takes_the_snapshot_and_reports_it(two_weeks, snapshots, prefect_api, monkeypatch):
    import httpx
    from clinvar_gkm.flows.inputs import inputs

    monkeypatch.setattr("clinvar_gkm.progress.SECONDS_BETWEEN_LINES", 0)
    snapshot = snapshots.get(inputs(skip=["genes"], variables={"release": "2026-07-03"}))
    assert snapshot.by_role()["rcv"].name == "ClinVarRCVRelease_2026-0702.xml.gz"
    artifacts = httpx.post(
        f"{prefect_api}/artifacts/filter", json={"artifacts": {"key": {"any_": ["input-snapshot"]}}}
    )
    assert snapshot.inputs["vcv"].raw.sha256 in artifacts.text


def test_fetched_real_records_build(ncbi, cli, shared, tmp_path):
    for path in sorted((shared / "data/vcv/clinvar-this").rglob("*.xml"))[:3]:
        for record in etree.parse(path).iter("VariationArchive"):
            ncbi.records[int(record.get("VariationID"))] = etree.tostring(record)
    cli("inputs", "fetch", *ncbi.records, "-o", tmp_path / "records.xml")
    cli("build", tmp_path / "records.xml", "-o", tmp_path / "bundle.json.gz", "--workers", 1)
    variations = json.loads(gzip.decompress((tmp_path / "bundle.json.gz").read_bytes()))["variation"]
    assert set(variations) == {f"clinvar:{each}" for each in ncbi.records}
