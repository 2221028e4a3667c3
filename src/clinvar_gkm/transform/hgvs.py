"""A variation's HGVS list: grouped by accession, with malformed expressions repaired and kept."""

import re
from collections.abc import Iterable
from functools import lru_cache

from msgspec import Struct

from clinvar_gkm.bundle.records import Record, encoded, without_empty
from clinvar_gkm.contracts.checks import Check
from clinvar_gkm.transform.concepts import coding
from clinvar_gkm.transform.elements import Element, text_of
from clinvar_gkm.transform.output import Output
from clinvar_gkm.transform.placements import assembly_age

SEQUENCE_ONTOLOGY = "http://www.sequenceontology.org/"
CONSEQUENCE_NAMES = {
    "SO:0001574": "splice_acceptor_variant",
    "SO:0001575": "splice_donor_variant",
    "SO:0001578": "stop_lost",
    "SO:0001582": "initiator_codon_variant",
    "SO:0001583": "missense_variant",
    "SO:0001587": "stop_gained",
    "SO:0001589": "frameshift_variant",
    "SO:0001619": "non_coding_transcript_variant",
    "SO:0001623": "5_prime_UTR_variant",
    "SO:0001624": "3_prime_UTR_variant",
    "SO:0001627": "intron_variant",
    "SO:0001819": "synonymous_variant",
    "SO:0001820": "inframe_indel",
    "SO:0001821": "inframe_insertion",
    "SO:0001822": "inframe_deletion",
    "SO:0002073": "no_sequence_alteration",
    "SO:0002152": "genic_downstream_transcript_variant",
    "SO:0002153": "genic_upstream_transcript_variant",
}
_SO_CODE = re.compile(r"SO:[0-9]{7}")
_SYNTAX = {f"{letter}.": f"hgvs.{letter}" for letter in "gmcnrp"}
_LETTER_FOR_TYPE = {"genomic": "g.", "genomic, top-level": "g.", "coding": "c.", "non-coding": "n."}
_TRUE = ("true", "1")


class Hgvs(Struct):
    text: str
    # None when the text has no type letter.
    syntax: str | None
    type_label: str
    assembly: str | None
    protein: str
    mane_select: bool
    mane_plus: bool
    # Each consequence's code and label.
    consequences: tuple[tuple[str, str], ...]


# The expressions on each accession; its representative is first.
HgvsByAccession = dict[str, list[Hgvs]]


def syntax_of(text: str) -> str | None:
    return _SYNTAX.get(text.partition(":")[2][:2])


def accession_of(text: str) -> str:
    return text.partition(":")[0].partition("(")[0]


def read_hgvs(elements: Iterable[Element]) -> HgvsByAccession:
    by_accession: HgvsByAccession = {}
    for element in elements:
        nucleotide, text, protein, consequences = None, "", "", []
        for part in element[:]:
            tag = part.tag
            if tag == "NucleotideExpression":
                nucleotide, text = part, _expression_in(part)
            elif tag == "ProteinExpression":
                protein = _expression_in(part)
            elif tag == "MolecularConsequence":
                consequences.append((part.get("ID", ""), part.get("Type", "")))
        if nucleotide is None or not text:
            continue  # the format has no place for a protein expression alone
        # A haplotype's expressions have no attributes.
        accession = nucleotide.get("sequenceAccessionVersion") or accession_of(text)
        entry = Hgvs(
            text,
            syntax_of(text),
            element.get("Type", ""),
            element.get("Assembly"),
            protein,
            nucleotide.get("MANESelect") in _TRUE,
            nucleotide.get("MANEPlusClinical") in _TRUE,
            tuple(consequences),
        )
        if accession in by_accession:
            by_accession[accession].append(entry)
            _put_representative_first(by_accession[accession])
        else:
            by_accession[accession] = [entry]
    return by_accession


def _expression_in(element: Element) -> str:
    for child in element[:]:
        if child.tag == "Expression":
            return text_of(child)
    return ""


def _put_representative_first(entries: list[Hgvs]) -> None:
    """Swap the first and last entries if the last is the better representative."""
    first, last = entries[0], entries[-1]
    # Each side takes the other's value where the order is descending.
    if _preference(last, first) < _preference(first, last):
        entries[0], entries[-1] = last, first


def _preference(entry: Hgvs, other: Hgvs) -> tuple[object, ...]:
    return (
        entry.syntax is None,
        assembly_age(entry.assembly),
        sorted(label for _, label in other.consequences),
        entry.text.count("(") != entry.text.count(")"),
        other.protein,
        len(entry.text),
        entry.text,
        (other.mane_select, other.mane_plus, other.type_label, sorted(other.consequences)),
    )


def hgvs_list(by_accession: HgvsByAccession, out: Output) -> list[Record]:
    """The value of `clinvarHgvsList`."""
    items: dict[tuple[str, str], Record] = {}
    for accession in sorted(by_accession):
        entries = by_accession[accession]
        best = entries[0]
        inherited, uncoded = _inherited(best.type_label, best.mane_select, best.mane_plus, best.consequences)
        for text in uncoded:
            out.note(Check.VALUE_NOT_CARRIED, text, "consequence left out: it has no Sequence Ontology code")
        for entry in entries:
            if expression := _expression(entry, entries, accession, out):
                item = items[expression["value"], entry.protein] = inherited.copy()
                item["nucleotideExpression"] = expression
                if entry.protein:
                    item["proteinExpression"] = {"syntax": "hgvs.p", "value": entry.protein}
            elif entry.protein:
                out.note(
                    Check.VALUE_NOT_CARRIED, entry.protein, "left out with its malformed nucleotide HGVS"
                )
    return [items[key] for key in sorted(items)]


def _expression(entry: Hgvs, entries: list[Hgvs], accession: str, out: Output) -> Record | None:
    if not entry.syntax:
        return _repaired_expression(entry, entries, accession, out)
    expression: Record = {"syntax": entry.syntax, "value": entry.text}
    if (
        len(entries) > 1
        and entry.text == entries[0].text
        and (bad := {each.text for each in entries if not each.syntax})
    ):
        expression["extensions"] = _flagged("invalidClinvarExpression", bad, "expressionMerged")
    return expression


def _repaired_expression(entry: Hgvs, entries: list[Hgvs], accession: str, out: Output) -> Record | None:
    if (best := entries[0]).syntax:
        out.note(Check.MALFORMED_HGVS, entry.text, f"kept as an extension of {best.text}")
        return None
    repaired = _repaired(entry, accession)
    out.note(Check.MALFORMED_HGVS, entry.text, f"repaired to {repaired}" if repaired else "left out")
    if not repaired:
        return None
    originals = {each.text for each in entries if _repaired(each, accession) == repaired}
    extensions = _flagged("originalClinvarExpression", originals, "expressionRepaired")
    return {"syntax": syntax_of(repaired), "value": repaired, "extensions": extensions}


def _flagged(name: str, texts: set[str], flag: str) -> list[Record]:
    return [*({"name": name, "value": text} for text in sorted(texts)), {"name": flag, "value": True}]


def _repaired(entry: Hgvs, accession: str) -> str | None:
    sequence, colon, change = entry.text.partition(":")
    if not colon:
        sequence, change = accession, entry.text.removeprefix(accession)
    change = re.sub(r"^(g\(|\(g\.)", "g.(", change.lstrip("."))
    letter = "" if change[:2] in _SYNTAX else _LETTER_FOR_TYPE.get(entry.type_label, "")
    repaired = f"{sequence}:{letter}{change}"
    return repaired if syntax_of(repaired) else None


@lru_cache(maxsize=1024)
def _inherited(
    type_label: str, mane_select: bool, mane_plus: bool, consequences: tuple[tuple[str, str], ...]
) -> tuple[Record, list[str]]:
    """The members that an accession's items take from its representative, and the uncoded consequences."""
    codings = [
        without_empty(
            coding(SEQUENCE_ONTOLOGY, code, ("https://identifiers.org/%",))
            | {"name": CONSEQUENCE_NAMES.get(code)}
        )
        for code in sorted({code for code, _ in consequences if _SO_CODE.fullmatch(code)})
    ]
    members = {
        "manePlus": mane_plus or None,
        "maneSelect": mane_select or None,
        "molecularConsequence": codings and encoded(codings),
        "nucleotideType": type_label,
    }
    uncoded = [f"{code} {label}".strip() for code, label in consequences if not _SO_CODE.fullmatch(code)]
    return without_empty(members), uncoded
