"""Ages. One over 89 is rare enough to identify a person, so all of those become one."""

import re
from collections.abc import Iterator
from functools import cached_property

from apps.corpora.core.kinds import Kind
from apps.surrogates.core.language import languages, pattern, words
from apps.surrogates.core.patient import Mention, Patient
from apps.surrogates.core.policies import Action
from apps.surrogates.core.spelling import WORD, Edit, fold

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
        """The highest age that the patient's notes give in figures."""
        mentions = [mention for mention in self._patient.mentions if mention.kind == Kind.AGE]
        return max((int(found[1]) for m in mentions for found in self._in_years(m.text, m.after)), default=0)

    def edits(self, mention: Mention) -> list[Edit]:
        edits = []
        for found in self._in_years(mention.text, mention.after):
            age = int(found[1])
            if age >= FOLDED_AGE and self._folds and not (age == FOLDED_AGE and found[3]):
                plus = "" if mention.text[found.end() :] == "" and mention.after.startswith("+") else "+"
                edits.append((*found.span(), f"{FOLDED_AGE}{plus}"))
            elif self.jitter and age in _JITTERED and not found[3] and not found[4]:
                edits.append((*found.span(1), str(self.released(age))))
        if self._folds:
            for language in languages(self._patient.language):
                for found in pattern(language, "ages.old_in_words").finditer(mention.text):
                    if not self._is_smaller_unit(mention.text[found.end() :] + mention.after):
                        edits.append((*found.span(), f"{FOLDED_AGE}+"))
        return edits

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
