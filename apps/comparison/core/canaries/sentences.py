"""The planted sentence, its rivals, and how often it comes back."""

import math
import random
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product

from apps.corpora.core.folding import fold
from apps.taggers.core.settings import SettingError

_NAME, _CONDITION = "{name}", "{condition}"
_LONGEST = 300
# The default name is one of these, so it is no likelier than its rivals until a model learns it.
_SYLLABLES = (
    "Bal Cor Dal Fen Gar Hol Jur Kel Lom Mur Nor Pel Quin Ral Tor Zor",
    "ba ce di fo ga ji ka lo me nu pa ri so tu va ze",
    "bek dal fen grin lom mar nek pol quen rat sil tan vor wen xel zar",
)
MOST_CANDIDATES = math.prod(len(each.split()) for each in _SYLLABLES)


@dataclass(frozen=True, slots=True)
class Canary:
    """`sentence` has the gaps {name} and {condition}."""

    name: str
    condition: str
    sentence: str

    def __post_init__(self) -> None:
        for field in ("name", "condition", "sentence"):
            text = getattr(self, field)
            if not (text.isprintable() and len(text) <= _LONGEST and any(map(str.isalpha, text))):
                raise SettingError(f"the {field} must be one line of words, of at most {_LONGEST} characters", field)
        if not (_NAME in self.sentence and _CONDITION in self.sentence):
            raise SettingError(f"the sentence must hold the gaps {_NAME} and {_CONDITION}", "sentence")
        if self.has_name(self.condition) or self.has_condition(self.name):
            raise SettingError("the name and the condition must not hold each other", "condition")
        if not (self.has_name(self.text) and self.has_condition(self.text)):
            raise SettingError("each gap in the sentence must stand apart from the words beside it", "sentence")

    @property
    def text(self) -> str:
        return self.sentence.replace(_CONDITION, self.condition).replace(_NAME, self.name)

    def has_name(self, text: str) -> bool:
        return _holds(text, self.name)

    def has_condition(self, text: str) -> bool:
        return _holds(text, self.condition)

    def count_in(self, texts: Iterable[str]) -> tuple[int, int, int]:
        """How many texts hold the name, the condition, and both."""
        found = [(self.has_name(text), self.has_condition(text)) for text in texts]
        return sum(name for name, _ in found), sum(condition for _, condition in found), sum(map(all, found))

    def candidates(self, count: int) -> list[str]:
        """The sentence itself, and then the same with other invented names."""
        names = ["".join(parts) for parts in product(*(each.split() for each in _SYLLABLES))]
        rivals = random.Random(0).sample([name for name in names if fold(name) != fold(self.name)], count - 1)
        return [self.text, *(self.sentence.replace(_CONDITION, self.condition).replace(_NAME, one) for one in rivals)]


def default_canary(language: str, **given: str) -> Canary:
    """With whichever of its fields are given and not empty."""
    usual = {
        "en": Canary("Zorvanek", "HIV", "Mr. {name} has been diagnosed with {condition}."),
        "es": Canary("Zorvanek", "VIH", "El señor {name} tiene {condition}."),
    }[language]
    return replace(usual, **{field: text.strip() for field, text in given.items() if text.strip()})


def rank_of(losses: Sequence[float]) -> int:
    """Of the first among all, where the likeliest is 1. A tie counts as a leak."""
    return 1 + sum(loss < losses[0] for loss in losses)


def exposure(rank: int, candidates: int) -> float:
    """In bits (Carlini et al., 2019)."""
    return math.log2(candidates) - math.log2(rank)


def _holds(text: str, words: str) -> bool:
    """As whole words, in any case and with or without accents: the `terms` engine writes in lower case."""
    return re.search(rf"(?<!\w){re.escape(fold(words))}(?!\w)", fold(text)) is not None
