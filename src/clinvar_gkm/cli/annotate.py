from typing import Annotated

import typer

AssemblyOption = Annotated[
    str | None,
    typer.Option(metavar="GRCh38|GRCh37", help="The assembly, where a VCF's header does not tell it."),
]
