"""A model's folder as a zip, which is how it travels through a browser."""

import json
import re
import shutil
import zipfile
from pathlib import Path

from apps.base.core.errors import InputError
from apps.formats.core.archives import DAMAGE, DAMAGED, Member, members, open_member
from apps.formats.core.limits import MB, Limits
from apps.taggers.core.store import MANIFEST

HOLDS_WORDS = (
    "A model holds words from the notes that it learnt from, names and numbers among them. Keep it as you keep those "
    "notes, and give it only to someone who may read them."
)

_WHOLE = "the zip"
_MOST_FILES = 2000
_LARGEST_MANIFEST = 50 * MB
_PLAIN_PATH = re.compile(r"(?:\w[\w.+-]{0,99}/){0,8}\w[\w.+-]{0,99}", re.ASCII)


def pack(folder: Path, archive: Path) -> None:
    """Unpacked, it is a folder that the command line takes as `--model`."""
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        for path in sorted(folder.rglob("*")):
            if path.is_file():
                packed.write(path, f"{archive.stem}/{path.relative_to(folder).as_posix()}")
        packed.writestr(f"{archive.stem}/CONFIDENTIAL.txt", HOLDS_WORDS + "\n")


def unpack(archive: Path, folder: Path, limits: Limits) -> None:
    """Write the manifest and the files that it lists, and nothing else, to a new folder."""
    index = _index(archive)
    prefix = _prefix(index)
    if index[prefix + MANIFEST].size > _LARGEST_MANIFEST:
        raise InputError("is too large to be a model's", MANIFEST)
    try:
        with open_member(archive, index[prefix + MANIFEST]) as manifest:
            names = [MANIFEST, *_listed(manifest.read())]
        if missing := [name for name in names if prefix + name not in index]:
            raise InputError("is missing from the zip; zip the model's whole folder", missing[0])
        if fault := limits.unpacking_fault(archive.stat().st_size, sum(index[prefix + name].size for name in names)):
            raise InputError(fault, _WHOLE)
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            (folder / name).touch(mode=0o600, exist_ok=False)
            with open_member(archive, index[prefix + name]) as packed, (folder / name).open("wb") as file:
                shutil.copyfileobj(packed, file)
    except (*DAMAGE, FileExistsError, NotADirectoryError) as error:
        raise InputError(DAMAGED, _WHOLE) from error


def _index(archive: Path) -> dict[str, Member]:
    index: dict[str, Member] = {}
    with archive.open("rb") as file:
        if file.read(2) != b"PK":
            raise InputError("This is not a zip file. Zip the model's whole folder, and import that.")
        for count, (name, member) in enumerate(members(file, _WHOLE)):
            if count == _MOST_FILES:
                raise InputError(f"holds more than {_MOST_FILES:,} files, which no model does", _WHOLE)
            index[name] = member
    return index


def _prefix(index: dict[str, Member]) -> str:
    """Where the model lies. Manifests further inside it are those of an ensemble's members."""
    found = sorted((name.removesuffix(MANIFEST) for name in index if name.rpartition("/")[2] == MANIFEST), key=len)
    if not found:
        raise InputError(f"holds no ClinSynth model: a model is a folder with {MANIFEST} in it", _WHOLE)
    if not all(prefix.startswith(found[0]) for prefix in found):
        raise InputError("holds more than one model; import one at a time", _WHOLE)
    return found[0]


def _listed(manifest: bytes) -> list[str]:
    """A manifest with no list of files is left for the model's loader to explain."""
    try:
        names = list(json.loads(manifest)["files"].keys())
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
        return []
    if not all(map(_PLAIN_PATH.fullmatch, names)):
        raise InputError("lists a file that is not a plain name inside the model's folder", MANIFEST)
    return names
