"""Reading SPDI, VCF and the plain forms of HGVS as edits and spans."""

import re

from clinvar_gkm.vrs.normalize import Edit, NoVrsResult

# A coordinate, or the range that it lies in; None is an open bound.
Bound = int | list[int | None]

_NUMBER = r"\d{1,15}"
# IUPAC's letters. `insSVA` names a mobile element, as `insALU` does.
_LETTERS = "(?!SVA$)[ACGTUMRWSYKVHDBN]+"
_SPDI = re.compile(rf"[^:]+:({_NUMBER}):([A-Z]*|{_NUMBER}):([A-Z]*)", re.ASCII)
_BASES = re.compile(_LETTERS)
_SUPPORTED_PREFIXES = ("NC_", "NT_", "NW_", "NG_", "NM_", "NR_", "XM_", "XR_")
_EXACT_CHANGE = (
    rf"(?:(?P<reference>{_LETTERS})>(?P<alternate>{_LETTERS})|(?P<same>{_LETTERS})?="
    rf"|del(?P<deleted>{_LETTERS})?(?P<lost>{_NUMBER})?(?:ins(?P<replacement>{_LETTERS}))?"
    rf"|(?P<dup>dup)(?P<duplicated>{_LETTERS})?(?P<gained>{_NUMBER})?|ins(?P<inserted>{_LETTERS}))"
)
# Each is matched whole: an insertion can quote a second expression, on another sequence.
_EXACT = re.compile(rf"[^:]*:[gmn]\.(?P<first>{_NUMBER})(?:_(?P<last>{_NUMBER}))?{_EXACT_CHANGE}", re.ASCII)
_EXACT_ON_TRANSCRIPT = re.compile(rf"[^:]*:[cn]\.[*-]?\d+(?:_[*-]?\d+)?{_EXACT_CHANGE}", re.ASCII)
_END = rf"({_NUMBER}|\((?:{_NUMBER}|\?)_(?:{_NUMBER}|\?)\))"
_SPAN = re.compile(rf"[^:]*:[gm]\.{_END}(?:_{_END})?(?:del|dup)[A-Z]*\d*", re.ASCII)
_INTRONIC = re.compile(r"\d[+-][\d?]")
_REPEAT = re.compile(r"\[[\d_()?]+\]")


def spdi_edit(spdi: str) -> Edit:
    if not (parts := _SPDI.fullmatch(spdi)):
        raise NoVrsResult("the SPDI is malformed")
    start, deleted, inserted = int(parts[1]), parts[2], parts[3]
    if deleted.isdigit():
        return Edit(start, start + int(deleted), None, inserted)
    return Edit(start, start + len(deleted), deleted, inserted, justified=True)


def vcf_edit(position: int, reference: str, alternate: str) -> Edit:
    if not (_BASES.fullmatch(reference) and _BASES.fullmatch(alternate)):
        raise NoVrsResult("the VCF alleles are not bases")
    return Edit(position - 1, position - 1 + len(reference), reference, alternate)


def hgvs_edit(hgvs: str) -> Edit:
    if not (change := _EXACT.fullmatch(hgvs)):
        raise NoVrsResult("the expression has no exact position on a genomic sequence")
    start, end = int(change["first"]) - 1, int(change["last"] or change["first"])
    if change["alternate"]:
        return Edit(start, end, change["reference"], change["alternate"])
    if change["inserted"]:
        if end - start != 2:
            raise NoVrsResult("the insertion's flanking positions are not adjacent")
        return Edit(start + 1, start + 1, "", change["inserted"])
    if hgvs.endswith("="):
        return Edit(start, end, change["same"], None)
    if int(change["lost"] or change["gained"] or end - start) != end - start:
        raise NoVrsResult("the stated length is not the stated interval's")
    if change["dup"]:
        return Edit(start, end, change["duplicated"], None, copies=2)
    return Edit(start, end, change["deleted"], change["replacement"] or "")


def hgvs_span(hgvs: str) -> tuple[Bound, Bound] | None:
    """The interbase start and end of a genomic deletion or duplication."""
    if not (span := _SPAN.fullmatch(hgvs)):
        return None
    return _bound(span[1], -1), _bound(span[2] or span[1], 0)


def _bound(text: str, shift: int) -> Bound:
    if text.isdigit():
        return int(text) + shift
    return [None if part == "?" else int(part) + shift for part in text[1:-1].split("_")]


def hgvs_issue(hgvs: str) -> str | None:
    """Why an expression cannot define a VRS object. The texts are upstream's, misspellings included."""
    if not hgvs.startswith(_SUPPORTED_PREFIXES):
        return "sequence for accession not supported by vrs-python release"
    if _EXACT.fullmatch(hgvs) or _SPAN.fullmatch(hgvs):
        return None
    if _REPEAT.search(hgvs):
        return "repeat expressions are not supported."
    if (hgvs.count("(") + hgvs.count(")")) % 2:
        return "expression contains unbalaned paretheses."
    if _INTRONIC.search(hgvs.partition(":")[2]):
        return "intronic positions are not resolvable in sequence."
    return None if _EXACT_ON_TRANSCRIPT.fullmatch(hgvs) else "unsupported hgvs expression."
