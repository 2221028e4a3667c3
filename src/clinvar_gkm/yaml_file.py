"""YAML that people write: version 1.2, in which `no` and `1:20` are text, and no key may repeat."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from clinvar_gkm.errors import ClinvarGkmError


def read_yaml(path: Path, *, all_text: bool = False) -> Any:
    """With `all_text`, numbers and dates stay as they were typed."""
    try:
        return YAML(typ="base" if all_text else "safe", pure=True).load(path.read_bytes())
    except MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        # What follows would quote values, which may be secret.
        cause = str(error.problem).partition(" with value")[0]
        raise ClinvarGkmError(f"{path}{line}: not valid YAML: {cause}.") from None
    except YAMLError:
        raise ClinvarGkmError(f"{path} is not YAML text. Save it as UTF-8.") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise ClinvarGkmError(f"{path} is not valid YAML: {error}.") from None
