"""The `withdraw` flow: remove a superseded line's files for good, and leave a notice."""

import hashlib

from clinvar_gkm.flows.failures import report_crash, reporting_failure
from clinvar_gkm.flows.maintainer import Answer, ask, tell
from clinvar_gkm.tasks.publishing import remove_line
from prefect import flow

from clinvar_gkm.publishing import withdrawable
from clinvar_gkm.publishing.backfill import notice_of, unused_lines
from clinvar_gkm.releasing import preflight
from clinvar_gkm.releasing.opening import snapshots_only_of


@flow(name="withdraw", on_crashed=[report_crash])
def withdraw(line: str, reason: str, store: str | None = None, skip_approval: bool = False) -> bool:
    """Remove every release of a line that a backfill replaced. Returns whether it did.

    Args:
        line: Such as v1/1.2.
        reason: Readers see it in the index.
        store: By default CLINVAR_GKM_STORE.
        skip_approval: Remove the files without asking.
    """
    with reporting_failure() as subject:
        target, reason = preflight.publishable_store(store), notice_of(reason)
        subject.store, index = target.location, withdrawable(target, line)
        dates = f", {index.releases[0].release} to {index.releases[-1].release}" if index.releases else ""
        about = (
            f"{target.url(line)} has {len(index.releases)} release(s){dates}, in {len(index.paths())} files."
        )
        tell(about)
        key = hashlib.sha256(about.encode()).hexdigest()[:32]
        if (
            not skip_approval
            and ask(f"Remove them for good, because: {reason}?", about, key) is not Answer.YES
        ):
            tell("Nothing was removed. To withdraw the line without being asked, add --yes.")
            return False
        # The manifests that name them are about to go.
        snapshots = snapshots_only_of(target, index)
        removed = remove_line(target.location, line, reason)
        tell(f"Withdrew {line}: removed {len(removed)} files, and left the notice in its index.")
        if others := unused_lines(target):
            tell(f"Other lines that may hold the same data, and can be withdrawn too: {', '.join(others)}")
        if snapshots:
            command = f"clinvar-gkm inputs remove {' '.join(snapshots)}"
            tell(f"Its inputs are still in snapshots. To remove them:\n  {command}")
        return True
