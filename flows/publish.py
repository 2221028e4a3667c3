"""The `publish` flow: approval, upload, commit, and telling the consumers."""

import shlex
import time
from pathlib import Path

from clinvar_gkm.contracts import registry
from clinvar_gkm.contracts.gate_report import GateReport
from clinvar_gkm.flows.failures import report_crash, reporting_failure
from clinvar_gkm.flows.maintainer import Answer, ask, step, tell, terminal
from clinvar_gkm.tasks.bigquery import load_bigquery
from clinvar_gkm.tasks.events import announce
from clinvar_gkm.tasks.publishing import finish_upkeep, upload_and_commit
from prefect import flow
from prefect.artifacts import create_markdown_artifact

from clinvar_gkm.publishing import check_publishable, head_of
from clinvar_gkm.releasing import preflight
from clinvar_gkm.releasing.area import discard, held
from clinvar_gkm.releasing.opening import open_staged
from clinvar_gkm.staging.folder import StagedRelease
from clinvar_gkm.staging.report import markdown_summary
from clinvar_gkm.store.base import Store


@flow(name="publish", on_crashed=[report_crash])
def publish(folder: Path, store: str | None = None, skip_approval: bool = False) -> bool:
    """Publish a staged release once a maintainer approves. Returns whether the store now has it.

    Args:
        folder: The staged release.
        store: Where to publish. By default CLINVAR_GKM_STORE.
        skip_approval: Publish whatever passed the gate, without asking.
    """
    with reporting_failure() as subject:
        target, folder = preflight.publishable_store(store), folder.expanduser().absolute()
        subject.store = target.location
        announce(target.location)
        with held(folder, step):
            staged = open_staged(folder, target)
            if staged is None:
                tell(f"{folder.name} is already published in {target.location}. Nothing changed.")
                catch_up(target)
                return True
            subject.release = staged.manifest.release
            asks = not check_publishable(staged.manifest, target) and not skip_approval
            if asks and not _is_approved(staged, target):
                return False
            _commit(staged, target, summarize=not asks)
        announce(target.location)
        load_bigquery(target.location)
        return True


def catch_up(store: Store) -> None:
    """Finish what follows a commit, in case the run that made it was cut short."""
    head = head_of(store)
    if head.newest:
        finish_upkeep(store.location, head.line)
        load_bigquery(store.location)


def _is_approved(staged: StagedRelease, store: Store) -> bool:
    manifest, page = staged.manifest, staged.path(registry.REPORT_PAGE)
    # Nobody is asked about files that would then be refused.
    files = staged.passed_files()
    summary = markdown_summary(staged, GateReport.read(staged.path(registry.GATE_REPORT)))
    create_markdown_artifact(summary, "release-report", f"Release {manifest.release}")
    if shown := terminal.get():
        shown.release(staged, {})
    tell(f"It passed the gate. The report is {page}")
    answer = ask(
        f"Publish release {manifest.release} to {store.location}?",
        f"{summary}\nThe whole report is `{page}`",
        files[registry.RELEASE_MANIFEST.path(manifest.release)].sha256[:32],
    )
    if answer is not Answer.YES:
        command = shlex.join(["clinvar-gkm", "publish", str(staged.folder), "--to", store.location, "--yes"])
        state = "awaits approval" if answer is Answer.NOBODY else "was declined"
        tell(f"Release {manifest.release} {state}, and is not published. To publish it:\n  {command}")
    return answer is Answer.YES


def _commit(staged: StagedRelease, store: Store, summarize: bool) -> None:
    release, started = staged.manifest.release, time.monotonic()
    step(f"Publishing release {release}")
    publication = upload_and_commit(staged, store.location)
    if summarize and (shown := terminal.get()):
        shown.release(staged, {"publish": time.monotonic() - started})
    heading = (
        f"Published release {release} to {store.location}"
        if publication.published
        else f"Release {release} is already published in {store.location}. Nothing changed."
    )
    tell("\n".join([heading, *(f"  {role:<16}{url}" for role, url in publication.locations.items())]))
    discard(staged.folder)
