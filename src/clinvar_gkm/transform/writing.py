"""From an archive that has been read to its records and findings."""

from clinvar_gkm.transform.aggregates import Trees
from clinvar_gkm.transform.archive import Archive
from clinvar_gkm.transform.lookups import Lookups
from clinvar_gkm.transform.membership import settle_membership
from clinvar_gkm.transform.oracle import compare_with_clinvar
from clinvar_gkm.transform.scv import Evidence, write_scv
from clinvar_gkm.transform.submission import NO_KIND
from clinvar_gkm.transform.tree_forms import write_trees
from clinvar_gkm.transform.variation import Subject, write_variation


def write_archive(archive: Archive, lookups: Lookups) -> None:
    vcv, conditions, out = archive.accession, archive.conditions, archive.out
    clinvar_says = {
        "clinvarClassifications": archive.classifications,
        "clinvarRcvClassifications": [item for rcv in archive.rcvs for item in rcv.classifications],
        "clinvarReplaces": archive.replaced,
    }
    subject = write_variation(archive.variation, archive.submissions, clinvar_says, lookups, out)
    evidence = _write_scvs(archive, subject, lookups)
    ours = write_trees(Trees("vcv", vcv, archive.version, subject.pointer, conditions, out), evidence[vcv])
    compare_with_clinvar(vcv, ours, archive.classifications, out)
    for rcv in archive.rcvs:
        trees = Trees("rcv", rcv.accession, rcv.version, subject.pointer, conditions, out)
        ours = write_trees(trees, evidence[rcv.accession])
        compare_with_clinvar(rcv.accession, ours, rcv.classifications, out)


def _write_scvs(archive: Archive, subject: Subject, lookups: Lookups) -> dict[str, list[Evidence]]:
    """Returns the SCVs that the VCV and each RCV aggregate, by accession."""
    memberships = settle_membership(archive.submissions, archive.rcvs, lookups, archive.out)
    evidence: dict[str, list[Evidence]] = {archive.accession: []}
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
