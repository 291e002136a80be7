"""Finds released notes by their words. Most excerpts that report a leak are short, and many hold no mark."""

from collections.abc import Sequence

from apps.corpora.access import blind_to
from apps.corpora.core.folding import fold
from apps.corpora.models import Note
from apps.disclosures.models import Disclosure
from apps.exports.services import Content
from apps.projects.access import Access

# Each search reads every disclosed note, as the search of a corpus does.
_WORDS, _SEARCHES, _MOST_PHRASES, _MOST_FORMS = 6, 8, 400, 50


def recognised(access: Access, excerpt: str, known: Sequence[Note]) -> list[Note]:
    """Besides those that are `known`: the disclosed notes that alone have some phrase of the excerpt."""
    words = fold(excerpt).split()
    phrases = [" ".join(words[at : at + _WORDS]) for at in range(len(words) - _WORDS + 1)]
    phrases = [
        phrase
        for phrase in phrases[:: len(phrases) // _MOST_PHRASES + 1]
        if not any(phrase in note.folded for note in known)
    ]
    entries = Disclosure.objects.filter(project=access.project, approval__content=Content.RELEASE)
    notes = Note.objects.filter(corpus__in=entries.values("approval__corpus")).exclude(blind_to(access, "source"))
    found: list[Note] = []
    for turn in range(_SEARCHES, 0, -1):
        if not phrases:
            break
        step = max(len(phrases) // turn, 1)
        phrase, phrases = phrases[step // 2], phrases[step:]
        forms = list(notes.filter(folded__contains=phrase).values_list("id", "source__digest")[:_MOST_FORMS])
        if len({original for _, original in forms}) == 1:
            found.append(Note.objects.select_related("corpus").get(id=max(forms)[0]))
            phrases = [one for one in phrases if one not in found[-1].folded]
    return found
