"""A generator as a folder: a versioned manifest and its parts. Loading one runs no code."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from apps.base.core.errors import InputError
from apps.base.core.manifests import read_sealed, sealed
from apps.base.core.outputs import atomic_folder
from apps.base.core.shapes import require_shape
from apps.synthesis.core.engines import ENGINES
from apps.synthesis.core.generator import Generator
from apps.synthesis.core.labels import check_labels
from apps.synthesis.core.parts import SUFFIX, Part, write_durably
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.statement import Statement

MANIFEST = "clinsynth-generator.json"
FORMAT_VERSION = 1


def save(folder: Path, plan: Plan, statement: Statement, parts: Mapping[str, Part]) -> None:
    with atomic_folder(folder, replaces=MANIFEST) as staged:
        for name, part in parts.items():
            part.write(staged / f"{name}{SUFFIX}")
        manifest = {
            "version": FORMAT_VERSION,
            "engine_version": ENGINES[plan.engine].module.VERSION,
            "plan": plan.as_dict(),
            "statement": statement.as_dict(),
            "parts": {name: _checksum((staged / f"{name}{SUFFIX}").read_bytes()) for name in parts},
        }
        write_durably(staged / MANIFEST, (json.dumps(sealed(manifest), indent=1, ensure_ascii=False) + "\n").encode())


def load(folder: Path) -> Generator:
    """Quick, and free of torch: a language model is loaded when it is first used."""
    if not (folder / MANIFEST).is_file():
        raise InputError(f"is not a generator: a generator is a folder that holds {MANIFEST}", folder)
    manifest = read_sealed(folder / MANIFEST, FORMAT_VERSION, "copy the whole generator again")
    try:
        engine = ENGINES.get(manifest["plan"]["engine"])
        if engine is None or manifest["engine_version"] > engine.module.VERSION:
            raise InputError("was made by an engine from a newer release of ClinSynth; upgrade", folder)
        parts = {name: _read_part(folder, name, checksum) for name, checksum in manifest["parts"].items()}
        return _checked(Plan.from_dict(manifest["plan"]), Statement.from_dict(manifest["statement"]), parts)
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
        raise InputError("holds a generator that this release of ClinSynth cannot read", folder) from error


def _checked(plan: Plan, statement: Statement, parts: Mapping[str, Part]) -> Generator:
    """A checksum shows damage, but anyone who edits a generator can make a new one."""
    require_shape((statement, plan.label_field), tuple[Statement, str])
    if statement.is_private and not (statement.epsilon and statement.delta):
        raise ValueError("a guarantee has no figures")
    if plan.label_field:
        check_labels(parts["labels"], len(plan.label_values))
    ENGINES[plan.engine].module.check_parts(plan, parts)
    return Generator(plan, statement, parts)


def _read_part(folder: Path, name: str, checksum: str) -> Part:
    path = folder / f"{name}{SUFFIX}"
    if not name.isidentifier() or len(name) > 50 or not path.is_file() or _checksum(path.read_bytes()) != checksum:
        raise InputError("is missing or damaged; copy the whole generator again", path)
    return Part.read(path)


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
