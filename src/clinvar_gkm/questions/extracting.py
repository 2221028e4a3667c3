"""`extract`: a self-contained bundle of part of a release, or the whole of it in upstream's plain form."""

import heapq
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import islice
from pathlib import Path
from shutil import copyfileobj

from clinvar_gkm.bundle.reader import Bundle
from clinvar_gkm.bundle.sections import SECTIONS, UPSTREAM_SCHEMA_VERSION
from clinvar_gkm.bundle.writer import BundleWriter, bundle_writer
from clinvar_gkm.compressed import open_compressed
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.files import atomic_output, check_output
from clinvar_gkm.mirror.source import Location, Source
from clinvar_gkm.questions.database import Database, among, literal, open_database
from clinvar_gkm.questions.entries import Entries, Unmatched, match_entries
from clinvar_gkm.questions.identifiers import Identifier, Kind
from clinvar_gkm.questions.plain import plain_lines, write_all_plain
from clinvar_gkm.questions.resolving import resolve
from clinvar_gkm.questions.selections import selected_lines

_REGION = re.compile(r"(\w[\w.]*)(?::(\d[\d,]{0,14})(?:(?:-|\.\.)(\d[\d,]{0,14}))?)?", re.ASCII)
_LINES_PER_BATCH = 4096


@dataclass(frozen=True)
class Extracted:
    release: date
    schema_version: str
    # By section.
    records: dict[str, int]
    unmatched: list[Unmatched]
    notes: list[str]


def extract(
    source: Location | Source,
    output: Location,
    *,
    genes: str | Sequence[str] = (),
    regions: str | Sequence[str] = (),
    submitters: str | Sequence[str] = (),
    entries: Entries | None = None,
    plain: bool = False,
    assembly: str | None = None,
    reference: Location | None = None,
    column: str | None = None,
    sheet: str | None = None,
) -> Extracted:
    """Genes, regions and entries add up. Submitters narrow the result to their own submissions."""
    genes, regions, submitters = (
        [each] if isinstance(each, str) else each for each in (genes, regions, submitters)
    )
    path, chooses_variations = Path(output), bool(genes or regions or entries is not None)
    if not (chooses_variations or submitters or plain):
        raise ClinvarGkmError(
            "Say what to extract: --gene, --region, --submitter or --list; or --plain for all."
        )
    unmatched: list[Unmatched] = []
    notes: list[str] = []
    with open_database(source) as database:
        inputs = [Path(each) for each in (entries, reference) if isinstance(each, str | os.PathLike)]
        check_output(path, [*inputs, *database.source.own_files()])
        ids = _in_genes(database, genes) | _in_regions(database, regions, assembly)
        if entries is not None:
            matched = match_entries(database, entries, None, assembly, reference, column, sheet)
            ids |= matched.labels.keys()
            unmatched, notes = matched.unmatched, matched.notes
        scvs = (
            _submitted_by(database, submitters, ids if chooses_variations else None) if submitters else None
        )
        if (chooses_variations and not ids) or scvs == []:
            raise ClinvarGkmError(f"Release {database.source.release} has nothing in that selection.")
        version = UPSTREAM_SCHEMA_VERSION if plain else database.source.entry.schema_version
        with atomic_output(path) as partial:
            framed = partial.with_name(f"{partial.name}.framed")
            with bundle_writer(framed, version) as writer:
                if ids or scvs:
                    _write_selection(writer, selected_lines(database, ids, scvs), plain, framed)
                else:
                    write_all_plain(writer, Bundle.framed(database.source.bundle()))
            counts = Bundle.framed(framed).counts()
            _finish(framed, partial)
        return Extracted(database.source.release, version, counts, unmatched, notes)


def _finish(framed: Path, partial: Path) -> None:
    if partial.suffix.lower() != ".json":
        framed.replace(partial)
        return
    with open_compressed(framed) as (content, _), partial.open("wb") as file:
        copyfileobj(content, file)


def _in_genes(database: Database, genes: Sequence[str]) -> set[int]:
    names = [name for text in genes for name in re.split(r"[\s,;]+", text) if name]
    wanted = {name: Identifier(Kind.GENE, name.lower()) for name in names}
    found = resolve(database, wanted.values()).found
    if unknown := [name for name, identifier in wanted.items() if identifier not in found]:
        raise ClinvarGkmError(f"Release {database.source.release} has no gene named {', '.join(unknown)}.")
    return set().union(*found.values())


def _in_regions(database: Database, regions: Sequence[str], assembly: str | None) -> set[int]:
    if not regions:
        return set()
    from clinvar_gkm.vcf.assemblies import MITOCHONDRION, assembly_named, chromosome_of

    if assembly is None:
        raise ClinvarGkmError("A region needs --assembly GRCh38 or --assembly GRCh37.")
    overlaps = []
    for region in regions:
        found = _REGION.fullmatch(region.replace(" ", ""))
        chromosome = chromosome_of(found[1]) if found else None
        if not (found and chromosome):
            raise ClinvarGkmError(f"{region!r} is not a region such as chr17:43,044,295-43,125,483.")
        start, stop = (
            int(text.replace(",", "")) for text in (found[2] or "1", found[3] or found[2] or "9" * 12)
        )
        if start > stop:
            raise ClinvarGkmError(f"The region {region} ends before it starts.")
        overlaps.append(f"(chrom = '{chromosome}' AND start <= {stop} AND stop >= {start})")
    places = f"SELECT variation_id, unnest(placements, recursive := true) FROM {database.table('variants')}"
    on_assembly = f"assembly = '{assembly_named(assembly)}' OR chrom = '{MITOCHONDRION}'"
    query = f"SELECT variation_id FROM ({places}) WHERE ({on_assembly}) AND ({' OR '.join(overlaps)})"
    return set(database.values(query))


def _submitted_by(database: Database, submitters: Sequence[str], variation_ids: set[int] | None) -> list[str]:
    keys = []
    for submitter in submitters:
        text, table = literal(submitter.strip().lower()), database.table("submitter")
        found = database.values(
            f"SELECT id FROM {table} WHERE {text} IN (lower(name), id, split_part(id, ':', 2))"
        )
        if not found:
            like = database.values(
                f"SELECT name FROM {table} WHERE contains(lower(name), {text}) ORDER BY 1 LIMIT 5"
            )
            hint = f"These have it in their name: {', '.join(map(repr, like))}." if like else ""
            raise ClinvarGkmError(
                f"No submitter has the name or Organization ID {submitter!r}. {hint}".strip()
            )
        keys += found
    within = "true" if variation_ids is None else among("variation_id", variation_ids)
    return database.values(
        f"SELECT id FROM {database.table('submissions')} WHERE {among('submitter_id', keys)} AND {within}"
    )


def _write_selection(
    writer: BundleWriter, runs: Iterator[tuple[str, Iterator[bytes]]], plain: bool, beside: Path
) -> None:
    """Runs come in the order in which pointers are followed, so each waits on disk for its section's turn."""
    spooled = []
    for number, (section, run) in enumerate(runs):
        path = beside.with_name(f"{beside.name}.{number}")
        with bundle_writer(path) as spool:
            _add(spool, section, plain_lines(section, run) if plain else run)
        spooled.append(Bundle.framed(path))
    for section in SECTIONS:
        _add(writer, section, heapq.merge(*(_lines_of(bundle, section) for bundle in spooled)))


def _lines_of(bundle: Bundle, section: str) -> Iterator[bytes]:
    return (line for block in bundle.sections[section] for line in block.lines())


def _add(writer: BundleWriter, section: str, lines: Iterator[bytes]) -> None:
    while batch := list(islice(lines, _LINES_PER_BATCH)):
        writer.add_lines(section, batch)
