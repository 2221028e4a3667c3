from datetime import date

import pytest
from clinvar_gkm.contracts.plausibility import AcceptedException, check_plausibility

from clinvar_gkm import api
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.sample.model import Scv
from clinvar_gkm.sample.weeks import substitution
from clinvar_gkm.staging.manifest import ReleaseManifest
from fixtures.made_up_weeks import Damageable, stage_weeks

TODAY = date(2026, 1, 12)


def manifest(variations, findings=0):
    return ReleaseManifest.model_construct(
        release=TODAY,
        records={"variation": variations, "scv": variations},
        findings={"name-missing": findings},
    )


def listed(*names, expires="2999-01-01"):
    return "".join(f"- name: {name}\n  reason: A laboratory closed\n  expires: {expires}\n" for name in names)


@pytest.mark.parametrize(("section", "name"), [("variation", "variations"), ("scv", "submissions")])
@pytest.mark.parametrize(("held", "most"), [(30, 20), (4000, 20), (4_000_000, 20_000)])
def test_deletion_is_held_only_past_both_count_and_share(section, name, held, most):
    def result(count):
        removed = {"variation": 0, "scv": 0, section: count}
        return check_plausibility(manifest(held - count), manifest(held), removed, [], TODAY)

    assert (result(most).status, result(most + 1).status) == ("passed", "failed")
    assert result(most + 1).problems[0].startswith(f"removed-{name}:")


@pytest.mark.parametrize(
    ("before", "variations", "most"), [(0, 100, 100), (1000, 100, 1500), (1000, 200, 3000)]
)
def test_jump_in_findings_is_held_unless_the_release_grew_with_it(before, variations, most):
    def status(count):
        manifests = manifest(variations, count), manifest(100, before)
        return check_plausibility(*manifests, {"variation": 0, "scv": 0}, [], TODAY).status

    assert (status(most), status(most + 1)) == ("passed", "failed")


@pytest.mark.parametrize(("day", "status"), [(12, "accepted"), (11, "failed")])
def test_exception_holds_through_its_last_day_and_no_longer(day, status):
    exception = AcceptedException(name="removed-variations", reason="Known", expires=date(2026, 1, day))
    result = check_plausibility(manifest(1), manifest(99), {"variation": 98, "scv": 0}, [exception], TODAY)
    assert result.status == status


@pytest.fixture(scope="module")
def mass_deletion(tmp_path_factory):
    """21 variations go. The 22 that stay have new SCV versions, which are no removals."""

    def week(count, version):
        return [substitution(n, 1000 + n, "CT", Scv(n, version=version)) for n in range(1, count + 1)]

    return stage_weeks(week(43, 1), week(22, 2), tmp_path_factory.mktemp("deletion"))


@pytest.fixture
def staged(mass_deletion, tmp_path, quick_gate):
    return Damageable(mass_deletion, tmp_path / "staged")


def with_exceptions(staged, text):
    path = staged.folder.parent / "exceptions.yaml"
    path.write_text(text)
    return staged.failures(exceptions=path)


def test_mass_deletion_is_held_until_each_surprise_is_accepted(staged):
    failures = staged.failures()
    assert list(failures) == ["plausibility"]
    assert "21 of 43 variations" in failures["plausibility"] and "21 of 43 subm" in failures["plausibility"]
    both = "removed-variations", "removed-submissions"
    assert with_exceptions(staged, listed(both[0]))
    assert (
        "expired on 2020-01-01"
        in with_exceptions(staged, listed(*both, expires="2020-01-01"))["plausibility"]
    )
    assert with_exceptions(staged, listed(*both)) == {}
    assert "Accepted until 2999-01-01: A laboratory closed" in staged.file("report.html").read_text()


def test_no_exception_covers_another_check(staged):
    staged.edit_rows("/scv.parquet", list.pop)
    assert list(with_exceptions(staged, listed("removed-variations", "removed-submissions", "tables"))) == [
        "tables"
    ]


def test_jump_in_findings_holds_a_staged_release(tmp_path, quick_gate):
    def week(text):
        return [substitution(1, 1000, "CT", *(Scv(n, text) for n in range(1, 103)))]

    report = api.gate(stage_weeks(week("Benign"), week("Puzzling"), tmp_path).folder)
    [failed] = [check for check in report.checks if check.status == "failed"]
    assert any(problem.startswith("findings-unknown-classification:") for problem in failed.problems)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("- {name: a, expires: 2999-01-01}", "entry 1 reason"),
        ("- {name: a, reason: ' ', expires: 2999-01-01}", "entry 1 reason"),
        ("- {name: a, reason: b}", "entry 1 expires"),
        ("- {name: a, reason: b, expires: never}", "entry 1 expires"),
        ("- {name: a, reason: b, expires: 2999-02-30}", "day"),
        ("name: a", "list"),
        ("- [", "line 1"),
    ],
)
def test_exception_without_reason_or_expiry_is_refused(text, cause, staged):
    with pytest.raises(ClinvarGkmError, match=rf"exceptions\.yaml.*{cause}"):
        with_exceptions(staged, text)
