"""Deciding which words a leak budget's over-scrubbing is spent on.

Each word tagged in vain becomes a surrogate in an odd place, where an attacker's tagger fails as ours did. Such decoys
are what the remaining leaks hide among. So the words that make decoys are moved up the dial, and those that a release
would leave as they are move down.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from apps.corpora.core.coverage import covered
from apps.corpora.core.kinds import Kind
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.schemes import Scheme
from apps.taggers.core.defence.signs import Signs, Word, words_of
from apps.taggers.core.findings import LEAST_DOUBT, Findings

# These three were chosen within MEDDOCAN's training split. A wrong number misleads, where a wrong word only jars.
_DECOY, _NO_DECOY, _NUMBER = 2.0, 0.3, 0.5
# What releases usually keep.
_CLINICAL = frozenset({Kind.AGE, Kind.SEX, Kind.RELATIVE})
_COMMON_SHARE, _FEWEST_HITS, _LONGEST_LINK, _LONGEST_BRIDGE = 0.3, 2, 3, 2
# Weighing never makes a doubt look likelier than not.
_MOST_RAISED = 0.49


class Rate(NamedTuple):
    """How often a sign's words were identifiers that the tagger had missed, and their usual label."""

    share: float
    label: str


@dataclass(frozen=True, slots=True)
class Weighing:
    """`common` are the words that most notes hold. `decoys` is whether words are moved along the dial."""

    signs: Signs
    rates: Mapping[str, Rate]
    common: frozenset[str]
    decoys: bool = True

    def apply(self, text: str, findings: Findings, scheme: Scheme) -> Findings:
        """The same spans, with other doubts."""
        words, taken = words_of(text), covered(text, findings.spans)
        places = {word.start: at for at, word in enumerate(words)}
        doubts = {places[doubt.start]: doubt for doubt in findings.doubts if doubt.start in places}
        if self.decoys:
            doubts = {at: self._weighed(text, words[at], doubt, taken, scheme) for at, doubt in doubts.items()}
        for at, sign in self.signs.among(words):
            rate, word = self.rates.get(sign), words[at]
            if rate and _is_free(word, taken) and rate.share > (doubts[at].score or 0 if at in doubts else 0):
                doubts[at] = Span(word.start, word.end, rate.label, rate.share)
        _bridge(words, doubts, findings.spans, taken)
        # An ensemble's doubt may start within a word, and then stays as it is.
        marked = covered(text, doubts.values())
        others = [doubt for doubt in findings.doubts if marked.find(1, doubt.start, doubt.end) < 0]
        return Findings(findings.spans, tuple(sorted([*doubts.values(), *others])))

    def _weighed(self, text: str, word: Word, doubt: Span, taken: bytearray, scheme: Scheme) -> Span:
        typed, score = text[word.start : word.end], doubt.score or 0.0
        if (
            word.key in self.common
            or (len(typed) < 3 and not typed.isupper())
            or scheme.kind_of(doubt.label) in _CLINICAL
        ):
            weight = _NO_DECOY
        elif taken.find(1, max(word.start - 2, 0), word.end + 2) >= 0:  # It would only lengthen a span.
            weight = 1.0
        else:
            weight = _NUMBER if typed.isdigit() else _DECOY if typed.islower() else 1.0
        return Span(doubt.start, doubt.end, doubt.label, min(score * weight, max(score, _MOST_RAISED)))

    def as_dict(self) -> dict[str, Any]:
        rates = {sign: list(rate) for sign, rate in self.rates.items()}
        return {"signs": self.signs.as_dict(), "rates": rates, "common": sorted(self.common), "decoys": self.decoys}

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Weighing":
        rates = {sign: Rate(float(share), str(label)) for sign, (share, label) in fields["rates"].items()}
        return cls(Signs.from_dict(fields["signs"]), rates, frozenset(fields["common"]), bool(fields["decoys"]))


def learn_weighing(readings: Iterable[tuple[Note, Findings]], language: str) -> Weighing:
    """From gold notes, as read by taggers that had not seen them. A sign that the gold never bears out is unused."""
    signs, notes = Signs.built_in(language), 0
    seen: Counter[str] = Counter()
    holding: Counter[str] = Counter()
    hits: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for note, findings in readings:
        words, taken, notes = words_of(note.text), covered(note.text, findings.spans), notes + 1
        labels = {at: span.label for span in note.spans or () for at in range(span.start, span.end)}
        holding.update({word.key for word in words if word.start not in labels and word.key.isalpha()})
        for at, sign in set(signs.among(words)):
            if _is_free(words[at], taken):
                seen[sign] += 1
                hits[sign].update([labels[words[at].start]] if words[at].start in labels else [])
    rates = {
        sign: Rate(min(own.total() / (seen[sign] + 1), _MOST_RAISED), max(sorted(own), key=own.__getitem__))
        for sign, own in sorted(hits.items())
        if own.total() >= _FEWEST_HITS
    }
    return Weighing(signs, rates, frozenset(word for word, count in holding.items() if count >= _COMMON_SHARE * notes))


def _is_free(word: Word, taken: bytearray) -> bool:
    return taken.find(1, word.start, word.end) < 0


def _bridge(words: Sequence[Word], doubts: dict[int, Span], spans: Sequence[Span], taken: bytearray) -> None:
    """Short words between two that are tagged alike are tagged with them: "Bausch and Lomb" leaks by its "and"."""
    by_start, by_end = {span.start: span for span in spans}, {span.end: span for span in spans}
    for at, word in enumerate(words):
        if not (left := by_end.get(word.end) or doubts.get(at)):
            continue
        for stop in range(at + 1, min(at + 2 + _LONGEST_BRIDGE, len(words))):
            if words[stop].gap != " ":
                break
            if len(words[stop].key) > _LONGEST_LINK or not _is_free(words[stop], taken):
                right = by_start.get(words[stop].start) or doubts.get(stop)
                # Two sure spans are two identifiers, as in "Madrid and Toledo".
                if right and right.label == left.label and (at in doubts or stop in doubts):
                    score = min(left.score or 0.0, right.score or 0.0, _MOST_RAISED)
                    for inner in range(at + 1, stop):
                        if score >= max(LEAST_DOUBT, doubts[inner].score or 0 if inner in doubts else 0):
                            doubts[inner] = Span(words[inner].start, words[inner].end, left.label, score)
                break


def with_second_opinion(text: str, first: Findings, second: Findings) -> Findings:
    """The first reading's spans. Each word outside them is as doubtful as either reading found it."""
    taken, doubts = covered(text, first.spans), {doubt.start: doubt for doubt in first.doubts}
    # A span's own score is also lowered by doubt about its edges and its label.
    inside = [
        Span(span.start + word.start, span.start + word.end, span.label, (1 + (span.score or 1.0)) / 2)
        for span in second.spans
        if taken.find(0, span.start, span.end) >= 0
        for word in words_of(text[span.start : span.end])
    ]
    for doubt in (*second.doubts, *inside):
        own = doubts.get(doubt.start)
        if taken.find(1, doubt.start, doubt.end) < 0 and (own is None or (own.score or 0) < (doubt.score or 0)):
            doubts[doubt.start] = doubt
    return Findings(first.spans, tuple(sorted(doubts.values())))
