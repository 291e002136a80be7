"""A tagger as a folder: a versioned manifest and the engine's own files. Loading one runs no code."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from apps.base.core.errors import InputError
from apps.base.core.manifests import read_sealed, sealed
from apps.base.core.outputs import atomic_folder
from apps.base.core.shapes import require_shape
from apps.corpora.core.kinds import LANGUAGES, Kind
from apps.corpora.core.schemes import Scheme
from apps.formats.core.archives import DAMAGE
from apps.taggers.core.budget import LeakCurve
from apps.taggers.core.defence.tagger import Defended, read_defence
from apps.taggers.core.engines import ENGINES
from apps.taggers.core.protocol import Tagger
from apps.taggers.core.soundness import check_curve

MANIFEST = "clinsynth-model.json"
FORMAT_VERSION = 1
_DEFENDED_CURVE = "defended_curve"


def save(tagger: Tagger, folder: Path) -> None:
    """Write the whole model or nothing. The folder must be new, empty, or hold a model, which is replaced."""
    with atomic_folder(folder, replaces=MANIFEST) as staged:
        tagger.write(staged)
        files = sorted(path for path in staged.rglob("*") if path.is_file())
        curve = tagger.curve.as_dict() if tagger.curve else None
        manifest = {
            "version": FORMAT_VERSION,
            "engine": tagger.engine,
            "engine_version": tagger.version,
            "language": tagger.language,
            "scheme": {"name": tagger.scheme.name, "labels": list(tagger.scheme.kinds.items())},
            # A release that knows no defence must not find a curve that was measured with one. It keeps no budget.
            **({"curve": None, _DEFENDED_CURVE: curve} if isinstance(tagger, Defended) else {"curve": curve}),
            "files": {path.relative_to(staged).as_posix(): _file_checksum(path) for path in files},
        }
        (staged / MANIFEST).write_text(json.dumps(sealed(manifest), indent=1) + "\n", encoding="utf-8")
        for path in (*files, staged / MANIFEST):
            path.chmod(0o600)


def load(folder: Path) -> Tagger:
    manifest = _read_manifest(folder)
    try:
        engine, language = manifest["engine"], manifest["language"]
        if engine not in ENGINES or language not in LANGUAGES:
            raise InputError(f"needs a newer release of ClinSynth, for the engine {engine} in {language}", folder)
        for name, checksum in manifest["files"].items():
            if Path(name).is_absolute() or ".." in Path(name).parts:
                raise InputError("is damaged: it lists a file outside the model", folder / MANIFEST)
            if not os.path.isfile(folder / name):  # noqa: PTH113 - `Path` raises for a name that is too long.
                raise InputError("is missing from the model; copy the whole folder again", folder / name)
            if _file_checksum(folder / name) != checksum:
                raise InputError("is damaged (its checksum differs); copy the model again, or retrain", folder / name)
        scheme = Scheme(manifest["scheme"]["name"], {label: Kind(kind) for label, kind in manifest["scheme"]["labels"]})
        stored_curve = manifest.get(_DEFENDED_CURVE) or manifest["curve"]
        curve = LeakCurve.from_dict(stored_curve) if stored_curve else None
        version = manifest["engine_version"]
        require_shape((scheme, version), tuple[Scheme, int])
        if curve:
            check_curve(curve)
        tagger = ENGINES[engine].module.read(folder, version=version, language=language, scheme=scheme)
        if _DEFENDED_CURVE in manifest:
            tagger = Defended(tagger, read_defence(folder, language, scheme))
    except (*DAMAGE, FileNotFoundError, IsADirectoryError) as error:
        raise InputError("is damaged; copy the model again, or retrain", folder) from error
    except (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError) as error:
        raise InputError("holds a model that this release of ClinSynth cannot read", folder) from error
    tagger.curve = curve
    return tagger


def _read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not folder.exists():
        raise InputError("there is no such model; `clinsynth train` makes one", folder)
    if not path.is_file():
        raise InputError(f"is not a model: a model is a folder that holds {MANIFEST}", folder)
    return read_sealed(path, FORMAT_VERSION, "copy the model again, or retrain")


def _file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
