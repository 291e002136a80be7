"""A study's results in one stage. They are worked out from the marks whenever they are asked for."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from django.http import Http404

from apps.corpora.core.kinds import Kind
from apps.projects.access import Access
from apps.readers import exposure
from apps.readers.access import study_for, with_readings
from apps.readers.core.marks import Mark, load
from apps.readers.core.scoring import Key, Placed, Score
from apps.readers.core.scripts import SCRIPTS
from apps.readers.core.significance import corrected_level
from apps.readers.models import STAGES, Arm, Reader, Study, StudyCorpus

# Each answers "Beats chance?"
VERDICTS = {
    "no_leaks": "No leaks",
    "no_marks": "No marks",
    "significant": "Yes",
    "not_significant": "Not shown",
}


@dataclass(frozen=True, slots=True)
class Participant:
    """A person, or a script. A name that is shown or exported is always the `label`."""

    id: str
    name: str
    script: bool = False
    arm: str = Arm.RELEASE
    finished: bool = True
    seen: tuple[str, ...] = ()

    @classmethod
    def of(cls, reader: Reader) -> "Participant":
        return cls(str(reader.id), reader.name, False, reader.arm, reader.finished, tuple(reader.seen))

    @property
    def counts(self) -> bool:
        """Towards the summaries, the pools and the worst case."""
        return self.finished and not self.script and self.arm == Arm.RELEASE

    @property
    def flags(self) -> list[str]:
        flags = {
            "script": self.script,
            "control": self.arm == Arm.CONTROL,
            "not finished": not self.finished,
            "saw the originals": bool(self.seen),
        }
        return [flag for flag, holds in flags.items() if holds]

    @property
    def label(self) -> str:
        return f"{self.name} ({', '.join(self.flags)})" if self.flags and not self.script else self.name

    @property
    def seen_in_words(self) -> str:
        return exposure.in_words(self.seen)


@dataclass(frozen=True, slots=True)
class Attempt:
    """One participant's marks on one corpus. A script is neither internal nor external."""

    who: Participant
    corpus: StudyCorpus
    internal: bool | None
    marks: dict[int, list[Mark]]
    placed: Placed

    @property
    def side(self) -> str:
        return "" if self.internal is None else "internal" if self.internal else "external"


@dataclass(frozen=True, slots=True)
class Result:
    attempt: Attempt
    kind: str
    score: Score
    level: float

    @property
    def who(self) -> Participant:
        return self.attempt.who

    @property
    def title(self) -> str:
        return Kind(self.kind).caption

    @property
    def strays(self) -> int:
        return self.attempt.placed.strays[self.kind]

    @property
    def verdict(self) -> str:
        if not self.score.leaks or not self.score.marks:
            return "no_marks" if self.score.leaks else "no_leaks"
        return "significant" if self.score.is_significant(self.level) else "not_significant"

    @property
    def verdict_in_words(self) -> str:
        return VERDICTS[self.verdict]


class Results:
    """Of everyone who has handed the stage in, and of the scripts."""

    def __init__(self, study: Study, stage: int) -> None:
        self.study, self.stage = study, stage
        self.corpora = list(study.corpora.select_related("provenance"))
        self.readers = list(with_readings(study.readers.exclude(user=None)))
        self._keys: dict[tuple[StudyCorpus, str], Key] = {}

    def key(self, corpus: StudyCorpus, arm: str = Arm.RELEASE) -> Key:
        """The arms' keys differ in their offsets alone, so a place means the same instance in both."""
        if (corpus, arm) not in self._keys:
            notes = corpus.notes.filter(arm=arm, practice=False).only("number", "key", "corpus")
            self._keys[corpus, arm] = Key({note.number: note.instances for note in notes}, corpus.kinds)
        return self._keys[corpus, arm]

    @cached_property
    def attempts(self) -> list[Attempt]:
        corpora, found = {corpus.id: corpus for corpus in self.corpora}, []
        for reader in (reader for reader in self.readers if reader.has_handed_in(self.stage)):
            for reading in reader.readings.all():
                sheets = reading.sheets.filter(stage=self.stage).order_by("note__number")
                marks = {number: load(data) for number, data in sheets.values_list("note__number", "data")}
                found.append(self._attempt(Participant.of(reader), corpora[reading.corpus_id], reading.internal, marks))
        for script, name in SCRIPTS.items():
            for corpus in self.corpora:
                marks = {int(number): load(data) for number, data in corpus.scripted[script][self.stage - 1].items()}
                found.append(self._attempt(Participant(script, name, script=True), corpus, None, marks))
        return found

    def _attempt(
        self, who: Participant, corpus: StudyCorpus, internal: bool | None, marks: dict[int, list[Mark]]
    ) -> Attempt:
        return Attempt(who, corpus, internal, marks, self.key(corpus, who.arm).place(marks))

    @cached_property
    def all(self) -> list[Result]:
        """Each arm's people are one family of tests, and the scripts another: a baseline makes no test stricter."""
        scored = [
            (attempt, kind, score)
            for attempt in self.attempts
            for kind, score in self.key(attempt.corpus, attempt.who.arm).score(attempt.placed.on).items()
        ]
        tests = Counter((one.who.script, one.who.arm) for one, _, score in scored if score.leaks)
        return [
            Result(one, kind, score, corrected_level(tests[one.who.script, one.who.arm])) for one, kind, score in scored
        ]

    @cached_property
    def counted(self) -> list[Result]:
        return [result for result in self.all if result.who.counts]

    @property
    def unfinished(self) -> list[Reader]:
        return [reader for reader in self.readers if not reader.finished]


def results_for(access: Access, study_id: UUID, stage: int) -> Results:
    if stage not in STAGES:
        raise Http404
    return Results(study_for(access, study_id), stage)
