"""The records of a JSON file, one at a time: JSON Lines, values one after another, or a list that may be wrapped."""

import json
import re
from collections.abc import Iterator
from typing import Any

from apps.base.core.errors import InputError
from apps.formats.core.columns import NOTE_ROLES, SURE_TEXT, first_named, plain
from apps.formats.core.decoding import BLOCK
from apps.formats.core.sources import Source

# Keys under which a list of records may stand. `entry` is a FHIR bundle's.
WRAPPERS = frozenset(
    {"entry", "notes", "documents", "records", "rows", "data", "items", "tasks", "results", "patients"}
)

_DECODER = json.JSONDecoder(parse_constant=lambda name: None)  # pandas writes NaN for an empty cell.
_BLANK = re.compile(r"[\s\ufeff\x1a]*")  # Files that were joined keep their byte-order marks.
_OPENS_RECORDS = re.compile(r"\[\s*\{")
_LONGEST_TOKEN = 16


class JsonStream:
    def __init__(self, chunks: Iterator[str], source: Source) -> None:
        self._chunks, self._source = chunks, source
        self._buffer, self._at, self._last_size = "", 0, 0
        self._line, self._counted = 1, 0

    def records(self) -> Iterator[tuple[int, Any]]:
        """Each record with the line on which it starts."""
        while first := self._peek():
            line = self._here()
            if first == "[":
                yield from self._items({})
            elif first == "{":
                yield from self._object(line)
            else:
                yield line, self._value()
            if self._peek() == ",":  # Lines that were cut out of a list.
                self._at += 1

    def _object(self, line: int) -> Iterator[tuple[int, Any]]:
        self._fill(BLOCK)
        record: dict[str, Any] = {}
        try:
            record, end = _DECODER.raw_decode(self._buffer, self._at)
        except json.JSONDecodeError as error:
            if not self._may_go_on(error) or len(self._buffer) - self._at < BLOCK:
                raise self._broken(error) from None
        except (RecursionError, ValueError):
            pass
        else:
            if not _wrapped(record):
                self._at = end
                yield line, record
                return
        yield from self._members(line, _patient_of(record))

    def _members(self, line: int, patient: dict[str, Any]) -> Iterator[tuple[int, Any]]:
        """Walk an object that is large or may be a wrapper, so that its list is never in memory at once."""
        record: dict[str, Any] = {}
        wrapper, size = False, 0
        for _ in self._elements("}"):
            if self._peek() != '"':
                raise self._fault("a name in double quotes is expected")
            key = self._value()
            if self._peek() != ":":
                raise self._fault("a colon is expected")
            self._at += 1
            self._peek()
            self._fill(BLOCK)
            if key.lower() in WRAPPERS and not _has_text(record) and _OPENS_RECORDS.match(self._buffer, self._at):
                wrapper = True
                patient = patient or _patient_of(record)
                yield from self._items(patient)
            else:
                record[key] = self._value()
                if (size := size + self._last_size + len(key) + 64) > self._source.limits.record_size:
                    raise InputError(self._source.limits.note_too_long, self._source.name, line)
        if not wrapper:
            yield line, record
        elif _patient_of(record) != patient or _has_text(record):
            raise InputError(
                "a patient's id, or a text, must come before a long list of records", self._source.name, line
            )

    def _items(self, patient: dict[str, Any]) -> Iterator[tuple[int, Any]]:
        for _ in self._elements("]"):
            self._peek()
            line, item = self._here(), self._value()
            inner = _wrapped(item) if isinstance(item, dict) else None
            shared = _patient_of(item) if inner else patient
            for each in inner or [item]:
                yield line, {**shared, **each} if shared and isinstance(each, dict) else each

    def _elements(self, closer: str) -> Iterator[None]:
        self._at += 1
        while self._peek() != closer:
            yield
            following = self._peek()
            if following == ",":
                self._at += 1
            elif following != closer:
                raise self._fault("a comma is expected" if following else "the file is cut short")
        self._at += 1

    def _value(self) -> Any:
        limits, wanted = self._source.limits, BLOCK
        while True:
            whole = not self._fill(wanted)
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                if whole or not self._may_go_on(error):
                    raise self._broken(error) from None
            except (RecursionError, ValueError):
                raise self._fault("it is nested too deeply, or a number is too long") from None
            else:
                self._last_size, self._at = end - self._at, end
                return value
            if wanted > limits.record_size:
                raise InputError(limits.note_too_long, self._source.name, self._here())
            wanted = min(4 * wanted, limits.record_size + 1)

    def _may_go_on(self, error: json.JSONDecodeError) -> bool:
        return error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - _LONGEST_TOKEN

    def _peek(self) -> str:
        """The next character that is not blank, or `""` at the end."""
        while self._fill(1):
            blank = _BLANK.match(self._buffer, self._at)
            assert blank
            self._at = blank.end()
            if self._at < len(self._buffer):
                return self._buffer[self._at]
        return ""

    def _fill(self, wanted: int) -> bool:
        """Have `wanted` characters ahead, if the file has them."""
        size = len(self._buffer) - self._at
        if size >= wanted:
            return True
        self._here()
        parts = [self._buffer[self._at :]]
        while size < wanted and (chunk := next(self._chunks, "")):
            parts.append(chunk)
            size += len(chunk)
        self._buffer, self._at, self._counted = "".join(parts), 0, 0
        return size >= wanted

    def _here(self) -> int:
        self._line += self._buffer.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def _broken(self, error: json.JSONDecodeError) -> InputError:
        # A record on one line that lacks its end is only noticed on a later line, which is not at fault.
        line_end = self._buffer.find("\n", self._at)
        lacks_its_end = self._buffer[line_end : error.pos].isspace() or (
            self._source.suffix in (".jsonl", ".ndjson") and self._buffer.startswith("\n{", line_end)
        )
        if not (0 <= line_end < error.pos and lacks_its_end and line_end - self._at > 2):
            self._at = error.pos
        cause = (
            "a string has a raw line end or control character, or no closing quote"
            if "control" in error.msg
            else error.msg
        )
        return self._fault(cause[0].lower() + cause[1:].removesuffix(" starting at").removesuffix(" at"))

    def _fault(self, cause: str) -> InputError:
        return InputError(f"not valid JSON: {cause}", self._source.name, self._here())


def _wrapped(record: dict[str, Any]) -> list[Any] | None:
    """The records within this one, if it is no note itself."""
    if "text" in record:
        return None
    lists = (value for key, value in record.items() if key.lower() in WRAPPERS and value and isinstance(value, list))
    inner = [each for value in lists if isinstance(value[0], dict) for each in value]
    return None if not inner or _has_text(record) else inner


def _has_text(record: dict[str, Any]) -> bool:
    return any(plain(key) in SURE_TEXT and isinstance(value, str) for key, value in record.items())


def _patient_of(wrapper: dict[str, Any]) -> dict[str, Any]:
    """Notes may be listed under their patient."""
    key = first_named(wrapper, NOTE_ROLES["patient"])
    return {key: wrapper[key]} if key and isinstance(wrapper[key], str | int) else {}
