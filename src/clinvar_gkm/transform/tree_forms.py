"""Most accessions have one SCV. Their trees differ only in identifiers, so they are filled in from forms.

A form is the ordinary tree, written once for each classification and review level with blanks for those.
"""

import re
from functools import cache
from operator import itemgetter

from clinvar_gkm.transform.aggregates import Trees
from clinvar_gkm.transform.conditions import Condition, Conditions
from clinvar_gkm.transform.lookups import Lookups
from clinvar_gkm.transform.oracle import Reading, readings_of
from clinvar_gkm.transform.output import Collected, Form, Output
from clinvar_gkm.transform.scv import Evidence
from clinvar_gkm.transform.submission import Submission
from clinvar_gkm.vocabulary import Level, Term

# It holds the place of its value in `write_trees`.
_BLANK = re.compile(rb"<(\d)>")


def write_trees(trees: Trees, evidence: list[Evidence]) -> dict[str, Reading]:
    """Write an accession's trees, and return what they say."""
    # A tier's label quotes the submitter.
    if len(evidence) != 1 or evidence[0].term.tier:
        return readings_of(trees.write(evidence))
    [only] = evidence
    forms, readings = _forms(trees.section, only.term, only.level)
    values = trees.accession, trees.version, trees.subject, only.condition.pointer, only.pointer
    trees.out.add_filled(forms, [*map(str.encode, values)])
    return readings


@cache
def _forms(section: str, term: Term, level: Level) -> tuple[list[Form], dict[str, Reading]]:
    accession, version, subject, condition, scv = (f"<{place}>" for place in range(5))
    written = Collected()
    out = Output(written, "", b"", False)
    trees = Trees(section, accession, version, subject, Conditions([], Lookups(), out), out)
    roots = trees.write(
        [Evidence(scv, term, level, Condition("", "", condition), Submission("", "", "", ""))]
    )
    forms = [
        Form(name, _BLANK.sub(b"%b", line.replace(b"%", b"%%")), itemgetter(*map(int, _BLANK.findall(line))))
        for name, lines in written.lines.items()
        for line in lines
    ]
    return forms, readings_of(roots)
