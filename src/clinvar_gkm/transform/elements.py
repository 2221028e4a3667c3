"""Reading XML elements, and the names of all that ClinVar's XSDs 2.0 to 2.6 define.

Iterating over children is much faster in lxml than `find` or XPath, so that is all the transform does.
A slice is quicker still than the element's own iterator.
"""

import re
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, TypeAlias

from clinvar_gkm.contracts.checks import Check

if TYPE_CHECKING:
    from lxml.etree import _Element

Element: TypeAlias = "_Element"
Children = dict[object, list[Element]]

NUMBER = re.compile(r"[0-9]{1,18}")

# What is known and not carried is listed in docs/format.md. Any other name is a finding.
_NAMES = """
    Accession AccessionList AdditionalSubmitters AffectedStatus Age AlleleDescSet AlleleFrequency
    AlleleFrequencyList AssayType Assertion Attribute AttributeSet CanonicalSPDI CellLine Citation
    CitationList CitationText Classification ClassificationScore Classifications ClassifiedCondition
    ClassifiedConditionList ClassifiedRecord ClassifiedVariation ClassifiedVariationList ClinVarAccession
    ClinVarSubmissionID ClinicalAssertion ClinicalAssertionList ClinicalSignificance Co-occurrenceSet
    Comment CommentOnFunctionalEvidenceStrength CommonName ConditionList Count CytogeneticLocation
    DeletedSCVList Description DescriptionHistory DrugResponse ElementValue Ethnicity Explanation
    ExplanationOfClassification Expression FamilyData FamilyHistory FunctionalConsequence
    FunctionalConsequenceComment FunctionalData FunctionalEffect FunctionalEvidenceStrength
    FunctionalEvidenceStrengthAnnotation FunctionalEvidenceStrengthAnnotationList Gender Gene GeneList
    GeneLocation GeneralCitations Genotype GeographicOrigin GermlineClassification
    GlobalMinorAlleleFrequency HGVS HGVSlist Haploinsufficiency Haplotype ID IncludedRecord Indication
    Indications Label LinkToExternalDatabase Location LowerLimit MaxReported MedGen Method
    MethodAttribute MethodName MethodType MinReported ModeOfInheritance MolecularConsequence
    MolecularConsequenceList MolecularPhenotypeMeasured Name NamePlatform NoClassification
    NucleotideExpression NumberChrTested NumberFemales NumberMales NumberOfControls NumberOfReplicates
    NumberTested OMIM ObsMethodAttribute ObservedData ObservedIn ObservedInList ObservedPhenotypes
    OncogenicityClassification OrgID Origin OtherNameList Phenotype PhenotypeDetails PhenotypeList
    Proband Property ProteinChange ProteinExpression Purpose RCVAccession RCVClassifications RCVList
    Range RecordStatus ReferenceStandard RelativeOrientation Replaced ReplacedBy ReplacedList Replaces
    Result ResultType ReviewStatus SCV Sample SampleDescription ScoringRanges SequenceLocation Severity
    Sex SimpleAllele Software SomaticClinicalImpact SomaticVariantAlleleFraction
    SomaticVariantInNormalTissue Source SourceType Species Strain StudyDescription StudyName
    SubmissionName SubmissionNameList SubmittedClassificationList SubmitterDescription Symbol Tissue
    Trait TraitMapping TraitMappingList TraitRelationship TraitSet Triplosensitivity Type TypePlatform
    URL UpperLimit VariantType VariationArchive VariationType XRef XRefList Zygosity
"""
KNOWN_ELEMENTS = frozenset(_NAMES.split())


_tag_of = attrgetter("tag")


def unknown_names(elements: Iterable[Element]) -> set[str]:
    return set(map(str, set(map(_tag_of, elements)) - KNOWN_ELEMENTS))


def children(element: Element) -> Children:
    """An element's children, by tag."""
    found: Children = {}
    for child in element[:]:
        tag = child.tag
        if tag in found:
            found[tag].append(child)
        else:
            found[tag] = [child]
    return found


def text_of(element: Element) -> str:
    return (element.text or "").strip()


def text_in(parts: Children, tag: str) -> str:
    return text_of(parts[tag][0]) if tag in parts else ""


def items_in(parts: Children, tag: str) -> Sequence[Element]:
    """The items of a list element, such as the genes of a `GeneList`."""
    lists = parts.get(tag)
    if not lists:
        return ()
    return lists[0][:] if len(lists) == 1 else [item for each in lists for item in each]


def attribute(element: Element, name: str) -> str:
    return element.get(name, "").strip()


def identifier(element: Element, name: str, form: re.Pattern[str] = NUMBER) -> str:
    """An attribute that a key is made from. There is no truthful way to go on without it."""
    value = element.get(name, "").strip()
    if not form.fullmatch(value):
        found = f"has {name}={value[:40]!r}, which is not of ClinVar's form" if value else f"has no {name}"
        raise Check.MISSING_IDENTIFIER.broken(f"{element.tag!s} {found}.")
    return value
