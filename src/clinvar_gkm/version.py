"""The version of the code, exact enough to tell whether earlier work can be reused."""

import hashlib
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

_PACKAGES = ("clinvar_gkm", "clinvar_gkm.contracts", "clinvar_gkm.deltas")


@cache
def code_version() -> str:
    """The package version and a hash of the library's source, such as `0.1.0+3f9a0c21d4e7`."""
    roots = [Path(str(files(package))) for package in _PACKAGES]
    sources = {path for root in roots for path in root.rglob("*") if path.suffix in (".py", ".tsv", ".sql")}
    # Only a wheel nests these inside the package; leaving them out makes it agree with a checkout.
    nested = [roots[0] / name for name in ("flows", "tasks", "deployments")]
    contents = (path.read_bytes() for path in sources if not any(map(path.is_relative_to, nested)))
    digest = hashlib.sha256(b"".join(sorted(hashlib.sha256(content).digest() for content in contents)))
    return f"{version('clinvar-gkm')}+{digest.hexdigest()[:12]}"
