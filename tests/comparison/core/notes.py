"""Invented notes with a topic and a word order to learn, and ways to spoil them."""

import random
from dataclasses import replace

from apps.comparison.core.groups import measure
from apps.comparison.core.inputs import Comparison
from apps.comparison.core.options import Options
from apps.corpora.core.notes import Note

WARDS = ("Heart", "Bone", "Lung", "Skin")
_FRAMES = ("The patient reports {} and {}.", "On examination there is {} with {}.", "We will treat {} before {}.")


def make_notes(side, count=80, *, notes_each=1, wards=WARDS, sentences=(3, 8)):
    rng, notes = random.Random(side), []
    for number in range(count):
        ward = wards[number // notes_each % len(wards)]
        words = [f"{ward.lower()}{at}" for at in range(25)] + [f"sign{at}" for at in range(40)]
        text = " ".join(rng.choice(_FRAMES).format(*rng.sample(words, 2)) for _ in range(rng.randint(*sentences)))
        notes.append(Note(f"{side}-{number}", text, f"{side}-p{number // notes_each}", meta={"ward": ward}))
    return notes


def compared(synthetic=None, real=None, holdout=None, *, options=None, **fields):
    sides = {"real": real, "synthetic": synthetic, "holdout": holdout}
    sides = {name: make_notes(name) if notes is None else notes for name, notes in sides.items()}
    return Comparison(**sides, options=Options(**{"label_field": "ward", **(options or {})}), **fields)


def figures(group, comparison):
    result = measure(group, comparison)
    assert not result.reason
    return {figure.name: figure for figure in result.figures}


def shuffled_across(notes):
    words = [word for note in notes for word in note.text.split()]
    random.Random(0).shuffle(words)
    return [replace(note, text=" ".join(words.pop() for _ in note.text.split())) for note in notes]


def shuffled_within(notes):
    rng = random.Random(0)
    return [replace(note, text=" ".join(rng.sample(words := note.text.split(), len(words)))) for note in notes]


def renamed(notes):
    return [replace(note, id=f"s{at}", patient=f"s{at}", spans=None) for at, note in enumerate(notes)]
