import gzip
import json

import pytest

from clinvar_gkm.cohort import index as indexing
from clinvar_gkm.cohort.index import INDEX_PATH, index_cohort
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.store import TransientError, open_store
from fixtures.vcfs import vcf_text, write_files

GOOD = vcf_text(["1 5 ACGT A 0/1", "1 6 C G 0/0", "X 70 A G 1"], samples="A", prefix="chr")


def test_only_new_and_changed_files_are_read(s3_bucket, downloads):
    write_files(s3_bucket, {"a.vcf": GOOD, "b.vcf": GOOD, "c.vcf": GOOD, "bad.vcf": "", "a.vcf.gz.tbi": ""})
    assert index_cohort(s3_bucket).read == 4
    store = open_store(write_files(s3_bucket, {"b.vcf": GOOD.replace("0/0", "1/1"), "deep/d.vcf": GOOD}))
    store.delete("c.vcf")
    downloads.clear()
    result = index_cohort(s3_bucket)
    assert sorted(downloads) == ["b.vcf", "deep/d.vcf"]
    assert (result.usable, result.removed, len(result.problems)) == (3, 1, 1)

    index = json.loads(store.read(INDEX_PATH))
    file = index["files"][0]
    assert (index["format_version"], index["sample_sets"]) == (1, [["A"]])
    assert (file["version"], file["dimensions"]["assembly"]) == (store.stat("a.vcf").version, "GRCh38")
    assert file["dimensions"]["contigs"] == {
        "1": {"name": "chr1", "first": 5, "last": 6, "end": 8, "rows": 2, "longest": 3},
        "X": {"name": "chrX", "first": 70, "last": 70, "end": 70, "rows": 1, "longest": 0},
    }


def test_each_unusable_file_is_named_with_the_reason_and_queries_repeat_it(ask, tmp_path):
    bad = {
        "empty.vcf": ("", "no #CHROM line"),
        "cut.vcf.gz": (gzip.compress(GOOD.encode())[:-9], "truncated"),
        "sites.vcf": (vcf_text(["1 5 A G"]), "no samples"),
        "twice.vcf": (vcf_text(["1 5 A G 0/1 0/0"], samples="BB"), "two samples of one name"),
        "nowhere.vcf": (vcf_text(["1 5 A G 0/1"], None, "B"), "Give --assembly"),
        "unsorted.vcf": (vcf_text(["1 5 A G 0/1", "1 4 A G 0/1"], samples="B"), "line 10: the rows are not"),
        "scattered.vcf": (vcf_text([f"{c} 5 A G 0/1" for c in "121"], samples="B"), "line 11: the rows are"),
        "short.vcf": (GOOD[:-3], "line 11: the row does not have"),
        "dates.vcf": (GOOD.replace("0/1", "01-Jan"), "bcftools view says"),
        "depths.vcf": (GOOD.replace("GT", "DP").replace("ACDP", "ACGT"), "no genotypes"),
        "third.vcf": (GOOD.replace("0/1", "0/2"), "line 9: a genotype names an allele that the row lacks"),
        "late.vcf": (GOOD.replace("GT\t0/1", "DP:GT\t1:0/2"), "line 9: a genotype names an allele"),
        "utf16.vcf": (GOOD.encode("utf-16"), "UTF-8"),
    }
    cohort = write_files(
        tmp_path / "lab", {"good.vcf": GOOD} | {name: text for name, (text, _) in bad.items()}
    )
    result = index_cohort(cohort)
    assert result.usable == 1
    for problem, (name, (_, reason)) in zip(result.problems, sorted(bad.items()), strict=True):
        assert problem.startswith(name) and reason in problem
    assert ask(cohort).notes == [f"Not searched: {problem}" for problem in result.problems]


def test_a_stated_assembly_fills_gaps_and_overrules_no_header(tmp_path):
    cohort = write_files(tmp_path, {"a.vcf": GOOD, "b.vcf": vcf_text(["1 5 A G 0/1"], None, "B")})
    assert index_cohort(cohort).usable == 1
    assert index_cohort(cohort, assembly="hg19").read == 1
    assert index_cohort(cohort).read == 0
    files = json.loads((cohort / INDEX_PATH).read_text())["files"]
    assert [file["dimensions"]["assembly"] for file in files] == ["GRCh38", "GRCh37"]


def test_an_index_of_a_newer_format_is_neither_read_nor_replaced(indexed, ask):
    cohort = indexed({"a.vcf": GOOD})
    write_files(cohort, {INDEX_PATH: '{"format_version": 2}'})
    for action in (index_cohort, ask):
        with pytest.raises(ClinvarGkmError, match="has format version 2"):
            action(cohort)


def test_an_interrupted_run_keeps_what_it_read_and_answers_no_query(ask, tmp_path, monkeypatch):
    cohort, fetched = write_files(tmp_path / "lab", {"a.vcf": GOOD, "b.vcf": GOOD}), indexing.fetched

    def flaky(store, file, scratch):
        if file.path == "b.vcf":
            raise TransientError("no reply")
        return fetched(store, file, scratch)

    with monkeypatch.context() as patch, pytest.raises(TransientError):
        patch.setattr(indexing, "fetched", flaky)
        index_cohort(cohort)
    with pytest.raises(ClinvarGkmError, match=r"stale .new: b\.vcf"):
        ask(cohort)
    assert index_cohort(cohort).read == 1


def test_a_cohort_that_may_only_be_read_has_its_index_elsewhere(clinvar, gcs_bucket, tmp_path):
    from clinvar_gkm.cohort.query import Query
    from clinvar_gkm.cohort.run import query_cohort

    index_cohort(write_files(gcs_bucket, {"a.vcf": GOOD}), index=tmp_path)
    assert query_cohort(gcs_bucket, Query(), clinvar, tmp_path / "out.vcf.gz", index=tmp_path).rows == 3
    assert [file.path for file in open_store(gcs_bucket).list()] == ["a.vcf"]


def test_sample_names_are_not_written_under_a_release_store(s3_bucket):
    write_files(f"{s3_bucket}/public", {"index.json": "{}", "v1/1.2/index.json": "{}", "lab/a.vcf": GOOD})
    with pytest.raises(ClinvarGkmError, match="public is a store of ClinVar releases"):
        index_cohort(f"{s3_bucket}/public/lab")


def test_an_index_too_large_to_read_back_is_not_written(tmp_path, monkeypatch):
    monkeypatch.setattr(indexing, "DOCUMENT_LIMIT", 100)
    with pytest.raises(ClinvarGkmError, match="separate cohorts"):
        index_cohort(write_files(tmp_path, {"a.vcf": GOOD}))
    assert not (tmp_path / INDEX_PATH).exists()
