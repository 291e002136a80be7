"""What the second pass looks for: the names, places and numbers that were found, or that the site knows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from apps.corpora.core.kinds import NAME_KINDS, Kind
from apps.taggers.core.tokens import fold
from apps.taggers.core.wordlists import own_list
from apps.taggers.core.words import words_of

_PLACE_KINDS = frozenset({Kind.STREET, Kind.CITY, Kind.LOCATION, Kind.ORGANISATION})
_CODE_KINDS = frozenset({Kind.IDENTIFIER, Kind.PHONE, Kind.EMAIL, Kind.URL, Kind.USERNAME, Kind.POSTAL_CODE})
# A find that the tagger itself doubts is not spread, and one that is not sure is spread only to capitalised words.
_LEAST_SCORE, _SURE_SCORE = 0.5, 0.8
_LONGEST_TERM = 12


@dataclass(frozen=True, slots=True)
class Term:
    label: str
    score: float
    is_name: bool = False
    needs_capital: bool = False
    is_acronym: bool = False


@dataclass(slots=True)
class Terms:
    """Terms by their folded words. Punctuation is no part of a term, so "Ruiz, Ana" is also "Ruiz Ana"."""

    by_words: dict[tuple[str, ...], Term] = field(default_factory=dict)
    longest: dict[str, int] = field(default_factory=dict)
    plurals: set[str] = field(default_factory=set)

    def add(self, words: Sequence[str], term: Term) -> None:
        if 0 < len(words) <= _LONGEST_TERM:
            self.by_words.setdefault(tuple(words), term)
            self.longest[words[0]] = max(self.longest.get(words[0], 0), len(words))
            if term.is_name and len(words) == 1:
                self.plurals.update((f"{words[0]}s", f"{words[0]}es"))

    def add_name(self, name: str, label: str, score: float, *, parts_need_capital: bool = False) -> None:
        words, whole_name = words_of(name), Term(label, score, is_name=True)
        parts = [word for word in words if word.isalpha() and word not in own_list("name-affixes")]
        if len(parts) > 1 and max(map(len, parts)) > 1:
            for order in (words, parts, parts[::-1], parts[1:] + parts[:1], [parts[0], parts[-1]]):
                if sum(map(len, order)) > 3:
                    self.add(order, whole_name)
        # "McKay" and "O'Neil" are two tokens as typed, and may be one in other capitals.
        for whole in re.findall(r"[^\s,.;/-]+", name):
            if len(pieces := words_of(whole)) > 1 and all(map(str.isalpha, pieces)):
                self.add(pieces, whole_name)
                parts.append("".join(pieces))
        for part in parts:
            if len(part) > 1:
                self.add([part], Term(label, score, is_name=True, needs_capital=parts_need_capital))


def add_find(terms: Terms, value: str, label: str, kind: Kind, score: float) -> None:
    if score < _LEAST_SCORE:
        return
    if kind in NAME_KINDS:
        terms.add_name(value, label, score, parts_need_capital=score < _SURE_SCORE)
    elif kind in _PLACE_KINDS or kind in _CODE_KINDS:
        words = words_of(value)
        joined = "".join(words)
        # A short number turns up again by chance, as a dose or a count.
        if len(joined) >= (3 if kind in _PLACE_KINDS and not joined.isdigit() else 5):
            terms.add(words, Term(label, score))
            if joined.isdigit():
                terms.add([joined], Term(label, score))
        initials = "".join(word[0] for word in value.split() if word[0].isupper())
        if kind == Kind.ORGANISATION and len(initials) > 2 and fold(initials) not in own_list("clinical-words"):
            terms.add([fold(initials)], Term(label, score, is_acronym=True))


@lru_cache(maxsize=2)
def roster(staff: tuple[tuple[str, str | None], ...], name_label: str, id_label: str) -> Terms:
    terms = Terms()
    for name, number in staff:
        terms.add_name(name, name_label, 0.9, parts_need_capital=True)
        add_find(terms, number or "", id_label, Kind.IDENTIFIER, 0.9)
    return terms
