"""A study as one judge has it. All that they get of a note is its place in their own order, and its excerpt."""

import hashlib
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.http import Http404

from apps.base.core.errors import ClinSynthError
from apps.corpora.consent import willing
from apps.corpora.models import Note
from apps.readers.core.lineups import excerpt
from apps.readers.models import Pair, Phase, Reader, Verdict
from apps.readers.wording import SCALES


class NotJudging(ClinSynthError):
    """The judge has yet to accept the agreement, or has handed in."""


def check_judging(reader: Reader) -> None:
    if reader.phase != Phase.STAGE_1:
        done = reader.finished
        raise NotJudging("Your answers are handed in, and locked." if done else "Accept the agreement first.")


def shown(pairs: QuerySet[Pair]) -> QuerySet[Pair]:
    """When a patient opts out, both notes of their pair go: that one alone had gone would tell which it was."""
    return willing(willing(pairs, "real"), "synthetic")


@dataclass(frozen=True, slots=True)
class Exhibit:
    """`verdict` is confidential, and unsaved until the judge gives an answer."""

    number: int
    verdict: Verdict

    @property
    def is_answered(self) -> bool:
        return self.verdict.answer is not None

    @property
    def answers(self) -> dict[str, Any]:
        """As the judge's form and the API name them."""
        called = self.verdict.called_real
        verdict = None if called is None else "real" if called else "synthetic"
        return {"verdict": verdict, **{name: getattr(self.verdict, name) for name in SCALES}}


class Docket:
    """A judge's notes, in an order of their own, so that neither tiredness nor a word to a colleague follows a note."""

    def __init__(self, reader: Reader) -> None:
        self.reader, self._lineup = reader, reader.study.lineup
        pairs = self._lineup.pairs.all()
        given = {(one.pair_id, one.is_real): one for one in reader.verdicts.select_related("pair")}
        every = [
            given.get((pair.id, is_real)) or Verdict(reader=reader, pair=pair, is_real=is_real)
            for pair in pairs
            for is_real in (True, False)
        ]
        every.sort(key=lambda one: hashlib.sha256(f"{reader.id} {one.pair_id} {one.is_real}".encode()).digest())
        # Notes keep their numbers when others go, or an answer on its way would land on the wrong one.
        still = set(shown(pairs).values_list("id", flat=True))
        self.exhibits = [Exhibit(number, one) for number, one in enumerate(every, 1) if one.pair_id in still]

    @property
    def answered(self) -> int:
        return sum(one.is_answered for one in self.exhibits)

    @property
    def to_go(self) -> int:
        return len(self.exhibits) - self.answered

    def exhibit(self, number: int) -> Exhibit:
        check_judging(self.reader)
        for one in self.exhibits:
            if one.number == number:
                return one
        raise Http404

    def unanswered_after(self, number: int = 0) -> Exhibit | None:
        """The next one, going round to the start."""
        waiting = [one for one in self.exhibits if not one.is_answered and one.number != number]
        return min(waiting, key=lambda one: (one.number < number, one.number), default=None)

    def before(self, number: int) -> Exhibit | None:
        return next((one for one in reversed(self.exhibits) if one.number < number), None)

    def text_of(self, exhibit: Exhibit) -> tuple[str, Note]:
        pair = exhibit.verdict.pair
        note = Note.with_drafts.only("uid", "text").get(
            id=pair.real_id if exhibit.verdict.is_real else pair.synthetic_id
        )
        return excerpt(note.text, pair.words, keep_lines=self._lineup.keep_lines), note
