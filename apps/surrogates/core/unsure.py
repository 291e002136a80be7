"""Spans that the tagger was unsure of. A tight leak budget tags many harmless words, whose loss spoils the text."""

from collections.abc import Iterable

from apps.corpora.core.kinds import NAME_KINDS, Kind
from apps.corpora.core.people import PatientRecord
from apps.surrogates.core.date_parsing import read_dates
from apps.surrogates.core.gazetteers import gazetteer, place_key
from apps.surrogates.core.language import has_cue, words
from apps.surrogates.core.name_lists import name_lists
from apps.surrogates.core.name_parsing import name_parts
from apps.surrogates.core.patient import Doubt, Mention, Patient, Rewrite
from apps.surrogates.core.place_parsing import PLACE_KINDS, countries
from apps.surrogates.core.replacers.names import Names
from apps.surrogates.core.spelling import TOKEN, WORD, cased_like, fold

# Below this score a span is likelier harmless than not.
SURE = 0.5

_OWN_WORDS = frozenset({Kind.AGE, Kind.SEX, Kind.RELATIVE, Kind.PROFESSION, Kind.EMAIL, Kind.URL, Kind.USERNAME})


class Harmless:
    """Words such as "the" and "denies", which can stay because they name nobody and nowhere."""

    def __init__(self, mentions: Iterable[Mention], known: PatientRecord | None, language: str) -> None:
        self._language = language
        sure = [mention for mention in mentions if not mention.unsure]
        names = [*(known.names if known else ()), *(mention.text for mention in sure if mention.kind in NAME_KINDS)]
        real = {part.key for name in names for part in name_parts(name, language)}
        self._words = words(language, "unsure.harmless") - real

    def trimmed(self, mention: Mention) -> tuple[int, int]:
        """What is left to replace without the harmless words at either end, which may be nothing."""
        found = list(TOKEN.finditer(mention.text))
        rest = [token for token in found if not self._is_harmless(mention, *token.span())]
        if not rest:
            return 0, 0
        start, end = rest[0].start(), rest[-1].end()
        return 0 if rest[0] is found[0] else start, len(mention.text) if rest[-1] is found[-1] else end

    def _is_harmless(self, mention: Mention, start: int, end: int) -> bool:
        word = mention.part(mention.kind, start, end)
        key = fold(word.text)
        if key not in self._words or has_cue(self._language, "unsure.name_cue", word.in_context()):
            return False
        # Joined to more, it is a piece of an address or a code.
        if word.before[-1:].strip(' \n\r\t("') or word.after[:2].rstrip(" \n\r\t.,;:)")[:1] not in " \n\r\t":
            return False
        around = word.before + word.after
        is_name = name_lists(self._language).is_listed(key) or len(key) < 3
        # "He" and "To" are surnames too, which only capitals tell, and only from a writer who uses them.
        return not is_name or (word.text.islower() and not around.islower())


def ordinary_words(patient: Patient, mention: Mention) -> Rewrite | None:
    """A word for a word, where an unsure span is in lower case and reads as nothing of its kind.

    It may be a name all the same, so a name takes its place: not a hospital's three words, or a jumble of letters.
    """
    text, language = mention.text, patient.language
    if mention.kind in _OWN_WORDS or not text.islower() or not text.replace(" ", "").isalpha():
        return None
    key = place_key(text)
    if mention.kind == Kind.DATE and read_dates(text, language).dates:
        return None
    if any(not other.unsure and f" {key} " in f" {place_key(other.text)} " for other in patient.mentions):
        return None
    if mention.kind in PLACE_KINDS:
        places = gazetteer(language)
        if places.towns_named(key) or places.region_named(text) or key in countries(language, "countries"):
            return None
    names = patient.use(Names)
    return Rewrite(
        WORD.sub(lambda word: cased_like(word[0], names.word(fold(word[0]))), text), key, Doubt.ORDINARY_WORD
    )
