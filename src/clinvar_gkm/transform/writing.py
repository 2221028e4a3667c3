"""From archives that have been read to their records and findings.

Each step runs over all the archives before the next begins. Its code then stays in the processor's caches.
"""

from clinvar_gkm.transform.aggregates import Trees
from clinvar_gkm.transform.archive import Archive
from clinvar_gkm.transform.lookups import Lookups
from clinvar_gkm.transform.membership import Membership, settle_membership
from clinvar_gkm.transform.oracle import compare_with_clinvar
from clinvar_gkm.transform.scv import Evidence, write_scv
from clinvar_gkm.transform.submission import NO_KIND
from clinvar_gkm.transform.tree_forms import write_trees
from clinvar_gkm.transform.variation import Subject, write_definition, write_variation
from clinvar_gkm.transform.vrs_records import VrsOutcome

# The SCVs that the VCV and each RCV aggregate, by accession.
_Cited = dict[str, list[Evidence]]


def write_archives(archives: list[Archive], lookups: Lookups) -> None:
    outcomes = [write_definition(each.variation, each.submissions, lookups, each.out) for each in archives]
    subjects = [_write_variation(each, vrs, lookups) for each, vrs in zip(archives, outcomes, strict=True)]
    memberships = [settle_membership(each.submissions, each.rcvs, lookups, each.out) for each in archives]
    cited = [*map(_write_scvs, archives, subjects, memberships)]
    for archive, subject, evidence in zip(archives, subjects, cited, strict=True):
        _write_aggregates(archive, subject, evidence)


def _write_variation(archive: Archive, vrs: VrsOutcome, lookups: Lookups) -> Subject:
    clinvar_says = {
        "clinvarClassifications": archive.classifications,
        "clinvarRcvClassifications": [item for rcv in archive.rcvs for item in rcv.classifications],
        "clinvarReplaces": archive.replaced,
    }
    return write_variation(archive.variation, vrs, clinvar_says, lookups, archive.out)


def _write_scvs(archive: Archive, subject: Subject, memberships: dict[str, Membership]) -> _Cited:
    evidence: _Cited = {archive.accession: []}
    for rcv in archive.rcvs:
        evidence[rcv.accession] = []
    for scv in archive.submissions:
        membership = memberships.get(scv.accession)
        if scv.kind != NO_KIND and (
            written := write_scv(scv, subject, membership, archive.conditions, archive.out)
        ):
            evidence[archive.accession].append(written)
            if membership:
                evidence[membership.rcv.accession].append(written)
    return evidence


def _write_aggregates(archive: Archive, subject: Subject, evidence: _Cited) -> None:
    vcv, conditions, out = archive.accession, archive.conditions, archive.out
    ours = write_trees(Trees("vcv", vcv, archive.version, subject.pointer, conditions, out), evidence[vcv])
    compare_with_clinvar(vcv, ours, archive.classifications, out)
    for rcv in archive.rcvs:
        trees = Trees("rcv", rcv.accession, rcv.version, subject.pointer, conditions, out)
        ours = write_trees(trees, evidence[rcv.accession])
        compare_with_clinvar(rcv.accession, ours, rcv.classifications, out)
