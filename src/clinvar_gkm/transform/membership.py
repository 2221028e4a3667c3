"""Which RCV each SCV belongs to. The VCV XML does not say; ClinVar's RCV XML decides where it is given."""

from msgspec import Struct

from clinvar_gkm.contracts.checks import Check
from clinvar_gkm.transform.clinvar_aggregates import Rcv
from clinvar_gkm.transform.inference import infer_membership
from clinvar_gkm.transform.lookups import Lookups
from clinvar_gkm.transform.output import Output
from clinvar_gkm.transform.submission import NO_KIND, Submission

STATED, INFERRED = "stated", "inferred"


class Membership(Struct):
    rcv: Rcv
    source: str


def settle_membership(
    submissions: list[Submission], rcvs: list[Rcv], lookups: Lookups, out: Output
) -> dict[str, Membership]:
    """By SCV accession. An SCV that is left out has a finding."""
    stated: dict[str, Rcv] = {}
    elsewhere: dict[str, str] = {}
    if lookups.stated_rcv:
        by_accession = {rcv.accession: rcv for rcv in rcvs}
        for scv in submissions:
            accession = lookups.stated_rcv(int(scv.accession[3:]))
            if accession in by_accession:
                stated[scv.accession] = by_accession[accession]
            elif accession:
                elsewhere[scv.accession] = f"the RCV XML puts it in {accession}, which this variation lacks"
    classified = [scv for scv in submissions if scv.kind != NO_KIND]
    inferred = infer_membership([scv for scv in classified if scv.accession not in elsewhere], rcvs, stated)
    settled = {accession: Membership(rcv, STATED) for accession, rcv in stated.items()}
    for scv in classified:
        if scv.accession in inferred:
            settled[scv.accession] = Membership(inferred[scv.accession], INFERRED)
        elif scv.accession not in settled:
            evidence = elsewhere.get(scv.accession) or "; ".join(
                each.keys[0].value for each in scv.traits if each.keys
            )
            out.note(
                Check.RCV_MEMBERSHIP_UNSETTLED,
                evidence,
                "in no RCV; its object is as submitted",
                scv.accession,
            )
    return settled
