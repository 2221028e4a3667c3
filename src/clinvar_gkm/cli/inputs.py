"""`clinvar-gkm inputs`. It calls the library directly: a Prefect run would add only a server's start-up."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from clinvar_gkm.cli.app import RELEASES, app
from clinvar_gkm.errors import ClinvarGkmError

if TYPE_CHECKING:
    from clinvar_gkm.inputs.manifest import Snapshot

inputs = typer.Typer(no_args_is_help=True, help="Take, list and verify input snapshots.")
app.add_typer(inputs, name="inputs", rich_help_panel=RELEASES)

SnapshotsOption = Annotated[
    str | None,
    typer.Option(
        "--snapshots",
        metavar="STORE",
        help="Where snapshots are kept. Keep it apart from the public store.",
        show_default="CLINVAR_GKM_SNAPSHOTS, or ~/.local/share/clinvar-gkm/snapshots",
    ),
]
ConfigOption = Annotated[
    Path | None, typer.Option("--config", help="The steps, as YAML.", show_default="the shipped inputs.yaml")
]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Set a variable of the steps.")
]
WithOption = Annotated[list[str] | None, typer.Option("--with", metavar="STEP", help="Add an optional step.")]
WithoutOption = Annotated[
    list[str] | None, typer.Option("--without", metavar="STEP", help="Leave a step out.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
YesOption = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]


def parse_variables(assignments: list[str] | None) -> dict[str, str]:
    if any("=" not in each for each in assignments or ()):
        raise ClinvarGkmError("--set takes NAME=VALUE.")
    return dict(each.split("=", 1) for each in assignments or ())


@inputs.command()
def take(
    only: Annotated[
        list[str] | None, typer.Argument(metavar="[STEP]...", show_default="every step that is not optional")
    ] = None,
    add: WithOption = None,
    skip: WithoutOption = None,
    variables: SetOption = None,
    config: ConfigOption = None,
    snapshots: SnapshotsOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Find the sources and download nothing.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Fetch inputs into a snapshot, and print its id."""
    from clinvar_gkm.inputs.configuration import Configuration, Selection
    from clinvar_gkm.inputs.snapshots import SnapshotStore
    from clinvar_gkm.inputs.taking import plan, run_jobs

    store, configuration = SnapshotStore(snapshots), Configuration(config, parse_variables(variables))
    jobs = plan(configuration, Selection(only or (), add or (), skip or ()))
    if dry_run:
        _print_rows([{"step": job.name, "origin": job.location.origin} for job in jobs], as_json)
        return
    for job in jobs:
        typer.echo(f"{job.name}: {job.location.origin}", err=True)
    snapshot = run_jobs(jobs, store)
    typer.echo(f"Stored {_size([snapshot])} in {store.location}.", err=True)
    typer.echo(snapshot.model_dump_json(indent=2) if as_json else snapshot.id)


@inputs.command()
def fetch(
    output: Annotated[Path, typer.Option("--output", "-o", help="The XML file to write.")],
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Variation IDs or VCVs.")] = None,
    listed: Annotated[Path | None, typer.Option("--list", help="A list or table of more ids.")] = None,
    variables: SetOption = None,
    config: ConfigOption = None,
    snapshots: SnapshotsOption = None,
) -> None:
    """Get some variations' current records from NCBI, as XML that `build` takes."""
    import shlex
    import shutil

    from clinvar_gkm.files import atomic_output
    from clinvar_gkm.inputs import efetch, taking
    from clinvar_gkm.inputs.configuration import Configuration, Selection
    from clinvar_gkm.inputs.snapshots import SnapshotStore

    wanted = " ".join([*(ids or ()), *map(str, efetch.read_ids(listed) if listed else ())])
    count, store = len(efetch.parse_ids(wanted)), SnapshotStore(snapshots)
    configuration = Configuration(config, parse_variables(variables) | {"ids": wanted})
    with atomic_output(output) as partial:
        snapshot = taking.take(configuration, Selection(only=["efetch"]), store)
        (fetched,) = snapshot.inputs.values()
        shutil.copyfile(store.place(fetched.used, partial.with_name(f"{partial.name}.stored")), partial)
    typer.echo(f"Wrote {count:,} record(s) to {output} (snapshot {snapshot.id}).")
    typer.echo(f"Next: clinvar-gkm build {shlex.quote(str(output))} -o bundle.json.gz")


@inputs.command()
def steps(config: ConfigOption = None, variables: SetOption = None, as_json: JsonOption = False) -> None:
    """Check the steps and list them, offline."""
    from clinvar_gkm.inputs.configuration import Configuration

    rows = [
        {
            "step": name,
            "role": step.role or "",
            "runs": "on request" if step.optional else "by default",
            "description": step.description,
        }
        for name, step in Configuration(config, parse_variables(variables)).steps.items()
    ]
    _print_rows(rows, as_json)


@inputs.command("list")
def list_snapshots(snapshots: SnapshotsOption = None, as_json: JsonOption = False) -> None:
    """List the snapshots, oldest first. With --json, their whole manifests."""
    import json

    from clinvar_gkm.inputs.snapshots import SnapshotStore

    store = SnapshotStore(snapshots)
    found = store.all()
    if as_json:
        typer.echo(json.dumps([snapshot.model_dump(mode="json") for snapshot in found], indent=2))
        return
    _print_snapshots(found)
    typer.echo(f"{len(found)} snapshot(s), {_size(found)}, in {store.location}")


@inputs.command()
def verify(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", show_default="every snapshot")] = None,
    snapshots: SnapshotsOption = None,
) -> None:
    """Read snapshots back, and check each file's size and SHA-256."""
    from clinvar_gkm.inputs.snapshots import SnapshotStore

    store, damaged = SnapshotStore(snapshots), 0
    chosen = [store.get(each) for each in ids] if ids else store.all()
    if not chosen:
        raise ClinvarGkmError(f"{store.location} has no snapshot to verify.")
    for snapshot in chosen:
        faults = store.faults(snapshot)
        damaged += bool(faults)
        typer.echo("\n  ".join([f"{snapshot.id} {'DAMAGED' if faults else 'ok'}", *faults]))
    if damaged:
        raise ClinvarGkmError(f"{damaged} of {len(chosen)} snapshot(s) in {store.location} are damaged.")


@inputs.command()
def remove(
    ids: Annotated[list[str], typer.Argument(metavar="ID...")],
    snapshots: SnapshotsOption = None,
    yes: YesOption = False,
) -> None:
    """Remove snapshots, and the files that only they use."""
    from rich.filesize import decimal

    from clinvar_gkm.inputs.snapshots import SnapshotStore

    store = SnapshotStore(snapshots)
    chosen = [store.get(each) for each in ids]
    _confirm_removal(chosen, yes)
    typer.echo(f"Removed {len(chosen)} snapshot(s) and freed {decimal(store.remove(chosen))}.")
    removed = {file.sha256 for snapshot in chosen for file in snapshot.files()}
    for other in store.all():
        if shared := sorted({file.name for file in other.files() if file.sha256 in removed}):
            typer.echo(f"Kept for snapshot {other.id}: {', '.join(shared)}")


@inputs.command()
def prune(
    keep: Annotated[
        int, typer.Option(min=0, help="How many of the newest to keep, of each set of steps.")
    ] = 4,
    snapshots: SnapshotsOption = None,
    yes: YesOption = False,
) -> None:
    """Free space: remove older snapshots, and what failed downloads left."""
    from rich.filesize import decimal

    from clinvar_gkm.inputs.snapshots import SnapshotStore

    store = SnapshotStore(snapshots)
    if older := store.older(keep):
        _confirm_removal(older, yes)
    typer.echo(f"Removed {len(older)} snapshot(s) and freed {decimal(store.remove(older) + store.sweep())}.")


def _confirm_removal(snapshots: "list[Snapshot]", yes: bool) -> None:
    _print_snapshots(snapshots)
    warning = "Releases made from these snapshots can no longer be rebuilt once they are removed."
    if not yes and not sys.stdin.isatty():
        raise ClinvarGkmError(f"{warning} Nothing was removed: pass --yes to go ahead.")
    if not yes:
        typer.confirm(f"{warning} Remove them?", abort=True)


def _size(snapshots: "list[Snapshot]") -> str:
    from rich.filesize import decimal

    from clinvar_gkm.inputs.manifest import total_size

    return decimal(total_size(snapshots))


def _print_snapshots(snapshots: "list[Snapshot]") -> None:
    rows = [
        {
            "id": snapshot.id,
            "taken (UTC)": f"{snapshot.taken:%Y-%m-%d %H:%M}",
            "size": _size([snapshot]),
            "inputs": ", ".join(each.raw.name for each in snapshot.inputs.values()),
        }
        for snapshot in snapshots
    ]
    _print_rows(rows, as_json=False)


def _print_rows(rows: list[dict[str, str]], as_json: bool) -> None:
    import json

    if as_json:
        typer.echo(json.dumps(rows, indent=2))
    elif rows:
        # Never wrapped or cut to the terminal's width, so that ids and addresses can be copied.
        lines = [list(rows[0]), *(list(row.values()) for row in rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        for line in lines:
            typer.echo("  ".join(map(str.ljust, line, widths)).rstrip())
