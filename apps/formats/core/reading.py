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
from apps.formats.core.detection import detect, fits
from apps.formats.core.limits import Limits
from apps.formats.core.listing import list_files
from apps.formats.core.names import TITLES, format_named
from apps.formats.core.options import ReadOptions
from apps.formats.core.readers import brat, conll, i2b2, json_files, physionet, table_notes, text, uima
from apps.formats.core.readers.json_notes import SEVERAL_ANNOTATORS
from apps.formats.core.report import ReadReport, Tally
from apps.formats.core.sources import PAPERWORK, Source
from apps.formats.core.tables.opening import OPENERS

__all__ = ["READERS", "TITLES", "Limits", "Preview", "ReadOptions", "ReadReport", "preview", "read_notes"]

READERS: dict[str, Callable[[Source, Context], Iterator[Draft]]] = {
    **dict.fromkeys(("jsonl", "doccano", "prodigy", "label-studio", "mat-json", "uima-json", "fhir"), json_files.read),
    **dict.fromkeys(OPENERS, table_notes.read),
    "text": text.read,
    "markup": text.read,
    "brat": brat.read,
    "i2b2-2006": i2b2.read_2006,
    "i2b2-2014": i2b2.read_2014,
    "physionet": physionet.read,
    "conll": conll.read,
    "uima-xmi": uima.read_xmi,
}

_DEFAULTS = ReadOptions()
_SKIPPED = "Files that hold no notes, skipped"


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
    with list_files(path, options.name, limits) as files, report.being_filled():
        context = Context(options, limits, report, files, progress, sampling, may_guess=files.is_one_file)
        with checking(context) as checker:
            for source, draft in _drafts(context, forced):
                if note := checker.note(draft, source.name):
                    yield note


def _drafts(context: Context, forced: str | None) -> Iterator[tuple[Source, Draft]]:
    files, report = context.files, context.report
    known = table_notes.header_names(context.options)
    refusal: NothingToReadError | None = None
    for source in files:
        done = context.done
        try:
            if files.is_one_file or _may_hold_notes(source, context, forced):
                context.format = forced or detect(source, context, known)
                yield from _file_drafts(source, context)
        except NothingToReadError as error:
            refusal = refusal or error
            report.tally.add(_SKIPPED, f"{source.name}: {error.cause.partition(';')[0]}")
        context.done = done + source.size
        context.advance()
    if report.formats:
        return
    if report.columns and not context.may_guess:  # No table had a text column by name, so they are no side tables.
        context.may_guess, context.done, report.tally = True, 0, Tally()
        yield from _drafts(context, forced)
        return
    raise refusal or InputError("is empty: it holds no notes", files.name or "the input")


def _may_hold_notes(source: Source, context: Context, forced: str | None) -> bool:
    files = context.files
    if source.suffix == ".phrase" or (source.suffix == ".ann" and files.beside(source, ".txt")):
        return False
    if source.suffix == ".conf":  # brat's own.
        return False
    if uima.is_superseded(source, context):
        context.report.tally.add("Other copies of documents in an INCEpTION project, skipped")
        return False
    paperwork = PAPERWORK.fullmatch(posixpath.basename(source.path)) and not files.beside(source, ".ann")
    if paperwork or physionet.is_by_product(source, context) or (forced and not fits(source, forced)):
        context.notice(_SKIPPED, source)
        return False
    return True


def _file_drafts(source: Source, context: Context) -> Iterator[tuple[Source, Draft]]:
    found = False
    try:
        for draft in _annotators_joined(READERS[context.format](source, context), source, context):
            if not found:
                context.report.formats[context.format] += 1
                found = True
            yield source, draft
    except NothingToReadError as error:
        if found:
            raise InputError(error.cause, error.file, error.line) from None
        raise


def _annotators_joined(drafts: Iterator[Draft], source: Source, context: Context) -> Iterator[Draft]:
    held = None
    for draft in drafts:
        if held and draft.id and (draft.id, draft.text) == (held.id, held.text):
            if held.spans is not None and draft.spans is not None and set(held.spans) != set(draft.spans):
                context.notice(SEVERAL_ANNOTATORS, source, draft.line)
            if draft.spans is not None:
                held.spans = list({*(held.spans or ()), *draft.spans})
            continue
        if held:
            yield held
        held = draft if draft.has_other_annotators else None
        if not held:
            yield draft
    if held:
        yield held
