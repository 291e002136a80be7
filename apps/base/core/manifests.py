"""The JSON file that describes a stored folder. It has a version, and a checksum that shows damage and edits."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from apps.base.core.documents import read_json
from apps.base.core.errors import InputError


def sealed(manifest: Mapping[str, Any]) -> dict[str, Any]:
    return {**manifest, "checksum": _checksum(manifest)}


def read_sealed(path: Path, newest_version: int, remedy: str) -> dict[str, Any]:
    """`remedy` tells the user what to do about damage."""
    damaged = InputError(f"is damaged or was edited; {remedy}", path)
    try:
        manifest = read_json(path)
    except InputError as error:
        raise damaged from error
    if not isinstance(manifest, dict) or not isinstance(version := manifest.get("version"), int):
        raise damaged
    if version > newest_version:
        raise InputError(f"was saved by a newer release of ClinSynth (format {version}); upgrade", path.parent)
    if manifest.pop("checksum", None) != _checksum(manifest):
        raise damaged
    return manifest


def _checksum(manifest: Mapping[str, Any]) -> str:
    """Of the content, not the bytes, so that a change of line ends on the way does no harm."""
    return hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()
