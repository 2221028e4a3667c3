import shlex
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from clinvar_gkm.cli.app import RELEASES, app
from clinvar_gkm.cli.summary import print_release
from clinvar_gkm.cli.terminal import Console, running_flows
from clinvar_gkm.errors import ClinvarGkmError

if TYPE_CHECKING:
    from clinvar_gkm.questions.changes import NetChange
    from clinvar_gkm.staging.folder import StagedRelease

_MARKER = ".clinvar-gkm-demo"
_MADE_ANEW = ("xml", "store", "staging", "snapshots")


class _Brief(Console):
    def step(self, text: str) -> None:
        if text.startswith(" "):
            return
        super().step(text.partition(" in ")[0])

    def result(self, text: str) -> None:
        """The demo ends with where the files are."""

    def release(self, staged: "StagedRelease", more_seconds: dict[str, float]) -> None:
        if staged.manifest.baseline_release:
            print()
            print_release(staged, more_seconds)


@app.command(rich_help_panel=RELEASES)
def demo(
    folder: Annotated[
        Path, typer.Argument(help="Where to put it. An earlier demo there is replaced.")
    ] = Path("clinvar-gkm-demo"),
) -> None:
    """Run two weekly releases of made-up records, offline, and show what changed."""
    from filelock import FileLock

    from clinvar_gkm.flows.server import isolate
    from clinvar_gkm.sample.weeks import write_weeks

    _claim(folder)
    with FileLock(folder / f"{_MARKER}.lock"):
        for name in _MADE_ANEW:
            shutil.rmtree(folder / name, ignore_errors=True)
        # No configured server, webhook or dataset may hear of made-up records.
        isolate(folder.absolute() / "prefect")
        print(f"Two weekly releases of made-up records, in {folder}", flush=True)
        with running_flows(_Brief()):
            from clinvar_gkm.flows.release import weekly_release

            for xml in write_weeks(folder / "xml"):
                weekly_release(
                    str(folder / "store"),
                    skip_approval=True,
                    files={"vcv": xml},
                    staging=folder / "staging",
                    snapshots=str(folder / "snapshots"),
                )
        _print_changes(folder / "store")


def _claim(folder: Path) -> None:
    if folder.exists() and not (folder / _MARKER).exists() and (folder.is_file() or any(folder.iterdir())):
        raise ClinvarGkmError(
            f"{folder} holds other files. Name a new or empty folder: clinvar-gkm demo FOLDER"
        )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).touch()


def _print_changes(store: Path) -> None:
    from clinvar_gkm.mirror.source import open_source
    from clinvar_gkm.publishing.release import main_files
    from clinvar_gkm.questions.changes import net_changes

    source = open_source(str(store))
    changes = [each for each in net_changes(source, source.period(None)) if each.accession is None]
    print("\nWhat changed")
    for change in changes:
        print(f"  Variation {change.variation_id}, {change.name}, {_in_words(change)}.")
    print("\nFiles")
    for role, file in main_files(source.entry).items():
        print(f"  {role:<16}{store / file.path}")
    print(f"\nNext: clinvar-gkm show {changes[0].variation_id} --from {shlex.quote(str(store))}")


def _in_words(change: "NetChange") -> str:
    from clinvar_gkm.tables.reclassifications import NEW, REMOVED, STARS_CHANGED

    return {
        NEW: f"is new, as {change.after}",
        REMOVED: f"was removed; it had been {change.before}",
        STARS_CHANGED: f"stays {change.after}, from {change.stars_before} to {change.stars_after} stars",
    }.get(change.change, f"was reclassified from {change.before} to {change.after}")
