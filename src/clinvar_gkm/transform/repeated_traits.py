"""Parsing each trait once. ClinVar repeats its 23,000 traits, whole, in millions of records.

Before a record is parsed, the traits of its condition lists are lifted out of the XML, which leaves a
numbered stub for each. Anything unusual stays where it is and is read with the rest of the record.
"""

from collections import OrderedDict
from collections.abc import Callable

from lxml import etree
from xxhash import xxh3_128_intdigest

from clinvar_gkm.transform.elements import Element, unknown_names
from clinvar_gkm.transform.traits import Trait, read_trait

_MOST_KEPT = 1 << 15
_STUB = "liftedAs"
_by_xml: OrderedDict[tuple[bytes, int], Trait] = OrderedDict()


def lift_traits(
    xml: bytes, declaration: bytes, parse: Callable[[bytes], Element]
) -> tuple[bytes, list[Trait]]:
    """`parse` gives an element that holds the given XML, read in the encoding that `declaration` names."""
    if b"!" in xml and b"<!" in xml:
        return xml, []  # what looks like a trait may be in a comment
    kept: list[bytes] = []
    traits: list[Trait] = []
    position = limit = 0
    while (start := xml.find(b"<ConditionList>", limit)) >= 0 and (
        limit := xml.find(b"</ConditionList>", start)
    ) >= 0:
        while (start := xml.find(b"<Trait ", start, limit)) >= 0 and (
            end := xml.find(b"</Trait>", start, limit)
        ) >= 0:
            end += len(b"</Trait>")
            if trait := _trait_in(xml[start:end], declaration, parse):
                kept += xml[position:start], b'<Trait %b="%d"/>' % (_STUB.encode(), len(traits))
                traits.append(trait)
                position = end
            start = end
    return b"".join([*kept, xml[position:]]), traits


def trait_at(element: Element, lifted: list[Trait]) -> Trait:
    number = element.get(_STUB)
    return lifted[int(number)] if number and lifted else read_trait(element)


def _trait_in(xml: bytes, declaration: bytes, parse: Callable[[bytes], Element]) -> Trait | None:
    fingerprint = declaration, xxh3_128_intdigest(xml)
    if trait := _by_xml.get(fingerprint):
        _by_xml.move_to_end(fingerprint)
        return trait
    try:
        holder = parse(xml)
    except etree.XMLSyntaxError:
        return None
    if len(holder) != 1 or unknown_names(holder[0].iter()):
        return None
    if len(_by_xml) >= _MOST_KEPT:
        _by_xml.popitem(last=False)
    trait = _by_xml[fingerprint] = read_trait(holder[0])
    return trait
