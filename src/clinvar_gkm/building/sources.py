"""A build's input files, and the lookups that the optional ones give."""

from dataclasses import astuple, dataclass, fields, replace
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import Any

import orjson

from clinvar_gkm.building.rcv_index import RcvIndex, write_rcv_index
from clinvar_gkm.building.xml_file import RCV, VCV, XmlFile
from clinvar_gkm.contracts.checks import Check, Finding
from clinvar_gkm.transform.lookups import Lookups
from clinvar_gkm.vrs.sequences import Reference, Sequence, chromosomes, read_reference

RCV_INDEX = "rcv.npy"
_LOOKUPS = "lookups.json"
_BASES = "reference.bases"
_MOST_DAYS_APART = 2


@dataclass(frozen=True)
class Sources:
    """Input files by role."""

    vcv: tuple[Path, ...]
    rcv: Path | None = None
    reference: Path | None = None
    genes: Path | None = None
    gene_history: Path | None = None
    hpo: Path | None = None
    mondo: Path | None = None

    def optional(self) -> dict[str, Path]:
        paths = {field.name: getattr(self, field.name) for field in fields(self) if field.name != "vcv"}
        return {role: path for role, path in paths.items() if path}

    def size(self) -> int:
        return sum(path.stat().st_size for path in self.vcv)

    def release_date(self) -> date | None:
        """The date inside the VCV XML. The file's name can be a day later."""
        return max(filter(None, (XmlFile(path, VCV).release_date for path in self.vcv)), default=None)


def prepare_lookups(sources: Sources, folder: Path, release: date | None) -> list[Finding]:
    """Read the optional inputs once, and leave the result in `folder` for the workers."""
    folder.mkdir(parents=True, exist_ok=True)
    if sources.rcv:
        rcv = XmlFile(sources.rcv, RCV)
        if release and rcv.release_date and abs((release - rcv.release_date).days) > _MOST_DAYS_APART:
            raise Check.RELEASE_DATES_APART.broken(
                f"The VCV XML is dated {release} and {rcv.path} {rcv.release_date}: more than "
                f"{_MOST_DAYS_APART} days apart. Use the RCV XML of the same week."
            )
        write_rcv_index(rcv, folder / RCV_INDEX)
    reference = read_reference(sources.reference, folder / _BASES) if sources.reference else Reference()
    stored = {"sequences": [(astuple(sequence), offset) for sequence, offset in reference.offsets.items()]}
    (folder / _LOOKUPS).write_bytes(orjson.dumps(stored | _vocabularies(sources)))
    return reference.findings


def _vocabularies(sources: Sources) -> dict[str, Any]:
    if not (sources.genes or sources.hpo or sources.mondo):
        return {}
    from clinvar_gkm.inputs.vocabularies import read_gene_table, read_obsolete_terms

    ontologies = [read_obsolete_terms(path) for path in (sources.hpo, sources.mondo) if path]
    found: dict[str, Any] = {"obsolete": {code: new for terms in ontologies for code, new in terms.items()}}
    if sources.genes:
        table = read_gene_table(sources.genes, sources.gene_history)
        found |= {"genes": sorted(table.known), "discontinued": sorted(table.discontinued)}
    return found


def load_lookups(folder: Path) -> Lookups:
    return _load_lookups(folder, (folder / _LOOKUPS).stat().st_mtime_ns)


@lru_cache(maxsize=1)
def _load_lookups(folder: Path, _written_at: int) -> Lookups:
    stored = orjson.loads((folder / _LOOKUPS).read_bytes())
    with_bases = (
        replace(Sequence(*members), stored=(folder / _BASES, offset))
        for members, offset in stored["sequences"]
    )
    return Lookups(
        sequences=chromosomes() | {sequence.accession: sequence for sequence in with_bases},
        stated_rcv=RcvIndex(folder / RCV_INDEX).rcv_of if (folder / RCV_INDEX).exists() else None,
        known_genes=frozenset(stored["genes"]) if "genes" in stored else None,
        discontinued_genes=frozenset(stored.get("discontinued", ())),
        obsolete_terms=stored.get("obsolete", {}),
    )
