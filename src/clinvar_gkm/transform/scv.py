"""An SCV's statement, with its proposition, submitter and, for clinical impact, its evidence line."""

from functools import cache, lru_cache

from msgspec import Struct
from orjson import Fragment

from clinvar_gkm.bundle.records import Record, encoded, extension_list, line_of, pointer, without_empty
from clinvar_gkm.transform.concepts import coding, concept, fixed_concept
from clinvar_gkm.transform.conditions import Condition, Conditions
from clinvar_gkm.transform.genes import gene_context
from clinvar_gkm.transform.membership import Membership
from clinvar_gkm.transform.output import Output
from clinvar_gkm.transform.propositions import (
    OUTCOMES,
    germline_qualifiers,
    write_proposition,
    write_target_proposition,
)
from clinvar_gkm.transform.submission import Submission
from clinvar_gkm.transform.submitted_traits import submitted_condition
from clinvar_gkm.transform.variation import Subject
from clinvar_gkm.vocabulary import GERMLINE, Level, Term

ACTIVITIES = ("submitted", "created", "evaluated")
# Not `calendar`'s, which follow the locale.
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


class Evidence(Struct):
    """An SCV as an aggregate sees it."""

    pointer: str
    term: Term
    level: Level
    condition: Condition
    scv: Submission


def write_scv(
    scv: Submission, subject: Subject, membership: Membership | None, conditions: Conditions, out: Output
) -> Evidence | None:
    """Returns nothing for an SCV whose classification or review status is unknown: it joins no aggregate."""
    key, term, level = scv.key, scv.term, scv.level
    condition = membership.rcv.condition if membership else _condition_as_submitted(scv, conditions)
    submitted = submitted_condition(
        scv.accession, scv.traits, scv.explanation, condition, bool(membership), conditions
    )
    gene = gene_context(subject.gene, scv.gene_symbols)
    context = {"geneContextQualifier": gene} if gene else {}
    code = term.proposition if term else "UNDEF"
    qualifiers = context | germline_qualifiers(scv, out) if scv.kind == GERMLINE else context
    extensions = {
        "clinvarScvId": scv.accession,
        "clinvarScvVersion": scv.version,
        **submitted,
        "clinvarScvReviewStatus": scv.review_status,
        "submittedScvClassification": None if term and term.label == scv.text else scv.text,
        "submittedScvLocalKey": scv.local_key,
        "submissionLevel": level and level.code,
        "clinvarRcvMembership": membership
        and {"accession": membership.rcv.accession, "source": membership.source},
        "clinvarContributes": scv.contributes,
        "clinvarSomaticAssertion": scv.somatic_assertion,
    }
    statement: Record = {
        "classification": _classification(scv, condition),
        "contributions": _contributions(scv, out),
        "description": scv.comments,
        "direction": term.direction if term else "neutral",
        "extensions": extension_list(extensions),
        "id": key,
        "proposition": write_proposition(
            code, f"{scv.accession}-{code}", subject.pointer, condition.pointer, qualifiers, out
        ),
        "quality": level and fixed_concept("Quality", level.label),
        "reportedIn": scv.reported_in,
        "specifiedBy": scv.method,
        "strength": term and term.strength and _coded_strength(term.strength, term.system),
        "type": "Statement",
    }
    if target := write_target_proposition(scv, subject.pointer, condition.pointer, context, out):
        statement["hasEvidenceLines"] = [_write_evidence_line(scv, target, submitted, out)]
    out.add("scv", key, without_empty(statement))
    return Evidence(pointer("scv", key), term, level, condition, scv) if term and level else None


def _condition_as_submitted(scv: Submission, conditions: Conditions) -> Condition:
    named = [
        (
            each.name
            or (each.mapped and each.mapped.name)
            or " ".join(":".join(xref) for xref in each.xrefs),
            each.medgen,
        )
        for each in scv.traits
    ]
    return conditions.listed(named, "AND" if scv.explanation.lower() == "co-occurring" else "OR")


def _classification(scv: Submission, condition: Condition) -> Record:
    if len(scv.traits) > 1:
        about = f"{len(scv.traits)} conditions"
    elif scv.traits and scv.traits[0].name:
        about = scv.traits[0].name
    else:
        about = condition.traits[0].name if len(condition.traits) == 1 else "unspecified condition"
    evaluated = scv.evaluated
    when = f"{_MONTHS[int(evaluated[5:7]) - 1]} {evaluated[:4]}" if evaluated else "(-)"
    basis = scv.level.label if scv.level else scv.review_status or "unreviewed"
    description = (
        f"for {about}\nClassification is based on the {basis} submission\n{when} by {scv.submitter_name}"
    )
    classification = concept("Classification", scv.text)
    classification["extensions"] = [{"name": "description", "value": description}]
    if scv.term:
        classification["primaryCoding"] = _coding_of(scv.term)
    return classification


@cache
def _coding_of(term: Term) -> Fragment:
    return encoded(coding(term.system, term.code or term.label.lower()))


@cache
def _coded_strength(name: str, system: str) -> Fragment:
    return encoded(concept("Strength", name) | {"primaryCoding": coding(system, name.lower())})


def _contributions(scv: Submission, out: Output) -> list[Record]:
    contributor, line = _submitter(scv.submitter_id, scv.submitter_name)
    out.share("submitter", line)
    contributions = []
    for activity, day in zip(ACTIVITIES, scv.dates, strict=True):
        contribution = {"activityType": activity, "contributor": contributor, "type": "Contribution"}
        if day:
            contribution["date"] = day
        contributions.append(contribution)
    return contributions


@lru_cache(maxsize=1 << 12)
def _submitter(organization: str, name: str) -> tuple[str, bytes]:
    key = f"clinvar.submitter:{organization}"
    return pointer("submitter", key), line_of(key, without_empty({"id": key, "name": name, "type": "Agent"}))


def _write_evidence_line(scv: Submission, target: str, submitted: Record, out: Output) -> str:
    assert scv.term and scv.term.tier
    line = {
        "directionOfEvidenceProvided": "supports",
        "evidenceOutcome": fixed_concept("Outcome", OUTCOMES[scv.term.tier]),
        "extensions": extension_list(submitted),
        "id": scv.key,
        "targetProposition": target,
        "type": "EvidenceLine",
    }
    out.add("evidenceLine", scv.key, without_empty(line))
    return pointer("evidenceLine", scv.key)
