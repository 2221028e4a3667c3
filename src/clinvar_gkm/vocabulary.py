"""ClinVar's classifications and review statuses, as tables that a curator can read."""

from dataclasses import dataclass
from functools import lru_cache

GERMLINE, ONCOGENICITY, CLINICAL_IMPACT = "germline", "oncogenicity", "somaticClinicalImpact"
# By XML element, in the order in which they are listed.
KINDS = {
    "GermlineClassification": GERMLINE,
    "OncogenicityClassification": ONCOGENICITY,
    "SomaticClinicalImpact": CLINICAL_IMPACT,
}

ACMG = "ACMG Guidelines, 2015"
CLINVAR = "ClinVar"
SVC = "SVC v4"
LOW_PENETRANCE = "ClinGen Low Penetrance and Risk Allele Recommendations, 2024"
ONCO_GUIDELINES = "ClinGen/CGC/VICC Guidelines for Oncogenicity, 2022"
AMP = "AMP/ASCO/CAP (AAC) Guidelines, 2017"


# A row is equal only to itself, which makes it a quick key.
@dataclass(frozen=True, slots=True, eq=False)
class Term:
    proposition: str
    label: str
    direction: str
    strength: str | None
    system: str
    # Terms of different significance conflict.
    significance: int
    order: int
    code: str | None = None
    penetrance: str | None = None
    tier: str | None = None


# fmt: off
TERMS = (
    Term("PATH", "Pathogenic",                        "supports", "Definitive", ACMG,           2, 10),
    Term("PATH", "Likely pathogenic",                 "supports", "Likely",     ACMG,           2, 11),
    Term("PATH", "Pathogenic/Likely pathogenic",      "supports", None,         CLINVAR,        2, 12,
         code="pathogenic/Likely pathogenic"),
    Term("PATH", "Pathogenic, low penetrance",        "supports", "Definitive", LOW_PENETRANCE, 2, 13,
         penetrance="low"),
    Term("PATH", "Likely pathogenic, low penetrance", "supports", "Likely",     LOW_PENETRANCE, 2, 14,
         penetrance="low"),
    Term("PATH", "Established risk allele",           "supports", "Definitive", LOW_PENETRANCE, 2, 15,
         penetrance="risk"),
    Term("PATH", "Likely risk allele",                "supports", "Likely",     LOW_PENETRANCE, 2, 16,
         penetrance="risk"),
    Term("PATH", "Uncertain significance",            "neutral",  None,         ACMG,           1, 20),
    Term("PATH", "VUS-high",                          "neutral",  None,         SVC,            1, 21),
    Term("PATH", "VUS-mid",                           "neutral",  None,         SVC,            1, 22),
    Term("PATH", "VUS-low",                           "neutral",  None,         SVC,            1, 23),
    Term("PATH", "Uncertain risk allele",             "neutral",  None,         LOW_PENETRANCE, 1, 25,
         penetrance="risk"),
    Term("PATH", "Benign",                            "disputes", "Definitive", ACMG,           0, 30),
    Term("PATH", "Likely benign",                     "disputes", "Likely",     ACMG,           0, 31),
    Term("PATH", "Benign/Likely benign",              "disputes", None,         CLINVAR,        0, 32),

    Term("ONCO", "Oncogenic",              "supports", "Definitive", ONCO_GUIDELINES, 2, 10),
    Term("ONCO", "Likely oncogenic",       "supports", "Likely",     ONCO_GUIDELINES, 2, 11),
    Term("ONCO", "Uncertain significance", "neutral",  None,         ONCO_GUIDELINES, 1, 20),
    Term("ONCO", "Benign",                 "disputes", "Definitive", ONCO_GUIDELINES, 0, 30),
    Term("ONCO", "Likely benign",          "disputes", "Likely",     ONCO_GUIDELINES, 0, 31),
    Term("ONCO", "Benign/Likely benign",   "disputes", None,         CLINVAR,         0, 32),

    Term("SCI", "Tier I (Strong)",                "supports", "Strong",    AMP, 2, 10, "tier 1", tier="T1"),
    Term("SCI", "Tier II (Potential)",            "supports", "Potential", AMP, 2, 11, "tier 2", tier="T2"),
    Term("SCI", "Tier III Unknown",               "neutral",  None,        AMP, 1, 20, "tier 3", tier="T3"),
    Term("SCI", "Tier IV (Benign)/Likely benign", "disputes", None,        AMP, 0, 32, "tier 4", tier="T4"),

    Term("AFF",     "Affects",                          "supports", None, CLINVAR, 2, 100),
    Term("ASSOC",   "association",                      "supports", None, CLINVAR, 2, 110),
    Term("ASSOC",   "association not found",            "disputes", None, CLINVAR, 0, 111),
    Term("CDFS",    "conflicting data from submitters", "neutral",  None, CLINVAR, 1, 115),
    Term("CS",      "confers sensitivity",              "supports", None, CLINVAR, 2, 120),
    Term("DR",      "drug response",                    "supports", None, CLINVAR, 2, 130),
    Term("NP",      "not provided",                     "supports", None, CLINVAR, 0, 140),
    Term("OTH",     "other",                            "supports", None, CLINVAR, 0, 150),
    Term("PROTECT", "protective",                       "supports", None, CLINVAR, 0, 160),
    Term("RF",      "risk factor",                      "supports", None, CLINVAR, 2, 170),
)

# Other texts for a label: ClinVar's spelling of the tiers, and what early submitters wrote.
SYNONYMS = {
    "Tier I (Strong)": ("tier i - strong",),
    "Tier II (Potential)": ("tier ii - potential",),
    "Tier III Unknown": ("tier iii - unknown",),
    "Tier IV (Benign)/Likely benign": ("tier iv - benign/likely benign",),
    "Pathogenic": ("moderate", "mut", "mutation", "pathologic",
                   "pathogenic variant for bardet-biedl syndrome"),
    "Likely pathogenic": ("probable-pathogenic", "probably pathogenic", "suspected pathogenic", "vlm",
                          "likely pathogenic - adrenal pheochromocytoma",
                          "likely pathogenic - adrenal bilateral pheochromocy"),
    "Uncertain significance": ("uncertain", "unknown", "unknown significance", "vous", "vus",
                               "variant of unknown significance", "uncertain significance: likely benign",
                               "uncertain significance: likely pathogenic"),
    "Likely benign": ("probable-non-pathogenic", "probably not pathogenic", "suspected benign", "vsb", "vlb"),
    "Benign": ("no known pathogenicity", "non-pathogenic", "poly"),
    "drug response": ("drug-response",),
    "not provided": ("untested", "associated with leiomyomas"),
    "other": ("cancer", "na"),
}


@dataclass(frozen=True, slots=True, eq=False)
class Level:
    # 0 is the highest.
    precedence: int
    code: str
    label: str
    review_status: str


LEVELS = (
    Level(0, "PG",   "practice guidelines",            "practice guideline"),
    Level(1, "EP",   "expert panel",                   "reviewed by expert panel"),
    Level(2, "CP",   "criteria provided",              "criteria provided, single submitter"),
    Level(3, "NOCP", "no assertion criteria provided", "no assertion criteria provided"),
    Level(4, "NOCL", "no classification",              "no classification provided"),
    Level(5, "FLAG", "flagged",                        "flagged submission"),
)
# fmt: on

NO_CONFLICTS = "criteria provided, multiple submitters, no conflicts"
CONFLICTS = "criteria provided, conflicting classifications"
ONLY_FLAGGED = "no classifications from unflagged records"
ONLY_INCLUDED = "no classification for the single variant"
CONFLICT_LABELS = {
    "PATH": "Conflicting classifications of pathogenicity",
    "ONCO": "Conflicting classifications of oncogenicity",
}

STARS = {
    "practice guideline": 4,
    "reviewed by expert panel": 3,
    NO_CONFLICTS: 2,
    "criteria provided, multiple submitters": 2,
    CONFLICTS: 1,
    "criteria provided, single submitter": 1,
    "no assertion criteria provided": 0,
    "no classification provided": 0,
    "flagged submission": 0,
    ONLY_FLAGGED: 0,
    ONLY_INCLUDED: 0,
}
# ClinVar's earlier words for the same thing.
RENAMED = {
    "criteria provided, conflicting interpretations": CONFLICTS,
    "no assertion provided": "no classification provided",
    "no interpretation for the single variant": ONLY_INCLUDED,
    "conflicting interpretations of pathogenicity": CONFLICT_LABELS["PATH"].lower(),
}


def kind_of(proposition: str) -> str:
    return {"ONCO": ONCOGENICITY, "SCI": CLINICAL_IMPACT}.get(proposition, GERMLINE)


_TERM_BY_TEXT = {
    (kind_of(term.proposition), text): term
    for term in TERMS
    for text in (term.label.lower(), *SYNONYMS.get(term.label, ()))
}
_LEVEL_BY_STATUS = {level.review_status: level for level in LEVELS}
_AGGREGATE_ONLY = {ONLY_FLAGGED, ONLY_INCLUDED, *(label.lower() for label in CONFLICT_LABELS.values())}
_PATHOGENIC = {
    "pathogenic",
    "likely pathogenic",
    "pathogenic, low penetrance",
    "likely pathogenic, low penetrance",
}


def _current_wording(text: str) -> str:
    text = " ".join(text.lower().split())
    return RENAMED.get(text, text)


@lru_cache(maxsize=1024)
def term_for(kind: str, text: str) -> Term | None:
    return _TERM_BY_TEXT.get((kind, _current_wording(text)))


@lru_cache(maxsize=256)
def level_for(review_status: str) -> Level | None:
    return _LEVEL_BY_STATUS.get(_current_wording(review_status))


@lru_cache(maxsize=256)
def stars_for(review_status: str) -> int | None:
    return STARS.get(_current_wording(review_status))


@lru_cache(maxsize=4096)
def terms_in(kind: str, description: str) -> frozenset[str]:
    """A classification's meaning: its terms in lower case and today's wording, in no order.

    Terms are split on `/` and `;`, never on the comma of `Pathogenic, low penetrance`.
    """
    terms = set()
    for clause in description.split(";"):
        whole = term_for(kind, clause)
        if whole and whole.tier:  # tier IV has a slash in its name
            terms.add(whole.label.lower())
            continue
        for part in filter(str.strip, (whole.label if whole else clause).split("/")):
            term = term_for(kind, part)
            terms.add(term.label.lower() if term else _current_wording(part))
    return frozenset(terms)


@lru_cache(maxsize=4096)
def is_known(kind: str, description: str) -> bool:
    return all(term in _AGGREGATE_ONLY or term_for(kind, term) for term in terms_in(kind, description))


def is_pathogenic(description: str) -> bool:
    """Whether a germline classification has a pathogenic or likely pathogenic term. A conflict has none."""
    return not _PATHOGENIC.isdisjoint(terms_in(GERMLINE, description))


BROAD_CLASSES = ("Pathogenic", "Conflicting", "Uncertain", "Benign", "Other", "None")


def broad_class(description: str | None) -> str:
    """Which of `BROAD_CLASSES` a germline classification is in."""
    terms = terms_in(GERMLINE, description or "") - {ONLY_INCLUDED}
    if not terms:
        return "None"
    if terms & _PATHOGENIC:
        return "Pathogenic"
    if CONFLICT_LABELS["PATH"].lower() in terms:
        return "Conflicting"
    directions = {
        term.direction for text in terms if (term := term_for(GERMLINE, text)) and term.proposition == "PATH"
    }
    return "Uncertain" if "neutral" in directions else "Benign" if "disputes" in directions else "Other"
