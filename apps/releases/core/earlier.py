"""Earlier deliveries, put together again from their files, for a release to keep in step with."""

import json
import pickle
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from apps.base.core.documents import open_text
from apps.base.core.errors import InputError
from apps.corpora.core.notes import Note, Span
from apps.formats.core.reading import read_notes
from apps.formats.core.scratch import scratch
from apps.releases.core.answer_files import lies_within
from apps.releases.core.continuity import Delivered
from apps.releases.core.release import Released, Replacement, derived_note_id
from apps.surrogates.core.keys import Key
from apps.surrogates.core.patient import Doubt
from apps.surrogates.core.spelling import spliced


@dataclass(frozen=True, slots=True)
class EarlierNote(Note):
    """An original that has left already. It travels with its patient's new notes, and is not released again."""

    delivered: Delivered | None = None


def earlier_notes(originals: Iterable[Note], release: Path, answer_key: Path, key: Key | None) -> Iterator[EarlierNote]:
    """Each note of the answer key, checked against the other two files and, unless its ids are random, the `key`."""
    with scratch("CREATE TABLE notes (released, id, note, PRIMARY KEY (released, id))") as held:
        for is_released, notes in enumerate((originals, read_notes(release))):
            rows = ((is_released, _stored(note.id), pickle.dumps(note)) for note in notes)
            held.executemany("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", rows)

        def find(note_id: str, *, is_released: bool) -> Note:
            query = "SELECT note FROM notes WHERE released = ? AND id = ?"
            if not (row := held.execute(query, (is_released, _stored(note_id))).fetchone()):
                where = "earlier release" if is_released else "earlier notes"
                raise InputError(f"lists the note {note_id}, which is not in the {where}", answer_key)
            note: Note = pickle.loads(row[0])
            return note

        answers = _answers(answer_key)
        if (first := next(answers, None)) is None:
            raise InputError("lists no note, so there is nothing to keep in step with", answer_key)
        for note_id, released_id, changes in chain([first], answers):
            original = find(note_id, is_released=False)
            released = Released(note_id, find(released_id, is_released=True), changes)
            if not _fits(original, released):
                raise InputError(f"does not fit the text of the earlier note {note_id} or of its release", answer_key)
            if key and released_id != derived_note_id(original, key):
                raise InputError("was made with another key or policy, so nothing can keep in step with it", release)
            if original.patient is None:  # Its own patient, who cannot return.
                continue
            # An answer key has no scores, but it marks the spans for which a low one mattered.
            spans = [Span(c.start, c.end, c.label, 0.0 if c.doubt == Doubt.ORDINARY_WORD else None) for c in changes]
            delivered = Delivered(replace(original, spans=tuple(spans)), released)
            yield EarlierNote(original.id, "", original.patient, delivered=delivered)


def _stored(note_id: str) -> bytes:
    return note_id.encode(errors="surrogatepass")


def _answers(path: Path) -> Iterator[tuple[str, str, tuple[Replacement, ...]]]:
    try:
        with open_text(path) as file:
            for fields in map(json.loads, filter(str.strip, file)):
                changes = tuple(map(Replacement.from_dict, fields["replacements"]))
                offsets = [(one.start, one.end, one.released_start, one.released_end, *one.left) for one in changes]
                if not all(type(offset) is int for own in offsets for offset in own):
                    raise ValueError
                yield str(fields["id"]), str(fields["released_id"]), changes
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", path) from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError("is not an answer key, as --answer-key writes it", path) from None


def _fits(original: Note, released: Released) -> bool:
    text = released.note.text
    if not all(lies_within(each, original.text, text) for each in released.replacements):
        return False
    edits = [(each.start, each.end, text[each.released_start : each.released_end]) for each in released.replacements]
    return spliced(original.text, edits) == text
