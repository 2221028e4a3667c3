"""The `clinvar-gkm` command. Each module here adds its subcommand to `app`.

Subcommands import the library inside their functions, so that `--help` answers at once.
"""

import importlib
import pkgutil
import signal
import sys

from clinvar_gkm.cli.app import app
from clinvar_gkm.cli.summary import printable
from clinvar_gkm.errors import ClinvarGkmError

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")


def main() -> None:
    # Unwinding on SIGTERM, as on Ctrl-C, stops the workers and removes scratch files.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    try:
        app(prog_name="clinvar-gkm")
    except ClinvarGkmError as error:
        _fail(str(error))
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _fail(f"{place}{error.strerror or error}")


def _fail(message: str) -> None:
    """A message can quote a file or a store, and the terminal must not obey that."""
    sys.exit("Error: " + "\n".join(map(printable, message.split("\n"))))
