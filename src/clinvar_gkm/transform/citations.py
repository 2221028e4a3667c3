"""Citations as VA-Spec Documents. A repaired or unusable identifier is kept in an extension."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from clinvar_gkm.bundle.records import Record, encode, without_empty
from clinvar_gkm.contracts.checks import Check
from clinvar_gkm.transform.elements import Element, attribute, text_of
from clinvar_gkm.transform.output import Output

EXTENSION_ORDER = (
    "clinvarCitationText",
    "originalClinvarCitation",
    "originalClinvarCitationSource",
    "citationRepaired",
    "clinvarDoi",
    "invalidClinvarCitation",
    "unmappedClinvarCitation",
)
_SOURCES = {"pubmed": "pmid", "pmid": "pmid", "pmc": "pmc", "doi": "doi", "bookshelf": "book"}
# In the order in which their URLs are listed.
_URL_FORMS = {
    "url": "",
    "pmid": "https://pubmed.ncbi.nlm.nih.gov/",
    "pmc": "https://europepmc.org/article/PMC/",
    "doi": "https://doi.org/",
    "book": "https://www.ncbi.nlm.nih.gov/books/",
}
_VALID = {
    "url": re.compile(r"(https?|s?ftp)://\S+"),
    "pmid": re.compile(r"[0-9]{1,18}"),
    "pmc": re.compile(r"(PMC)?[0-9]+", re.IGNORECASE),
    "doi": re.compile(r"10\.[0-9]+(\.[0-9]+)*/\S+"),
    "book": re.compile(r"[\w.-]+", re.ASCII),
}
_VA_SPEC_DOI = re.compile(r"10\.\d+(\.\d+)*/[\w\-.]+", re.ASCII)
_DOI_PREFIX = re.compile(r"^(https?://)?(dx\.)?(doi\.org/|doi:|doi/|org/)?", re.IGNORECASE)


def documents(citations: Iterable[Element], scv: str, out: Output) -> list[Record]:
    """In the XML's order. A citation with nothing in it gives none."""
    return [found for citation in citations if len(found := _document(citation, scv, out)) > 1]


def distinct_by_pmid(found: list[Record]) -> list[Record]:
    if len(found) < 2:
        return found
    by_content = {("pmid" not in each, int(each.get("pmid", 0)), encode(each)): each for each in found}
    return [by_content[key] for key in sorted(by_content)]


def _document(citation: Element, scv: str, out: Output) -> Record:
    ids: list[tuple[str, str]] = []
    notes: list[tuple[str, object]] = []
    for child in citation[:]:
        if not (text := text_of(child)):
            continue
        if (tag := child.tag) == "CitationText":
            notes.append(("clinvarCitationText", text))
        elif tag in ("ID", "URL"):
            source = attribute(child, "Source")
            kind = "url" if tag == "URL" else _SOURCES.get(source.lower())
            if kind is None:
                notes.append(("unmappedClinvarCitation", f"{source}:{text}"))
            elif _VALID[kind].fullmatch(text):
                ids.append((kind, text))
            else:
                ids += _salvage(kind, source, text, notes, scv, out)
    document: Record = {
        "documentType": citation.get("Type"),
        "name": citation.get("Abbrev"),
        "type": "Document",
    }
    if len(ids) > 1:
        ids = sorted(set(ids), key=lambda each: (list(_URL_FORMS).index(each[0]), each[1]))
    urls = []
    for kind, value in ids:
        urls.append(_URL_FORMS[kind] + (quote(value, safe="/:;()") if kind == "doi" else value))
        if kind == "pmid" or (kind == "doi" and _VA_SPEC_DOI.match(value)):
            document.setdefault(kind, value)
        elif kind == "doi":
            notes.append(("clinvarDoi", value))
    document["urls"] = list(dict.fromkeys(urls))
    if notes:
        ordered = sorted(set(notes), key=lambda note: (EXTENSION_ORDER.index(note[0]), str(note[1])))
        document["extensions"] = [{"name": name, "value": value} for name, value in ordered]
    return without_empty(document)


def _salvage(
    kind: str, source: str, text: str, notes: list[tuple[str, object]], scv: str, out: Output
) -> list[tuple[str, str]]:
    """What can be made of an identifier that is not valid as it stands."""
    if kind == "doi":
        repaired = _DOI_PREFIX.sub("", "".join(text.split())).removesuffix(".")
        for actual in ("doi", "pmid", "pmc"):
            if _VALID[actual].fullmatch(repaired):
                notes.append(("citationRepaired", True))
                if repaired != text:
                    notes.append(("originalClinvarCitation", text))
                if actual != "doi":
                    notes.append(("originalClinvarCitationSource", source))
                out.note(Check.CITATION_REPAIRED, f"{source}:{text}", f"read as {actual} {repaired}", scv)
                return [(actual, repaired)]
    notes.append(("invalidClinvarCitation", text))
    out.note(Check.CITATION_UNUSABLE, text, "kept as an extension", scv)
    return []
