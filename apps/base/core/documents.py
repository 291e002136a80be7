import json
from pathlib import Path
from typing import Any

from apps.base.core.errors import InputError


def read_json(path: Path) -> Any:
    """A small file of settings that a person may have written."""
    try:
        return json.loads(path.read_bytes())
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error.msg}", path, error.lineno) from error
    except UnicodeDecodeError as error:
        raise InputError("not valid JSON: save it as UTF-8", path) from error
