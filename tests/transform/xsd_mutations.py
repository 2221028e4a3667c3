"""Random changes to real records that ClinVar's XSD still accepts: the records that nobody has seen yet."""

import copy
from collections import defaultdict

from lxml import etree

from clinvar_gkm.transform.propositions import TARGETS
from clinvar_gkm.vocabulary import SYNONYMS, TERMS
from transform.mutations import IDENTIFIERS, ODD_TEXTS

X = "{http://www.w3.org/2001/XMLSchema}"
_NUMBERS = ("0", "1", "2", "3", "+7", "007", " 5 ", "1001", "26090951", "2147483647", "9" * 20)
_BY_TYPE = {
    **dict.fromkeys(("xs:int", "xs:integer", "xs:positiveInteger", "xs:nonNegativeInteger"), _NUMBERS),
    **dict.fromkeys(("xs:double", "xs:decimal"), ("0.5", "-3")),
    "xs:boolean": ("true", "false", "0", "1", " true "),
    "xs:date": ("2024-02-29", "2031-12-31Z", "1999-01-01-05:00", "0001-01-01", "12345-01-01"),
    "xs:anyURI": ("https://example.org/a?b=c#d", "www.example.org", "ftp://example.org/a b", ""),
}
_CLASSIFICATIONS = [*(term.label for term in TERMS), *(texts[0] for texts in SYNONYMS.values())]
# What the transform acts on, and the real records hold too little of.
_BY_NAME = {
    **dict.fromkeys(
        ("GermlineClassification", "OncogenicityClassification", "SomaticClinicalImpact", "Description"),
        _CLASSIFICATIONS,
    ),
    "ClinicalImpactAssertionType": [kind for kind, _ in TARGETS],
    "ClinicalImpactClinicalSignificance": [significance for _, significance in TARGETS],
    "DrugForTherapeuticAssertion": ["A", "A; B;A", ";"],
    "Source": ["PubMed", "DOI", "pmc", "BookShelf", "other"],
    "ID": ["doi:10.1/a b.", "10.1002/(SICI)1<2::A>3;2-#", "PMC1", "123"],
}
_CARRIED = (
    "Classification Classifications RCVAccession ClinicalAssertion TraitSet Trait HGVS Location "
    "SequenceLocation Citation AttributeSet SimpleAllele VariationArchive ClassifiedRecord Expression "
    "CanonicalSPDI VariantType"
)


class Declared:
    """What the XSD allows in an element."""

    def __init__(self, declaration, named):
        self.children, self.attributes, self.values, self.choices = {}, {}, [], []
        self._named = named
        self._read(declaration)

    def _read(self, node, choice=None):
        reference = node.get("type") or node.get("base") or node.get("ref") or ""
        self.values += _BY_TYPE.get(reference, ())
        for name in (reference, *node.get("memberTypes", "").split()):
            if name in self._named:
                self._read(self._named[name])
        for child in node.iterchildren(etree.Element):
            if child.tag == f"{X}element":
                declaration = self._named["element", child.get("ref")] if child.get("ref") else child
                self.children[declaration.get("name")] = declaration
                if choice is not None:
                    choice.append(declaration.get("name"))
            elif child.tag == f"{X}attribute":
                self.attributes[child.get("name")] = child
            elif child.tag == f"{X}enumeration":
                self.values.append(child.get("value"))
            elif child.tag == f"{X}choice":
                self.choices.append([])
                self._read(child, self.choices[-1])
            elif child.tag != f"{X}annotation":
                self._read(child, choice)


class Mutator:
    def __init__(self, xsd, records, chance):
        tree = etree.parse(xsd)
        self._schema, self._chance, self._declared = etree.XMLSchema(tree), chance, {}
        self._named = {
            ("element", each.get("name")) if each.tag == f"{X}element" else each.get("name"): each
            for each in tree.getroot().iterchildren(etree.Element)
        }
        self._seen, self._grafts = defaultdict(list), defaultdict(list)
        for element in (each for record in records for each in record.iter(etree.Element)):
            self._grafts[element.tag].append(element)
            self._seen[element.tag, element.tag].append(element.text or "")
            for name, value in element.items():
                self._seen[element.tag, name].append(value)
        self.records = [
            each for each in map(self._brought_up_to_date, records) if self._schema.validate(each)
        ]

    def changed(self, changes):
        """A valid record that is this many changes away from a real one."""
        record = self._chance.choice(self.records)
        while changes:
            trial = copy.deepcopy(record)
            self._change(trial)
            if self._schema.validate(trial):
                record, changes = trial, changes - 1
        return record

    def _brought_up_to_date(self, record):
        record = etree.fromstring(etree.tostring(record), etree.XMLParser(remove_comments=True))
        if not self._schema.validate(record):
            for assertion in record.iter("ClinicalAssertion"):
                assertion.set("ContributesToAggregateClassification", "true")
        return record

    def _of(self, declaration):
        if declaration not in self._declared:
            self._declared[declaration] = Declared(declaration, self._named)
        return self._declared[declaration]

    def _declared_for(self, element):
        if element.getparent() is None:
            return self._of(self._named["element", element.tag])
        return self._of(self._declared_for(element.getparent()).children[element.tag])

    def _value(self, tag, name, declared):
        pools = (
            [declared.values] if declared.values else [ODD_TEXTS, _BY_NAME.get(name), self._seen[tag, name]]
        )
        first, second = self._chance.choices(self._chance.choice([pool for pool in pools if pool]), k=2)
        if declared.values or self._chance.random() < 0.7:
            return first
        cut = self._chance.randint(0, len(first))
        return first[:cut] + second[cut + self._chance.randint(-1, 2) :]  # nearly right, as a typing slip is

    def _change(self, record):
        chance = self._chance
        # By tag first, or the many XRefs and citations would take all the changes.
        tags = sorted({each.tag for each in record.iter()})
        tag = chance.choice(tags + 3 * [each for each in tags if each in _CARRIED.split()])
        element = chance.choice(list(record.iter(tag)))
        declared, roll = self._declared_for(element), chance.random()
        names = [name for name in declared.attributes if name not in IDENTIFIERS.get(tag, ())]
        if roll < 0.15 and element is not record:
            element.getparent().remove(element)
        elif roll < 0.3 and names:
            element.attrib.pop(chance.choice(names), None)
        elif roll < 0.6 and names:
            name = chance.choice(names)
            element.set(name, self._value(tag, name, self._of(declared.attributes[name])))
        elif declared.children:
            self._add_child(element, declared)
        else:
            element.text = self._value(tag, tag, declared)

    def _add_child(self, element, declared):
        order = list(declared.children)
        tag = self._chance.choice(order)
        if self._chance.random() < 0.5:
            rivals = next((choice for choice in declared.choices if tag in choice), [tag])
            element[:] = [each for each in element if each.tag not in rivals]
        if self._grafts[tag] and self._chance.random() < 0.4:
            child = copy.deepcopy(self._chance.choice(self._grafts[tag]))
        else:
            child = self._invented(tag, self._of(declared.children[tag]), 0)
        element.insert(sum(order.index(each.tag) <= order.index(tag) for each in element), child)

    def _invented(self, tag, declared, depth):
        element, chance = etree.Element(tag), self._chance
        for name, attribute in declared.attributes.items():
            if name in IDENTIFIERS.get(tag, ()):
                element.set(name, chance.choice(self._seen[tag, name]))
            elif attribute.get("use") == "required" or chance.random() < 0.5:
                element.set(name, self._value(tag, name, self._of(attribute)))
        passed_over = {name for each in declared.choices for name in chance.sample(each, len(each) - 1)}
        for name, child in declared.children.items():
            if name not in passed_over and (
                child.get("minOccurs") != "0" or chance.random() < 0.5 / 2**depth
            ):
                element.append(self._invented(name, self._of(child), depth + 1))
        if not declared.children:
            element.text = self._value(tag, tag, declared) if self._takes_text(declared) else None
        return element

    def _takes_text(self, declared):
        return not declared.attributes or self._chance.random() < 0.7
