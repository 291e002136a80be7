"""JSON files. Each record's shape tells which tool wrote it."""

from collections.abc import Iterator

from apps.base.core.errors import InputError
from apps.formats.core.context import Context, Draft
from apps.formats.core.jsonstream import JsonStream
from apps.formats.core.readers import json_notes
from apps.formats.core.sources import Source


def read(source: Source, context: Context) -> Iterator[Draft]:
    with context.decoded(source) as decoded:
        for line, record in JsonStream(decoded.chunks(), source).records():
            if not isinstance(record, dict):
                raise InputError('each note must be a JSON object, such as {"text": "..."}', source.name, line)
            try:
                yield json_notes.draft(record, context, source, line)
            except InputError as error:
                raise type(error)(error.cause, source.name, line) from None
