"""Settling the several versions of a shared record, whatever order they came in."""

from clinvar_gkm.building.runs import RECENCY_MARK
from clinvar_gkm.bundle.records import Record, json_of, key_of, line_of, record_of
from clinvar_gkm.contracts.checks import Check, Finding

_SYNTAX_RANK = {"spdi": 0, "gnomad": 2}
_HGVS_RANK = 1


def settle(section: str, marked_lines: list[bytes], findings: list[Finding]) -> bytes:
    """Alleles unite their expressions. Elsewhere the newest variation's version is kept."""
    versions = sorted(marked.rpartition(RECENCY_MARK)[::-2] for marked in marked_lines)
    newest = versions[-1][1]
    others = {line for _, line in versions} - {newest}
    key = key_of(newest).decode()
    if others and section == "allele":
        return line_of(key, _united([record_of(line) for line in (newest, *others)]))
    check, action = Check.SHARED_RECORD_DIFFERS.label, "replaced by the version in the newest variation"
    findings += (Finding(check, key, json_of(line).decode(), action) for line in others)
    return newest


def _united(alleles: list[Record]) -> Record:
    syntaxes = {each["value"]: each["syntax"] for allele in alleles for each in allele["expressions"]}

    def rank(value: str) -> int:
        return _SYNTAX_RANK.get(syntaxes[value], _HGVS_RANK)

    values = sorted(syntaxes, key=lambda value: (rank(value), syntaxes[value], value))
    name = min(
        (allele["name"] for allele in alleles), key=lambda name: (rank(name) != _HGVS_RANK, rank(name), name)
    )
    return alleles[0] | {"name": name, "expressions": [{"syntax": syntaxes[v], "value": v} for v in values]}
