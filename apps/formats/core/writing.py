"""Notes to a file, a folder or a zip, whole or not at all."""

import gzip
import os
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from apps.base.core.outputs import atomic_file, atomic_folder
from apps.corpora.core.notes import Note
from apps.formats.core.names import TITLES, format_named
from apps.formats.core.report import Tally
from apps.formats.core.writers import brat, conll, delimited, excel, fhir, i2b2, jsonl, label_studio, mat, parquet
from apps.formats.core.writers.protocol import WriteOptions, Writer

__all__ = ["WRITERS", "WriteOptions", "Writer", "write_notes"]

WRITERS = {
    "jsonl": Writer(TITLES["jsonl"], ".jsonl", jsonl.write),
    "csv": Writer("CSV", ".csv", delimited.write_csv, caveat="Metadata becomes text."),
    "tsv": Writer("TSV", ".tsv", delimited.write_tsv, caveat="Metadata becomes text."),
    "xlsx": Writer("Excel", ".xlsx", excel.write, caveat="A long note continues in further columns."),
    "parquet": Writer("Parquet", ".parquet", parquet.write, caveat="Nested metadata becomes text."),
    "text": Writer("Plain text", ".zip", brat.write_text, True, ("patients", "spans", "metadata")),
    "brat": Writer("brat", ".zip", brat.write, True, ("patients", "metadata", "scores")),
    "i2b2-2014": Writer(
        "i2b2 2014 XML", ".zip", i2b2.write, True, ("metadata", "scores"), "Control characters become spaces."
    ),
    "mat-json": Writer("MAT-JSON", ".zip", mat.write, True, ("scores",)),
    "conll": Writer("CoNLL", ".conll", conll.write, False, ("metadata", "scores"), "Spans cannot overlap."),
    "label-studio": Writer("Label Studio", ".json", label_studio.write),
    "fhir": Writer("FHIR", ".ndjson", fhir.write, False, ("spans",)),
}

_DEFAULTS = WriteOptions()
_HELD: dict[str, tuple[str, Callable[[Note], int]]] = {
    "patients": ("Notes whose patient was", lambda note: note.patient is not None),
    "metadata": ("Notes whose metadata was", lambda note: bool(note.meta)),
    "spans": ("Spans", lambda note: len(note.spans or ())),
    "scores": ("Scores", lambda note: sum(span.score is not None for span in note.spans or ())),
}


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
    elif path.suffix.lower() == ".gz" and not writer.is_folder:
        with atomic_file(path) as staged, tempfile.TemporaryDirectory(dir=staged.parent) as folder:
            unpacked = Path(folder, path.stem)
            writer.write(notes, unpacked, options, dropped)
            with unpacked.open("rb") as file, gzip.GzipFile(staged, "wb", 6, mtime=0) as packed:
                shutil.copyfileobj(file, packed)
    else:
        with atomic_folder(path) if writer.is_folder else atomic_file(path) as staged:
            writer.write(notes, staged, options, dropped)
    return dropped.sentences()


def _counting_losses(notes: Iterable[Note], writer: Writer, dropped: Tally) -> Iterator[Note]:
    for note in notes:
        for what in writer.cannot_hold:
            things, count = _HELD[what]
            dropped.add(f"{writer.title} holds no {what}. {things} dropped", count=count(note))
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
