"""Ages. One over 89 is rare enough to identify a person, so all of those become one."""

import re
from collections.abc import Iterator
from functools import cached_property

from apps.corpora.core.kinds import Kind
from apps.surrogates.core.counting import Counted, in_words, numbers_in
from apps.surrogates.core.language import languages, pattern, words
from apps.surrogates.core.patient import Mention, Patient
from apps.surrogates.core.policies import Action
from apps.surrogates.core.spelling import WORD, Edit, cased_like, fold

FOLDED_AGE = 90

_AGE = re.compile(r"(?<!\d)(\d{1,3})(?!\d)([.,]\d\d?(?!\d))?(\+|['’]?s\b)?(st\b|nd\b|rd\b|th\b)?")
# Not before a slash, or the "h/o" in "93 h/o CHF" would be hours.
_UNIT = re.compile(rf"[ -]?({WORD.pattern})\b(?!/)")
# A year or two matters clinically in the young, and must not carry anybody past 89.
_JITTERED = range(21, FOLDED_AGE)


class Ages:
    """Decides the ages in a span. `Descriptions` replaces the span, since it may hold other things too."""

    def __init__(self, patient: Patient) -> None:
        self._patient = patient

    @cached_property
    def jitter(self) -> int:
        most = self._patient.policy.jitter_years
        return self._patient.draw("age").choice([*range(-most, 0), *range(1, most + 1)]) if most else 0

    def released(self, age: int) -> int:
        if age >= FOLDED_AGE:
            return FOLDED_AGE if self._folds else age
        return min(max(age + self.jitter, _JITTERED[0]), _JITTERED[-1]) if age in _JITTERED else age

    @cached_property
    def oldest(self) -> int:
        """The highest age that the patient's notes give."""
        mentions = [mention for mention in self._patient.mentions if mention.kind == Kind.AGE]
        ages = [int(found[1]) for mention in mentions for found in self._in_years(mention.text, mention.after)]
        ages += [found.number for mention in mentions for found in self._in_words(mention)]
        return max(ages, default=0)

    def edits(self, mention: Mention) -> list[Edit]:
        edits = []
        for found in self._in_years(mention.text, mention.after):
            age = int(found[1])
            if age >= FOLDED_AGE and self._folds and not (age == FOLDED_AGE and found[3]):
                plus = "" if mention.text[found.end() :] == "" and mention.after.startswith("+") else "+"
                edits.append((*found.span(), f"{FOLDED_AGE}{plus}"))
            elif self.jitter and age in _JITTERED and not found[3] and not found[4]:
                edits.append((*found.span(1), str(self.released(age))))
        old = []
        for start, end, age in self._in_words(mention):
            if age >= FOLDED_AGE:
                old.append((start, end))
            elif self.jitter and age in _JITTERED:
                following = _UNIT.match(mention.text[end:] + mention.after)
                has_unit = bool(following and fold(following[1]) in words(self._patient.language, "ages.year_units"))
                new = in_words(self.released(age), self._patient.language, before_noun=has_unit)
                edits.append((start, end, cased_like(mention.text[start:end], new)))
        for language in languages(self._patient.language):
            for found in pattern(language, "ages.old_in_words").finditer(mention.text):
                if not self._is_smaller_unit(mention.text[found.end() :] + mention.after):
                    old.append(found.span())
        return edits + [(*place, f"{FOLDED_AGE}+") for place in _united(old) if self._folds]

    def _in_words(self, mention: Mention) -> list[Counted]:
        found = numbers_in(mention.text, self._patient.language)
        return [one for one in found if not self._is_smaller_unit(mention.text[one.end :] + mention.after)]

    @cached_property
    def _folds(self) -> bool:
        policy = self._patient.policy
        return policy.fold_ages or policy.actions[Kind.AGE] != Action.KEEP

    def _in_years(self, text: str, after: str) -> Iterator[re.Match[str]]:
        for found in _AGE.finditer(text):
            if not self._is_smaller_unit(text[found.end() :] + after):
                yield found

    def _is_smaller_unit(self, following: str) -> bool:
        unit = _UNIT.match(following)
        return bool(unit and fold(unit[1]) in words(self._patient.language, "ages.smaller_units"))


def _united(places: list[tuple[int, int]]) -> list[tuple[int, int]]:
    united: list[tuple[int, int]] = []
    for start, end in sorted(places):
        if united and start < united[-1][1]:
            start, earlier_end = united.pop()
            end = max(end, earlier_end)
        united.append((start, end))
    return united
