from datetime import date

import pytest
from clinvar_gkm.contracts import registry

from clinvar_gkm.building.sources import Sources
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.publishing import publish
from clinvar_gkm.sample.model import Scv
from clinvar_gkm.sample.weeks import substitution
from clinvar_gkm.staging import stages
from clinvar_gkm.staging.plan import release_date_of
from clinvar_gkm.store import open_store
from fixtures.made_up_weeks import DAYS, write_week
from fixtures.releases import stage_release

pytestmark = pytest.mark.usefixtures("quick_gate")
ALL = list(stages.STAGES)


@pytest.fixture
def store(tmp_path):
    return open_store(str(tmp_path / "store"))


@pytest.fixture
def stage(store, tmp_path, monkeypatch):
    """Stages a week of one variation. Its `ran` lists the stages that the last call ran."""

    def stage(text="Pathogenic", day=DAYS[1], folder="staged", gated=False, **inputs):
        stage.ran = []
        xml = write_week([substitution(1, 1000, "CT", Scv(1, text))], day, tmp_path)
        return stage_release(xml, store, tmp_path / folder, gated, **inputs)

    for name, run in stages.STAGES.items():
        monkeypatch.setitem(
            stages.STAGES, name, lambda *given, n=name, run=run: (stage.ran.append(n), run(*given))
        )
    return stage


@pytest.fixture
def genes(tmp_path):
    path = tmp_path / "gene_info"
    path.write_text("#tax_id\tGeneID\tSymbol\tdbXrefs\n9606\t900001\tDEMO1\tHGNC:HGNC:900001\n")
    return path


def test_finished_stages_are_reused_only_for_the_same_inputs_code_and_baseline(
    stage, store, genes, monkeypatch
):
    def ran(*arguments, **options):
        stage(*arguments, **options)
        return stage.ran

    assert (ran(), ran()) == (ALL, [])
    assert ran("Benign") == ALL
    assert ran("Benign", genes=genes) == ALL
    monkeypatch.setattr("clinvar_gkm.staging.plan.code_version", lambda: "another")
    assert (ran("Benign", genes=genes), ran("Benign", genes=genes)) == (ALL, [])
    publish(stage(day=DAYS[0], folder="earlier", gated=True), store)
    assert ran("Benign", genes=genes) == ALL


def test_interrupted_run_goes_on_from_its_stage_to_the_same_bytes(stage, store, monkeypatch):
    publish(stage("Benign", DAYS[0], "earlier", gated=True), store)
    run = stages.STAGES[ALL[-1]]

    def interrupted(*given):
        run(*given)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setitem(stages.STAGES, ALL[-1], interrupted)
        stage()
    resumed = stage(gated=True).passed_files()
    assert stage.ran == ALL[-1:]
    fresh = stage(folder="fresh", gated=True).passed_files()
    timed = {each.path(date.fromisoformat(DAYS[1])) for each in (registry.GATE_REPORT, registry.REPORT_PAGE)}
    assert {path for path in fresh if fresh[path] != resumed[path]} <= timed


def test_damaged_file_is_made_again_after_the_gate_failed_it(stage):
    stage().path(registry.TABLE, "scv").write_text("damaged")
    stage(gated=True)
    assert stage(gated=True).passed_files()


def test_release_that_drops_an_input_of_its_baseline_is_refused(stage, store, genes):
    publish(stage(day=DAYS[0], folder="earlier", gated=True, genes=genes), store)
    for _ in range(2):
        with pytest.raises(ClinvarGkmError, match="2026-01-04 was built with the input genes"):
            stage()
    assert set(stage(genes=genes).manifest.inputs) == {"vcv", "genes"}


def test_folder_with_other_files_is_not_emptied(stage, tmp_path):
    (tmp_path / "staged").mkdir()
    (tmp_path / "staged/thesis.txt").write_text("mine")
    with pytest.raises(ClinvarGkmError, match="holds other files"):
        stage()
    assert [path.name for path in (tmp_path / "staged").iterdir()] == ["thesis.txt"]


def test_date_that_the_file_contradicts_is_refused(tmp_path):
    sources = Sources((write_week([substitution(1, 1000, "CT")], DAYS[0], tmp_path),))
    with pytest.raises(ClinvarGkmError, match=r"2026-01-04.*2026-01-11"):
        release_date_of(sources, date(2026, 1, 11))
