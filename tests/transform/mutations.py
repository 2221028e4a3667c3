"""Small changes to a record, one at a time: what a full release holds and a sample does not."""

import copy
import re
from functools import partial

from lxml import etree

# fmt: off
ODD_TEXTS = (
    "", " \n ", " padded ", "#/scv/x", "0", "-1", "+7", "007", "9" * 30, "٣", "²", "a/b~c%20 d", ";", "/",
    'quote " back \\ tab \t é 😀 \u2028 \x85', '"#/scv/x"', "x" * 3000, "2024-02-03+05:00", "0001-01-01",
    "NC_000001.11:g.0_0del", "NC_000001.11:g.9_5dup", "NC_000001.11:5::", ":", "Allele",
)
# fmt: on
# Keys are made from these. A record without them is refused, as the contracts' tests show.
IDENTIFIERS = {
    "VariationArchive": ("VariationID", "Accession", "Version"),
    "RCVAccession": ("Accession", "Version"),
    "ClinVarAccession": ("Accession", "Version", "OrgID"),
}
_VARIANTS = ("SimpleAllele", "Haplotype", "Genotype")


def mutations(record, texts=ODD_TEXTS):
    """Each change as a label, the place of its element in `record.iter()`, and a function to make it."""
    for place, element in enumerate(record.iter(etree.Element)):
        path = "/".join(each.tag for each in reversed([element, *element.iterancestors()]))
        path = path[path.index("VariationArchive") :]
        for name in element.attrib:
            if name in IDENTIFIERS.get(element.tag, ()):
                yield f"{path}@{name} padded", place, partial(_set, name, f" {element.get(name)} ")
                continue
            yield f"{path}@{name} dropped", place, partial(_unset, name)
            for text in (*texts, f" {element.get(name)} "):
                yield f"{path}@{name} = {text[:40]!r}", place, partial(_set, name, text)
        if not len(element):
            for text in texts:
                yield f"{path} = {text[:40]!r}", place, partial(_set_text, text)
        if place and not _is_essential(element):
            yield f"{path} dropped", place, _drop
            yield f"{path} repeated", place, _repeat
            yield f"{path} emptied", place, _empty


def mutated(record, changes, number):
    """A copy with these changes, and with ids that no other `number` has."""
    record = copy.deepcopy(record)
    elements = list(record.iter(etree.Element))
    for _, place, change in changes:
        change(elements[place])
    identified = [record, *record.iter("RCVAccession", "ClinVarAccession")]
    for offset, element in enumerate(identified):
        _renumber(element, "Accession", f"{number * 100 + offset:09}")
    _renumber(record, "VariationID", str(number))
    return record


def _renumber(element, name, digits):
    element.set(name, re.sub(r"\d+", digits, element.get(name)))


def _is_essential(element):
    in_record = element.getparent().tag in ("ClassifiedRecord", "IncludedRecord")
    return element.tag in ("ClassifiedRecord", "IncludedRecord", "ClinVarAccession", "ClinicalAssertion") or (
        in_record and element.tag in _VARIANTS
    )


def _set(name, value, element):
    element.set(name, value)


def _unset(name, element):
    element.attrib.pop(name, None)


def _set_text(text, element):
    element.text = text


def _drop(element):
    if element.getparent() is not None:
        element.getparent().remove(element)


def _repeat(element):
    if element.getparent() is not None:
        element.addnext(copy.deepcopy(element))


def _empty(element):
    element[:] = []
