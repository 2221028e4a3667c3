import gzip
import re
import shlex

import pyarrow.parquet as pq
import pytest

from fixtures.built import rcv_xml

ONE, TWO = "2026-01-04", "2026-01-11"


def test_two_real_releases_give_the_known_changes(maintainer, shared):
    first, second = sorted((shared / "data/releases").iterdir())
    maintainer("release", first, "--to", maintainer.store, "--yes")
    printed = maintainer("release", second, "--to", maintainer.store, "--yes")

    old, new = maintainer.index().releases
    assert old.delta is None and new.baseline_content_sha256 == old.content_sha256
    log = pq.read_table(maintainer.store / new.change_tables["gkm_change_log"].path).to_pylist()
    variations = {row["pk"]: row["change_type"] for row in log if row["section"] == "variation"}
    assert list(variations.values()).count("A") == 13
    assert [key for key, change in variations.items() if change == "D"] == ["clinvar:1810274"]
    assert not {"clinvar:2", "clinvar:32"} & variations.keys()
    assert b"ga4gh:VA.ELQCnIBGqaTl0AEE0Az18XZ2cgIHAQIY" in gzip.decompress(
        (maintainer.store / new.full.path).read_bytes()
    )
    assert all(
        text in printed for text in (f"Release {new.release}, since", "Seconds: build", new.delta.path)
    )
    events = maintainer.events("delta-published")
    assert [event["id"] for event in events] == [str(old.id), str(new.id)]
    assert events[1]["counts"] == {kind: [row["change_type"] for row in log].count(kind) for kind in "AUD"}
    assert maintainer.staged() == []


def test_nothing_is_published_until_someone_says_yes(maintainer):
    xml = maintainer.xml(ONE, "Benign")
    printed = maintainer("release", xml)
    assert "awaits approval" in printed
    [folder] = maintainer.staged()
    assert shlex.join(["clinvar-gkm", "publish", str(folder), "--to", str(maintainer.store)]) in printed
    assert [event["folder"] for event in maintainer.events("release-staged")] == [str(folder)]

    printed = maintainer("release", xml, typed="")
    assert "was declined" in printed and "build, kept from an earlier run" in printed
    assert not maintainer.store.exists() and maintainer.events("delta-published") == []

    assert "report.html" in maintainer("publish", folder, typed="y")
    assert maintainer.published() == [ONE]
    before = maintainer.files()
    assert "Nothing changed" in maintainer("publish", folder, "--yes")
    assert "Nothing changed" in maintainer("release", xml, "--yes")
    other = maintainer.xml(ONE, "Pathogenic", name="other")
    assert "with other content" in maintainer.refused("release", other, "--yes")
    assert "is older than" in maintainer.refused("release", maintainer.xml("2025-12-28", "Benign"), "--yes")
    assert maintainer.files() == before and len(maintainer.events("delta-published")) == 1


def test_a_failed_gate_publishes_nothing_until_the_change_is_accepted(maintainer, tmp_path):
    maintainer("release", maintainer.xml(ONE, *["Benign"] * 23), "--yes")
    before, shrunk = maintainer.files(), maintainer.xml(TWO, "Benign")
    assert "failed the gate (plausibility)" in maintainer.refused("release", shrunk, "--yes")
    assert "failed the gate" in maintainer.refused("publish", *maintainer.staged(), "--yes")
    assert maintainer.files() == before
    failure = maintainer.events("release-failed")[0]
    assert (failure["release"], failure["flow"]) == (TWO, "weekly-release")
    assert "plausibility" in failure["cause"]
    assert [event["release"] for event in maintainer.events("release-staged")] == [ONE]

    accepted = tmp_path / "exceptions.yaml"
    accepted.write_text(
        "".join(
            f"- {{name: removed-{noun}, reason: A submitter left, expires: 2999-01-01}}\n"
            for noun in ("variations", "submissions")
        )
    )
    assert "diff, kept from an earlier run" in maintainer(
        "release", shrunk, "--yes", "--exceptions", accepted
    )
    assert maintainer.published() == [ONE, TWO]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        pytest.param(lambda xml: gzip.compress(xml)[:-200], "truncated|cut", id="truncated gzip"),
        pytest.param(lambda xml: xml[: len(xml) // 2], "truncated|cut", id="truncated XML"),
        pytest.param(lambda xml: b"", "empty", id="empty"),
        pytest.param(lambda xml: xml.replace(b"</GeneList>", b"</Genes>"), "GeneList", id="malformed"),
        pytest.param(lambda xml: rcv_xml({1: [1]}).encode(), "RCV", id="RCV XML"),
        pytest.param(
            lambda xml: xml.replace(b"ClassifiedRecord", b"InterpretedRecord"), "2024", id="old format"
        ),
    ],
)
def test_bad_xml_is_named_and_leaves_no_output(maintainer, snapshots, damage, cause):
    xml = maintainer.xml(ONE, "Benign", "Pathogenic")
    xml.write_bytes(damage(xml.read_bytes()))
    message = maintainer.refused("release", xml, "--yes")
    assert str(xml) in message and re.search(cause, message.replace(str(xml), ""))
    assert not maintainer.store.exists() and maintainer.staged() == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--staging", "store/private"], "inside the public store"),
        (["--snapshots", "store"], "inside the public store"),
        (["--to", "s3://key:hunter2@bucket"], "no user, password"),
        (["--to", "http://127.0.0.1:9/store"], "can only be read"),
        (["--release-date", TWO], f"is the release of {ONE}"),
        (["--with", "hgnc"], "go with no XML"),
    ],
)
def test_a_mistaken_option_is_refused_before_any_work(maintainer, snapshots, monkeypatch, options, cause):
    monkeypatch.chdir(maintainer.folder)
    message = maintainer.refused("release", maintainer.xml(ONE, "Benign"), "--yes", *options)
    assert cause in message and "hunter2" not in message
    assert snapshots.all() == [] and not maintainer.store.exists()
