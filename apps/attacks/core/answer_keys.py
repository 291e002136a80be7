"""Joining a release's file to its originals, through the answer key that `deidentify` wrote."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from apps.base.core.documents import open_text
from apps.base.core.errors import InputError
from apps.corpora.core.kinds import Kind
from apps.corpora.core.notes import Note
from apps.corpora.core.schemes import Scheme
from apps.releases.core.answer_files import lies_within
from apps.releases.core.release import Replacement
from apps.surrogates.core.patient import Doubt

_OFFSETS = ("start", "end", "released_start", "released_end")


@dataclass(frozen=True, slots=True)
class Joined:
    """`original` is `None` where the originals lack the note."""

    released: Note
    original_id: str
    original: Note | None
    replacements: tuple[Replacement, ...]


def join(release: Iterable[Note], originals: Iterable[Note], key: Path, scheme: Scheme) -> list[Joined]:
    """In the release's order. A key of another release, or of other originals, is refused."""
    sources, lines, joined = {note.id: note for note in originals}, dict(_lines(key)), []
    for note in release:
        if note.id not in lines:
            raise InputError(f"has no line for the released note {note.id}; is it this release's answer key?", key)
        number, line = lines[note.id]
        original = sources.get(line["id"])
        replacements = _replacements(line["replacements"], original.text, note.text, scheme) if original else ()
        if replacements is None:
            cause = (
                f"does not lead from the note {line['id']} to its released text; one of the three files is another's"
            )
            raise InputError(cause, key, number)
        joined.append(Joined(note, line["id"], original, replacements))
    return joined


def _lines(key: Path) -> Iterator[tuple[str, tuple[int, dict[str, Any]]]]:
    with open_text(key) as file:
        for number, text in enumerate(file, 1):
            if not text.strip():
                continue
            try:
                line = json.loads(text)
            except (ValueError, RecursionError):
                line = None
            if not _is_line(line):
                raise InputError("is not a line of an answer key, as deidentify --answer-key writes it", key, number)
            yield line["released_id"], (number, line)


def _is_line(line: Any) -> bool:
    def is_replacement(one: Any) -> bool:
        if not isinstance(one, dict) or not isinstance(stayed := one.get("left", [0, 0]), list) or len(stayed) != 2:
            return False
        numbers = [*map(one.get, _OFFSETS), *stayed]
        return isinstance(one.get("label"), str) and all(type(number) is int for number in numbers)

    return (
        isinstance(line, dict)
        and all(isinstance(line.get(name), str) for name in ("id", "released_id"))
        and isinstance(line.get("replacements"), list)
        and all(map(is_replacement, line["replacements"]))
    )


def _replacements(
    listed: Iterable[Mapping[str, Any]], original: str, released: str, scheme: Scheme
) -> tuple[Replacement, ...] | None:
    """`None` unless all that lies between the replacements is the same in both texts."""
    found, left, right = [], 0, 0
    for one in sorted(listed, key=lambda one: one["start"]):
        start, end, new_start, new_end = (one[name] for name in _OFFSETS)
        if start < left or new_start < right or original[left:start] != released[right:new_start]:
            return None
        kind = Kind(one["kind"]) if one.get("kind") in list(Kind) else scheme.kind_of(one["label"])
        kept = original[start:end] == released[new_start:new_end]
        doubt = Doubt(one["doubt"]) if one.get("doubt") in list(Doubt) else None
        stayed = one.get("left", [0, 0])
        found.append(Replacement(start, end, one["label"], kind, new_start, new_end, "", kept, doubt, tuple(stayed)))
        if not lies_within(found[-1], original, released):
            return None
        left, right = end, new_end
    return tuple(found) if original[left:] == released[right:] else None
