"""Each token's score for each tag under version 1 of the features, without spelling the common features out.

`features_v1` defines them, and training reads it. Tests hold this to the same scores.
"""

import struct
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from apps.taggers.core.crf import features_v1 as v1
from apps.taggers.core.crf.hashed import Hash, Hashes, Strings, Table, hash_of, joined, strings
from apps.taggers.core.crf.lexicon import Lexicon
from apps.taggers.core.crf.weights_file import Weights
from apps.taggers.core.learning.arrays import Floats, Integers

Mask = NDArray[np.bool_]
# One feature's hash at each token, and the tokens that have it, unless all do.
Column = tuple[Hashes, Mask | None]

_MOST_SPELLINGS = 5
# The hash and factor of a word's text, shape and sort; its flags; its class; and its spelling's features.
_RECORD = struct.Struct(f"={8 + _MOST_SPELLINGS}Q")
_IS_WORD, _IS_NUMBER, _NOT_SMALL, _STANDS_OUT, _ENDS_CLAUSE, _OPENS, _CLOSES, _COLON, _BRAND, _LONG, _HAS_TEXT = (
    1 << bit for bit in range(11)
)
_GAPS = "0swn"
_GAP_NUMBERS = bytes.maketrans(_GAPS.encode(), bytes(range(len(_GAPS))))
_NEVER = -1000


class _Word(NamedTuple):
    folded: str
    shape: str
    record: bytes
    scores: Floats  # What its shape and classes add to each tag: of itself, and of the tokens at +1, -1, +2 and -2.


class Scorer:
    def __init__(self, weights: Weights, lexicon: Lexicon) -> None:
        self._lexicon, self._table = lexicon, Table(weights.features)
        self._numbers = {feature: number for number, feature in enumerate(weights.features)}
        self._rows = np.vstack([weights.by_feature, np.zeros(len(weights.tags))])
        self._word = lru_cache(maxsize=1 << 16)(self._describe)
        self._class = lru_cache(maxsize=1 << 12)(self._describe_class)
        self._class_numbers = count(1)
        edge = np.array([self._sum(features) for features in ((), ["-1<>"], ["+1<>"], (), ())])
        self._edge = _Word("<>", "<>", _RECORD.pack(*hash_of("<>") * 3, 0, 0, *[0] * _MOST_SPELLINGS), edge)

    def of(self, text: str, tokens: v1.Tokens) -> Floats:
        words, gaps = list(map(self._word, [text[start:end] for start, end in tokens])), v1.gaps_of(text, tokens)
        padded = [self._edge, self._edge, *words, self._edge, self._edge]
        records = b"".join([word.record for word in padded])
        passage = _Passage(np.frombuffer(records, np.uint64).reshape(len(padded), -1).T.copy(), gaps)
        scores = self._sum_columns(
            [*passage.neighbourhoods(), *passage.clauses(), *passage.fields()], passage.spellings
        )
        _, examples, classes = np.unique(passage.classes, return_index=True, return_inverse=True)
        by_class = np.array([padded[at].scores for at in examples.tolist()])
        for part, first in enumerate((2, 1, 3, 0, 4)):
            scores += by_class[:, part].take(classes[first : first + len(words)], axis=0)
        rare = chain(
            v1.repeats_of_fields(words, passage.own_fields(words)),
            *(v1.chunk(words, *stretch) for stretch in passage.stretches_with_digits()),
            v1.patterns(text, tokens),
            v1.places(words, self._lexicon),
        )
        if known := [(at, self._numbers[feature]) for at, feature in rare if feature in self._numbers]:
            places, numbers = np.array(known).T
            np.add.at(scores, places, self._rows[numbers])
        return scores

    def _sum_columns(self, columns: Sequence[Column], spellings: Integers) -> Floats:
        absent = self._table.absent
        found = self._table.find(np.stack([hashes for hashes, _ in columns]))
        for row, (_, present) in zip(found, columns, strict=True):
            if present is not None:
                row[~present] = absent
        numbers = np.vstack([found, spellings]).T.ravel()
        known = np.flatnonzero(numbers != absent)
        edges = np.searchsorted(known, np.arange(0, len(numbers) + 1, len(found) + len(spellings)))
        matrix = csr_array((np.ones(len(known)), numbers[known], edges), shape=(len(edges) - 1, absent + 1))
        scores: Floats = matrix @ self._rows
        return scores

    def _sum(self, features: Sequence[str]) -> Floats:
        total: Floats = self._rows[[self._numbers[one] for one in features if one in self._numbers]].sum(axis=0)
        return total

    def _describe(self, typed: str) -> _Word:
        folded, shape, classes = v1.identify(typed, self._lexicon)
        sort, flags, shape_hash, number, scores = self._class(shape, classes)
        own = hash_of(folded)
        flags |= _BRAND * (folded in v1.BRANDS) | _LONG * (len(folded) > 3) | _HAS_TEXT * bool(folded)
        absent = self._table.absent
        spellings = [self._numbers.get(feature, absent) for feature in v1.spellings(typed, folded, shape)]
        spellings += [absent] * (_MOST_SPELLINGS - len(spellings))
        return _Word(folded, shape, _RECORD.pack(*own, *shape_hash, *(sort or own), flags, number, *spellings), scores)

    def _describe_class(self, shape: str, classes: str) -> tuple[Hash | None, int, Hash, int, Floats]:
        own, near = v1.class_features(shape, classes)
        reach = {"-1": near, "+1": near, "-2": near[:1], "+2": near[:1]}
        parts = [["bias", *own], *([side + feature for feature in features] for side, features in reach.items())]
        flags = _IS_WORD * (shape[0] in "Xx") | _IS_NUMBER * (shape[0] == "d") | _NOT_SMALL * (shape != "x")
        flags |= _STANDS_OUT * v1.stands_out(shape) | _ENDS_CLAUSE * (shape in v1.CLAUSE_ENDS)
        flags |= {"(": _OPENS, ")": _CLOSES, ":": _COLON}.get(shape, 0)
        sort, scores = v1.sort_of(shape, classes), np.array(list(map(self._sum, parts)))
        return hash_of(sort) if sort else None, flags, hash_of(shape), next(self._class_numbers), scores


class _Passage:
    """The words' records as arrays. Those of strings have two edges at each end, so token t is at t + 2."""

    def __init__(self, records: Hashes, gaps: list[str]) -> None:
        self._texts, self._shapes, self._sorts = (Strings(*records[row : row + 2]) for row in (0, 2, 4))
        self._flags, self.classes, self.spellings = records[6, 2:-2], records[7], records[8:, 2:-2].view(np.int64)
        numbers = np.frombuffer("".join(gaps).encode().translate(_GAP_NUMBERS), np.uint8)
        self._gaps, self._at = strings(*_GAPS).at(numbers), np.arange(len(gaps) - 1)
        self._starts_line = numbers[:-1] == _GAPS.index("n")
        self._breaks = np.flatnonzero(numbers != _GAPS.index("0"))
        self._line = self._last(self._starts_line)
        self._shape = self._beside(self._shapes, 0)
        self._colon, self._field = self._find_fields()

    def _beside(self, padded: Strings, step: int) -> Strings:
        return padded.at(slice(2 + step, 2 + step + len(self._at)))

    def _has(self, flags: int) -> Mask:
        found: Mask = (self._flags & np.uint64(flags)) != 0
        return found

    def _last(self, marked: Mask) -> Integers:
        """For each token, the last marked one up to it."""
        return np.maximum.accumulate(np.where(marked, self._at, _NEVER))

    def _last_before(self, marked: Mask) -> Integers:
        return self._last(_after(marked)) - 1

    def _first_text_since(self, restarts: Mask, marked: Mask) -> Strings:
        """For each token, the text of the first marked one since the last restart, or else the empty string."""
        counts: Integers = np.cumsum(marked)
        earlier = (counts - marked.astype(int))[self._last(restarts)]
        first, found = self._texts.at(np.append(np.flatnonzero(marked), 0)[earlier] + 2), counts > earlier
        return Strings(first.hashes * found, np.where(found, first.factors, np.uint64(1)))

    def neighbourhoods(self) -> Iterator[Column]:
        at, shape = self._at, self._shape
        second_previous, previous, text, following, second = (self._beside(self._texts, step) for step in range(-2, 3))
        yield joined("w=", text), None
        yield joined("-1w=", previous), at >= 1
        yield joined("-2w=", second_previous), at >= 2
        yield joined("+1w=", following), at < len(at) - 1
        yield joined("+2w=", second), at < len(at) - 2
        before, after = self._gaps.at(slice(-1)), self._gaps.at(slice(1, None))
        previous_shape, next_shape = self._beside(self._shapes, -1), self._beside(self._shapes, 1)
        sorts = [self._beside(self._sorts, step) for step in range(-2, 2)]
        is_word = self._has(_IS_WORD)
        words, passed = np.append([0, 0, 0], np.flatnonzero(is_word) + 2), np.cumsum(_after(is_word))
        third_last, second_last, last = (self._texts.at(words[passed + step]) for step in range(3))
        for parts in (
            ("gaps=", before, shape, after),
            ("shapes=", previous_shape, before, shape, after, next_shape),
            ("-1w,w=", previous, "|", text),
            ("w,+1w=", text, "|", following),
            ("+1w,+2w=", following, "|", second),
            ("sorts=", sorts[1], "|", sorts[2]),
            ("sorts+1=", sorts[2], "|", sorts[3]),
            ("sorts-2=", sorts[0], "|", sorts[1], "|", sorts[2]),
            ("word-1=", last, "|", shape),
            ("words-2=", second_last, "|", last),
            ("word-2=", second_last),
            ("word-3=", third_last),
        ):
            yield joined(*parts), None

    def clauses(self) -> Iterator[Column]:
        at, shape, not_small, stands_out = self._at, self._shape, self._has(_NOT_SMALL), self._has(_STANDS_OUT)
        has_text = self._has(_HAS_TEXT)
        yield joined("line=", self._texts.at(self._line + 2)), None
        clause = self._first_text_since(self._starts_line | _after(self._has(_ENDS_CLAUSE)), has_text)
        yield joined("clause=", clause, "|", shape), not_small
        yield joined("after-brand|", shape), not_small & (at - self._last_before(self._has(_BRAND)) < v1.BRAND_REACH)
        opened, closed = self._last_before(self._has(_OPENS)), self._last_before(self._has(_CLOSES))
        bracketed = (opened > closed) & (opened >= self._line) & (at - opened < v1.FIELD_REACH)
        yield joined("bracketed|", shape, "|", self._beside(self._shapes, -1)), bracketed
        ends_run = self._has(_IS_NUMBER | _ENDS_CLAUSE | _LONG) & ~stands_out
        run = self._first_text_since(self._starts_line | _after(ends_run), stands_out & has_text)
        yield joined("run=", run), stands_out

    def _find_fields(self) -> tuple[Integers, Integers]:
        """For each token, the colon that began its field, and the word that names the field, or -1 outside one."""
        colon = self._last_before(self._has(_COLON) & _after(~self._has(_IS_NUMBER)))
        name = self._last(self._has(_IS_WORD))[np.maximum(colon, 0)]
        named = (colon >= self._line) & (colon - name <= 2) & self._has(_HAS_TEXT)[np.maximum(name, 0)]
        return colon, np.where(named, name, -1)

    def fields(self) -> Iterator[Column]:
        field, distance = self._texts.at(self._field + 2), self._at - self._colon
        inside = (self._field >= 0) & (distance < v1.FIELD_REACH)
        yield joined("field=", field), inside
        yield joined("field=", field, "|", strings(*"01234").at(np.minimum(distance, 4)), "|", self._shape), inside

    def stretches_with_digits(self) -> Iterator[tuple[int, int]]:
        """The first token and the stop of each stretch between spaces that has several tokens, and a digit."""
        firsts, stops = self._breaks[:-1], self._breaks[1:]
        chosen = np.logical_or.reduceat(self._has(_IS_NUMBER), firsts) & (stops - firsts > 1)
        return zip(firsts[chosen].tolist(), stops[chosen].tolist(), strict=True)

    def own_fields(self, words: Sequence[_Word]) -> list[tuple[int, str, int]]:
        at = np.flatnonzero(self._has(_STANDS_OUT))
        names = [words[name].folded if name >= 0 else "" for name in self._field[at].tolist()]
        return list(zip(at.tolist(), names, (at - self._colon[at]).tolist(), strict=True))


def _after(marked: Mask) -> Mask:
    """The tokens that follow a marked one."""
    return np.append(False, marked[:-1])
