"""Identifiers that are coordinates, matched by the same code as a VCF's rows."""

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

import pyarrow as pa

from clinvar_gkm.mirror.source import Period
from clinvar_gkm.questions.database import Database, literal, of_variations, read_columns
from clinvar_gkm.questions.identifiers import Identifier, Kind
from clinvar_gkm.questions.resolving import Resolved
from clinvar_gkm.vcf.assemblies import MITOCHONDRION, assembly_named, chromosome_of
from clinvar_gkm.vcf.lookup import SITE_COLUMNS, Allele, match_alleles
from clinvar_gkm.vcf.statuses import EXPLANATIONS, INFERRED
from clinvar_gkm.vrs.sequences import chromosomes

_BOTH = "GRCh38", "GRCh37"
_SPELLINGS = {
    Kind.SPDI: re.compile(r"([^:]+):(\d+):([A-Z]+):([A-Z]+)"),
    Kind.HGVS: re.compile(r"([^:]+):[GM]\.(\d{1,15})([A-Z])>([A-Z])"),
}
# How far from ClinVar's spelling another spelling of the same change is looked for, when there is one allele.
_SUBSTITUTION_REACH, _INDEL_REACH = 100, 20_000


def site_rows(database: Database, period: Period | None, near: tuple[str, Allele] | None = None) -> pa.Table:
    """What alleles are matched with: the newest release's variations, and those that changed in `period`."""
    source = database.source
    paths = source.change_tables("reclassifications", period) if period else []
    tables = []
    if near:
        variants = database.table("variants")
        scans = (f"SELECT variation_id FROM {variants} WHERE {each}" for each in _near(*near))
        ids = database.values(" UNION ".join(scans))
        query = f"SELECT {', '.join(SITE_COLUMNS)} FROM {variants} WHERE {of_variations(ids)}"
        tables.append(database.sql.sql(query).to_arrow_table())
    else:
        paths.append(source.table("variants"))
    tables += (read_columns(path, SITE_COLUMNS) for path in paths)
    return pa.concat_tables(table.cast(tables[-1].schema) for table in tables)


def _near(assembly: str, allele: Allele) -> list[str]:
    """Conditions of which the variations that could match meet one. Joined by OR, they would scan slowly."""
    chromosome, prefix = chromosome_of(allele.chrom), assembly.lower()
    if chromosome == MITOCHONDRION:
        return [f"'{MITOCHONDRION}' IN (grch38_chrom, grch37_chrom)"]
    change = len(allele.alt) - len(allele.ref)
    reach = len(allele.ref) + (_INDEL_REACH if change else _SUBSTITUTION_REACH)
    close = f"{prefix}_chrom = {literal(chromosome or '')} AND {prefix}_start <= {allele.pos + reach} "
    close += f"AND {prefix}_stop >= {allele.pos - reach} "
    close += f"AND coalesce(strlen({prefix}_alt) - strlen({prefix}_ref), {change}) = {change}"
    conditions = [close, f"{prefix}_start IS NULL AND grch38_start IS NULL AND spdi IS NOT NULL"]
    # The flat columns hold only the first of a pseudoautosomal variation's placements.
    if chromosome in ("X", "Y"):
        other = "Y" if chromosome == "X" else "X"
        conditions.append(f"{prefix}_chrom = '{other}' AND {prefix}_start NOT BETWEEN 3000000 AND 154000000")
    return conditions


def resolve_places(
    database: Database,
    identifiers: Collection[Identifier],
    period: Period | None,
    assembly: str | None,
    reference: Path | None,
    resolved: Resolved,
) -> None:
    """Without an assembly, coordinates are tried on both, and the remark says where they matched."""
    assemblies = (assembly_named(assembly),) if assembly else _BOTH
    wanted: dict[str, dict[Identifier, Allele]] = defaultdict(dict)
    unstated = set()
    for identifier in identifiers:
        stated, allele = _allele_of(identifier)
        if allele:
            unstated.update([] if stated or assembly else [identifier])
            for each in (stated,) if stated else assemblies:
                wanted[each][identifier] = allele
    every_site = site_rows(database, period) if wanted and len(identifiers) > 1 else None
    matched: dict[Identifier, list[str]] = defaultdict(list)
    doubts: dict[Identifier, list[str]] = defaultdict(list)
    for name, alleles in wanted.items():
        order, values = list(alleles), list(alleles.values())
        rows = site_rows(database, period, (name, values[0])) if every_site is None else every_site
        matches = match_alleles(values, rows, name, reference if assemblies == (name,) else None)
        for hit in matches.found:
            assert hit.variation_id is not None
            identifier = order[hit.entry]
            resolved.found.setdefault(identifier, set()).add(hit.variation_id)
            if identifier in unstated or hit.status == INFERRED:
                inferred = ", inferred from the repeat on GRCh38" * (hit.status == INFERRED)
                matched[identifier].append(f"Variation ID {hit.variation_id} on {name}{inferred}")
        for hit in matches.doubts:
            candidate = f" (see Variation ID {hit.variation_id})" if hit.variation_id else ""
            doubts[order[hit.entry]].append(f"on {name}, {EXPLANATIONS[hit.status]}{candidate}")
    for identifier, found in doubts.items():
        if identifier not in resolved.found:
            resolved.remarks[identifier] = "not checked: " + "; ".join(found)
    resolved.remarks.update((identifier, "; ".join(found)) for identifier, found in matched.items())


def _allele_of(identifier: Identifier) -> tuple[str | None, Allele | None]:
    """The assembly if the identifier states one, and the allele if it can be spelled as in a VCF."""
    if identifier.kind == Kind.COORDINATES:
        assembly, chromosome, position, ref, alt = identifier.key.split(" ")
        return assembly, Allele(chromosome, int(position), ref, alt)
    found = _SPELLINGS[identifier.kind].fullmatch(identifier.key.upper())
    sequence = chromosomes().get(found[1]) if found else None
    if not (found and sequence and sequence.chromosome):
        return None, None
    start = int(found[2]) + (identifier.kind == Kind.SPDI)  # SPDI counts from 0
    return sequence.assembly, Allele(sequence.chromosome, start, found[3], found[4])
