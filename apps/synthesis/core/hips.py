"""Hiding in plain sight, over synthetic notes: whatever looks like an identifier is replaced by a surrogate.

It uses the rule tagger and a new key, and nothing that was learnt from real notes, so it keeps the guarantee.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from apps.corpora.core.notes import Note
from apps.corpora.core.schemes import DEFAULT_SCHEME
from apps.releases.core.release import release_patient
from apps.surrogates.core.keys import Key
from apps.surrogates.core.policies import DEFAULT_POLICY
from apps.taggers.core.engines import rule_tagger
from apps.taggers.core.pipeline import Tagging


def hips_pass(notes: Iterable[Note], language: str = "en") -> Iterator[Note]:
    """The same notes in the same order, with only their texts changed."""
    tagging, key = Tagging(rule_tagger(language, DEFAULT_SCHEME)), Key.generate()
    for note in notes:
        # A label field could bear the name of one that a release heeds, such as the date shift.
        tagged = tagging([replace(note, meta={})])
        (released,) = release_patient(tagged, key=key, scheme=DEFAULT_SCHEME, language=language, policy=DEFAULT_POLICY)
        yield replace(note, text=released.note.text)
