"""A file that is one note."""

import posixpath
import re
from collections.abc import Iterator

from apps.formats.core.context import Context, Draft, NothingToReadError
from apps.formats.core.markup import without_markup
from apps.formats.core.sources import Source


def read(source: Source, context: Context) -> Iterator[Draft]:
    with context.decoded(source) as decoded:
        text = decoded.whole(context.limits.record_size if context.format == "markup" else context.limits.note_bytes)
    if context.format == "markup":
        text, context.format = without_markup(text, context, source, certain=True), "text"
    if not text.strip():
        raise NothingToReadError("the file is empty", source.name)
    yield Draft(text, context.files.note_id(source), file_patient(source, context))


def file_patient(source: Source, context: Context) -> str | None:
    if context.options.patient_from == "folder":
        return posixpath.basename(posixpath.dirname(source.name)) or None
    if context.options.patient_from == "name":
        return re.split(r"[-_ ]", source.stem)[0]
    return None
