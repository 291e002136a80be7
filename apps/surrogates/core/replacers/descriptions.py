"""Spans of age, sex and kinship. They are clinical facts, but a name or a date inside one is still replaced."""

import re
from functools import lru_cache

from apps.corpora.core.kinds import Kind
from apps.surrogates.core.language import groups, languages, pattern, words
from apps.surrogates.core.name_lists import name_lists
from apps.surrogates.core.patient import Mention, Patient, Rewrite
from apps.surrogates.core.people import People
from apps.surrogates.core.policies import Action
from apps.surrogates.core.replacers.ages import Ages
from apps.surrogates.core.spelling import REMEMBERED, WORD, Edit, blanked, cased_like, fold, spliced

_NO_AGE = re.compile(
    r"(?P<date>\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}(?![-/.]?\d)|\b(?:19|20)\d\d\b)|(?:\d+[-. ])*\d{4,}(?:[-. ]\d+)*"
)
_COMMON_GIVEN_NAME = 2e-5
_PLAIN_FIELDS = ("kinship.groups", "kinship.plain", "ages.year_units", "ages.smaller_units")
_OLD_OR_LONG = re.compile(r"9\d|\d{3}|\d[-/.]\d")


class Descriptions:
    def __init__(self, patient: Patient) -> None:
        self._patient, self._ages = patient, patient.use(Ages)
        self._plain = [words(language, *_PLAIN_FIELDS) for language in languages(patient.language)]

    def surrogate(self, mention: Mention) -> Rewrite:
        text = mention.text
        if self._patient.policy.keeps(mention.kind) and _is_plain(text, self._patient.language):
            return Rewrite(text, fold(text))
        edits = [
            self._as(Kind.DATE if found["date"] else Kind.IDENTIFIER, mention, *found.span())
            for found in _NO_AGE.finditer(text)
        ]
        edits += self._ages.edits(mention._replace(text=_blanked(text, edits)) if edits else mention)
        edits += self._word_edits(mention, _blanked(text, edits))
        return Rewrite(spliced(text, edits), fold(text))

    def generalised(self, mention: Mention) -> Rewrite:
        return self.surrogate(mention)

    def _word_edits(self, mention: Mention, rest: str) -> list[Edit]:
        swaps = mention.kind != Kind.AGE and self._patient.policy.actions[mention.kind] == Action.SURROGATE
        edits: list[Edit] = []
        names: list[tuple[int, int]] = []
        for found in WORD.finditer(rest):
            key = fold(found[0])
            if self._is_name(found[0], key):
                joined = names and not rest[names[-1][1] : found.start()].strip(" -'’")
                names.append((names.pop()[0] if joined else found.start(), found.end()))
            elif swaps and (member := groups(self._patient.language, "kinship.groups").get(key)):
                group, place = member
                # The step may be none: were every sex swapped, a reader could swap it back.
                step = self._patient.draw("kinship", mention.kind).below(6)
                edits.append((*found.span(), cased_like(found[0], group[(place + step) % len(group)])))
        return edits + [self._as(Kind.OTHER_NAME, mention, start, end) for start, end in names]

    def _is_name(self, word: str, key: str) -> bool:
        if key in self._plain[0]:
            return False
        if any(key in plain for plain in self._plain) and not name_lists(self._patient.language).given_share(key):
            return False
        if not word.islower():
            return True
        common = name_lists(self._patient.language).given_share(key) > _COMMON_GIVEN_NAME
        return common or key in self._patient.use(People).words

    def _as(self, kind: Kind, mention: Mention, start: int, end: int) -> Edit:
        return start, end, self._patient.rewrite(mention.part(kind, start, end)).text


@lru_cache(maxsize=REMEMBERED)
def _is_plain(text: str, language: str) -> bool:
    """Whether it can hold no name, date, number or age over 89, as is true of most."""
    if not all(digit.isascii() for digit in text if digit.isdecimal()) or _OLD_OR_LONG.search(text):
        return False
    is_old = any(pattern(source, "ages.old_in_words").search(text) for source in languages(language))
    return not is_old and words(language, *_PLAIN_FIELDS).issuperset(WORD.findall(fold(text)))


def _blanked(text: str, edits: list[Edit]) -> str:
    return blanked(text, [edit[:2] for edit in edits]) if edits else text
