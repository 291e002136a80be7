"""Notes to a file, a folder or a zip, whole or not at all."""

import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from apps.base.core.outputs import atomic_file, atomic_folder
from apps.corpora.core.notes import Note
from apps.formats.core.names import TITLES, format_named
from apps.formats.core.report import Tally
from apps.formats.core.writers import brat, jsonl
from apps.formats.core.writers.protocol import WriteOptions, Writer

__all__ = ["WRITERS", "WriteOptions", "Writer", "write_notes"]

WRITERS = {
    "jsonl": Writer(TITLES["jsonl"], ".jsonl", jsonl.write),
    "text": Writer(TITLES["text"], ".zip", brat.write_text, True, ("patients", "spans", "metadata")),
    "brat": Writer(TITLES["brat"], ".zip", brat.write, True, ("patients", "metadata", "scores")),
}

_DEFAULTS = WriteOptions()


def write_notes(notes: Iterable[Note], format: str, path: Path, options: WriteOptions = _DEFAULTS) -> list[str]:
    """Returns a sentence for each kind of thing that these notes had and the format could not hold."""
    writer = WRITERS[format_named(format, WRITERS)]
    dropped = Tally()
    notes = _counting_losses(notes, writer, dropped)
    if path.suffix.lower() == ".zip":
        with atomic_file(path) as staged, tempfile.TemporaryDirectory(dir=staged.parent) as folder:
            target = Path(folder) if writer.is_folder else Path(folder, f"notes{writer.suffix}")
            writer.write(notes, target, options, dropped)
            _pack(Path(folder), staged)
    else:
        with atomic_folder(path) if writer.is_folder else atomic_file(path) as staged:
            writer.write(notes, staged, options, dropped)
    return dropped.sentences()


def _counting_losses(notes: Iterable[Note], writer: Writer, dropped: Tally) -> Iterator[Note]:
    for note in notes:
        for what in writer.cannot_hold:
            if what == "spans":
                dropped.add(f"Spans dropped, as the {writer.title} format holds none", count=len(note.spans or ()))
            elif what == "scores":
                scored = sum(span.score is not None for span in note.spans or ())
                dropped.add(f"Scores dropped, as the {writer.title} format holds none", count=scored)
            elif note.meta if what == "metadata" else note.patient is not None:
                dropped.add(
                    f"Notes whose {what.removesuffix('s')} was dropped, as the {writer.title} format holds no {what}"
                )
        yield note


def _pack(folder: Path, target: Path) -> None:
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        # In order of name and with no times, so that the zip tells nothing about the order of the input.
        for name in sorted(os.listdir(folder)):  # noqa: PTH208
            info = zipfile.ZipInfo(name)
            info.compress_type, info.external_attr = zipfile.ZIP_DEFLATED, 0o100600 << 16
            info.file_size = (folder / name).stat().st_size
            with (folder / name).open("rb") as file, archive.open(info, "w") as member:
                shutil.copyfileobj(file, member)
