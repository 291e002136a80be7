"""PhysioNet's deid corpus: many records in one file, and their spans in a `.phrase` file beside it."""

import re
import sqlite3
from collections.abc import Iterator

from apps.base.core.errors import InputError
from apps.formats.core.context import Context, Draft
from apps.formats.core.decoding import Decoded
from apps.formats.core.offsets import ANY_COUNTING, RECOUNTED, Mark, align
from apps.formats.core.scratch import scratch
from apps.formats.core.sources import Source

START = re.compile(r"START_OF_RECORD=([^|\r\n]+)\|{4}([^|\r\n]+)\|{4}(?:([\d/-]{6,10})\|{4})?")
_END = "||||END_OF_RECORD"
_PHRASE = re.compile(r"\s*(\S+)\s+(\S+)\s+(\d{1,12})\s+(\d{1,12})\s+(\S+)(?:[ \t](.*))?\s*")
_SCHEMA = "CREATE TABLE marks (record, start, end, label, quote, line, used); CREATE INDEX by_record ON marks (record);"


def read(source: Source, context: Context) -> Iterator[Draft]:
    phrases = _phrases_of(source, context)
    with scratch(_SCHEMA) as database, context.decoded(source) as decoded:
        if phrases:
            _load(phrases, database, context)
        for header, text, line in _records(decoded, source):
            patient, note, meta = header[1].strip(), header[2].strip(), {"date": header[3]} if header[3] else {}
            spans = None
            if phrases:
                query = "UPDATE marks SET used = 1 WHERE record = ? RETURNING start, end, label, quote, line"
                marks = [Mark(*row) for row in database.execute(query, (f"{patient} {note}",))]
                spans, moved = align(text, marks, ANY_COUNTING, phrases.name)
                if moved:
                    context.notice(RECOUNTED, source, line)
            yield Draft(text, f"{patient}-{note}", patient, spans, meta, line)
        if phrases and (unused := database.execute("SELECT min(line) FROM marks WHERE used IS NULL").fetchone()[0]):
            raise InputError(f"a span is of a record that {source.name} does not have", phrases.name, unused)


def is_by_product(source: Source, context: Context) -> bool:
    """The corpus comes with a scrubbed copy of its records, and with lists of offsets."""
    return source.suffix in (".res", ".deid", ".phi", ".info") and context.files.beside(source, ".text") is not None


def _phrases_of(source: Source, context: Context) -> Source | None:
    """The corpus itself pairs `id.text` with `id-phi.phrase`."""
    files = context.files
    named = files.beside(source, ".phrase") or files.beside(source, ".phrase", f"{source.stem}-phi")
    if named:
        return named
    unclaimed = [
        each
        for each in files.all_beside(source, ".phrase")
        if not any(files.beside(source, source.suffix, stem) for stem in (each.stem, each.stem.removesuffix("-phi")))
    ]
    if len(unclaimed) > 1:
        raise InputError(f"several .phrase files lie beside it; name its own {source.stem}.phrase", source.name)
    return unclaimed[0] if unclaimed else None


def _load(phrases: Source, database: sqlite3.Connection, context: Context) -> None:
    for number, line in enumerate(Decoded(phrases, context.options.encoding).lines(), 1):
        if not line.strip():
            continue
        found = _PHRASE.fullmatch(line.rstrip("\r\n"))
        if not found:
            raise InputError("a line must be PATIENT NOTE START END LABEL TEXT", phrases.name, number)
        patient, note, start, end, label, quote = found.groups()
        row = (f"{patient} {note}", int(start), int(end), label, quote or None, number)
        database.execute("INSERT INTO marks VALUES (?, ?, ?, ?, ?, ?, NULL)", row)


def _records(decoded: Decoded, source: Source) -> Iterator[tuple[re.Match[str], str, int]]:
    header, parts, size, first = None, [""], 0, 0
    for number, line in enumerate(decoded.lines(), 1):
        if started := START.match(line.lstrip()):
            if header:
                break
            header, parts, size, first = started, [], 0, number
            line = line.lstrip()[started.end() :]
            if not line.strip():
                continue
        if header is None:
            if line.strip():
                raise InputError("there is text outside every record", source.name, number)
            continue
        body, ended, _ = line.partition(_END)
        parts.append(body)
        if (size := size + len(body)) > source.limits.note_bytes:
            raise InputError(source.limits.note_too_long, source.name, first)
        if ended:
            yield header, "".join(parts), first
            header = None
    if header:
        raise InputError(f"the record has no {_END}", source.name, first)
