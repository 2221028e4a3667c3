"""Propositions, their qualifiers, and the therapies that a somatic one can be about."""

from functools import lru_cache
from hashlib import sha256

import orjson

from clinvar_gkm.bundle.records import Record, encoded, line_of, pointer
from clinvar_gkm.bundle.sections import PROPOSITION_SECTION, PROPOSITIONS
from clinvar_gkm.contracts.checks import Check
from clinvar_gkm.transform.concepts import coding, concept
from clinvar_gkm.transform.cross_references import HPO
from clinvar_gkm.transform.output import Output
from clinvar_gkm.transform.submission import Submission

# The modes of inheritance, and their qualifiers, under HP:0000005 in HPO's release 2025-01-16.
INHERITANCE_CODES = {
    "Autosomal dominant inheritance": "HP:0000006",
    "Autosomal dominant inheritance with maternal imprinting": "HP:0012275",
    "Autosomal dominant inheritance with paternal imprinting": "HP:0012274",
    "Autosomal recessive inheritance": "HP:0000007",
    "Contiguous gene syndrome": "HP:0001466",
    "Digenic inheritance": "HP:0010984",
    "Female-limited expression": "HP:0034344",
    "Genetic anticipation": "HP:0003743",
    "Genetic anticipation with paternal anticipation bias": "HP:0003744",
    "Imprinted": "HP:0034338",
    "Male-limited expression": "HP:0001475",
    "Mendelian inheritance": "HP:0034345",
    "Mitochondrial inheritance": "HP:0001427",
    "Non-Mendelian inheritance": "HP:0001426",
    "Oligogenic inheritance": "HP:0010983",
    "Polygenic inheritance": "HP:0010982",
    "Pseudoautosomal dominant inheritance": "HP:0034340",
    "Pseudoautosomal inheritance": "HP:0034339",
    "Pseudoautosomal recessive inheritance": "HP:0034341",
    "Requires heterozygosity": "HP:0034343",
    "Semidominant inheritance": "HP:0032113",
    "Sex-limited expression": "HP:0001470",
    "Sporadic": "HP:0003745",
    "Typically de novo": "HP:0025352",
    "Typified by age-related disease onset": "HP:0003831",
    "Typified by complete penetrance": "HP:0034950",
    "Typified by high penetrance": "HP:4000158",
    "Typified by highly variable age of onset": "HP:0034857",
    "Typified by incomplete penetrance": "HP:0003829",
    "Typified by low penetrance": "HP:4000160",
    "Typified by moderate penetrance": "HP:4000159",
    "Typified by somatic mosaicism": "HP:0001442",
    "Uniparental disomy": "HP:0032382",
    "Uniparental heterodisomy": "HP:0032383",
    "Uniparental isodisomy": "HP:0032384",
    "X-linked dominant inheritance": "HP:0001423",
    "X-linked inheritance": "HP:0001417",
    "X-linked recessive inheritance": "HP:0001419",
    "Y-linked inheritance": "HP:0001450",
}
# By assertion type and significance: the target proposition's code and predicate.
TARGETS = {
    ("therapeutic", "sensitivity/response"): ("TR", "predictsSensitivityTo"),
    ("therapeutic", "reduced sensitivity"): ("TR", "predictsSensitivityTo"),
    ("therapeutic", "resistance"): ("TR", "predictsResistanceTo"),
    ("diagnostic", "supports diagnosis"): ("DIAG", "isDiagnosticInclusionCriterionFor"),
    ("diagnostic", "excludes diagnosis"): ("DIAG", "isDiagnosticExclusionCriterionFor"),
    ("prognostic", "better outcome"): ("PROG", "associatedWithBetterOutcomeFor"),
    ("prognostic", "poor outcome"): ("PROG", "associatedWithWorseOutcomeFor"),
}
OUTCOMES = {"T1": "Level A/B", "T2": "Level C/D"}
_HPO_IRIS = ("https://identifiers.org/%", f"{HPO.name}browse/term/%")


def write_proposition(
    code: str, key: str, subject: str, target: str, more: Record | None, out: Output
) -> str:
    """Write a proposition and return its pointer."""
    section = PROPOSITION_SECTION[code]
    form = PROPOSITIONS[section][code]
    record = {"id": key, "object": target, "predicate": form[1], "subject": subject, "type": form[0]}
    out.add(section, key, record | more if more else record)
    return pointer(section, key)


def germline_qualifiers(scv: Submission, out: Output) -> Record:
    qualifiers: Record = {}
    if scv.inheritance:
        qualifiers["modeOfInheritanceQualifier"] = _inheritance(scv.inheritance)
    if len(scv.inheritance) > 1:
        out.note(
            Check.VALUE_NOT_CARRIED,
            "; ".join(scv.inheritance),
            "several modes of inheritance: kept, with no code",
            scv.accession,
        )
    if scv.term and scv.term.penetrance:
        submitted = [{"name": "submittedClassification", "value": scv.text}]
        qualifiers["penetranceQualifier"] = concept("penetrance", scv.term.penetrance) | {
            "extensions": submitted
        }
    return qualifiers


@lru_cache(maxsize=256)
def _inheritance(modes: tuple[str, ...]) -> orjson.Fragment:
    qualifier = concept("modeOfInheritance", "; ".join(modes))
    qualifier["extensions"] = [{"name": "submittedModeOfInheritance", "value": mode} for mode in modes]
    for label, code in INHERITANCE_CODES.items():
        if label.lower() == qualifier["name"].lower():
            qualifier["primaryCoding"] = coding(HPO.name, code, _HPO_IRIS) | {"name": label}
    return encoded(qualifier)


def write_target_proposition(
    scv: Submission, subject: str, condition: str, context: Record, out: Output
) -> str | None:
    """The diagnostic, prognostic or therapeutic proposition of a clinical impact SCV, if it has one."""
    assertion = scv.somatic_assertion
    if not assertion:
        return None
    target = TARGETS.get((assertion.get("type", "").lower(), assertion.get("significance", "").lower()))
    drugs = sorted(set(filter(None, map(str.strip, assertion.get("drug", "").split(";")))))
    if not (target and scv.term and scv.term.tier in OUTCOMES) or (target[0] == "TR" and not drugs):
        stated = " - ".join([scv.text, *assertion.values()])
        out.note(
            Check.SOMATIC_ASSERTION_UNKNOWN,
            stated,
            "kept as an extension, with no target proposition",
            scv.accession,
        )
        return None
    code, predicate = target
    more = context | {"predicate": predicate}
    if code == "TR":
        more["conditionQualifier"] = condition
    about = _write_therapy(drugs, out) if code == "TR" else condition
    return write_proposition(code, f"{scv.accession}-{code}", subject, about, more, out)


def _write_therapy(drugs: list[str], out: Output) -> str:
    # Keys are hashes of the members in just this order.
    therapies = [{"name": drug, "type": "MappableConcept", "conceptType": "Drug"} for drug in drugs]
    pointers = sorted(_write_hashed("therapy", therapy, out) for therapy in therapies)
    if len(pointers) == 1:
        return pointers[0]
    return _write_hashed(
        "therapyGroup", {"type": "ConceptSet", "concepts": pointers, "membershipOperator": "AND"}, out
    )


def _write_hashed(section: str, record: Record, out: Output) -> str:
    key = f"clinvar.{section.lower()}:{sha256(orjson.dumps(record)).hexdigest()}"
    out.share(section, line_of(key, record))
    return pointer(section, key)
