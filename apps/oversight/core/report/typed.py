"""What people typed, on its way into a report: marked where it is put in, and screened once the report is whole."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from apps.corpora.core.coverage import WORD
from apps.corpora.core.folding import fold
from apps.oversight.core.report.document import Document
from apps.taggers.core.tokens import tokenize

WITHHELD = "[withheld]"

Place = tuple[int, int]

_TYPED, _PARTY, _END = "\ue000", "\ue001", "\ue002"
_MARKED = re.compile(f"([{_TYPED}{_PARTY}])([^{_END}]*){_END}")
# Controls, the marks themselves, and what would reorder or hide the text around it.
_UNWANTED = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u200b\u202a-\u202e\u2060-\u2069\ufeff\ud800-\udfff\ue000-\ue002]"
)
_CLAIM = re.compile("compliant", re.IGNORECASE)
_NAMES_A_RECORD = re.compile(r"\b(?:patient|paciente|note|nota|id|mrn|nhc|record)\W{0,3}$", re.IGNORECASE)
_YEAR = re.compile(r"(?:19|20)\d\d")
_LONGEST_ID, _SHORTEST_NUMBER = 64, 4
_NO_WORD = {code: None for code in range(128) if not chr(code).isalnum() and chr(code) != "\n"}


def _clean(text: str) -> str:
    return _UNWANTED.sub("", text).replace("\t", " ")


def typed(text: object) -> str:
    """A name that someone gave to something, or free text."""
    return f"{_TYPED}{_clean(str(text))}{_END}"


def party(text: object) -> str:
    """Who asks, signs or receives. They are named on purpose, even if a patient has the same surname."""
    return f"{_PARTY}{_clean(str(text))}{_END}"


def quoting(sentence: str) -> str:
    """A sentence of ours, in which typed names stand in quotes. A name may hold quotes itself."""
    return re.sub("“(.*)”", lambda match: f"“{typed(match[1])}”", _clean(sentence), flags=re.DOTALL)


def unmarked(text: str) -> str:
    return _MARKED.sub(r"\2", text)


def typed_in(document: Document) -> set[str]:
    return {match[2] for text in document.texts() for match in _MARKED.finditer(text)}


def squeezed(text: str) -> str:
    """An id however it is punctuated."""
    return "".join(WORD.findall(fold(text)))


def all_squeezed(texts: Iterable[str]) -> Iterator[str]:
    """`squeezed` of each. A project may have millions of ids, and plain ones are done by the thousand."""
    rest = iter(texts)
    while some := list(islice(rest, 2000)):
        lines = "\n".join(some)
        if lines.isascii() and lines.count("\n") == len(some) - 1:
            yield from lines.lower().translate(_NO_WORD).split("\n")
        else:
            yield from map(squeezed, some)


def words_of(text: str) -> list[str]:
    return WORD.findall(fold(text))


def pieces_in(text: str) -> set[Place]:
    """Its words, and the parts of any that are run together, as a file's name has them: "RuizNotes2021"."""
    return {one.span() for one in WORD.finditer(text)} | {one for one in tokenize(text) if text[one[0]].isalnum()}


def runs_in(text: str) -> Iterator[tuple[Place, str]]:
    """Each stretch of words that could be an id, squeezed. A short number or a year needs "patient" before it."""
    words = [(start, end, squeezed(text[start:end])) for start, end in tokenize(text) if text[start].isalnum()]
    for at, (start, _, _) in enumerate(words):
        is_named = _NAMES_A_RECORD.search(text[max(start - 12, 0) : start])
        run = ""
        for _, end, word in words[at : at + _LONGEST_ID]:
            run += word
            if len(run) > _LONGEST_ID:
                break
            if is_named or (len(run) > 2 if run.isalpha() else could_identify(run)):
                yield (start, end), run


def could_identify(word: str) -> bool:
    return len(word) >= _SHORTEST_NUMBER and not _YEAR.fullmatch(word) if word.isdigit() else len(word) > 1


@dataclass(slots=True)
class Screen:
    """All are squeezed. `names` are made of everyday words, and go only where they are written with a capital."""

    ids: set[str] = field(default_factory=set)
    words: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)
    patterns: Callable[[str], Iterable[Place]] = lambda text: ()

    def __call__(self, document: Document) -> Document:
        return document.rewritten(lambda text: _MARKED.sub(lambda one: self.text(one[2], one[1] == _PARTY), text))

    def _identifies(self, word: str) -> bool:
        return fold(word) in self.words or (fold(word) in self.names and not word.islower())

    def text(self, text: str, is_party: bool = False) -> str:
        runs = list(runs_in(text)) if self.ids or self.names else []
        places = [place for place, run in runs if run in self.ids and not (is_party and run.isalpha())]
        places += [match.span() for match in _CLAIM.finditer(text)]
        if not is_party:
            places += self.patterns(text)
            places += [
                (start, end) for (start, end), run in runs if run in self.names and not text[start:end].islower()
            ]
            places += [(start, end) for start, end in pieces_in(text) if self._identifies(text[start:end])]
        pieces: list[str] = []
        done = 0
        for start, end in sorted(places):
            if not pieces or text[done:start].strip():
                pieces += [text[done:start], WITHHELD]
            done = max(done, end)
        return "".join(pieces) + text[done:]
