import markdown
import pytest
from clinvar_gkm.contracts import registry
from clinvar_gkm.contracts.gate_report import GateReport
from lxml import html
from markdown_it import MarkdownIt

from clinvar_gkm.sample.model import Scv, Variation
from clinvar_gkm.staging.folder import StagedRelease
from clinvar_gkm.staging.report import markdown_summary
from fixtures.made_up_weeks import stage_weeks

SCRIPT = "</td><script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">"
MARKUP = "a|b *c* `d` [e](f) <i>g</i> &amp; \\| www.example.org {{7*7}} é"


def words(element):
    return " ".join(" ".join(element.itertext()).split())


def rows(page, table):
    return [[words(cell) for cell in row] for row in page.xpath(f"//*[@id='{table}']//tr")]


def summary_of(staged):
    return markdown_summary(staged, GateReport.read(staged.path(registry.GATE_REPORT)))


def test_browser_shows_what_changed_in_the_demo(sample_staged, chromium):
    page = chromium(sample_staged[1].path(registry.REPORT_PAGE))
    assert words(page.get_element_by_id("verdict")).startswith("Passed the gate. 10 checks")
    assert [words(each) for each in page.get_element_by_id("figures")] == [
        *("11 submissions", "9 variations", "1 new", "1 removed"),
        *("2 reclassified", "1 into pathogenic", "1 out of pathogenic"),
    ]
    (_, *targets), *moves = rows(page, "moves")
    assert {(row[0], to): n for row in moves for to, n in zip(targets, row[1:], strict=True) if n} == {
        ("Uncertain", "Pathogenic"): "1",
        ("Pathogenic", "Conflicting"): "1",
        ("Benign", "None"): "1",
        ("None", "Pathogenic"): "1",
    }
    assert [(row[0], *row[3:]) for row in rows(page, "notable")[1:]] == [
        ("90000001", "Uncertain significance ★☆☆☆", "Pathogenic ★☆☆☆"),
        ("90000002", "Pathogenic ★☆☆☆", "Conflicting classifications of pathogenicity ★☆☆☆"),
    ]
    assert [row[3] for row in rows(page, "levels")[1:]] == ["1", "0", "3", "1", "0", "1"]
    assert ["variation", "9", "1", "3", "1"] in rows(page, "sections")
    assert [row[0] for row in rows(page, "stages")[1:]] == ["build", "tables", "diff", "gate"]
    assert not page.xpath("//script | //link | //*[@src]")


def test_first_release_claims_no_changes(sample_staged):
    page = html.parse(sample_staged[0].path(registry.REPORT_PAGE))
    assert "first release" in words(page.getroot())
    assert rows(page, "sections")[0] == ["Section", "Records"] and not rows(page, "levels")
    assert "reclassified" not in summary_of(sample_staged[0])


def test_held_release_leads_with_the_cause_and_shows_no_false_zeros(damageable, quick_gate):
    damageable.file("/reclassifications.parquet").write_text("damaged")
    assert list(damageable.failures()) == ["tables"]
    page = html.parse(damageable.file("report.html")).getroot()
    assert words(page.get_element_by_id("verdict")).endswith("Failed: tables .")
    assert page.xpath("//h2")[0].text == "Gate"
    for text in (words(page), summary_of(StagedRelease.open(damageable.folder))):
        assert "cannot be read, so" in text and "reclassified" not in text


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    def week(*texts):
        names = enumerate(zip((SCRIPT, MARKUP), texts, strict=True), 1)
        return [Variation(n, name, scvs=(Scv(n, text),)) for n, (name, text) in names]

    return stage_weeks(week("Benign", "Benign"), week(MARKUP, SCRIPT), tmp_path_factory.mktemp("hostile"))


def test_submitters_text_stays_text_in_the_browser(hostile, chromium):
    page = chromium(hostile.path(registry.REPORT_PAGE))
    assert page.findtext(".//title") == "ClinVar-GKM release 2026-01-11"
    assert not page.xpath("//script | //img | //i")
    assert [(row[1], row[4]) for row in rows(page, "notable")[1:]] == [
        (SCRIPT, f"{MARKUP} ★☆☆☆"),
        (MARKUP, f"{SCRIPT} ★☆☆☆"),
    ]
    assert SCRIPT in words(page.get_element_by_id("findings"))


@pytest.mark.parametrize(
    "render",
    [
        MarkdownIt().enable(["table", "strikethrough"]).render,
        markdown.Markdown(extensions=["tables"]).convert,
    ],
    ids=["CommonMark", "Python-Markdown"],
)
def test_submitters_text_stays_text_in_the_summary(render, hostile):
    summary = summary_of(hostile)
    page = html.fromstring(render(summary))
    assert not page.xpath("//script | //img | //i | //a | //em | //code")
    assert ["2", MARKUP, "Benign", SCRIPT] in [[words(cell) for cell in row] for row in page.iter("tr")]
    assert "www." not in summary  # GitHub's dialect would make a link of it
