"""Invented notes for the taggers' tests, with spans marked as [text|LABEL]."""

import random
import re

from apps.corpora.core.notes import Note, Span

_MARK = re.compile(r"\[([^]|]+)\|([^]]+)\]")


def marked(markup, id="n", patient=None):
    text, spans = "", []
    for number, piece in enumerate(_MARK.split(markup)):
        if number % 3 == 2:
            spans[-1] = Span(spans[-1], len(text), piece)
            continue
        if number % 3 == 1:
            spans.append(len(text))
        text += piece
    return Note(id, text, patient, tuple(spans))


def markup_of(note):
    text = note.text
    for span in reversed(note.spans):
        text = f"{text[: span.start]}[{text[span.start : span.end]}|{span.label}]{text[span.end :]}"
    return text


def invented_notes(count, seed=0):
    """Two notes a patient. Some name a visitor in a way that only context gives away, and some a drug in that place."""
    draw = random.Random(seed)

    def word():
        return "".join(draw.choice("bdklmnrstv") + draw.choice("aeiou") for _ in range(3)).title()

    notes = []
    for number in range(count):
        aside = draw.choice([f"[{word()}|NAME] helps.", *[f"{word()} helps."] * 3, "Ice helps."])
        markup = (
            f"Patient: [{word()} {word()}|PATIENT]MRN:[{draw.randrange(10**6, 10**7)}|MRN]\n"
            f"Seen on [{draw.randint(1, 12)}/{draw.randint(1, 28)}/2021|DATE] by Dr. [{word()}|DOCTOR] for "
            f"{draw.choice(['gout', 'a cough', 'knee pain'])}. Takes {draw.randint(1, 99)} mg daily. {aside}"
        )
        notes.append(marked(markup, f"n{number}", f"p{number // 2}"))
    return notes
