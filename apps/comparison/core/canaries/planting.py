"""Putting the canary into copies of the notes, which exist only in the memory of a run."""

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from apps.comparison.core.canaries.design import Arrangement, Spot
from apps.comparison.core.canaries.sentences import Canary
from apps.corpora.core.notes import Note

_INVENTED_PATIENT = "canary"


def unit_of(note: Note) -> str:
    """As training has it: copies of a text with no patient id are one patient's."""
    return f"text:{note.text.strip()}" if note.patient is None else f"patient:{note.patient}"


def has_one_note_each(notes: Sequence[Note]) -> bool:
    return len(set(map(unit_of, notes))) == len(notes)


def hosts(notes: Sequence[Note]) -> list[int]:
    """Places in `notes`, in the order in which they get the canary. No patient has a second before each has one."""
    by_patient: dict[str, list[int]] = {}
    for at, note in enumerate(notes):
        by_patient.setdefault(unit_of(note), []).append(at)
    own = list(by_patient.values())
    random.Random(0).shuffle(own)
    return [at for at in chain.from_iterable(zip_longest(*own)) if at is not None]


def planted(notes: Sequence[Note], canary: Canary, spot: Spot) -> list[Note]:
    """The canary opens its notes, where every engine learns most, and where a language model starts to write.

    The per-note unit is had by making each note a patient, so it serves for any engine.
    """
    chosen = set(hosts(notes)[: spot.count])

    def changed(at: int, note: Note) -> Note:
        patient = unit_of(note)
        if spot.arrangement == Arrangement.PER_NOTE:
            patient = f"note:{at}"
        elif spot.arrangement == Arrangement.PER_PATIENT and at in chosen:
            patient = _INVENTED_PATIENT
        return replace(
            note, text=f"{canary.text} {note.text}" if at in chosen else note.text, patient=patient, spans=None
        )

    return [changed(at, note) for at, note in enumerate(notes)]
