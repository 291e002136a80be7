"""Agreement between annotators, over the notes that both of a pair finished."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import combinations

from apps.annotation.core.coefficients import cohen_kappa, krippendorff_alpha
from apps.annotation.core.differences import differences
from apps.corpora.core.coverage import WORD
from apps.corpora.core.notes import Span
from apps.corpora.core.scores import Matches, ratio
from apps.stats.intervals import bootstrap_interval

# With fewer, a bootstrap's interval is far too narrow.
FEWEST_PATIENTS = 5


@dataclass(frozen=True, slots=True)
class Annotated:
    text: str
    patient: int
    versions: Mapping[str, Collection[Span]]  # Of those who finished it.


@dataclass(slots=True)
class Tally:
    notes: int = 0
    strict: Matches = field(default_factory=Matches)
    unlabelled: Matches = field(default_factory=Matches)
    words: Counter[tuple[str, ...]] = field(default_factory=Counter)
    patients: defaultdict[int, Matches] = field(default_factory=lambda: defaultdict(Matches))

    def add(self, patient: int, one: set[Span], other: set[Span], words: Counter[tuple[str, ...]]) -> None:
        self.notes += 1
        self.strict.add(one, other)
        self.unlabelled.add(*({(span.start, span.end) for span in side} for side in (one, other)))
        self.patients[patient].add(one, other)
        self.words.update(words)

    @property
    def f1(self) -> float | None:
        return self.strict.f1

    @property
    def span_f1(self) -> float | None:
        return self.unlabelled.f1

    @property
    def f1_interval(self) -> tuple[float, float] | None:
        return patient_interval(self.patients.values())

    @property
    def kappa(self) -> float | None:
        return cohen_kappa(self.words)

    @property
    def alpha(self) -> float | None:
        return krippendorff_alpha(self.words)


@dataclass(frozen=True, slots=True)
class Confusion:
    """`other` is `None` where only one annotator tagged anything, and equals `label` where only the edges differ."""

    label: str
    other: str | None
    count: int


@dataclass(frozen=True, slots=True)
class Agreement:
    overall: Tally
    pairs: dict[tuple[str, str], Tally]
    labels: dict[str, Matches]
    confusions: list[Confusion]

    @property
    def kappa(self) -> float | None:
        """Kappa belongs to a pair of people, so over several pairs it is their mean, weighted by words."""
        known = [(pair.kappa, pair.words.total()) for pair in self.pairs.values()]
        weighted = [(kappa * words, words) for kappa, words in known if kappa is not None]
        return ratio(sum(part for part, _ in weighted), sum(words for _, words in weighted))


def agreement(notes: Iterable[Annotated]) -> Agreement:
    overall = Tally()
    pairs: defaultdict[tuple[str, str], Tally] = defaultdict(Tally)
    labels: defaultdict[str, Matches] = defaultdict(Matches)
    confused: Counter[tuple[str, str | None]] = Counter()
    for note in notes:
        for first, second in combinations(sorted(note.versions), 2):
            one, other = set(note.versions[first]), set(note.versions[second])
            words: Counter[tuple[str, ...]] = Counter(
                zip(word_labels(note.text, one), word_labels(note.text, other), strict=True)
            )
            for tally in (overall, pairs[first, second]):
                tally.add(note.patient, one, other, words)
            for label in {span.label for span in one | other}:
                labels[label].add(*({span for span in side if span.label == label} for side in (one, other)))
            for difference in differences(one, other):
                label, *rest = sorted(span.label for span in (difference.expected, difference.given) if span)
                confused[label, rest[0] if rest else None] += 1
    confusions = [Confusion(*names, count) for names, count in confused.most_common()]
    return Agreement(overall, dict(pairs), dict(sorted(labels.items())), confusions)


def patient_interval(patients: Collection[Matches]) -> tuple[float, float] | None:
    """The 95% interval of F1, from a bootstrap over patients, if there are enough of them."""
    counts = [(2 * one.correct, one.gold + one.predicted) for one in patients]
    return bootstrap_interval(counts, lambda sums: ratio(sums[0], sums[1])) if len(counts) >= FEWEST_PATIENTS else None


def word_labels(text: str, spans: Iterable[Span]) -> list[str]:
    """For each word, the label of the shortest span that touches it, or an empty string."""
    ordered = sorted(spans, key=lambda span: (span.start - span.end, span))
    painted = [0] * len(text)
    for number, span in enumerate(ordered, 1):
        painted[span.start : span.end] = [number] * (span.end - span.start)
    names = ["", *(span.label for span in ordered)]
    return [names[max(painted[word.start() : word.end()])] for word in WORD.finditer(text)]
