"""A variation's genes, the one that represents it, and the gene context of its submissions."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import repeat

from msgspec import Struct
from orjson import Fragment

from clinvar_gkm.bundle.records import Record, encoded, extension_list, line_of, pointer, without_empty
from clinvar_gkm.contracts.checks import Check
from clinvar_gkm.transform.concepts import coding, concept
from clinvar_gkm.transform.cross_references import digits_of
from clinvar_gkm.transform.elements import NUMBER, Element
from clinvar_gkm.transform.hgvs import HgvsByAccession
from clinvar_gkm.transform.lookups import Lookups
from clinvar_gkm.transform.output import Output

_NCBI_GENE = "https://www.ncbi.nlm.nih.gov/gene/"
_NCBI_IRIS = ("https://identifiers.org/ncbigene:%", f"{_NCBI_GENE}%")
_HGNC = "https://www.genenames.org"
_HGNC_IRIS = ("https://identifiers.org/hgnc:%", f"{_HGNC}/data/gene-symbol-report/#!/hgnc_id/%")
_TRANSCRIPT_AND_SYMBOL = re.compile(r"([NX][MR]_[\d.]+)\(([^()]+)\)")
_LEADING_SYMBOL = re.compile(r"([^\s*,]+)[*,]")
_ANTISENSE = re.compile(r"-AS\d$")
_ATTRIBUTES = ("GeneID", "Symbol", "HGNC_ID", "RelationshipType", "Source")
_INDIRECT = ("genes overlapped by variant", "asserted, but not computed")


class Gene(Struct, frozen=True, order=True):
    number: int
    symbol: str
    hgnc: str

    @property
    def key(self) -> str:
        return f"ncbigene:{self.number}"


class Association(Struct, frozen=True):
    gene: Gene
    relationship: str
    source: str
    # Its item in `clinvarGeneList`, and the gene's own line.
    item: Fragment
    line: bytes


def read_associations(elements: Iterable[Element], lookups: Lookups, out: Output) -> list[Association]:
    """Distinct associations by gene id. Each gene's own record is written too."""
    associations = {}
    for element in elements:
        if element.tag != "Gene":
            continue
        stated = tuple(map(element.get, _ATTRIBUTES, repeat("")))
        gene_id, symbol = stated[0].strip(), stated[1].strip()
        if not (association := _association(stated)):
            given = f"{symbol} {gene_id}".strip()
            out.note(Check.VALUE_NOT_CARRIED, given, "gene left out: it has no usable GeneID")
            continue
        gene = association.gene
        if not gene.symbol:
            out.note(Check.NAME_MISSING, "", "named by its key", gene.key)
        if lookups.known_genes is not None and gene_id not in lookups.known_genes:
            out.note(Check.GENE_NOT_IN_TABLE, gene.symbol, "written from the XML", gene.key)
        out.share("gene", association.line)
        associations[gene, association.relationship, association.source] = association
    return [*map(associations.__getitem__, sorted(associations))]


@lru_cache(maxsize=1 << 15)
def _association(stated: tuple[str, ...]) -> Association | None:
    gene_id, symbol, hgnc, relationship, source = map(str.strip, stated)
    if not NUMBER.fullmatch(gene_id):
        return None
    gene = Gene(int(gene_id), symbol, hgnc)
    item = {"gene": pointer("gene", gene.key), "relationship_type": relationship, "source": source}
    line = line_of(gene.key, _gene_concept(gene) | {"id": gene.key})
    return Association(gene, relationship, source, encoded(without_empty(item)), line)


def representative_gene(
    name: str, associations: list[Association], hgvs: HgvsByAccession, lookups: Lookups
) -> Gene | None:
    eligible = {
        each.gene.symbol: each.gene
        for each in associations
        if each.gene.hgnc and str(each.gene.number) not in lookups.discontinued_genes
    }
    if (named := _TRANSCRIPT_AND_SYMBOL.match(name)) and named[2] in eligible:
        is_mane = named[1] in hgvs and hgvs[named[1]][0].mane_select
        if is_mane or (named[1].startswith("NM_") and not _ANTISENSE.search(named[2])):
            return eligible[named[2]]
    if (leading := _LEADING_SYMBOL.match(name)) and leading[1] in eligible:
        return eligible[leading[1]]
    sense = [
        each
        for each in associations
        if each.gene.symbol in eligible and not _ANTISENSE.search(each.gene.symbol)
    ]
    for candidates in (
        {each.gene for each in sense},
        {each.gene for each in sense if each.source == "submitted" and each.relationship not in _INDIRECT},
        {each.gene for each in sense if each.relationship == "within single gene"},
    ):
        if len(candidates) == 1:
            return candidates.pop()
    return None


@lru_cache(maxsize=1 << 15)
def gene_context(gene: Gene | None, submitted: tuple[str, ...]) -> Fragment | None:
    if gene is None:
        if not submitted:
            return None
        context, source = concept("gene", ", ".join(submitted)), "submittedNotNormalized"
    else:
        context = _gene_concept(gene)
        matches = gene.symbol.lower() in map(str.lower, submitted)
        source = (
            "submittedSymbolMatches"
            if matches
            else "submittedSymbolDiffers"
            if submitted
            else "inferredFromVariant"
        )
    context["extensions"] = extension_list({"submittedGeneSymbols": submitted, "geneContextSource": source})
    return encoded(context)


def _gene_concept(gene: Gene) -> Record:
    name = gene.symbol or gene.key
    record = concept("gene", name)
    record["primaryCoding"] = coding(_NCBI_GENE, str(gene.number), _NCBI_IRIS) | {"name": name}
    if hgnc := digits_of(gene.hgnc):
        record["mappings"] = [{"coding": coding(_HGNC, hgnc, _HGNC_IRIS), "relation": "exactMatch"}]
    return record
