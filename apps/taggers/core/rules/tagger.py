"""The `rules` engine: patterns, lists and context, with no training."""

from collections.abc import Iterator
from pathlib import Path

from apps.base.core.errors import InputError
from apps.corpora.core.kinds import LANGUAGES, Kind
from apps.corpora.core.notes import Span
from apps.corpora.core.schemes import Scheme
from apps.taggers.core import wordlists
from apps.taggers.core.budget import LeakCurve
from apps.taggers.core.findings import Findings
from apps.taggers.core.labels import label_for
from apps.taggers.core.protocol import Learner
from apps.taggers.core.rules.capitals import capitalised_words
from apps.taggers.core.rules.codes import find_addresses, find_numbers, find_phones
from apps.taggers.core.rules.dates import find_ages, find_dates
from apps.taggers.core.rules.finds import CERTAIN, LIKELY, Find, settle
from apps.taggers.core.rules.institutions import find_institutions
from apps.taggers.core.rules.names import find_names
from apps.taggers.core.rules.places import find_places, find_streets, find_towns


class RuleTagger:
    engine = "rules"
    version = 1

    def __init__(self, language: str, scheme: Scheme) -> None:
        self.language, self.scheme = language, scheme
        self._labels = {kind: label_for(scheme, kind) for kind in Kind}
        self.curve: LeakCurve | None = None
        self.notices: tuple[str, ...] = ()
        if language != "en":
            self.notices = (
                f"The rule tagger has no rules for {LANGUAGES[language]}, and will miss most names and places. "
                "Train a tagger on annotated notes before you release any.",
            )

    def find(self, text: str) -> Findings:
        finds = settle(text, self._finds(text))
        return Findings(tuple(Span(start, end, self._labels[kind], score) for start, end, kind, score in finds))

    def _finds(self, text: str) -> Iterator[Find]:
        """The surest rules come first, since an earlier find wins an overlap."""
        english, words = self.language == "en", capitalised_words(text)
        numbers, names = list(find_numbers(text)), list(find_names(text, words, by_lists=english))
        dates = list(find_dates(text))
        yield from find_addresses(text)
        yield from find_phones(text)
        yield from _outside(text, [find for find in numbers if find.score == CERTAIN], dates)
        yield from dates
        yield from find_ages(text)
        if english:
            yield from find_streets(text)
            institutions = list(find_institutions(text, words))
            yield from (find for find in institutions if find.score >= LIKELY)
            yield from find_towns(text, words)
        yield from (find for find in names if find.score == CERTAIN)
        if english:
            yield from institutions
            places = list(find_places(text, words))
            yield from _outside(text, places, [find for find in names if find.score >= LIKELY], wider_only=True)
        yield from names
        yield from _outside(text, numbers, dates)

    def is_ordinary(self, word: str) -> bool:
        return wordlists.is_ordinary(word, self.language)

    def write(self, folder: Path) -> None:
        """The rules are part of ClinSynth, so the manifest says all that there is to store."""


def _outside(text: str, finds: list[Find], others: list[Find], *, wider_only: bool = False) -> Iterator[Find]:
    """The finds that do not start where another does, or with `wider_only`, that lie in no wider one."""
    if not finds:
        return
    owner = {at: other for other in others for at in range(other.start, other.end)}
    for find in finds:
        other = owner.get(find.start)
        if other is None or (wider_only and other.end - other.start <= find.end - find.start) or (not wider_only and find.end > other.end and text[other.end] != "T"):
            yield find


def learner(language: str, scheme: Scheme) -> Learner:
    return lambda notes, progress: RuleTagger(language, scheme)


def read(folder: Path, *, version: int, language: str, scheme: Scheme) -> RuleTagger:
    if version != RuleTagger.version:
        raise InputError(f"was saved by a newer release of ClinSynth (rules {version}); upgrade", folder)
    return RuleTagger(language, scheme)
