"""Notes written with their spans inline: "Seen by [DOCTOR:Lee]"."""

import re

from apps.corpora.core.notes import Note, Span
from apps.corpora.core.schemes import DEFAULT_SCHEME
from apps.releases.core.release import release_patient
from apps.surrogates.core.keys import Key
from apps.surrogates.core.policies import DEFAULT_POLICY

KEYS = [Key(f"key {number}".encode()) for number in range(25)]


def marked(source, id="n1", patient="p1", **meta):
    pieces = re.split(r"\[([\w-]+):(.*?)\]", source, flags=re.DOTALL)
    text, spans = pieces[0], []
    for label, inside, following in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        spans.append(Span(len(text), len(text) + len(inside), label))
        text += inside + following
    return Note(id, text, patient, tuple(spans), meta)


def release(notes, key=KEYS[0], language="en", policy=DEFAULT_POLICY, scheme=DEFAULT_SCHEME, **options):
    return release_patient(notes, key=key, scheme=scheme, language=language, policy=policy, **options)


def released(source, shift=None, **options):
    return release([marked(source, shift_days=shift)], **options)[0]


def replacing(result):
    return [result.note.text[each.released_start : each.released_end] for each in result.replacements]


def surrogates(source, **options):
    """What stands in the place of each span."""
    return replacing(released(source, **options))


def under_many_keys(source, **options):
    return [surrogates(source, key=key, **options) for key in KEYS]
