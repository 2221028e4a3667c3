"""What a build looks up in the gene table and the ontologies.

A gene is discontinued only where a source says so: Entrez's `gene_history`, or an HGNC entry that is
withdrawn. `gene_info` lists current genes alone, and an id that it lacks may as well be newer than it.
"""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from clinvar_gkm.compressed import open_compressed
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.inputs.json_records import read_documents, records_at
from clinvar_gkm.inputs.owl import read_terms
from clinvar_gkm.tabular import column_key, read_table

_HUMAN = "9606"
_HISTORY_COLUMN = "Discontinued_GeneID"
# gene_history, gene_info, HGNC's complete set, and HGNC's custom downloads.
_ID_COLUMNS = (_HISTORY_COLUMN, "GeneID", "entrez_id", "NCBI Gene ID")
_WITHDRAWN = ("entry withdrawn", "withdrawn")

_key = cache(column_key)


@dataclass(frozen=True)
class GeneTable:
    """Entrez Gene ids. No discontinued id is also known."""

    known: frozenset[str]
    discontinued: frozenset[str]


def read_gene_table(path: Path, history: Path | None = None) -> GeneTable:
    """Read Entrez `gene_info` or HGNC's genes, and Entrez `gene_history`, each raw or as JSON Lines."""
    genes = list(_genes(path))
    known = frozenset(gene for gene, is_current in genes if is_current)
    if not known:
        raise ClinvarGkmError(f"{path} has no current human gene. Give Entrez gene_info or HGNC's gene set.")
    genes += _genes(history) if history else ()
    return GeneTable(known, frozenset(gene for gene, is_current in genes if not is_current) - known)


def read_obsolete_terms(path: Path) -> dict[str, str | None]:
    """Each obsolete term's current replacement, if it has just one. Takes OWL or its JSON Lines."""
    terms = read_terms(path) if _first_character(path) == b"<" else read_documents(path)
    try:
        successors = {term["id"]: term["replaced_by"] for term in terms if term["obsolete"]}
    except (KeyError, TypeError):
        raise ClinvarGkmError(f"{path} is neither OWL nor the JSON Lines of an `owl` conversion.") from None
    return {term: _replacement(term, successors) for term in successors}


def _replacement(term: str, successors: dict[str, list[str]]) -> str | None:
    seen = set()
    while term in successors:
        if term in seen or len(successors[term]) != 1:
            return None
        seen.add(term)
        term = successors[term][0]
    return term


def _genes(path: Path) -> Iterator[tuple[str, bool]]:
    """Each human gene's id, and whether it is current."""
    for place, record in _gene_records(path):
        values = {_key(name): str(value).strip() for name, value in record.items() if value is not None}
        column = next((name for name in _ID_COLUMNS if _key(name) in values), "")
        gene = values.get(_key(column), "") if column else ""
        if gene in ("", "-") or values.get("taxid", _HUMAN) != _HUMAN:
            continue
        if not gene.isdecimal():
            raise ClinvarGkmError(f"{path}, {place}: {column} is {gene!r}, which is not an Entrez Gene id.")
        yield str(int(gene)), column != _HISTORY_COLUMN and values.get("status", "").lower() not in _WITHDRAWN


def _gene_records(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    if _first_character(path) not in (b"{", b"["):
        table = read_table(path, columns=_ID_COLUMNS)
        for row in table.rows:
            yield f"line {row.line}", dict(zip(table.header.cells, row.cells, strict=True))
        return
    records = (record for document in read_documents(path) for record in _unwrapped(document, path))
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise ClinvarGkmError(f"{path}, record {number}: a gene must be a JSON object.")
        yield f"record {number}", record


def _unwrapped(document: Any, path: Path) -> list[Any]:
    if isinstance(document, dict) and "response" in document:
        return records_at("response.docs", document, path)
    return document if isinstance(document, list) else [document]


def _first_character(path: Path) -> bytes:
    with open_compressed(path) as (file, _):
        return file.read(1024).removeprefix(codecs.BOM_UTF8).lstrip()[:1]
