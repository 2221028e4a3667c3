"""`rebuild`, `backfill` and `withdraw`."""

import gzip
import re
import shutil
from dataclasses import replace

import pytest

from clinvar_gkm.building.xml_file import XmlFile
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.releasing.opening import manifest_of
from clinvar_gkm.store import open_store

ONE, TWO = "2026-01-04", "2026-01-11"
OLD, NEW = "v1/1.2", "v1/1.2-r2"


@pytest.fixture(scope="module")
def made_once(tmp_path_factory):
    return tmp_path_factory.mktemp("corrections") / "published"


@pytest.fixture
def published(maintainer, made_once):
    """Two weeks from local files, which are then deleted. Gives their snapshots' ids."""
    if made_once.exists():
        shutil.copytree(made_once, maintainer.folder, dirs_exist_ok=True)
    else:
        for xml in (maintainer.xml(ONE, "Benign"), maintainer.xml(TWO, "Pathogenic", "Benign")):
            maintainer("release", xml, "--yes")
            xml.unlink()
        shutil.copytree(maintainer.folder, made_once)
    return [manifest_of(open_store(maintainer.store), each).snapshot for each in maintainer.index().releases]


def test_a_rebuild_gives_the_same_bytes_or_says_what_changed(maintainer, published, snapshots, monkeypatch):
    before, again = maintainer.files(), maintainer.folder / "again"
    assert " and 0 differ" in maintainer("rebuild", "-o", again)
    release = maintainer.index().newest
    for file in (release.full, release.delta, release.manifest, *release.tables.values()):
        rebuilt = again / file.path.removeprefix(f"{OLD}/")
        assert rebuilt.read_bytes() == before[maintainer.store / file.path]

    # Stands for a later version of the code, which reads a classification in another way.
    def reworded(xml, *others, chunks=XmlFile.chunks):
        for chunk in chunks(xml, *others):
            yield replace(chunk, data=chunk.data.replace(b">Benign<", b">Likely benign<"))

    monkeypatch.setattr(XmlFile, "chunks", reworded)
    printed = maintainer("rebuild", ONE, "--dry-run")
    assert "other content than" in printed and "clinvar-gkm backfill" in printed
    assert re.search(r"scv +0 added, 1 updated, 0 deleted", printed)
    assert not list(maintainer.staging.rglob("*.json.gz")) and maintainer.files() == before

    assert "has no release 2026-01-05" in maintainer.refused("rebuild", "2026-01-05")
    snapshots.remove([snapshots.get(published[0])])
    assert "cannot be rebuilt" in maintainer.refused("rebuild", ONE)
    assert "--since" in maintainer.refused("backfill", "--yes")


def test_a_reissued_release_is_backfilled_and_its_old_line_withdrawn(maintainer, published):
    before, reissued = maintainer.files(), maintainer.xml(ONE, "Likely benign", name="reissued")
    withdrawal = "withdraw", OLD, "--reason", "NCBI took out personal information"
    assert "Replace it first" in maintainer.refused(*withdrawal, "--yes")

    told = maintainer.events("delta-published")
    printed = maintainer("backfill", "--xml", reissued, status=1)
    assert f"{ONE}  content changes" in printed and f"{TWO}  same content" in printed
    assert maintainer.files().items() >= before.items() and maintainer.index().line == OLD
    assert maintainer.events("delta-published") == told

    assert "Rebuilding 0 of 2" in maintainer("backfill", "--xml", reissued, typed="y")
    assert (maintainer.index().line, maintainer.index(OLD).status) == (NEW, "frozen")
    first = maintainer.store / maintainer.index().releases[0].full.path
    assert b"Likely benign" in gzip.decompress(first.read_bytes())
    events = maintainer.events("delta-published")
    assert [(each["line"], each["release"]) for each in events[len(told) :]] == [(NEW, TWO)]

    assert "Nothing was removed" in maintainer(*withdrawal, status=1, typed="n")
    assert maintainer.published(OLD) == [ONE, TWO]
    assert f"inputs remove {published[0]}\n" in maintainer(*withdrawal, typed="y")
    left = {path.name for path in maintainer.files() if path.is_relative_to(maintainer.store / OLD)}
    assert left == {"index.json", "index.html", "feed.xml"}
    assert maintainer.index(OLD).withdrawn.reason == withdrawal[-1]

    maintainer("release", maintainer.xml("2026-01-18", "Benign"), "--yes")
    assert maintainer.published() == [ONE, TWO, "2026-01-18"]


def test_a_backfill_that_fails_midway_switches_nothing_and_is_continued(maintainer, published, monkeypatch):
    from clinvar_gkm.staging.stages import STAGES

    def full_disk(staged, *others, diff=STAGES["diff"]):
        if staged.manifest.baseline_release:
            raise ClinvarGkmError("No space left on device")
        diff(staged, *others)

    with monkeypatch.context() as patch:
        patch.setitem(STAGES, "diff", full_disk)
        assert "No space" in maintainer.refused("backfill", "--yes")
    assert (maintainer.index().line, maintainer.published(NEW)) == (OLD, [ONE])
    [failure] = maintainer.events("release-failed")
    assert (failure["flow"], failure["release"]) == ("backfill", TWO)

    printed = maintainer("backfill", "--yes")
    assert "Rebuilding 1 of 2" in printed and "tables, kept from an earlier run" in printed
    old, new = maintainer.index(OLD), maintainer.index()
    assert new.line == NEW
    assert [each.full.sha256 for each in new.releases] == [each.full.sha256 for each in old.releases]
