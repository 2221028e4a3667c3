from importlib.resources import files

from clinvar_gkm.cli.app import BUNDLES, app


@app.command(rich_help_panel=BUNDLES)
def schema() -> None:
    """Print the bundle's JSON Schema, which the GKM Toolkit's load_bundle takes."""
    print((files("clinvar_gkm.contracts") / "bundle.schema.json").read_text(encoding="utf-8"), end="")
