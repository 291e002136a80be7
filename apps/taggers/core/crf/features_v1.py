"""Version 1 of the CRF's features. Stored models depend on every string here: to change one, add a version 2."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from apps.taggers.core.crf.lexicon import Lexicon
from apps.taggers.core.tokens import fold

Tokens = Sequence[tuple[int, int]]

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary|rero)?|mar(?:ch|zo)?|apr(?:il)?|mayo?|jun(?:e|io)?|jul(?:y|io)?|aug(?:ust)?|enero"
    r"|sep(?:t|tember|tiembre)?|oct(?:ober|ubre)?|nov(?:ember|iembre)?|dec(?:ember)?|abril|agosto|diciembre)\b"
)
_YEAR = r"(?:19|20)\d\d"
_PATTERNS = {
    "email": r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){0,6}",
    "url": r"(?:https?://|www\.)[^\s<>\"]{0,500}[\w/]",
    "date": r"(?<![\d/.-])(?:\d{1,2}([/.-])\d{1,2}\1(?:\d{4}|\d\d)|\d{4}-\d\d-\d\d)(?![\d/])"
    rf"|(?i:\b(?=[\dadefjmnos])(?:\d\d?(?:st|nd|rd|th)?(?: de | of |[- /]){_MONTH}(?:(?:,? | del? |[-/]){_YEAR}|-\d\d)?"
    rf"|{_MONTH}\.?(?:(?: \d\d?(?:st|nd|rd|th)?)?(?:,? | del? | del año | of |[-/]){_YEAR}| \d\d?(?:st|nd|rd|th)?))\b)",
    "year": rf"(?<![\w.,/-]){_YEAR}(?![\w/]|[.,]\d| ?(?:mg|ml|cc|g|gr|U|UI)\b)",
    "phone": r"(?<!\d)(?:\(\d{3}\) ?\d{3}[-. ]\d{4}|\d{3}[-. ]\d{3}[-. ]\d{4}|[6-9](?:[-. ]?\d){8})(?!\d)",
}
_COMPILED = {name: re.compile(pattern) for name, pattern in _PATTERNS.items()}
_CLAUSE_ENDS = frozenset(".,;:()")
_LONGEST_WORD, _LONGEST_PLACE, _FIELD_REACH = 30, 8, 25


class _Word(NamedTuple):
    """A token's features that need no context: as itself, and as seen from each neighbour."""

    folded: str
    shape: str
    sort: str
    own: tuple[str, ...]
    as_previous: tuple[str, ...]
    as_next: tuple[str, ...]
    as_second_previous: tuple[str, ...]
    as_second_next: tuple[str, ...]


_EDGE = _Word("<>", "<>", "<>", (), ("-1<>",), ("+1<>",), (), ())


class Features:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._word = lru_cache(maxsize=1 << 16)(self._describe)

    def of(self, text: str, tokens: Tokens) -> list[list[str]]:
        """The features of each token of a passage."""
        words = [self._word(text[start:end]) for start, end in tokens]
        gaps = _gaps(text, tokens)
        rows = _neighbourhoods(words, gaps)
        layout = _clauses(words, gaps), _fields(words, gaps), _chunks(words, gaps)
        for source in (*layout, _patterns(text, tokens), self._places(words)):
            for at, feature in source:
                rows[at].append(feature)
        return rows

    def _describe(self, typed: str) -> _Word:
        # crfsuite takes C strings in UTF-8, which can hold neither a NUL nor half a surrogate pair.
        folded = fold(typed)[:_LONGEST_WORD] if typed.isprintable() else "<control>"
        shape = _shape(typed) if typed.isprintable() else "<control>"
        classes = self._lexicon.words.get(folded, "unknown").split() if typed[0].isalpha() else []
        own = ["bias", f"w={folded}", f"s={shape}", *(f"l={name}|{shape}" for name in classes)]
        if typed[0].isalpha() and len(folded) > 3:
            own += [f"p3={folded[:3]}", f"x2={folded[-2:]}", f"x3={folded[-3:]}"]
            own += [f"p5={folded[:5]}", f"x4={folded[-4:]}"] if len(folded) > 5 else []
        elif typed[0].isdigit() and len(folded) > 3:
            own.append(f"p2={folded[:2]}|{shape}")
        telling = [name for name in classes if not name.startswith("zipf")]
        near = [f"w={folded}", f"s={shape}", *(f"l={name}|{shape}" for name in telling)]
        return _Word(
            folded,
            shape,
            _sort(folded, shape, classes),
            tuple(own),
            tuple(f"-1{feature}" for feature in near),
            tuple(f"+1{feature}" for feature in near),
            tuple(f"-2{feature}" for feature in near[:2]),
            tuple(f"+2{feature}" for feature in near[:2]),
        )

    def _places(self, words: list[_Word]) -> Iterator[tuple[int, str]]:
        """The longest name of a place that starts at each capital."""
        places, reached = self._lexicon.places, 0
        for at, word in enumerate(words):
            if at < reached or word.shape[0] != "X" or word.folded not in places:
                continue
            name, kind = "", ""
            for stop in range(at, min(at + _LONGEST_PLACE, len(words))):
                name = f"{name} {words[stop].folded}" if name else words[stop].folded
                if name not in places:
                    break
                if places[name]:
                    kind, reached = places[name], stop + 1
            if kind:
                yield at, f"place={kind}|{'whole' if reached == at + 1 else 'first'}"
                yield from ((inside, f"place={kind}|inside") for inside in range(at + 1, reached))
                if reached < len(words):
                    yield reached, "after-place"


def _sort(folded: str, shape: str, classes: list[str]) -> str:
    """Between the word and its shape: "tres hermanos" and "2 hijas" are both a number and a relative."""
    if shape in ("d1", "d2") or "number-words" in classes:
        return "<number>"
    for name in ("relatives", "months", "street-words", "organisation-words"):
        if name in classes:
            return f"<{name}>"
    return folded if shape == "x" and ("zipf6" in classes or "zipf5" in classes) else shape


def _shape(typed: str) -> str:
    if typed[0].isdigit():
        return f"d{min(len(typed), 10)}"
    if not typed[0].isalpha():
        return typed
    if typed.isupper():
        return "X" * min(len(typed), 4)
    return "Xx" if typed[0].isupper() else "x"


def _gaps(text: str, tokens: Tokens) -> list[str]:
    """What comes before each token, and after the last: 0 for nothing, s for a space, w for more, n for a line end."""
    gaps: list[str] = []
    previous = 0
    for start, end in tokens:
        gap = text[previous:start] if gaps else "\n"
        gaps.append("s" if gap == " " else "0" if not gap else "n" if "\n" in gap or "\r" in gap else "w")
        previous = end
    return [*gaps, "n"]


def _neighbourhoods(words: list[_Word], gaps: list[str]) -> list[list[str]]:
    padded = [_EDGE, _EDGE, *words, _EDGE, _EDGE]
    rows = []
    last_word = second_last_word = third_last_word = "<>"
    for at, word in enumerate(words):
        second_previous, previous, _, following, second_following = padded[at : at + 5]
        before, after = gaps[at], gaps[at + 1]
        rows.append(
            [
                *word.own,
                *previous.as_previous,
                *following.as_next,
                *second_previous.as_second_previous,
                *second_following.as_second_next,
                f"gaps={before}{word.shape}{after}",
                f"shapes={previous.shape}{before}{word.shape}{after}{following.shape}",
                f"-1w,w={previous.folded}|{word.folded}",
                f"w,+1w={word.folded}|{following.folded}",
                f"+1w,+2w={following.folded}|{second_following.folded}",
                f"sorts={previous.sort}|{word.sort}",
                f"sorts+1={word.sort}|{following.sort}",
                f"sorts-2={second_previous.sort}|{previous.sort}|{word.sort}",
                f"word-1={last_word}|{word.shape}",
                f"words-2={second_last_word}|{last_word}",
                f"word-2={second_last_word}",
                f"word-3={third_last_word}",
            ]
        )
        if word.shape[0] in "Xx":
            third_last_word, second_last_word, last_word = second_last_word, last_word, word.folded
    return rows


def _clauses(words: list[_Word], gaps: list[str]) -> Iterator[tuple[int, str]]:
    """Where a token stands: the words that began its line, its clause and its run of capitals, and any bracket."""
    line = clause = run = ""
    bracket = brand = -_FIELD_REACH
    for at, word in enumerate(words):
        if gaps[at] == "n":
            line, clause, run, bracket = word.folded, "", "", -_FIELD_REACH
        clause = clause or word.folded
        yield at, f"line={line}"
        if word.shape != "x":
            yield at, f"clause={clause}|{word.shape}"
            if at - brand < 12:
                yield at, f"after-brand|{word.shape}"
        if word.folded in ("®", "tm"):
            brand = at
        if at - bracket < _FIELD_REACH:
            yield at, f"bracketed|{word.shape}|{words[at - 1].shape}"
        if _stands_out(word):
            run = run or word.folded
            yield at, f"run={run}"
        elif word.shape[0] == "d" or word.shape in _CLAUSE_ENDS or len(word.folded) > 3:
            run = ""
        if word.shape in _CLAUSE_ENDS:
            clause, bracket = "", {"(": at, ")": -_FIELD_REACH}.get(word.shape, bracket)


def _fields(words: list[_Word], gaps: list[str]) -> Iterator[tuple[int, str]]:
    """The field that a token stands in, and the other fields of the note in which the same word stands."""
    field, colon = "", 0
    fields_of: dict[str, dict[str, None]] = {}
    own_fields: list[tuple[int, str]] = []
    for at, word in enumerate(words):
        if gaps[at] == "n":
            field = ""
        if field and at - colon < _FIELD_REACH:
            yield at, f"field={field}"
            yield at, f"field={field}|{min(at - colon, 4)}|{word.shape}"
        if _stands_out(word):
            own_fields.append((at, field))
            if field and at - colon < 8 and len(seen := fields_of.setdefault(word.folded, {})) < 3:
                seen[field] = None
        if word.shape == ":" and at and words[at - 1].shape[0] != "d":
            field, colon = _field_name(words, at), at
    for at, own in own_fields:
        yield from ((at, f"also-in={other}") for other in fields_of.get(words[at].folded, ()) if other != own)


def _stands_out(word: _Word) -> bool:
    return word.shape[0] == "X" or word.shape in ("d5", "d6", "d7", "d8", "d9")


def _field_name(words: list[_Word], colon: int) -> str:
    return next((word.folded for word in reversed(words[max(colon - 2, 0) : colon]) if word.shape[0] in "Xx"), "")


def _chunks(words: list[_Word], gaps: list[str]) -> Iterator[tuple[int, str]]:
    """The shape of each stretch between spaces that holds a digit: d2/d2/d4."""
    first = 0
    for stop in range(1, len(words) + 1):
        if gaps[stop] != "0":
            if stop - first > 1:
                shapes = [word.shape for word in words[first : min(stop, first + 9)]]
                if any(shape[0] == "d" for shape in shapes):
                    chunk = "".join(shape for shape, _ in groupby(shapes)).strip(".,;:()")
                    yield from ((at, f"chunk={chunk}") for at in range(first, stop))
            first = stop


def _patterns(text: str, tokens: Tokens) -> Iterator[tuple[int, str]]:
    for name, pattern in _COMPILED.items():
        for match in pattern.finditer(text, tokens[0][0], tokens[-1][1]):
            first, stop = bisect_left(tokens, (match.start(), 0)), bisect_left(tokens, (match.end(), 0))
            yield from ((at, f"{name}|{'first' if at == first else 'inside'}") for at in range(first, stop))
            if stop < len(tokens):
                yield stop, f"after-{name}"
