"""JSON files. Each record's shape tells which tool wrote it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from apps.base.core.errors import InputError
from apps.formats.core.columns import NOTE_ROLES, first_named
from apps.formats.core.context import Context, Draft, NothingToReadError
from apps.formats.core.jsonstream import JsonStream
from apps.formats.core.readers import fhir, json_notes, label_studio, mat, table_notes, uima
from apps.formats.core.sources import Source
from apps.formats.core.tables.table import of_records


def read(source: Source, context: Context) -> Iterator[Draft]:
    with context.decoded(source) as decoded:
        records = JsonStream(decoded.chunks(), source).records()
        first = next(records, None)
        if first is None:
            raise NothingToReadError("the file is empty: it holds no notes", source.name)
        records = chain([first], records)
        if isinstance(first[1], dict) and fhir.is_fhir(first[1]):
            context.format = "fhir"
            yield from fhir.read(records, source, context)
        elif isinstance(first[1], dict) and _has_many_rows_a_note(first[1], context):
            yield from table_notes.drafts(of_records(records, source), source, context)
        else:
            for number, (line, record) in enumerate(records):
                try:
                    yield _draft(record, context, source, line, first=not number)
                except InputError as error:
                    # A file of notes whose first line is broken must not pass for a file of something else.
                    foreign = isinstance(error, NothingToReadError) and not _has_notes(islice(records, 20))
                    raise (NothingToReadError if foreign else InputError)(error.cause, source.name, line) from None


def _has_notes(records: Iterator[tuple[int, Any]]) -> bool:
    with suppress(InputError):
        return any(isinstance(record, dict) and first_named(record, NOTE_ROLES["text"]) for _, record in records)
    return True


def _has_many_rows_a_note(record: dict[str, Any], context: Context) -> bool:
    options = context.options
    if options.line_column or options.version_column:
        return True
    return options.line_column is None and "text" not in record and bool(first_named(record, NOTE_ROLES["line"]))


def _draft(record: Any, context: Context, source: Source, line: int, *, first: bool) -> Draft:
    if not isinstance(record, dict):
        raise NothingToReadError('each note must be a JSON object, such as {"text": "..."}')
    if "%FEATURE_STRUCTURES" in record:
        context.format, draft = "uima-json", uima.from_json(record, context, source)
    elif "signal" in record and "text" not in record:
        context.format, draft = "mat-json", mat.draft(record, context, source, first=first)
    elif isinstance(record.get("data"), dict) and "text" not in record:
        context.format, draft = "label-studio", label_studio.draft(record, context, source, line)
    else:
        draft = json_notes.draft(record, context, source, line)
    draft.line = line
    return draft
