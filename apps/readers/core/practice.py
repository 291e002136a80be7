"""Practice notes, whose leaks are planted and invented.

Feedback says what is real. On true leaks it would disclose patients, and a clinician's real name could then be looked
for in the study's own notes. So every identifier is first replaced by a stand-in, and the practice releases that.
"""

import random
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import groupby

from apps.corpora.core.notes import Note, Span
from apps.readers.core.candidates import Bench, Replaced, released
from apps.readers.core.keys import Keying
from apps.surrogates.core.policies import DEFAULT_POLICY, Action

PRACTICE_NOTES = 3
_LEAKS_A_NOTE = 2
_LONGEST = 4000


def choose(notes: Sequence[Note], keying: Keying, kinds: Collection[str], seed: int) -> list[Note]:
    """A few notes that are quick to read, and have several of the kinds."""

    def merit(note: Note) -> tuple[bool, bool, int]:
        found = {keying.scheme.kind_of(span.label) for span in note.spans or ()} & set(kinds)
        return bool(found), len(note.text) <= _LONGEST, len(found)

    shuffled = random.Random(seed).sample(notes, len(notes))
    return sorted(shuffled, key=merit, reverse=True)[:PRACTICE_NOTES]


def practice_notes(notes: Sequence[Note], keying: Keying, kinds: Sequence[str], seed: int) -> list[Replaced]:
    draw, stand_ins = random.Random(seed), _stand_ins(notes, keying)
    tagged = {}
    for at, note in enumerate(stand_ins):
        spans = note.spans or ()
        attacked = sorted((keying.scheme.kind_of(span.label).value, span) for span in spans)
        by_kind = [[span for _, span in own] for kind, own in groupby(attacked, lambda pair: pair[0]) if kind in kinds]
        missed = {draw.choice(own) for own in draw.sample(by_kind, min(_LEAKS_A_NOTE, len(by_kind)))}
        tagged[at] = tuple(span for span in spans if span not in missed)
    return released(Bench(stand_ins, keying, kinds), tagged)


def _stand_ins(notes: Sequence[Note], keying: Keying) -> list[Note]:
    """The notes with surrogates wherever the study's policy keeps nothing, and with those as their gold."""
    actions = {**DEFAULT_POLICY.actions, **dict.fromkeys(keying.policy.replaced_kinds, Action.SURROGATE)}
    bench = Bench(notes, replace(keying, policy=replace(DEFAULT_POLICY, actions=actions)), ())
    patients = {note.id: note.patient for note in notes}
    return [
        Note(
            note.source,
            note.text,
            patients[note.source],
            tuple(Span(one.released_start, one.released_end, one.label) for one in replacements),
        )
        for note, replacements in released(bench, {at: note.spans or () for at, note in enumerate(notes)})
    ]
