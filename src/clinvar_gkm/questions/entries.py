"""Matching a list, a VCF or ids given one by one with ClinVar. No entry is dropped unreported."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from clinvar_gkm.mirror.source import Location, Period
from clinvar_gkm.questions.database import Database
from clinvar_gkm.questions.identifiers import Kind, parse_identifier
from clinvar_gkm.questions.lists import Entry, read_list
from clinvar_gkm.questions.resolving import resolve
from clinvar_gkm.tabular import refuse_pipe

# The path of a list or a VCF, or the ids themselves.
Entries = str | os.PathLike[str] | Iterable[str | int]


@dataclass(frozen=True)
class Unmatched:
    line: int | None
    entry: str
    reason: str


@dataclass
class Matched:
    entries: int
    # By Variation ID: the entries that name it, as they were written.
    labels: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    unmatched: list[Unmatched] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # How many entries named at least one variation.
    matched: int = 0


def match_entries(
    database: Database,
    entries: Entries,
    period: Period | None,
    assembly: str | None,
    reference: Location | None,
    column: str | None,
    sheet: str | None,
) -> Matched:
    from clinvar_gkm.vcf.assemblies import assembly_named
    from clinvar_gkm.vcf.reader import is_vcf

    assembly = assembly and assembly_named(assembly)
    if not isinstance(entries, str | os.PathLike):
        listed = [Entry(None, text, parse_identifier(text)) for text in map(str, entries)]
    else:
        refuse_pipe(path := Path(entries))
        if is_vcf(path):
            return _match_vcf(database, path, period, assembly, Path(reference) if reference else None)
        listed = read_list(path, column, sheet)
    resolved = resolve(
        database, filter(None, (entry.identifier for entry in listed)), period, assembly, reference
    )
    result = Matched(len(listed))
    labelled = set()
    for line, text, identifier in listed:
        remark = resolved.remarks.get(identifier) if identifier else None
        if identifier and (found := resolved.found.get(identifier)):
            result.matched += 1
            # A table of patients names a gene in many rows, and a gene has thousands of variations.
            if text not in labelled:
                labelled.add(text)
                label = f"{text} ({remark})" if remark else text
                for variation_id in found:
                    result.labels[variation_id].append(label)
        else:
            absent = f"ClinVar has no such {identifier.kind}" if identifier else "not an id or a gene"
            result.unmatched.append(Unmatched(line, text, remark or absent))
    placed = (entry.identifier for entry in listed if entry.identifier)
    if not assembly and any(kind == Kind.COORDINATES and key.startswith(" ") for kind, key in placed):
        result.notes.append("Coordinates were tried on both GRCh38 and GRCh37. Give --assembly to use one.")
    return result


def _match_vcf(
    database: Database, path: Path, period: Period | None, assembly: str | None, reference: Path | None
) -> Matched:
    """Most of a VCF's alleles are not in ClinVar, so those are counted. Those in doubt are listed."""
    from clinvar_gkm.questions.places import site_rows
    from clinvar_gkm.vcf.lookup import match_vcf
    from clinvar_gkm.vcf.statuses import EXPLANATIONS

    matches = match_vcf(path, site_rows(database, period), assembly, reference)
    result = Matched(matches.alleles, matched=len({(hit.entry, hit.allele) for hit in matches.found}))
    for hit in matches.found:
        assert hit.variation_id is not None
        result.labels[hit.variation_id].append(str(hit.allele))
    for hit in matches.doubts:
        candidate = f" (see Variation ID {hit.variation_id})" if hit.variation_id else ""
        reason = f"not checked: {EXPLANATIONS[hit.status]}{candidate}"
        result.unmatched.append(Unmatched(hit.entry, str(hit.allele), reason))
    absent = matches.alleles - result.matched - matches.unchecked.total()
    result.notes = [
        f"Alleles checked on {matches.assembly} and not in ClinVar: {absent:,}.",
        *matches.notes(),
    ]
    return result
