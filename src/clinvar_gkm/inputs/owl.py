"""The terms of an OWL ontology in RDF/XML, as OBO projects publish it, read one class at a time."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict

from lxml import etree

from clinvar_gkm.compressed import open_compressed
from clinvar_gkm.errors import ClinvarGkmError

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_OWL = "{http://www.w3.org/2002/07/owl#}"
_LABEL = "{http://www.w3.org/2000/01/rdf-schema#}label"
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_REPLACED_BY = "{http://purl.obolibrary.org/obo/}IAO_0100001"
_SYNONYMS = [
    f"{{http://www.geneontology.org/formats/oboInOwl#}}has{scope}Synonym"
    for scope in ("Exact", "Broad", "Narrow", "Related")
]
_OBO_ID = re.compile(r"(?:https?://.*/)?([A-Za-z]+)_(\w+)")


class Term(TypedDict):
    id: str
    label: str | None
    synonyms: list[str]
    obsolete: bool
    replaced_by: list[str]


def read_terms(path: Path) -> Iterator[Term]:
    found = False
    try:
        with open_compressed(path) as (file, _):
            for _, element in etree.iterparse(file, tag=(f"{_OWL}Class", f"{_OWL}Axiom")):
                root = element.getparent()
                if root is None or root.tag != f"{_RDF}RDF":
                    continue
                if element.tag == f"{_OWL}Class" and (iri := element.get(f"{_RDF}about")):
                    found = True
                    yield _term(iri, element)
                while element.getprevious() is not None:
                    del root[0]
    except etree.XMLSyntaxError as error:
        raise ClinvarGkmError(f"{path} is not whole OWL in RDF/XML: {error.msg}") from None
    if not found:
        raise ClinvarGkmError(f"{path} defines no owl:Class. OWL in RDF/XML is needed.")


def _term(iri: str, element: "etree._Element") -> Term:
    labels = sorted(element.iterchildren(_LABEL), key=lambda each: each.get(_LANGUAGE, "en")[:2] != "en")
    return Term(
        id=_curie(iri),
        label=_value(labels[0]) if labels else None,
        synonyms=sorted({_value(each) for each in element.iterchildren(*_SYNONYMS)} - {""}),
        obsolete=element.findtext(f"{_OWL}deprecated", "").strip() in ("true", "1"),
        replaced_by=sorted({_curie(_value(each)) for each in element.iterchildren(_REPLACED_BY)} - {""}),
    )


def _value(element: "etree._Element") -> str:
    return element.get(f"{_RDF}resource") or (element.text or "").strip()


def _curie(iri: str) -> str:
    return f"{parts[1]}:{parts[2]}" if (parts := _OBO_ID.fullmatch(iri)) else iri
