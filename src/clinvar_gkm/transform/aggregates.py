"""The VCV and RCV statement trees, recomputed from the SCVs.

An accession has a tree for each type of proposition. The root cites a statement for each review level,
which cites its SCVs; for clinical impact, a statement for each tier stands between the two.
"""

from collections.abc import Callable
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from clinvar_gkm.bundle.records import pointer
from clinvar_gkm.transform.concepts import fixed_concept
from clinvar_gkm.transform.conditions import Condition, Conditions
from clinvar_gkm.transform.output import Output
from clinvar_gkm.transform.propositions import write_proposition
from clinvar_gkm.transform.scv import Evidence
from clinvar_gkm.transform.verdicts import Verdict, statement_members, trait_names, verdict_of

_CONTRIBUTING = ".contributing", "supports", fixed_concept("Strength", "Contributing")
_NON_CONTRIBUTING = ".non-contributing", "neutral", fixed_concept("Strength", "Non-contributing")
_SOMATIC = ("ONCO", "SCI")

Part = TypeVar("Part")


class Node(Struct):
    pointer: str
    verdict: Verdict
    condition: Condition
    # The SCVs of the review level that its verdict rests on.
    evidence: list[Evidence]


class Trees(Struct):
    """Writes the trees of one accession, into the section `vcv` or `rcv`."""

    section: str
    accession: str
    version: str
    subject: str
    conditions: Conditions
    out: Output

    def write(self, evidence: list[Evidence]) -> list[Node]:
        """`evidence` is in accession order. Returns the roots."""
        roots = []
        for group in _grouped(evidence, lambda each: each.term.proposition):
            code = group[0].term.proposition
            suffix = f"-{'S' if code in _SOMATIC else 'G'}-{code}"
            by_level = _grouped(group, lambda each: each.level.precedence)
            levels = [self._level(code, suffix, each) for each in by_level]
            roots.append(self._parent(code, suffix, levels, levels[0].verdict))
        return roots

    def _level(self, code: str, root: str, group: list[Evidence]) -> Node:
        suffix = f"{root}-{group[0].level.code}"
        if code != "SCI":
            return self._leaf(code, suffix, group)
        by_tier = _grouped(group, lambda each: each.term.order)
        tiers = [self._leaf(code, f"{suffix}-{each[0].term.tier}", each) for each in by_tier]
        label = tiers[0].verdict.label
        if others := trait_names(group) - trait_names(by_tier[0]):
            label += f"\n+lower levels of evidence for {len(others)} other tumor types"
        verdict = replace(tiers[0].verdict, label=label, review_status=None)
        return replace(self._parent(code, suffix, tiers, verdict), evidence=group)

    def _leaf(self, code: str, suffix: str, group: list[Evidence]) -> Node:
        shown = verdict = verdict_of(group, self.section == "vcv")
        if len(group) == 1:
            term, condition = group[0].term, group[0].condition
            if verdict.term is not term:
                shown = replace(verdict, direction=term.direction, strength=term.strength)
        else:
            condition = self.conditions.any_of([each.condition for each in group])
        cited = [each.pointer for each in group]
        return Node(self._statement(code, suffix, shown, condition, cited, []), verdict, condition, group)

    def _parent(self, code: str, suffix: str, nodes: list[Node], verdict: Verdict) -> Node:
        best, rest = nodes[0], [node.pointer for node in nodes[1:]]
        written = self._statement(code, suffix, verdict, best.condition, [best.pointer], rest)
        return Node(written, verdict, best.condition, best.evidence)

    def _statement(
        self,
        code: str,
        suffix: str,
        verdict: Verdict,
        condition: Condition,
        contributing: list[str],
        others: list[str],
    ) -> str:
        key = f"{self.accession}.{self.version}{suffix}"
        lines = [self._evidence_line(key, _CONTRIBUTING, contributing)]
        if others:
            lines.append(self._evidence_line(key, _NON_CONTRIBUTING, others))
        proposition = write_proposition(
            code, self.accession + suffix, self.subject, condition.pointer, None, self.out
        )
        statement = {
            **statement_members(verdict),
            "hasEvidenceLines": lines,
            "id": key,
            "proposition": proposition,
        }
        self.out.add(self.section, key, statement)
        return pointer(self.section, key)

    def _evidence_line(self, statement: str, role: tuple[str, str, object], items: list[str]) -> str:
        suffix, direction, strength = role
        key = statement + suffix
        line = {
            "directionOfEvidenceProvided": direction,
            "hasEvidenceItems": items,
            "id": key,
            "strengthOfEvidenceProvided": strength,
            "type": "EvidenceLine",
        }
        self.out.add("evidenceLine", key, line)
        return pointer("evidenceLine", key)


def _grouped(evidence: list[Evidence], part_of: Callable[[Evidence], Part]) -> list[list[Evidence]]:
    """Groups in the order of their part, each in the order given."""
    if len(evidence) == 1:
        return [evidence]
    groups: dict[Part, list[Evidence]] = {}
    for each in evidence:
        groups.setdefault(part_of(each), []).append(each)
    return [groups[part] for part in sorted(groups)]  # type: ignore[type-var]
