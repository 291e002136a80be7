"""What a stage's results come to. Only people who finished, and who read surrogates, count towards these."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from apps.corpora.core.kinds import Kind
from apps.readers.core import summaries
from apps.readers.core.scoring import Place, Score
from apps.readers.core.summaries import PUBLISHED_POOLS, Summary, summarise
from apps.readers.models import Arm, StudyCorpus
from apps.readers.reports.results import Participant, Result, Results

GROUPINGS = {
    "overall": "Overall",
    "kind": "By kind",
    "reader": "By reader",
    "side": "Internal or external",
    "corpus": "By corpus",
    "control": "Control arm, on redacted notes",
    "script": "Scripts, as baselines",
}


@dataclass(frozen=True, slots=True)
class Group:
    by: str
    name: str
    summary: Summary


def groups_of(results: Results) -> list[Group]:
    counted = results.counted
    control = [one for one in results.all if one.who.arm == Arm.CONTROL and one.who.finished]
    return [
        *_grouped("overall", counted, lambda one: (0, "All readers")),
        *_grouped("kind", counted, lambda one: (one.kind, one.title)),
        *_grouped("reader", counted, lambda one: (one.who.id, one.who.label)),
        *_grouped("side", counted, lambda one: (one.attempt.side, one.attempt.side.capitalize())),
        *_grouped("corpus", counted, lambda one: (one.attempt.corpus.id, one.attempt.corpus.name)),
        *_grouped("control", control, lambda one: (0, "All control readers")),
        *_grouped("control", control, lambda one: (one.kind, one.title)),
        *_grouped("script", [one for one in results.all if one.who.script], lambda one: (one.who.id, one.who.label)),
    ]


def _grouped(by: str, results: Iterable[Result], group: Callable[[Result], tuple[Hashable, str]]) -> list[Group]:
    """`group` gives an id beside the name, since two readers may have one name."""
    scores: defaultdict[tuple[Hashable, str], list[Score]] = defaultdict(list)
    for result in results:
        scores[group(result)].append(result.score)
    return [Group(by, name, summarise(own)) for (_, name), own in scores.items()]


def paired(first: Results, second: Results) -> list[tuple[Result, Result]]:
    """Each result of stage 2, after the same reader's of stage 1."""
    before = {(one.who.id, one.attempt.corpus, one.kind): one for one in first.all}
    return [(own, one) for one in second.all if (own := before.get((one.who.id, one.attempt.corpus, one.kind)))]


@dataclass(frozen=True, slots=True)
class Pool:
    corpus: StudyCorpus
    members: tuple[Participant, ...]
    scores: dict[str, Score]

    @property
    def names(self) -> str:
        return " + ".join(who.label for who in self.members)

    @property
    def summary(self) -> Summary:
        return summarise(list(self.scores.values()))


@dataclass(frozen=True, slots=True)
class PoolSize:
    size: int
    pools: int
    summary: Summary
    published_recall: float | None


def _marked(results: Results, corpus: StudyCorpus) -> dict[Participant, set[Place]]:
    return {one.who: set(one.placed.on) for one in results.attempts if one.who.counts and one.corpus == corpus}


def pools_of(results: Results) -> Iterator[Pool]:
    for corpus in results.corpora:
        for members, scores in summaries.pools(results.key(corpus), _marked(results, corpus)):
            yield Pool(corpus, members, scores)


def by_size(pools: Sequence[Pool]) -> list[PoolSize]:
    sized: defaultdict[int, list[Pool]] = defaultdict(list)
    for pool in pools:
        sized[len(pool.members)].append(pool)
    return [
        PoolSize(
            size, len(own), summarise([s for pool in own for s in pool.scores.values()]), PUBLISHED_POOLS.get(size)
        )
        for size, own in sorted(sized.items())
    ]


@dataclass(frozen=True, slots=True)
class Risk:
    """One kind, or all of them, in the corpora that someone has finished. `found` is by any of the readers."""

    kind: str | None
    identifiers: int
    leaks: int
    found: int
    worst: Result | None = None

    @property
    def title(self) -> str:
        return Kind(self.kind).caption if self.kind else "All attacked kinds"

    @property
    def leak_rate(self) -> float | None:
        return self.leaks / self.identifiers if self.identifiers else None

    @property
    def effective_leak_rate(self) -> float | None:
        return summaries.effective_leak_rate(self.found, self.identifiers)


def risks_of(results: Results) -> list[Risk]:
    """By kind, and then in all. Empty until somebody has finished."""
    rows: defaultdict[str, list[tuple[int, int, int]]] = defaultdict(list)
    for corpus in results.corpora:
        if marked := _marked(results, corpus):
            for kind, score in results.key(corpus).score(set().union(*marked.values())).items():
                rows[kind].append((corpus.tallies[kind].identifiers, score.leaks, score.found))

    def risk(kind: str | None, own: Sequence[tuple[int, int, int]]) -> Risk:
        worst = summaries.worst_case((one, one.score) for one in results.counted if one.kind == kind)
        identifiers, leaks, found = map(sum, zip(*own, strict=True))
        return Risk(kind, identifiers, leaks, found, worst[0] if worst else None)

    kinds = [risk(kind, rows[kind]) for kind in results.study.kinds if kind in rows]
    return [*kinds, risk(None, [row for own in rows.values() for row in own])] if kinds else []
