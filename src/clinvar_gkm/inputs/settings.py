"""Where snapshots are kept, and which steps fill them."""

import os
from pathlib import Path

from pydantic import Field, SecretStr

from clinvar_gkm.settings import Settings


def _under_home(variable: str, default: str, name: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default) / "clinvar-gkm" / name


class InputSettings(Settings):
    # Data, not cache: NCBI removes weekly files, so a lost snapshot cannot be taken again.
    snapshots: str = Field(
        default_factory=lambda: str(_under_home("XDG_DATA_HOME", ".local/share", "snapshots"))
    )
    # Holds downloads on their way to a bucket. A folder store has its own place for them.
    downloads: Path = Field(default_factory=lambda: _under_home("XDG_CACHE_HOME", ".cache", "downloads"))
    inputs_file: Path | None = None
    # CLINVAR_GKM_VAR__NCBI sets the variable `ncbi`.
    var: dict[str, str] = Field(default={}, repr=False)
    ncbi_api_key: SecretStr | None = None
