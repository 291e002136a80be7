"""A study's results. They are worked out when they are read, from the judges who have handed in."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from django.db.models import Prefetch, QuerySet

from apps.corpora.models import Corpus
from apps.projects.access import Access
from apps.readers.access import studies_for, study_for, unfinished
from apps.readers.core import verdicts
from apps.readers.core.verdicts import Answer, Score, Sheet, Summary
from apps.readers.judging import sentences
from apps.readers.models import Pair, Purpose, Reader, Study
from apps.stats.resampling import holm


@dataclass(frozen=True, slots=True)
class Judge:
    """Someone who has not finished is listed, and neither tested nor counted: they could stop when they were ahead."""

    reader: Reader
    sheet: Sheet
    score: Score
    adjusted_p: float | None

    @property
    def p(self) -> float | None:
        return self.score.p if self.reader.finished else None

    @property
    def can_tell(self) -> bool:
        return self.adjusted_p is not None and self.adjusted_p < verdicts.LEVEL

    @property
    def finding(self) -> str:
        if self.adjusted_p is None:
            return "Not finished"
        if not self.can_tell:
            return "Not shown to differ from chance"
        return "Better than chance" if self.score.accuracy.value > verdicts.CHANCE else "Worse than chance"


@dataclass(frozen=True, slots=True)
class Finding:
    """On the pairs of one synthetic corpus or, with none, on all."""

    study: Study
    corpus: Corpus | None
    summary: Summary | None

    @property
    def title(self) -> str:
        return self.corpus.name if self.corpus else "All corpora"

    @property
    def sentence(self) -> str:
        return sentences.on_accuracy(self.summary) if self.summary else "No judge has handed in any of its pairs."

    @property
    def rating_sentences(self) -> list[str]:
        return [sentences.on_rating(one) for one in self.summary.ratings] if self.summary else []

    @property
    def agreement_sentence(self) -> str:
        return sentences.on_agreement(self.summary) if self.summary else ""


@dataclass(frozen=True, slots=True)
class Votes:
    """How many of the judges who count called each note of a pair real."""

    pair: Pair
    judges: int
    real: int
    synthetic: int


class Results:
    """`study` comes from `loaded`, after which nothing here asks the database."""

    def __init__(self, study: Study) -> None:
        self.study, self.pairs = study, list(study.lineup.pairs.all())
        self.corpora = list(dict.fromkeys(pair.source for pair in self.pairs))

    @cached_property
    def judges(self) -> list[Judge]:
        sheets = {reader: self._sheet(reader) for reader in self.study.readers.all()}
        scores = {reader: score for reader, sheet in sheets.items() if (score := verdicts.score(sheet))}
        tested = [reader for reader in scores if reader.finished]
        adjusted = dict(zip(tested, holm([scores[reader].p for reader in tested]), strict=True))
        return [Judge(reader, sheets[reader], score, adjusted.get(reader)) for reader, score in scores.items()]

    @cached_property
    def sheets(self) -> list[Sheet]:
        return [judge.sheet for judge in self.judges if judge.reader.finished]

    @cached_property
    def overall(self) -> Finding:
        return self.finding_on(None)

    @cached_property
    def by_corpus(self) -> list[Finding]:
        return [self.finding_on(corpus) for corpus in self.corpora]

    @property
    def findings(self) -> list[Finding]:
        return [*self.by_corpus, *([self.overall] if len(self.corpora) > 1 else [])]

    @property
    def calibration(self) -> list[verdicts.Calibration]:
        return verdicts.calibration(self.sheets)

    @property
    def votes(self) -> list[Votes]:
        """The synthetic notes that convinced the most judges come first."""
        found = []
        for pair in self.pairs:
            given = [sheet[pair.number] for sheet in self.sheets if pair.number in sheet]
            found.append(Votes(pair, len(given), *(sum(both[side].called_real for both in given) for side in (0, 1))))
        return sorted(found, key=lambda one: -one.synthetic)

    @property
    def warnings(self) -> list[str]:
        readers = [judge.reader for judge in self.judges]
        return [*self.study.lineup.cautions, *sentences.warnings(readers, self.overall.summary, len(self.pairs))]

    def finding_on(self, corpus: Corpus | None) -> Finding:
        numbers = [pair.number for pair in self.pairs if corpus in (None, pair.source)]
        return Finding(self.study, corpus, verdicts.summarise(self.sheets, numbers))

    def _sheet(self, reader: Reader) -> Sheet:
        given: defaultdict[UUID, dict[bool, Answer]] = defaultdict(dict)
        for verdict in reader.verdicts.all():
            if answer := verdict.answer:
                given[verdict.pair_id][verdict.is_real] = answer
        return {
            one.number: (given[one.id][True], given[one.id][False]) for one in self.pairs if len(given[one.id]) == 2
        }


def loaded(studies: QuerySet[Study]) -> QuerySet[Study]:
    pairs = Pair.objects.select_related("source", "real", "synthetic")
    texts = [f"{side}__{field}" for side in ("real", "synthetic") for field in ("text", "folded", "meta")]
    readers = Reader.objects.select_related("user").prefetch_related("verdicts")
    return studies.select_related("lineup").prefetch_related(
        Prefetch("lineup__pairs", pairs.defer(*texts)), Prefetch("readers", readers)
    )


def results_for(access: Access, study_id: UUID) -> Results:
    study = study_for(access, study_id, Purpose.JUDGING)
    return Results(loaded(Study.objects.filter(id=study.id)).get())


def findings_on(access: Access, corpora: Iterable[UUID]) -> Sequence[tuple[Finding, Results]]:
    """From every study of these synthetic corpora, but for any that this person is still judging."""
    wanted = list(corpora)
    studies = studies_for(access, Purpose.JUDGING).exclude(id__in=unfinished(access).values("study"))
    studies = studies.filter(lineup__in=Pair.objects.filter(source__in=wanted).values("lineup"))
    every = [Results(study) for study in loaded(studies)]
    return [
        (results.finding_on(corpus), results)
        for one in dict.fromkeys(wanted)
        for results in every
        for corpus in results.corpora
        if corpus.id == one
    ]
