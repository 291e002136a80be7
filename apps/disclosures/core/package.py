"""A recipient's package: a zip of the notes, a data sheet, a manifest and checksums, written in bounded memory."""

import hashlib
import json
import os
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from apps.base.core.outputs import atomic_file
from apps.corpora.core.notes import Note
from apps.disclosures.core.datasheet import Sheet
from apps.formats.core.writing import WRITERS, write_notes

PACKAGE_VERSION = 1
DATA_SHEET, MANIFEST, CHECKSUMS = "DATASHEET.txt", "manifest.json", "SHA256SUMS"

_CHUNK = 2**20


def place_of_notes(format: str) -> str:
    return "notes/" if WRITERS[format].is_folder else f"notes{WRITERS[format].suffix}"


def write_package(notes: Iterable[Note], format: str, sheet: Sheet, path: Path) -> list[str]:
    """Returns a sentence for each kind of thing that the format could not hold."""
    with atomic_file(path) as staged, tempfile.TemporaryDirectory(dir=staged.parent) as temporary:
        folder, sums = Path(temporary, "package"), Path(temporary, CHECKSUMS)
        folder.mkdir()
        losses = write_notes(notes, format, folder / sheet.place)
        (folder / DATA_SHEET).write_bytes(replace(sheet, losses=losses).text().encode(errors="replace"))
        (folder / MANIFEST).write_bytes(json.dumps(_manifest(sheet, format), indent=2, default=str).encode() + b"\n")
        with zipfile.ZipFile(staged, "w") as archive:
            with sums.open("w", encoding="utf-8", newline="\n") as listing:
                for name in _names(folder):
                    listing.write(f"{_add(archive, folder / name, name)}  {name}\n")
            _add(archive, sums, CHECKSUMS)
    return losses


def _manifest(sheet: Sheet, format: str) -> dict[str, Any]:
    notes = {"path": sheet.place, "format": format, "count": sheet.notes}
    manifest = {"format": "clinsynth-package", "version": PACKAGE_VERSION, "copy": sheet.copy, "made": sheet.made}
    manifest |= {"origin": "released" if sheet.policy else "synthetic", "notes": notes, "terms": asdict(sheet.terms)}
    if sheet.policy:
        actions = sheet.policy.as_dict()["actions"]
        manifest["release"] = {"delivery": sheet.delivery, "version": sheet.version, "actions": actions}
    return manifest


def _names(folder: Path) -> Iterator[str]:
    """In order of name, so that the zip tells nothing about the order of the input."""
    for root, folders, files in os.walk(folder):
        folders.sort()
        yield from (Path(root, name).relative_to(folder).as_posix() for name in sorted(files))


def _add(archive: zipfile.ZipFile, source: Path, name: str) -> str:
    info, digest = zipfile.ZipInfo(name), hashlib.sha256()
    info.compress_type, info.external_attr = zipfile.ZIP_DEFLATED, 0o100600 << 16
    info.file_size = source.stat().st_size
    with source.open("rb") as file, archive.open(info, "w") as member:
        while chunk := file.read(_CHUNK):
            digest.update(chunk)
            member.write(chunk)
    return digest.hexdigest()
