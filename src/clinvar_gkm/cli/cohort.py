from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from clinvar_gkm.cli.app import QUESTIONS, app, date_option
from clinvar_gkm.cli.questions import FastaOption, FromOption, JsonOption, print_json, print_table
from clinvar_gkm.cli.summary import printable
from clinvar_gkm.errors import ClinvarGkmError

if TYPE_CHECKING:
    from clinvar_gkm.cohort.plan import Plan
    from clinvar_gkm.cohort.run import Answer

cohort = typer.Typer(
    no_args_is_help=True, help="Query a laboratory's VCF files by sample, place and ClinVar."
)
app.add_typer(cohort, name="cohort", rich_help_panel=QUESTIONS)

CohortArgument = Annotated[str, typer.Argument(help="Where the VCF files are: a folder, s3:// or gs://.")]
IndexOption = Annotated[
    str | None,
    typer.Option(metavar="STORE", help="Where the index is kept.", show_default="beside the files"),
]
_SAMPLES, _PLACES, _CLINVAR = "Which samples", "Which places", "Which ClinVar variations"


def _option(panel: str, help_text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=help_text, rich_help_panel=panel, **more)


@cohort.command("index")
def index_files(
    store: CohortArgument,
    assembly: Annotated[
        str | None, typer.Option(metavar="GRCh38|GRCh37", help="For files whose headers do not tell it.")
    ] = None,
    index: IndexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Record the samples, contigs and assembly of each new or changed VCF file."""
    from clinvar_gkm.cohort.index import Indexing

    indexing = Indexing(store, assembly, index)
    with _running_flows():
        from clinvar_gkm.flows.cohort import cohort_index

        indexed = cohort_index(indexing.store.location, assembly, index)
    if as_json:
        print_json(indexed)
    else:
        print(f"Files read: {indexed.read:,}. Gone since the last run: {indexed.removed:,}.")
        print(f"Usable files: {indexed.usable:,}. Samples: {indexed.samples:,}. Rows: {indexed.rows:,}.")
        _print_lines([f"Not usable: {problem}" for problem in indexed.problems])
    if indexed.problems and not indexed.usable:
        raise ClinvarGkmError(f"No file of {indexing.store.location} can be used.")


@cohort.command("query")
def query_files(
    store: CohortArgument,
    source: FromOption,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The .vcf.gz file to write, with its index.")
    ] = None,
    carriers: Annotated[
        Path | None,
        typer.Option(help="The carriers table. Given alone, no VCF is made.", show_default="beside the VCF"),
    ] = None,
    saved: Annotated[
        Path | None, typer.Option("--query", help="A saved query in YAML. Options replace its members.")
    ] = None,
    samples: Annotated[list[str] | None, _option(_SAMPLES, "Names, with commas.", "--samples", "-s")] = None,
    samples_file: Annotated[
        Path | None, _option(_SAMPLES, "Names, as a list or a table.", "--samples-file", "-S")
    ] = None,
    sample_table: Annotated[Path | None, _option(_SAMPLES, "Their metadata: CSV, TSV or xlsx.")] = None,
    sample_column: Annotated[str | None, _option(_SAMPLES, "The table's column of sample names.")] = None,
    filters: Annotated[
        list[str] | None, _option(_SAMPLES, "Such as area=North,West or 'age>40'. All must hold.", "--filter")
    ] = None,
    regions: Annotated[
        list[str] | None, _option(_PLACES, "Such as chr1:1000-2000.", "--region", "-r")
    ] = None,
    bed: Annotated[Path | None, _option(_PLACES, "Regions in a BED file.")] = None,
    genes: Annotated[list[str] | None, _option(_PLACES, "Gene symbols.", "--gene", "-g")] = None,
    classifications: Annotated[
        list[str] | None, _option(_CLINVAR, "Such as pathogenic or conflicting.", "--classification")
    ] = None,
    min_stars: Annotated[int | None, _option(_CLINVAR, "The least review stars.", min=0, max=4)] = None,
    changed_since: Annotated[date | None, date_option("Only what ClinVar changed after this date.")] = None,
    changed_until: Annotated[date | None, date_option("The last date of those changes.")] = None,
    index: IndexOption = None,
    reference: FastaOption = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the plan, and download no VCF.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Write the chosen rows and samples as one annotated VCF, and a table of who carries what."""
    from clinvar_gkm.cohort.query import Query, bed_regions
    from clinvar_gkm.cohort.run import Request, started
    from clinvar_gkm.cohort.samples import listed_samples

    if not (output or carriers or dry_run):
        raise ClinvarGkmError("Give -o RESULT.vcf.gz, --carriers TABLE.tsv or --dry-run.")
    given = {
        "samples": [*(samples or ()), *(listed_samples(samples_file) if samples_file else ())],
        "sample_table": sample_table,
        "sample_column": sample_column,
        "filters": filters,
        "regions": [*(regions or ()), *(bed_regions(bed) if bed else ())],
        "genes": genes,
        "classifications": classifications,
        "min_stars": min_stars,
        "changed_since": changed_since,
        "changed_until": changed_until,
    }
    stated = {name: value for name, value in given.items() if value is not None and value != []}
    query = (Query.from_yaml(saved) if saved else Query()).model_copy(update=stated)
    with started(Request(store, query, source, output, carriers, index, reference)) as run:
        # Before a Prefect server is started, so that a refusal comes at once.
        plan = run.plan()
        if dry_run:
            print_json(plan.outline()) if as_json else _print_plan(plan)
            return
        with _running_flows():
            from clinvar_gkm.flows.cohort import cohort_query

            answer = cohort_query(run)
    print_json(answer) if as_json else _print_answer(answer)


@contextmanager
def _running_flows() -> Iterator[None]:
    """The terminal is told the cause that Prefect is not."""
    from clinvar_gkm.flows.server import prefect_server

    with prefect_server():
        from clinvar_gkm.tasks.cohort import Withheld

        try:
            yield
        except Withheld as withheld:
            raise withheld.cause from None


def _print_lines(lines: list[str]) -> None:
    for line in lines:
        print(printable(line))


def _print_plan(plan: "Plan") -> None:
    outline = plan.outline()
    print(f"ClinVar {plan.release} on {plan.assembly}" + (f", changes {plan.period}" if plan.period else ""))
    _print_lines([f"{gene}: {', '.join(spans)}" for gene, spans in outline["genes"].items()])
    print(
        f"Samples: {len(plan.samples):,}. Files to download: {len(plan.inputs):,} of {plan.indexed_files:,} "
        f"({outline['bytes'] / 1e6:,.1f} MB). Steps: {', '.join(outline['steps']) or 'none'}."
    )
    if files := outline["files"]:
        print_table([name.capitalize() for name in files[0]], [[*each.values()] for each in files], "  ")
    _print_lines(plan.notes)


def _print_answer(answer: "Answer") -> None:
    print(
        f"ClinVar {answer.release} on {answer.assembly}"
        + (f", changes {answer.period}" if answer.period else "")
    )
    print(f"Files searched: {len(answer.inputs):,}. Samples: {answer.samples:,}.")
    if answer.vcf:
        print(
            f"Wrote {answer.vcf}. "
            + (f"Rows: {answer.rows:,}." if answer.rows else "No row matches the query.")
        )
    carried = f"Rows: {answer.carrier_rows:,}. Samples: {answer.carrier_samples:,}."
    nobody = "No sample carries a ClinVar variation that the query asks about."
    print(f"Wrote {answer.carriers}. {carried if answer.carrier_rows else nobody}")
    _print_lines(answer.notes)
