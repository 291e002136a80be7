"""Dates that were tagged a word at a time, as "[28] de [abril] de [2016]". Shifted apart, they would disagree."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from apps.corpora.core.kinds import Kind
from apps.surrogates.core.date_parsing import read_dates
from apps.surrogates.core.patient import Mention
from apps.surrogates.core.spelling import DIGITS

_LONGEST_GAP, _MOST_PIECES = 6, 5


class Piece(NamedTuple):
    """`whole` is the date that a mention is part of, in whose text it begins at `start`."""

    whole: Mention
    start: int


def split_dates(mentions: Sequence[Mention], language: str) -> dict[Mention, Piece]:
    pieces: dict[Mention, Piece] = {}
    for at, first in enumerate(mentions):
        if first.kind == Kind.DATE and first not in pieces:
            runs = list(_runs(mentions[at : at + _MOST_PIECES]))
            pieces |= next((run for run in reversed(runs) if _is_one_date(run[first].whole.text, language)), {})
    return pieces


def _runs(mentions: Sequence[Mention]) -> Iterator[dict[Mention, Piece]]:
    """The first mention with one more of its neighbours each time."""
    first = last = mentions[0]
    text, starts = first.text, {first: 0}
    for mention in mentions[1:]:
        is_next = mention.note == last.note and last.after.startswith(last.gap + mention.text[:1])
        is_close = len(last.gap) <= _LONGEST_GAP and not DIGITS.search(last.gap)
        if mention.kind != Kind.DATE or not is_close or not is_next:
            return
        starts[mention] = len(text + last.gap)
        text, last = text + last.gap + mention.text, mention
        whole = first._replace(text=text, after=last.after, gap=last.gap)
        yield {own: Piece(whole, start) for own, start in starts.items()}


def _is_one_date(text: str, language: str) -> bool:
    dates = read_dates(text, language).dates
    # Two bare numbers may be two days, or two years.
    is_pair = len(dates) == 1 and len(dates[0].fields) == 2 and not any(map(str.isalpha, text)) and "/" not in text
    return len(dates) == 1 and (dates[0].start, dates[0].end) == (0, len(text)) and not is_pair
