"""What a maintainer reads before approving a release: one self-contained page, and a Markdown summary."""

import re
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from clinvar_gkm.contracts.gate_report import GateReport
from clinvar_gkm.staging.folder import StagedRelease
from clinvar_gkm.staging.overview import Overview, overview_of
from clinvar_gkm.vocabulary import BROAD_CLASSES, CLINICAL_IMPACT, GERMLINE, broad_class

_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$@]|:(?=\S)|(?<=www)\.", re.IGNORECASE)


def _markdown_text(value: object) -> str:
    """Character references, because dialects differ in what a backslash escapes. No link forms either."""
    one_line = " ".join(str(value).split())
    return _MARKUP.sub(lambda found: f"&#{ord(found[0])};", one_line)


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=select_autoescape(["html.j2"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters |= {
    "count": "{:,}".format,
    "megabytes": lambda size: f"{size / 1e6:,.0f}",
    "text": _markdown_text,
    "broad_class": broad_class,
}
_TEMPLATES.globals |= {"classes": BROAD_CLASSES, "GERMLINE": GERMLINE, "CLINICAL_IMPACT": CLINICAL_IMPACT}


def write_report_page(staged: StagedRelease, gate: GateReport, path: Path) -> None:
    path.write_text(_render("report.html.j2", staged, gate), encoding="utf-8")


def markdown_summary(staged: StagedRelease, gate: GateReport) -> str:
    return _render("summary.md.j2", staged, gate)


def _render(template: str, staged: StagedRelease, gate: GateReport) -> str:
    try:
        overview, readable = overview_of(staged), True
    except Exception:
        if gate.passed:
            raise
        # The files are damaged, and the gate's results say how.
        overview, readable = Overview(staged.manifest, gate.stages), False
    return _TEMPLATES.get_template(template).render(gate=gate, readable=readable, **vars(overview))
