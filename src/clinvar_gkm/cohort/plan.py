"""Which files can hold an answer, and whether they can be combined. Decided from the index alone."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa

from clinvar_gkm.cohort.dimensions import ANY_TEXT, OLD_MITOCHONDRION, Dimensions, Span
from clinvar_gkm.cohort.findings import Findings
from clinvar_gkm.cohort.index import CohortIndex, some
from clinvar_gkm.cohort.query import LAST_POSITION, Query, Region
from clinvar_gkm.cohort.samples import select_samples
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.store import ObjectInfo
from clinvar_gkm.vcf.assemblies import CHROMOSOMES, GRCH38
from clinvar_gkm.vcf.equivalence import LONGEST_SHIFT
from clinvar_gkm.vcf.sites import Numbers, lengths, numbers, sites_of


@dataclass(frozen=True)
class Input:
    file: ObjectInfo
    dimensions: Dimensions


@dataclass(frozen=True)
class Group:
    """Files with the same chosen samples, which are concatenated. Groups are merged."""

    samples: list[str]
    # Empty for the samples that no chosen file has. Their calls are all missing.
    inputs: list[Input] = field(default_factory=list)


@dataclass(frozen=True)
class Plan:
    release: date
    # The dates that changes are taken from, in words.
    period: str | None
    assembly: str
    # None for everywhere.
    regions: list[Region] | None
    genes: dict[str, list[Region]]
    groups: list[Group]
    # The Number and Type that all files' values fit, for each field that they declare differently.
    common_forms: dict[str, str]
    indexed_files: int
    notes: list[str]

    @property
    def inputs(self) -> list[Input]:
        return [each for group in self.groups for each in group.inputs]

    @property
    def samples(self) -> list[str]:
        return [name for group in self.groups for name in group.samples]

    def outline(self) -> dict[str, Any]:
        """As plain values, for `--dry-run`."""
        steps = {
            "subset": bool(self.inputs),
            "concatenate": any(len(group.inputs) > 1 for group in self.groups),
            "merge": bool(self.inputs) and len(self.groups) > 1,
        }
        return {
            **{name: getattr(self, name) for name in ("release", "period", "assembly", "samples", "notes")},
            "genes": {gene: [*map(str, spans)] for gene, spans in self.genes.items()},
            "bytes": sum(each.file.size for each in self.inputs),
            "steps": [step for step, needed in steps.items() if needed],
            "files": [
                {"group": number, "samples": len(group.samples), "rows": each.dimensions.rows}
                | {"file": each.file.path, "version": each.file.version}
                for number, group in enumerate(self.groups, 1)
                for each in group.inputs
            ],
        }


def make_plan(
    index: CohortIndex, query: Query, findings: Findings, variations: Callable[[], pa.Table], release: date
) -> Plan:
    usable = [
        (Input(file.info, file.dimensions), index.samples_of(file)) for file in index.files if file.dimensions
    ]
    if not usable:
        raise ClinvarGkmError(f"The index has no usable file. {' '.join(index.problems[:3])}".strip())
    samples, notes = select_samples(query, index.samples)
    chosen = set(samples)
    candidates = [
        (each, own) for each, names in usable if (own := [name for name in names if name in chosen])
    ]
    stated = _known_regions(query, {key for each, _ in usable for key in each.dimensions.contigs})
    assemblies = sorted({each.dimensions.assembly for each, _ in candidates or usable[:1]})
    genes = {assembly: findings.gene_regions(query.genes, assembly) for assembly in assemblies}
    regions = {
        assembly: [*stated, *(each for found in genes[assembly].values() for each in found)] or None
        for assembly in assemblies
    }
    reach = {
        assembly: _reach(variations(), assembly) if query.asks_clinvar else None for assembly in assemblies
    }
    picked = [
        (each, own)
        for each, own in candidates
        if _can_answer(each.dimensions, regions[each.dimensions.assembly], reach[each.dimensions.assembly])
    ]
    assembly = _one_assembly([each for each, _ in picked]) or (assemblies or [GRCH38])[-1]
    groups = _groups(picked)
    for group in groups:
        _refuse_overlapping_rows(group, regions[assembly])
    covered = {name for group in groups for name in group.samples}
    if uncovered := [name for name in samples if name not in covered]:
        groups.append(Group(uncovered))
    notes += (f"Not searched: {problem}" for problem in index.problems)
    if old := [each.file.path for each, _ in candidates if OLD_MITOCHONDRION in each.dimensions.contigs]:
        notes.append(f"hg19's chrM matches neither ClinVar nor a region on MT. It is in {some(old)}.")
    if ends := [
        each.file.path for each, _ in picked if any(not s.first for s in each.dimensions.contigs.values())
    ]:
        notes.append(f"Rows at POS 0, which bcftools cannot seek to, are left out. They are in {some(ends)}.")
    if forms := _common_forms([each.dimensions for each, _ in picked]):
        notes.append(
            f"The files declare {some([*forms])} differently. In the VCF, a list of such values may be in "
            "its own file's order of alleles."
        )
    period = str(findings.period) if findings.period else None
    places = assembly, regions[assembly], genes[assembly]
    return Plan(release, period, *places, groups, forms, len(usable), notes)


def _common_forms(files: list[Dimensions]) -> dict[str, str]:
    """bcftools would read one file's values as another's type, and drop or garble them."""
    declared: dict[str, set[str]] = {}
    for each in files:
        for tag, form in (dict.fromkeys(each.undeclared, ANY_TEXT) | each.forms).items():
            declared.setdefault(tag, set()).add(form)
    common = {}
    for tag, forms in sorted(declared.items()):
        if len(forms) > 1 and tag != "FORMAT/GT":
            counts, types = map(set, zip(*(form.split(" ", 1) for form in forms), strict=True))
            kind = (
                "Integer" if types == {"Integer"} else "Float" if types <= {"Integer", "Float"} else "String"
            )
            common[tag] = f"{counts.pop() if len(counts) == 1 else '.'} {kind}"
    return common


def _known_regions(query: Query, contigs: set[str]) -> list[Region]:
    regions = query.parsed_regions()
    for region in regions:
        if region.contig not in contigs and region.contig not in CHROMOSOMES:
            raise ClinvarGkmError(
                f"{region.contig!r} is neither a chromosome nor a contig of any file. "
                "Write a region as chr1 or chr1:1000-2000."
            )
    return regions


def _reach(variations: pa.Table, assembly: str) -> dict[str, tuple[Numbers, Numbers]]:
    """By chromosome, the first and last position at which a row could match each variation."""
    sites = sites_of(variations, assembly)
    start, width, chromosome = numbers(sites["start"]), lengths(sites["ref"]), numbers(sites["chromosome"])
    margin = np.where(width == lengths(sites["alt"]), 0, LONGEST_SHIFT)
    first, last = start + 1 - margin, start + width + margin + numbers(sites["shifts"])
    return {
        name: (first[chromosome == code], last[chromosome == code]) for code, name in enumerate(CHROMOSOMES)
    }


def _can_answer(
    dimensions: Dimensions, regions: list[Region] | None, reach: dict[str, tuple[Numbers, Numbers]] | None
) -> bool:
    for key, span in dimensions.contigs.items():
        if not _is_asked_for(key, span.first, span.end, regions):
            continue
        if reach is None or (
            key in reach and np.any((reach[key][0] <= span.end) & (reach[key][1] >= span.first))
        ):
            return True
    return False


def _is_asked_for(contig: str, first: int, last: int, regions: list[Region] | None) -> bool:
    asked = regions or [Region(contig, 0, LAST_POSITION)]
    return any(each.contig == contig and each.first <= last and each.last >= first for each in asked)


def _one_assembly(inputs: list[Input]) -> str | None:
    paths: dict[str, list[str]] = {}
    for each in inputs:
        paths.setdefault(each.dimensions.assembly, []).append(each.file.path)
    if len(paths) > 1:
        told = "; ".join(f"{assembly}: {some(found)}" for assembly, found in sorted(paths.items()))
        raise ClinvarGkmError(f"The files mix assemblies ({told}). Choose the samples of one assembly.")
    return next(iter(paths), None)


def _groups(picked: list[tuple[Input, list[str]]]) -> list[Group]:
    groups: list[Group] = []
    group_of: dict[str, Group] = {}
    for each, samples in picked:
        if not (shared := [name for name in samples if name in group_of]):
            groups.append(Group(samples))
            group_of |= dict.fromkeys(samples, groups[-1])
        group = group_of[(shared or samples)[0]]
        if differing := sorted(set(samples) ^ set(group.samples)):
            raise ClinvarGkmError(
                f"The samples of {group.inputs[0].file.path} and {each.file.path} partly overlap: both have "
                f"{shared[0]}, and only one has {some(differing)}. They can be neither concatenated nor "
                "merged. Query the shared samples and the others separately."
            )
        group.inputs.append(each)
    return groups


def _refuse_overlapping_rows(group: Group, regions: list[Region] | None) -> None:
    spans: dict[str, list[tuple[Span, str]]] = {}
    for each in group.inputs:
        for key, span in each.dimensions.contigs.items():
            spans.setdefault(key, []).append((span, each.file.path))
    for key, found in spans.items():
        found.sort(key=lambda pair: pair[0].first)
        for place, (span, path) in enumerate(found):
            for later, other in found[place + 1 :]:
                if later.first > span.last:
                    break
                if _is_asked_for(key, later.first, min(span.end, later.end), regions):
                    raise ClinvarGkmError(
                        f"{path} and {other} have the same samples and overlapping rows, at "
                        f"{Region(key, later.first, min(span.last, later.last))}, so a call could count "
                        "twice. Remove one, or query a region outside the overlap."
                    )
