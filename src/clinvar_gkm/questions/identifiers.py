"""What a person may type to name variations, in any letter case, and the key that each is looked up by."""

import re
from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    VARIATION = "Variation ID"
    RCV = "RCV"
    SCV = "SCV"
    RSID = "rsID"
    VRS = "VRS id"
    SPDI = "SPDI"
    HGVS = "HGVS"
    COORDINATES = "chr-pos-ref-alt"
    GENE = "gene"


class Identifier(NamedTuple):
    kind: Kind
    key: str


FORMS = (
    "a Variation ID, VCV, RCV, SCV, rsID, VRS id, SPDI, HGVS expression, chr-pos-ref-alt or gene, "
    "such as 17661, rs80357906 or 17-43057062-T-TG"
)
# `NM_007294.4(BRCA1):c.5266dup (p.Gln1756fs)` is listed as `NM_007294.4:c.5266dup`. RE2 reads this too.
NAME_DECORATION = r"\([^():]*\)(:)|\s+\(p\.\S*\)$"

_VERSION = r"(?:\.\d+)?"
_PAGE = r"(?:https?://)?(?:www\.)?ncbi\.nlm\.nih\.gov/(?:clinvar|snp)/(?:variation/)?([\w.]+)/?(?:[?#].*)?"
_APART = r"(?: ?[-:_] ?| )"
_COORDINATES = (
    rf"(?:(grch3[78]|hg19|hg38){_APART})?(?:chr)?(\d\d?|x|y|mt?){_APART}(?:g\.)?(\d[\d,]{{0,14}})"
    rf"(?:{_APART})?([a-z]+)(?: ?[-:_>/] ?| )([a-z]+)"
)
_ASSEMBLIES = {None: "", "grch38": "GRCh38", "hg38": "GRCh38", "grch37": "GRCh37", "hg19": "GRCh37"}


def _coordinates(found: re.Match[str]) -> str:
    assembly, chromosome, position, ref, alt = found.groups()
    place = f"{chromosome} {position.replace(',', '')} {ref} {alt}".upper()
    return f"{_ASSEMBLIES[assembly]} {place}"


def _hgvs(found: re.Match[str]) -> str:
    return re.sub(NAME_DECORATION, r"\1", found[0])


_RULES: list[tuple[Kind, str, Callable[[re.Match[str]], str]]] = [
    # A spreadsheet may have added `.0`.
    (Kind.VARIATION, r"(?:clinvar:|variation[ _]?id:? ?)?(\d{1,18})(?:\.0+)?", lambda m: str(int(m[1]))),
    (Kind.VARIATION, r"\d{1,3}(?:,\d{3}){1,3}", lambda m: str(int(m[0].replace(",", "")))),
    (Kind.VARIATION, rf"vcv(\d{{1,18}}){_VERSION}", lambda m: str(int(m[1]))),
    (Kind.RCV, rf"rcv(\d{{1,18}}){_VERSION}", lambda m: f"RCV{int(m[1]):09}"),
    (Kind.SCV, rf"(?:clinvar\.submission:)?scv(\d{{1,18}}){_VERSION}", lambda m: f"SCV{int(m[1]):09}"),
    # RS1 is a gene, and dbSNP has no rs1.
    (Kind.RSID, r"rs(?!1$)(\d{1,18})", lambda m: f"rs{int(m[1])}"),
    (Kind.VRS, r"(?:ga4gh:)?((?:va|cn|cx)\.[\w-]{32})", lambda m: f"ga4gh:{m[1]}"),
    (Kind.SPDI, r"[a-z]{2}_\d+\.\d+:\d{1,18}:[a-z]*:[a-z]*", lambda m: m[0].upper()),
    (Kind.COORDINATES, _COORDINATES, _coordinates),
    (Kind.GENE, r"(hgnc|ncbigene): ?(\d+)", lambda m: f"{m[1]}:{m[2]}"),
    (Kind.HGVS, r"[a-z][\w.()-]*:[cgmnopr]\.[!-~]+(?: +\(p\.[!-~]*\))?", _hgvs),
    (Kind.GENE, r"[a-z][\w.@-]*", lambda m: m[0]),
]
_COMPILED = [(kind, re.compile(pattern, re.ASCII), key) for kind, pattern, key in _RULES]
_PAGE_ADDRESS = re.compile(_PAGE)
# What pasting from a web page or a word processor brings along.
_PASTED = str.maketrans(
    dict.fromkeys("\u200b\u200e\u200f\ufeff\u00ad")
    | dict.fromkeys("\u2010\u2011\u2013\u2212", "-")
    | {"\xa0": " "}
)


def parse_identifier(text: str) -> Identifier | None:
    # With single spaces, no pattern has more than a few ways to match.
    text = " ".join((text if text.isascii() else text.translate(_PASTED)).lower().split())
    if "/" in text and (page := _PAGE_ADDRESS.fullmatch(text)):
        text = page[1]
    for kind, pattern, key in _COMPILED:
        if found := pattern.fullmatch(text):
            return Identifier(kind, key(found))
    return None
