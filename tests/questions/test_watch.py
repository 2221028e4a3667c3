import csv
import gzip
import io
import os
from datetime import date

import pytest

from clinvar_gkm import ClinvarGkmError, Group, show, sql, watch
from fixtures import laboratory as lab
from fixtures.laboratory import DAYS
from fixtures.vcfs import vcf_text

EVERYTHING = "DEMO1", "DEMO2", "NASTY1", "IDS"
WEEKS = {
    1: [
        (Group.INTO_PATHOGENIC, lab.UPGRADED),
        (Group.INTO_PATHOGENIC, lab.HOSTILE),
        (Group.OUT_OF_PATHOGENIC, lab.CONFLICTED),
        (Group.RECLASSIFIED, lab.SOFTENED),
        (Group.RECLASSIFIED, lab.STILL_PATHOGENIC),
        (Group.SUBMISSION, lab.OVERRULED),
        (Group.CONDITION, lab.ONE_CONDITION),
        (Group.STARS_CHANGED, lab.STARRED),
        (Group.NEW, lab.ADDED),
        (Group.REMOVED, lab.WITHDRAWN),
    ],
    # The end of a conflict is no move out of pathogenic, though its name has the word.
    2: [
        (Group.INTO_PATHOGENIC, lab.WOBBLING),
        (Group.RECLASSIFIED, lab.RESOLVED),
        (Group.RECLASSIFIED, lab.SOMATIC),
    ],
    3: [(Group.OUT_OF_PATHOGENIC, lab.WOBBLING), (Group.SUBMISSION, lab.OVERRULED)],
    4: [(Group.SUBMISSION, lab.SURVIVOR), (Group.REMOVED, lab.MERGED)],
    5: [(Group.INTO_PATHOGENIC, lab.HAPLOTYPE), (Group.OUT_OF_PATHOGENIC, lab.DELETION)],
}


def told(digest):
    return [(each.group, each.variation_id) for each in digest.changes]


@pytest.fixture
def listed(tmp_path):
    (tmp_path / "list.txt").write_text("\n".join([*EVERYTHING, "rs5", "what is this"]))
    return tmp_path / "list.txt"


@pytest.mark.parametrize("week", WEEKS)
def test_week_has_its_changes_in_order_and_no_others_whenever_it_is_asked(week, weekly_stores, synced):
    digest = watch(EVERYTHING, weekly_stores[week])
    assert (digest.since, digest.until, told(digest)) == (DAYS[week - 1], DAYS[week], WEEKS[week])
    assert watch(EVERYTHING, synced, until=DAYS[week]) == digest


def test_version_bumps_renamed_statuses_and_renumbered_rcvs_are_no_news(synced):
    digest = watch([lab.REWORDED, lab.RENUMBERED], synced, since=DAYS[0])
    assert (digest.entries_matched, digest.changes) == (2, [])
    assert len(sql(f"FROM reclassifications WHERE variation_id = {lab.RENUMBERED}", synced)) == 2


def test_condition_and_submission_are_named_with_the_aggregate_beside_them(weekly_stores):
    submission, condition = watch([lab.ONE_CONDITION, lab.OVERRULED], weekly_stores[1]).changes
    assert (submission.submitter, submission.after, submission.germline_now) == (
        lab.LAB_B[1],
        "Pathogenic",
        "Benign",
    )
    assert (condition.condition, condition.before, condition.after) == (
        "Made-up carcinoma",
        "Likely benign",
        lab.UNCERTAIN,
    )


def test_move_that_was_undone_is_told_with_its_steps(synced):
    [change] = watch([lab.WOBBLING], synced, since=DAYS[0]).changes
    assert change.group == Group.CROSSED_AND_BACK
    assert [(step.release, step.after) for step in change.steps] == [
        (DAYS[2], "Pathogenic"),
        (DAYS[3], lab.UNCERTAIN),
    ]


def test_removed_variation_is_found_by_every_kind_of_id(weekly_stores, synced):
    [gone] = show(lab.WITHDRAWN, weekly_stores[0]).variations
    entries = [gone.vcv, gone.conditions[0].rcv, gone.submissions[0].scv, *gone.rsids, gone.vrs_id, gone.spdi]
    entries += gone.name, "NC_000001.11:g.105000C>T", "1-105000-C-T"
    [change] = watch(entries, synced, since=DAYS[0], assembly="GRCh38").changes
    assert (change.group, change.entries) == (Group.REMOVED, entries)


def test_allele_hears_of_the_haplotype_that_it_is_part_of(synced):
    [change] = watch([lab.MEMBER], synced).changes
    assert (change.variation_id, change.entries) == (lab.HAPLOTYPE, ["116 (as part of it)"])


@pytest.mark.parametrize(("assembly", "offset"), [("GRCh38", 0), ("GRCh37", 1000)])
def test_vcf_is_matched_for_each_allele_and_doubts_are_listed(assembly, offset, synced, tmp_path):
    rows = [(101_000, "C A,T"), (105_000, "C T"), (118_004, "ACA A"), (500_000, "A <DEL>"), (600_000, "A G")]
    text = vcf_text(
        [f"1 {position + offset} {alleles}" for position, alleles in rows], assembly, prefix="chr"
    )
    (tmp_path / "calls").write_bytes(gzip.compress(text.encode()))
    digest = watch(tmp_path / "calls", synced, since=DAYS[0])
    assert [number for _, number in told(digest)] == [lab.UPGRADED, lab.DELETION, lab.WITHDRAWN]
    assert (digest.entries, digest.entries_matched) == (6, 3)
    assert [each.entry for each in digest.unmatched] == [f"chr1-{500_000 + offset}-A-<DEL>"]
    assert digest.notes[0] == f"Alleles checked on {assembly} and not in ClinVar: 2."


def test_date_between_releases_starts_at_the_release_that_stood_then(synced):
    digest = watch(EVERYTHING, synced, since=date(2026, 1, 28))
    assert (digest.since, digest.releases) == (DAYS[3], DAYS[4:])
    assert watch(EVERYTHING, synced, since=DAYS[-1]).covers == f"no release after {DAYS[-1]}"


@pytest.mark.parametrize(
    ("week", "period", "cause"),
    [
        (5, {"since": date(2026, 1, 3)}, "its history starts with release 2026-01-04"),
        (5, {"since": date(2026, 2, 9)}, "its newest release is 2026-02-08"),
        (5, {"since": DAYS[3], "until": DAYS[1]}, "ends before it starts"),
        (0, {}, "nothing can be said about changes"),
    ],
)
def test_period_that_cannot_be_covered_is_refused(week, period, cause, weekly_stores):
    with pytest.raises(ClinvarGkmError, match=cause):
        watch(EVERYTHING, weekly_stores[week], **period)


def test_week_that_the_store_skipped_is_mentioned(publisher):
    publisher.at(1)
    publisher.edit(lambda entry: entry.update(missed_releases=["2026-01-07"]))
    assert "skipped 2026-01-07" in watch(EVERYTHING, publisher.folder).notes[0]


@pytest.mark.parametrize("suffix", ["txt", "tsv", "json", "html"])
def test_every_format_has_the_dates_the_changes_and_the_unmatched(suffix, listed, weekly_stores, command):
    output, asked = listed.with_name(f"digest.{suffix}"), ("watch", listed, "--from", weekly_stores[1])
    assert f"after {DAYS[0]}, up to and including {DAYS[1]}" in command(*asked, "-o", output).out
    text = output.read_text(encoding="utf-8")
    assert command(*asked, "--format", suffix.replace("txt", "table")).out == text
    places = [text.index(group) for group, _ in WEEKS[1]]
    assert places == sorted(places)
    for part in (*map(str, DAYS[:2]), "rs5", "ClinVar has no such rsID", "what is this", "c.101C"):
        assert part in text


def test_tsv_has_a_row_for_each_change_and_unmatched_entry(listed, weekly_stores, command):
    text = command("watch", listed, "--from", weekly_stores[1], "--format", "tsv").out
    rows = [row for row in csv.DictReader(io.StringIO(text), delimiter="\t") if row["group"] != "Summary"]
    assert [(row["group"], int(row["variation_id"])) for row in rows[:-2]] == WEEKS[1]
    assert [(row["line"], row["entries"]) for row in rows[-2:]] == [("5", "rs5"), ("6", "what is this")]


@pytest.mark.parametrize(("name", "cause"), [("list.txt", "is an input"), ("digest.pdf", "Give --format")])
def test_bad_output_is_refused_and_the_list_is_kept(name, cause, listed, synced, command):
    assert cause in command("watch", listed, "--from", synced, "-o", listed.with_name(name), fails=True).error
    assert list(listed.parent.iterdir()) == [listed] and listed.read_text().startswith("DEMO1")


def test_piped_list_is_refused_and_not_read_in_part(synced, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ClinvarGkmError, match="is a pipe"):
        watch(tmp_path / "pipe", synced)


def test_real_digest_has_each_variation_that_came_or_went(real_store):
    rows = sql("SELECT DISTINCT variation_id FROM reclassifications", real_store).column(0).to_pylist()
    digest = watch(rows, real_store)
    assert digest.unmatched == []
    assert {each.variation_id for each in digest.changes if each.level == "variation"} == set(rows)
