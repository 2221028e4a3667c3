"""The input contracts. A broken one either fails the build, or is logged as a finding while it goes on."""

from enum import Enum
from typing import Literal, NamedTuple

from clinvar_gkm.errors import ClinvarGkmError


class Check(Enum):
    DUPLICATE_VARIATION = "fail", "Two records have one Variation ID"
    DUPLICATE_SCV = "fail", "Two submissions have one SCV accession"
    DUPLICATE_KEY = "fail", "Two variations claim one VCV or RCV accession"
    MISSING_IDENTIFIER = "fail", "A record lacks an identifier that its key is made from"
    UNKNOWN_XSD_VERSION = "fail", "The XML is of a major version other than 2"
    FILE_ENDS_EARLY = "fail", "The file is cut short, or holds no record"
    MALFORMED_XML = "fail", "The file is not well-formed XML, or is the wrong kind of XML"
    RELEASE_DATES_APART = "fail", "The VCV and RCV files are dated more than two days apart"

    AGGREGATE_DISAGREES = "log", "A recomputed VCV or RCV classification differs from ClinVar's own"
    CITATION_REPAIRED = "log", "A citation's identifier was repaired"
    CITATION_UNUSABLE = "log", "A citation has an identifier or URL that cannot be used"
    GENE_NOT_IN_TABLE = "log", "The gene table lacks a gene id that ClinVar uses"
    MALFORMED_HGVS = "log", "An HGVS expression has no type letter"
    NAME_MISSING = "log", "A variation, condition or gene has no name"
    NO_VRS_RESULT = "log", "A variation has no VRS id"
    OBSOLETE_CONDITION_CODE = "log", "A condition has an obsolete HPO or MONDO code"
    RCV_MEMBERSHIP_UNSETTLED = "log", "It is not known which RCV an SCV belongs to"
    RECORD_NOT_CURRENT = "log", "ClinVar marks a variation or SCV as other than current"
    REFERENCE_SEQUENCE_DIFFERS = "log", "A FASTA sequence is not the one that its name stands for"
    SCV_ONLY_IN_RCV_XML = "log", "The RCV XML lists an SCV that the VCV XML lacks"
    SCV_WITHOUT_CLASSIFICATION = "log", "An SCV has only functional data"
    SHARED_RECORD_DIFFERS = "log", "Variations disagree about a gene, condition or submitter"
    SOMATIC_ASSERTION_UNKNOWN = "log", "A somatic assertion fits no target proposition"
    TEXT_LIKE_POINTER = "log", "Free text starts with #/"
    TRAIT_SET_UNDEFINED = "log", "An RCV names no trait set that its record defines"
    UNKNOWN_CLASSIFICATION = "log", "A classification is not in the vocabulary"
    UNKNOWN_ELEMENT = "log", "An XML element is in no XSD that the transform knows"
    UNKNOWN_REVIEW_STATUS = "log", "A review status is not in the vocabulary"
    VALUE_NOT_CARRIED = "log", "A value has no place, or no valid form, in the format"

    def __init__(self, action: Literal["fail", "log"], meaning: str) -> None:
        self.action = action
        self.meaning = meaning
        self.label = self.name.lower().replace("_", "-")

    def broken(self, message: str) -> ClinvarGkmError:
        return ClinvarGkmError(f"{message} [{self.label}]")


class Finding(NamedTuple):
    check: str
    record: str
    original: str
    action: str
