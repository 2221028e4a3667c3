from typing import TYPE_CHECKING, Annotated

import typer

from clinvar_gkm.cli.app import QUESTIONS, app
from clinvar_gkm.cli.questions import (
    AssemblyOption,
    FastaOption,
    FromOption,
    IdArgument,
    JsonOption,
    print_json,
    print_table,
)
from clinvar_gkm.cli.summary import printable

if TYPE_CHECKING:
    from clinvar_gkm.questions.showing import Classification, Placement, Submission, Variation


@app.command(rich_help_panel=QUESTIONS)
def show(
    identifier: IdArgument,
    source: FromOption,
    as_json: JsonOption = False,
    records: Annotated[
        bool, typer.Option("--records", help="Print the GKM records as JSON, with pointers resolved.")
    ] = False,
    details: Annotated[
        bool, typer.Option("--details", help="For a gene, show each variation in full.")
    ] = False,
    assembly: AssemblyOption = None,
    reference: FastaOption = None,
) -> None:
    """Show what ClinVar says about a variant or gene, and who submitted what."""
    from clinvar_gkm.mirror.source import open_source
    from clinvar_gkm.questions.showing import show

    opened = open_source(source)
    shown = show(identifier, opened, details=details, assembly=assembly, reference=reference)
    if records:
        from clinvar_gkm.questions.selections import gkm_records

        ids = [variation.variation_id for variation in shown.variations]
        print_json({"release": shown.release, "notes": shown.notes, **gkm_records(ids, opened)})
    elif as_json:
        print_json(shown)
    else:
        print(f"ClinVar release {shown.release}", *map(printable, shown.notes), sep="\n")
        if shown.variations[0].submissions is None:
            _print_listing(shown.variations)
        else:
            for variation in shown.variations:
                _print_variation(variation)


def _print_listing(variations: list["Variation"]) -> None:
    from clinvar_gkm.questions.formats import classified

    def says(variation: "Variation") -> str:
        return "; ".join(
            f"{each.kind}: " * (each.kind != "germline") + classified(each.classification, each.stars)
            for each in variation.classifications
        )

    print(f"Variations: {len(variations):,}\n")
    print_table(
        ("Variation ID", "Name", "ClinVar says"), ((v.variation_id, v.name, says(v)) for v in variations)
    )


def _print_variation(variation: "Variation") -> None:
    facts = [
        ("Variation ID", f"{variation.variation_id} ({variation.vcv})"),
        ("Type", variation.variation_type),
        ("Genes", ", ".join(variation.genes)),
        ("dbSNP", ", ".join(variation.rsids)),
        *((each.assembly, _place(each)) for each in variation.placements),
        ("SPDI", variation.spdi),
        ("VRS id", variation.vrs_id),
        ("Made of", ", ".join(map(str, variation.members))),
        ("Part of", ", ".join(map(str, variation.part_of))),
    ]
    print(f"\n{printable(variation.name)}")
    for label, value in facts:
        if value:
            print(printable(f"  {label or '':<14}{value}"))
    _print_part(
        "ClinVar says",
        ("Kind", "Classification", "Stars", "Review status"),
        [
            (each.kind, each.classification, each.stars, each.review_status)
            for each in variation.classifications
        ],
    )
    for conflict in variation.conflicts or ():
        counts = ", ".join(f"{label} ({count})" for label, count in conflict.submitted.items())
        what = (
            "Conflict" if conflict.in_aggregate else "Submissions disagree, though ClinVar states no conflict"
        )
        print(f"\n{what} ({conflict.kind}): {counts}")
    _print_part(
        "By condition",
        ("RCV", "Kind", "Classification", "Stars", "Condition"),
        [
            (each.rcv, each.kind, _said(each), each.stars, each.condition)
            for each in variation.conditions or ()
        ],
    )
    _print_part(
        "Submissions",
        ("SCV", "Classification", "Stars", "Evaluated", "Submitter", "Condition"),
        [
            (f"{s.scv}.{s.version}", _submitted(s), s.stars, s.date_evaluated, s.submitter, s.condition)
            for s in variation.submissions or ()
        ],
    )


def _print_part(title: str, header: tuple[str, ...], rows: list[tuple[object, ...]]) -> None:
    print(f"\n{title}" if rows else f"\n{title}: none")
    if rows:
        print_table(header, rows, "  ")


def _place(each: "Placement") -> str:
    if each.pos:
        return f"{each.chrom}-{each.pos}-{each.ref}-{each.alt}"
    return f"{each.chrom}:{each.start}-{each.stop}" if each.start else ""


def _said(each: "Classification | Submission", *more: str | None) -> str:
    detail = ", ".join(filter(None, (each.assertion_type, each.significance, *more)))
    return f"{each.classification} ({detail})" if detail else each.classification or ""


def _submitted(each: "Submission") -> str:
    if each.review_status == "flagged submission":
        return _said(each, each.drug, "flagged")
    return _said(each, each.drug, "not counted" if each.contributes is False else None)
