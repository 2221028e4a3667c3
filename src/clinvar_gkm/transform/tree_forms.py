"""Most accessions have one SCV. Their trees differ only in identifiers, so they are filled in from forms.

A form is the ordinary tree, written once for each classification and review level with blanks for those.
"""

from functools import cache

from clinvar_gkm.transform.aggregates import Trees
from clinvar_gkm.transform.conditions import Condition, Conditions
from clinvar_gkm.transform.lookups import Lookups
from clinvar_gkm.transform.oracle import Reading, readings_of
from clinvar_gkm.transform.output import Collected, Output
from clinvar_gkm.transform.scv import Evidence
from clinvar_gkm.transform.submission import Submission
from clinvar_gkm.vocabulary import Level, Term


def write_trees(trees: Trees, evidence: list[Evidence]) -> dict[str, Reading]:
    """Write an accession's trees, and return what they say."""
    # A tier's label quotes the submitter.
    if len(evidence) != 1 or evidence[0].term.tier:
        return readings_of(trees.write(evidence))
    [only] = evidence
    forms, readings = _forms(trees.section, only.term, only.level)
    blanks = {
        b"accession": trees.accession.encode(),
        b"version": trees.version.encode(),
        b"subject": trees.subject.encode(),
        b"object": only.condition.pointer.encode(),
        b"scv": only.pointer.encode(),
    }
    trees.out.add_filled(forms, blanks)
    return readings


@cache
def _forms(section: str, term: Term, level: Level) -> tuple[list[tuple[str, bytes]], dict[str, Reading]]:
    written = Collected()
    out = Output(written, "", b"", False)
    trees = Trees(section, "%(accession)b", "%(version)b", "%(subject)b", Conditions([], Lookups(), out), out)
    roots = trees.write(
        [Evidence("%(scv)b", term, level, Condition("", "", "%(object)b"), Submission("", "", "", ""))]
    )
    return [(name, line) for name, lines in written.lines.items() for line in lines], readings_of(roots)
