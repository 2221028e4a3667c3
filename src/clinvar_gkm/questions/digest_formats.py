"""A digest as TSV, JSON or a web page. Each says which dates it covers."""

import io
from itertools import groupby

from clinvar_gkm.questions.changes import NetChange
from clinvar_gkm.questions.formats import as_json, classified, write_delimited
from clinvar_gkm.questions.watching import Digest, Finding, Group
from clinvar_gkm.vocabulary import GERMLINE

_TSV_MEMBERS = (
    *(
        "group",
        "change",
        "level",
        "variation_id",
        "name",
        "genes",
        "kind",
        "accession",
        "condition",
        "submitter",
    ),
    *("before", "after", "stars_before", "stars_after", "germline_now", "entries"),
)
HEADINGS = "Variation ID", "Name", "Before", "After", "Release", "Concerns", "Your entry"


def summary_of(digest: Digest) -> list[str]:
    return [
        f"ClinVar changes: {digest.covers}.",
        f"Entries: {digest.entries:,}. Matched: {digest.entries_matched:,}. "
        f"Variations watched: {digest.variations:,}. Changes: {len(digest.changes):,}.",
        *digest.notes,
    ]


def grouped(digest: Digest) -> list[tuple[Group, list[Finding]]]:
    return [(group, list(findings)) for group, findings in groupby(digest.changes, lambda each: each.group)]


def cells_of(finding: Finding) -> list[str]:
    """What stands under HEADINGS."""
    return [
        str(finding.variation_id),
        finding.name,
        classified(finding.before, finding.stars_before),
        classified(finding.after, finding.stars_after),
        _steps(finding) if len(finding.steps) > 1 else str(finding.steps[0].release),
        _concerns(finding),
        "; ".join(finding.entries),
    ]


def _steps(change: NetChange) -> str:
    return "; ".join(f"{step.release}: {classified(step.after, step.stars_after)}" for step in change.steps)


def _concerns(finding: Finding) -> str:
    parts = [finding.accession, finding.submitter, finding.condition]
    if finding.accession is None:
        parts = [
            {"new": "new variation", "removed": "removed variation"}.get(finding.change, "whole variation")
        ]
    if finding.kind != GERMLINE:
        parts.append(finding.kind)
    overall = f" (overall: {finding.germline_now})" if finding.accession and finding.germline_now else ""
    return ", ".join(filter(None, parts)) + overall


def as_tsv(digest: Digest) -> str:
    """A row for each change, then for each entry that matched nothing, then for each line of the summary."""
    rows: list[dict[str, object]] = [vars(each) | {"steps": _steps(each)} for each in digest.changes]
    rows += (
        {"group": "Not matched", "entries": each.entry, "line": each.line, "note": each.reason}
        for each in digest.unmatched
    )
    rows += ({"group": "Summary", "note": line} for line in summary_of(digest))
    header, text = (*_TSV_MEMBERS, "steps", "line", "note"), io.StringIO()
    write_delimited(text, [(*header, "since", "until")])
    write_delimited(text, ([*map(row.get, header), digest.since, digest.until] for row in rows))
    return text.getvalue()


def as_html(digest: Digest) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    pages = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    return pages.get_template("digest.html.j2").render(
        digest=digest,
        summary=summary_of(digest),
        groups=grouped(digest),
        headings=HEADINGS,
        cells_of=cells_of,
    )


WRITERS = {"tsv": as_tsv, "json": lambda digest: as_json(digest) + "\n", "html": as_html}
