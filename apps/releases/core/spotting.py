"""The forms in which the scan seeks an identifier, and the few places in a note at which one can begin."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, islice

from apps.corpora.core.kinds import NAME_KINDS, Kind
from apps.surrogates.core.spelling import REMEMBERED
from apps.taggers.core.tokens import fold, tokenize
from apps.taggers.core.wordlists import own_list
from apps.taggers.core.words import words_of

# A form's first characters, which few other words share.
STEM = 4

_SHORTEST_NUMBER, _MOST_TOKENS = 5, 16
_SIBILANTS = ("s", "z", "x", "ch", "sh")
_LETTERS_OR_DIGITS = r"[^\W\d_]++(?:[\u0300-\u036f]++[^\W\d_]*+)*+|\d++"
_RUN, _ASCII_RUN = re.compile(f"({_LETTERS_OR_DIGITS})"), re.compile("([A-Za-z]++|[0-9]++)")
_GAP = re.compile(r"[\s\-.,/()@_'’#+]{0,3}")
_NOT_ALPHANUMERIC = bytes(code for code in range(128) if not chr(code).isalnum())

Token = tuple[int, int]


@lru_cache(maxsize=REMEMBERED)
def forms_of(text: str, kind: Kind) -> tuple[str, ...]:
    """Folded, with nothing between the words, and without the zeros in front."""
    words = words_of(text)
    forms = ["".join(words)]
    if kind in NAME_KINDS:
        parts = [word for word in words if len(word) > 1 and word.isalpha() and word not in own_list("name-affixes")]
        forms = [*parts, *(one + other for one in parts[:6] for other in parts[:6] if one != other)]
        forms += ["".join(words)] if parts else []
        forms += [part + ("es" if part.endswith(_SIBILANTS) else "s") for part in parts if len(part) > 3]
    elif kind in (Kind.IDENTIFIER, Kind.PHONE):
        digits = "".join(filter(str.isdecimal, forms[0]))
        forms += [digits, digits[-10:]]
    return tuple(
        form
        for form in [form.lstrip("0") for form in forms]
        if len(form) >= (2 if kind in NAME_KINDS else 4 if form.isalpha() else _SHORTEST_NUMBER)
        and not (kind == Kind.DATE and form.isalpha())
    )


def stems_in(text: str, forms: Iterable[str]) -> set[str]:
    """The stems of the forms whose letters and digits come in a row anywhere in the text. Most notes have none."""
    whole = _squeezed(text)
    return {form[:STEM] for form in forms if (form if form.isascii() else _squeezed(form)) in whole}


def _squeezed(text: str) -> str:
    folded = text.lower() if text.isascii() else unicodedata.normalize("NFKD", text.casefold())
    return folded.encode("ascii", "ignore").translate(None, _NOT_ALPHANUMERIC).decode()


def openings(text: str, stems: Collection[str], more_stems: Collection[str]) -> Iterator[Iterator[Token]]:
    """For each token at which a form with one of the stems may begin, the tokens from there that stand together."""
    if not stems and not more_stems:
        return
    pieces = (_ASCII_RUN if text.isascii() else _RUN).split(text)
    runs = pieces[1::2]
    words = list(map(_plain_word, runs))
    joined = "".join(words)
    likely = [
        at
        for at, (word, start) in enumerate(zip(words, accumulate(map(len, words), initial=0), strict=False))
        if (stem := joined[start : start + STEM]) in stems
        or stem in more_stems
        or (len(word) < STEM and (word in stems or word in more_stems or "\0" in stem))
    ]
    offsets = list(accumulate(map(len, pieces), initial=0)) if likely else []

    def following(at: int, first: int) -> Iterator[Token]:
        while True:
            offset = offsets[2 * at + 1]
            for start, end in _cuts(runs[at])[first : first + _MOST_TOKENS]:
                yield offset + start, offset + end
            at, first = at + 1, 0
            if at == len(runs) or not _GAP.fullmatch(pieces[2 * at]):
                return

    for at in likely:
        for first in range(len(_cuts(runs[at]))):
            yield islice(following(at, first), _MOST_TOKENS)


@lru_cache(maxsize=1 << 16)
def _plain_word(run: str) -> str:
    """A null for "RuizMRN" and "007", in which a form can begin anywhere."""
    return fold(run) if run[0] != "0" and len(_cuts(run)) == 1 else "\0"


_cuts = lru_cache(maxsize=REMEMBERED)(tokenize)
