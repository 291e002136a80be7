"""The checks that every note passes, whatever format it came in."""

import math
import re
import sqlite3
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import blake2b
from typing import Any

from apps.base.core.characters import UNSTORABLE, storable
from apps.base.core.errors import InputError
from apps.corpora.core.notes import Note, Span
from apps.formats.core.context import Context, Draft, place
from apps.formats.core.scratch import scratch

LONGEST_ID = 255
LONGEST_LABEL = 100
DECIMAL_IDS = "Patient ids such as 7.0, which is not the patient 7 of another table; export ids as text"
_MOST_LABELS = 10_000
_DEEPEST_META = 32
_SCHEMA = """
CREATE TABLE ids (id PRIMARY KEY, text, rest, place) WITHOUT ROWID;
CREATE TABLE texts (text PRIMARY KEY, count) WITHOUT ROWID;
"""


class Checker:
    def __init__(self, context: Context, database: sqlite3.Connection) -> None:
        self._options, self._limits, self._report = context.options, context.limits, context.report
        self._database = database
        self._folded_map = {old.casefold(): new for old, new in self._options.label_map.items()}
        self._place = ""

    def note(self, draft: Draft, file: str) -> Note | None:
        """The checked note, or `None` for a repeat."""
        self._place = place(draft.file or file, draft.line)
        try:
            return self._checked(draft)
        except InputError as error:
            raise InputError(error.cause, draft.file or file, draft.line) from None

    def _checked(self, draft: Draft) -> Note | None:
        text = self._storable(draft.text)
        encoded = text.encode()
        if len(encoded) > self._limits.note_bytes:
            raise InputError(self._limits.note_too_long)
        digest = blake2b(encoded, digest_size=16).digest()
        patient = self._name(draft.patient, "patient id", LONGEST_ID) if draft.patient else None
        spans = None if draft.spans is None else self._spans(draft, len(text))
        count = "INSERT INTO texts VALUES (?, 1) ON CONFLICT DO UPDATE SET count = count + 1 RETURNING count"
        (nth,) = self._database.execute(count, (digest,)).fetchone()
        note_id = self._name(draft.id, "note id", LONGEST_ID) if draft.id else _made_id(digest, patient, nth)
        if draft.id_may_repeat and self._database.execute("SELECT 1 FROM ids WHERE id = ?", (note_id,)).fetchone():
            note_id = note_id + _made_id(digest, patient, nth).removeprefix("note")
        if self._is_repeat(note_id, digest, hash((patient, spans))):
            return None
        report = self._report
        report.count += 1
        report.annotated += spans is not None
        if nth > 1:
            report.duplicate_texts += 1
            self._notice("Notes with the same text as an earlier note")
        if patient and is_decimal_id(patient):
            self._notice(DECIMAL_IDS)
        if patient is None:
            report.without_patient += 1
            report.tally.add("Notes with no patient, each counted as its own patient")
        return Note(note_id, text, patient, self._mapped(spans), self._meta(draft.meta))

    def _is_repeat(self, note_id: str, digest: bytes, rest: int) -> bool:
        row = (note_id, digest, rest, self._place)
        if self._database.execute("INSERT OR IGNORE INTO ids VALUES (?, ?, ?, ?)", row).rowcount:
            return False
        query = "SELECT text, rest, place FROM ids WHERE id = ?"
        first_digest, first_rest, first_place = self._database.execute(query, (note_id,)).fetchone()
        if first_digest != digest:
            hint = (
                "; if rows are parts of one note, name its line column (--line-column)" if self._report.columns else ""
            )
            raise InputError(f"conflict: the note id {note_id[:60]!r} has a different text at {first_place}{hint}")
        if first_rest == rest:
            self._notice("Repeated notes (same id and text), kept once")
        else:
            self._notice("Repeated notes with other spans or another patient, of which only the first was kept")
        return True

    def _spans(self, draft: Draft, length: int) -> tuple[Span, ...]:
        kept: list[Span] = []
        for span in sorted(draft.spans or ()):
            if span.start >= span.end:
                raise InputError(f"the span [{span.start}, {span.end}) does not end after it starts")
            if span.start < 0 or span.end > length:
                raise InputError(f"the span [{span.start}, {span.end}) lies outside its text of {length} characters")
            if kept and span == kept[-1]:
                self._notice("Repeated spans, kept once")
            else:
                kept.append(span)
        return tuple(kept)

    def _mapped(self, spans: tuple[Span, ...] | None) -> tuple[Span, ...] | None:
        if not spans:
            return spans
        labels, label_map = self._report.labels, self._options.label_map
        for span in spans:
            if span.label not in labels:
                self._check_label(span.label)
            labels[span.label] += 1
        if not label_map:
            return spans
        renamed = (
            (span, label_map.get(span.label, self._folded_map.get(span.label.casefold(), span.label))) for span in spans
        )
        return tuple(sorted({Span(span.start, span.end, label, span.score) for span, label in renamed if label}))

    def _check_label(self, label: str) -> None:
        if not label.strip():
            raise InputError("a span has no label")
        if len(label) > LONGEST_LABEL or UNSTORABLE.search(label):
            raise InputError(f"a label is longer than {LONGEST_LABEL} characters, or holds a broken one")
        if len(self._report.labels) >= _MOST_LABELS:
            raise InputError(f"there are more than {_MOST_LABELS:,} different labels")

    def _name(self, name: str, what: str, longest: int) -> str:
        if len(name) > longest:
            raise InputError(f"a {what} is longer than {longest} characters; is the right column chosen?")
        return self._storable(name)

    def _meta(self, meta: dict[str, Any]) -> dict[str, Any]:
        wanted = self._options.meta_columns
        if wanted is not None:
            folded = {name.casefold() for name in wanted}
            meta = {key: value for key, value in meta.items() if key.casefold() in folded}
        meta = dict(self._plain(meta, 0))
        for key in [key for key in meta if key.lower() == "shift_days" and meta[key] is not None]:
            days = whole_days(meta[key])
            if key != "shift_days":
                del meta[key]
            meta["shift_days"] = days
        return meta

    def _plain(self, value: Any, depth: int) -> Any:
        """The value as JSON can hold it."""
        if isinstance(value, str):
            return self._storable(value)
        if depth > _DEEPEST_META:
            raise InputError("the metadata is nested too deeply")
        if isinstance(value, dict):
            return {self._storable(str(key)): self._plain(each, depth + 1) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self._plain(each, depth + 1) for each in value]
        if isinstance(value, float):
            return value if math.isfinite(value) else None
        return value if value is None or isinstance(value, int) else str(value)

    def _storable(self, text: str) -> str:
        if "\0" not in text and _encodes(text):
            return text
        if self._options.repair:
            self._notice("Values in which NUL or half a character was replaced by U+FFFD")
            return storable(text)
        if not _encodes(text):
            raise InputError("holds half a character (a lone surrogate); mend it, or have it replaced (--repair)")
        if not self._options.allow_nul:
            raise InputError("holds a NUL character, which cannot be stored; mend it, or have it replaced (--repair)")
        return text

    def _notice(self, what: str) -> None:
        self._report.tally.add(what, self._place)


@contextmanager
def checking(context: Context) -> Iterator[Checker]:
    with scratch(_SCHEMA) as database:
        yield Checker(context, database)


def is_decimal_id(patient: str) -> bool:
    """As pandas writes a column of numbers that has a gap. The id stays as it is, since shifts derive from it."""
    return patient.endswith(".0") and patient[:-2].isdecimal()


def whole_days(value: Any) -> int:
    written = unicodedata.normalize("NFKC", str(value)).strip().replace("\u2212", "-")
    # "1.000" is a thousand in much of the world.
    if re.fullmatch(r"[-+]?\d{1,6}([.,]0{0,2}|(\.\d{1,16})?[eE]\+?0{0,2}[0-5])?", written, re.ASCII):
        days = float(written.replace(",", "."))
        if days.is_integer():
            return int(days)
    raise InputError("a date shift (shift_days) must be a whole number of days")


def _encodes(text: str) -> bool:
    try:
        return text.isascii() or bool(text.encode())
    except UnicodeEncodeError:
        return False


def _made_id(digest: bytes, patient: str | None, nth: int) -> str:
    """An id that depends on neither the file's name nor its format, so that a second import finds the same notes."""
    made = blake2b(digest + (patient or "").encode(), digest_size=8).hexdigest()
    return f"note-{made}" if nth == 1 else f"note-{made}-{nth}"
