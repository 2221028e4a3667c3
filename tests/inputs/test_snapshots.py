import json

import pytest

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.inputs.snapshots import SnapshotStore
from clinvar_gkm.inputs.taking import take_files


@pytest.fixture
def take(tmp_path, snapshots):
    def run(into=snapshots, ending="xml", **contents):
        for role, content in contents.items():
            (tmp_path / f"{role}.{ending}").write_text(content)
        return take_files({role: tmp_path / f"{role}.{ending}" for role in contents}, into)

    return run


def objects(store):
    return sorted(store.store.read(info.path).decode() for info in store.store.list("objects"))


def test_snapshot_outlives_edits_and_shares_unchanged_files(any_store, take, tmp_path):
    store = SnapshotStore(any_store.location)
    first, second = take(store, vcv="one", genes="same"), take(store, vcv="two", genes="same")
    opened = store.open(first.id[:8], tmp_path / "opened")
    assert {role: (path.name, path.read_text()) for role, path in opened.items()} == {
        "vcv": ("vcv.xml", "one"),
        "genes": ("genes.xml", "same"),
    }
    assert objects(store) == ["one", "same", "two"]
    assert store.remove([first]) == 3
    assert (objects(store), store.all(), store.faults(second)) == (["same", "two"], [second], [])


def test_id_depends_on_content_and_role_alone(take, tmp_path):
    first = take(vcv="a", rcv="b")
    assert take(SnapshotStore(tmp_path / "other"), ending="txt", rcv="b", vcv="a").id == first.id
    assert take(vcv="b", rcv="a").id != first.id


def test_damage_is_found_and_a_new_take_mends_it(take, snapshots, cli, tmp_path):
    snapshot = take(vcv="right")
    stored = snapshots.store.local_path(f"objects/{snapshot.files()[0].sha256}")
    stored.unlink()
    stored.write_text("wrong")
    assert "vcv: vcv.xml" in cli("inputs", "verify", fails=True).stdout
    with pytest.raises(ClinvarGkmError, match="does not have its recorded SHA-256"):
        snapshots.open(snapshot.id, tmp_path / "opened")
    take(vcv="right")
    assert cli("inputs", "verify", snapshot.id).stdout == f"{snapshot.id} ok\n"


def test_manifest_that_points_at_another_file_is_refused(take, snapshots):
    first, second = take(vcv="a"), take(vcv="b")
    path = snapshots.store.local_path(f"snapshots/{first.id}.json")
    path.write_text(path.read_text().replace(first.files()[0].sha256, second.files()[0].sha256))
    with pytest.raises(ClinvarGkmError, match="was altered"):
        snapshots.get(first.id)


def test_prune_asks_first_and_keeps_the_newest_of_each_kind(take, snapshots, cli):
    _, kept, trial = take(vcv="old", rcv="r"), take(vcv="new", rcv="r"), take(vcv="trial")
    snapshots.store.write(f"objects/{'0' * 64}", b"left by a failed take")
    assert "--yes" in cli("inputs", "prune", "--keep", 1, fails=True, input="").stderr
    assert len(objects(snapshots)) == 5
    cli("inputs", "prune", "--keep", 1, "--yes")
    assert [each["id"] for each in json.loads(cli("inputs", "list", "--json").stdout)] == [kept.id, trial.id]
    assert objects(snapshots) == ["new", "r", "trial"]


def test_remove_says_which_files_another_snapshot_still_holds(take, cli):
    first, second = take(vcv="private", rcv="a"), take(vcv="private", rcv="b")
    assert f"Kept for snapshot {second.id}: vcv.xml" in cli("inputs", "remove", first.id, "--yes").stdout
