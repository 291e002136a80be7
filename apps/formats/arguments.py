"""The flags that every file command shares: how its input is read, and how its output is written."""

import math
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from apps.base.command import Command
from apps.base.core.errors import InputError
from apps.corpora.core.notes import Note
from apps.formats.core.names import TITLES, format_named
from apps.formats.core.reading import Limits, ReadOptions, ReadReport, read_notes
from apps.formats.core.writing import WRITERS, WriteOptions, write_notes

_COLUMNS = {
    "text": "the note's text",
    "id": "the note's id",
    "patient": "the patient's id",
    "line": "the order of the rows of one note",
    "version": "a note's version, of which the latest is kept",
    "spans": "the spans, as JSON",
}
_LIMITS = {
    "max_note_mb": "the largest note",
    "max_upload_mb": "the largest input",
    "max_unpacked_mb": "the most that archives may unpack to",
}
_SAME = "same"


def add_input_arguments(parser: ArgumentParser) -> None:
    """The command adds its own INPUT."""
    add = parser.add_argument_group("reading the input (what is not given is found from the content)").add_argument
    add("--format", "--from", dest="input_format", type=_readable, metavar="FORMAT", help=", ".join(TITLES))
    add("--encoding", help="such as utf-8, utf-16 or windows-1252")
    add("--delimiter", type=_delimiter, help="between a table's cells: one character, or tab")
    add("--sheet", help="the name or number of a workbook's sheet")
    for role, content in _COLUMNS.items():
        add(
            f"--{role}-column",
            metavar="NAME",
            help=f"the column with {content}" + ("" if role == "text" else "; '' for none"),
        )
    add("--meta-columns", type=_names, metavar="A,B", help="the columns to keep as metadata (default: all others)")
    add("--map-label", type=_renaming, action="append", metavar="OLD=NEW", help="rename a label; OLD= drops its spans")
    add("--annotator", metavar="ID", help="whose spans to take from Label Studio or doccano")
    add("--patient-from", choices=["folder", "name"], help="a file's patient is its folder, or the start of its name")
    add("--keep-markup", action="store_true", help="leave RTF and HTML bodies as they are")
    add("--repair", action="store_true", help="put U+FFFD for NUL and for halves of characters")
    for limit, what in _LIMITS.items():
        add(
            f"--{limit.replace('_', '-')}",
            type=_size,
            metavar="MB",
            help=f"{what} (default: CLINSYNTH_{limit.upper()})",
        )


def read_options(options: Mapping[str, Any]) -> ReadOptions:
    own = ("format", "label_map", "limits", "name")
    given = {
        each.name: options[each.name] for each in fields(ReadOptions) if each.name in options and each.name not in own
    }
    limits = Limits(**{limit: options[limit] for limit in _LIMITS if options.get(limit)})
    label_map = dict(options.get("map_label") or ())
    return ReadOptions(format=options.get("input_format"), label_map=label_map, limits=limits, **given)


def read_input(
    path: str | Path, options: Mapping[str, Any], command: Command, report: ReadReport | None = None
) -> Iterator[Note]:
    """Stream the notes, then print what reading noticed."""
    report = report or ReadReport()
    yield from read_notes(Path(path), read_options(options), report, command.progress)
    for notice in report.notices:
        command.notice(notice)


def add_output_arguments(parser: ArgumentParser, default: str | None = "jsonl") -> None:
    """Adds `--to` and `--out`. With no default, `--to` is required."""
    add = parser.add_argument_group("writing the output").add_argument
    formats = f"{', '.join(WRITERS)}; or {_SAME}, for the input's format and headers"
    add("--to", type=_writable, default=default, required=not default, metavar="FORMAT", help=formats)
    add("--out", type=Path, required=True, metavar="PATH", help="a file, or a folder for one file a note; or a .zip")
    for role in ("text", "id", "patient"):
        add(f"--out-{role}-column", metavar="NAME", help=f"a table's header for {_COLUMNS[role]} (default: {role})")
    add("--out-columns", type=_names, metavar="A,B", help="a table's columns, in order (default: all)")
    add("--out-delimiter", type=_delimiter, metavar="DELIMITER", help="between a table's cells")


def write_output(
    notes: Iterable[Note], options: Mapping[str, Any], command: Command, source: ReadReport | None = None
) -> None:
    """Write the notes, then print what the format dropped. `--to same` needs the report given to `read_input`."""
    name, shape = options["to"], WriteOptions()
    if name == _SAME:
        rest = iter(notes)
        notes = chain(list(islice(rest, 1)), rest)  # The report is filled in as the first note is read.
        if source is None or source.format not in WRITERS:
            raise InputError(f"the input's format is read but not written; for --to, use one of {', '.join(WRITERS)}")
        name, shape = source.format, WriteOptions.like(source)
    flags = ("text_column", "id_column", "patient_column", "columns", "delimiter")
    shape = replace(shape, **{flag: options[f"out_{flag}"] for flag in flags if options.get(f"out_{flag}") is not None})
    for sentence in write_notes(notes, name, Path(options["out"]), shape):
        command.notice(sentence)


def _readable(value: str, among: Mapping[str, Any] = TITLES) -> str:
    try:
        return format_named(value, among)
    except InputError as error:
        raise ArgumentTypeError(str(error)) from None


def _writable(value: str) -> str:
    return _SAME if value.lower() == _SAME else _readable(value, WRITERS)


def _delimiter(value: str) -> str:
    value = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|"}.get(value.lower(), value)
    if len(value) != 1 or value in '"\r\n':
        raise ArgumentTypeError("must be one character other than a quote, or tab")
    return value


def _names(value: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in value.split(",") if name.strip())


def _renaming(value: str) -> tuple[str, str | None]:
    old, equals, new = value.partition("=")
    if not old or not equals:
        raise ArgumentTypeError("must be OLD=NEW, or OLD= to drop the label's spans")
    return old, new or None


def _size(value: str) -> float:
    try:
        if 0 < float(value) < math.inf:
            return float(value)
    except ValueError:
        pass
    raise ArgumentTypeError("must be a number above 0")
