"""Version 1 of the CRF's features. Stored models depend on every string here: to change one, add a version 2."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple, Protocol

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
CLAUSE_ENDS = frozenset(".,;:()")
BRANDS = ("®", "tm")
FIELD_REACH, BRAND_REACH = 25, 12
_LONGEST_WORD, _LONGEST_PLACE = 30, 8
# The patterns that need a digit are sought only near one. None of them starts, ends or looks further from its digits.
_NEEDS_DIGIT, _DIGIT_REACH = ("date", "year", "phone"), 24
_DIGITS_TOGETHER = re.compile(rf"\d(?:\D{{0,{2 * _DIGIT_REACH}}}+\d)*+")


class Shaped(Protocol):
    @property
    def folded(self) -> str: ...
    @property
    def shape(self) -> str: ...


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
        gaps = gaps_of(text, tokens)
        rows = _neighbourhoods(words, gaps)
        layout = _clauses(words, gaps), _fields(words, gaps), _chunks(words, gaps)
        for source in (*layout, patterns(text, tokens), places(words, self._lexicon)):
            for at, feature in source:
                rows[at].append(feature)
        return rows

    def _describe(self, typed: str) -> _Word:
        folded, shape, classes = identify(typed, self._lexicon)
        own, near = ([f"w={folded}", *features] for features in class_features(shape, classes))
        return _Word(
            folded,
            shape,
            sort_of(shape, classes) or folded,
            ("bias", *own, *spellings(typed, folded, shape)),
            tuple(f"-1{feature}" for feature in near),
            tuple(f"+1{feature}" for feature in near),
            tuple(f"-2{feature}" for feature in near[:2]),
            tuple(f"+2{feature}" for feature in near[:2]),
        )


def identify(typed: str, lexicon: Lexicon) -> tuple[str, str, str]:
    """A token's folded text, its shape, and its classes in the lexicon."""
    # crfsuite takes C strings in UTF-8, which can hold neither a NUL nor half a surrogate pair.
    folded, shape = (fold(typed)[:_LONGEST_WORD], _shape(typed)) if typed.isprintable() else ("<control>", "<control>")
    return folded, shape, lexicon.words.get(folded, "unknown") if typed[0].isalpha() else ""


def class_features(shape: str, classes: str) -> tuple[list[str], list[str]]:
    """As the token has them, and as its neighbours see them."""
    own = [f"s={shape}", *(f"l={name}|{shape}" for name in classes.split())]
    return own, [feature for feature in own if not feature.startswith("l=zipf")]


def spellings(typed: str, folded: str, shape: str) -> list[str]:
    if len(folded) <= 3:
        return []
    if not typed[0].isalpha():
        return [f"p2={folded[:2]}|{shape}"] if typed[0].isdigit() else []
    short = [f"p3={folded[:3]}", f"x2={folded[-2:]}", f"x3={folded[-3:]}"]
    return [*short, f"p5={folded[:5]}", f"x4={folded[-4:]}"] if len(folded) > 5 else short


def places(words: Sequence[Shaped], lexicon: Lexicon) -> Iterator[tuple[int, str]]:
    """The longest name of a place that starts at each capital."""
    known, reached = lexicon.places, 0
    for at, word in enumerate(words):
        if at < reached or word.shape[0] != "X" or word.folded not in known:
            continue
        name, kind = "", ""
        for stop in range(at, min(at + _LONGEST_PLACE, len(words))):
            name = f"{name} {words[stop].folded}" if name else words[stop].folded
            if name not in known:
                break
            if known[name]:
                kind, reached = known[name], stop + 1
        if kind:
            yield at, f"place={kind}|{'whole' if reached == at + 1 else 'first'}"
            yield from ((inside, f"place={kind}|inside") for inside in range(at + 1, reached))
            if reached < len(words):
                yield reached, "after-place"


def sort_of(shape: str, classes: str) -> str | None:
    """Between the word and its shape: "tres hermanos" and "2 hijas" are both a number and a relative.

    None for a very common word, which is a sort of its own.
    """
    names = classes.split()
    if shape in ("d1", "d2") or "number-words" in names:
        return "<number>"
    for name in ("relatives", "months", "street-words", "organisation-words"):
        if name in names:
            return f"<{name}>"
    return None if shape == "x" and ("zipf6" in names or "zipf5" in names) else shape


def _shape(typed: str) -> str:
    if typed[0].isdigit():
        return f"d{min(len(typed), 10)}"
    if not typed[0].isalpha():
        return typed
    if typed.isupper():
        return "X" * min(len(typed), 4)
    return "Xx" if typed[0].isupper() else "x"


def gaps_of(text: str, tokens: Tokens) -> list[str]:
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
    bracket = brand = -FIELD_REACH
    for at, word in enumerate(words):
        if gaps[at] == "n":
            line, clause, run, bracket = word.folded, "", "", -FIELD_REACH
        clause = clause or word.folded
        yield at, f"line={line}"
        if word.shape != "x":
            yield at, f"clause={clause}|{word.shape}"
            if at - brand < BRAND_REACH:
                yield at, f"after-brand|{word.shape}"
        if word.folded in BRANDS:
            brand = at
        if at - bracket < FIELD_REACH:
            yield at, f"bracketed|{word.shape}|{words[at - 1].shape}"
        if stands_out(word.shape):
            run = run or word.folded
            yield at, f"run={run}"
        elif word.shape[0] == "d" or word.shape in CLAUSE_ENDS or len(word.folded) > 3:
            run = ""
        if word.shape in CLAUSE_ENDS:
            clause, bracket = "", {"(": at, ")": -FIELD_REACH}.get(word.shape, bracket)


def _fields(words: list[_Word], gaps: list[str]) -> Iterator[tuple[int, str]]:
    """The field that a token stands in, and the other fields of the note in which the same word stands."""
    field, colon = "", 0
    own_fields = []
    for at, word in enumerate(words):
        if gaps[at] == "n":
            field = ""
        if field and at - colon < FIELD_REACH:
            yield at, f"field={field}"
            yield at, f"field={field}|{min(at - colon, 4)}|{word.shape}"
        if stands_out(word.shape):
            own_fields.append((at, field, at - colon))
        if word.shape == ":" and at and words[at - 1].shape[0] != "d":
            field, colon = _field_name(words, at), at
    yield from repeats_of_fields(words, own_fields)


def repeats_of_fields(words: Sequence[Shaped], own_fields: Sequence[tuple[int, str, int]]) -> Iterator[tuple[int, str]]:
    """`own_fields` has each token that stands out, with its field and its distance from the field's colon."""
    fields_of: dict[str, dict[str, None]] = {}
    for at, field, distance in own_fields:
        if field and distance < 8 and len(seen := fields_of.setdefault(words[at].folded, {})) < 3:
            seen[field] = None
    for at, own, _ in own_fields:
        for other in fields_of.get(words[at].folded, ()):
            if other != own:
                yield at, f"also-in={other}"


def stands_out(shape: str) -> bool:
    return shape[0] == "X" or shape in ("d5", "d6", "d7", "d8", "d9")


def _field_name(words: list[_Word], colon: int) -> str:
    return next((word.folded for word in reversed(words[max(colon - 2, 0) : colon]) if word.shape[0] in "Xx"), "")


def _chunks(words: list[_Word], gaps: list[str]) -> Iterator[tuple[int, str]]:
    first = 0
    for stop in range(1, len(words) + 1):
        if gaps[stop] != "0":
            if stop - first > 1:
                yield from chunk(words, first, stop)
            first = stop


def chunk(words: Sequence[Shaped], first: int, stop: int) -> list[tuple[int, str]]:
    """The shape of a stretch between spaces, if it holds a digit: d2/d2/d4."""
    shapes = [word.shape for word in words[first : min(stop, first + 9)]]
    if not any(shape[0] == "d" for shape in shapes):
        return []
    feature = "chunk=" + "".join([shape for shape, _ in groupby(shapes)]).strip(".,;:()")
    return [(at, feature) for at in range(first, stop)]


def patterns(text: str, tokens: Tokens) -> Iterator[tuple[int, str]]:
    start, end = tokens[0][0], tokens[-1][1]
    near_digits = [
        (max(digits.start() - _DIGIT_REACH, start), min(digits.end() + _DIGIT_REACH, end))
        for digits in _DIGITS_TOGETHER.finditer(text, start, end)
    ]
    for name, pattern in _COMPILED.items():
        if name == "email" and text.find("@", start, end) < 0:
            continue
        stretches = near_digits if name in _NEEDS_DIGIT else [(start, end)]
        for match in (match for stretch in stretches for match in pattern.finditer(text, *stretch)):
            first, stop = bisect_left(tokens, (match.start(), 0)), bisect_left(tokens, (match.end(), 0))
            yield from ((at, f"{name}|{'first' if at == first else 'inside'}") for at in range(first, stop))
            if stop < len(tokens):
                yield stop, f"after-{name}"
