"""Notes from a file, a folder or a zip, in any format."""

import posixpath
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from apps.base.core.errors import InputError
from apps.base.core.progress import Progress, unwatched
from apps.corpora.core.notes import Note
from apps.formats.core.checking import checking
from apps.formats.core.context import Context, Draft, NothingToReadError
from apps.formats.core.detection import detect
from apps.formats.core.limits import Limits
from apps.formats.core.names import TITLES, format_named
from apps.formats.core.options import ReadOptions
from apps.formats.core.readers import brat, json_files, text
from apps.formats.core.report import ReadReport
from apps.formats.core.sources import PAPERWORK, Source, list_files

__all__ = ["READERS", "TITLES", "Limits", "Preview", "ReadOptions", "ReadReport", "preview", "read_notes"]

READERS: dict[str, Callable[[Source, Context], Iterator[Draft]]] = {
    "jsonl": json_files.read,
    "text": text.read,
    "brat": brat.read,
}

_DEFAULTS = ReadOptions()


@dataclass(frozen=True, slots=True)
class Preview:
    """The first notes. If reading failed, `error` says why, and the report holds what was found until then."""

    notes: list[Note]
    report: ReadReport
    error: str | None = None


def read_notes(
    path: Path, options: ReadOptions = _DEFAULTS, report: ReadReport | None = None, progress: Progress = unwatched
) -> Iterator[Note]:
    """Stream checked notes. Bad input raises `InputError`, perhaps after some notes have been given."""
    return _read(path, options, report or ReadReport(), progress, sampling=False)


def preview(path: Path, options: ReadOptions = _DEFAULTS, count: int = 5) -> Preview:
    notes: list[Note] = []
    report = ReadReport()
    try:
        with closing(_read(path, options, report, unwatched, sampling=True)) as stream:
            notes.extend(islice(stream, count))
    except InputError as error:
        return Preview(notes, report, str(error))
    return Preview(notes, report)


def _read(
    path: Path, options: ReadOptions, report: ReadReport, progress: Progress, *, sampling: bool
) -> Generator[Note, None, None]:
    limits = options.limits or Limits()
    forced = format_named(options.format) if options.format else None
    with list_files(path, options.name, limits) as files:
        context = Context(options, limits, report, files, progress, sampling, may_guess=files.is_one_file)
        with checking(context) as checker:
            for source, draft in _drafts(context, forced):
                if note := checker.note(draft, source.name):
                    yield note


def _drafts(context: Context, forced: str | None) -> Iterator[tuple[Source, Draft]]:
    files, found = context.files, False
    refusal: NothingToReadError | None = None
    for source in files:
        done = context.done
        try:
            for draft in _file_drafts(source, context, forced):
                found = True
                yield source, draft
        except NothingToReadError as error:
            refusal = refusal or error
            context.notice("Files that hold no notes, skipped", source)
        context.done = done + source.size
        context.advance()
    if not found:
        raise refusal or InputError("holds no notes", files.name or "the input")


def _file_drafts(source: Source, context: Context, forced: str | None) -> Iterator[Draft]:
    files = context.files
    if not files.is_one_file:
        if source.suffix == ".phrase" or (source.suffix == ".ann" and files.beside(source, ".txt")):
            return
        if PAPERWORK.fullmatch(posixpath.basename(source.path)) and not files.beside(source, ".ann"):
            context.notice("Files that hold no notes, skipped", source)
            return
    context.format = forced or detect(source, context)
    found = False
    try:
        for draft in READERS[context.format](source, context):
            if not found:
                context.report.formats[context.format] += 1
                found = True
            yield draft
    except NothingToReadError as error:
        if found:
            raise InputError(error.cause, error.file, error.line) from None
        raise
