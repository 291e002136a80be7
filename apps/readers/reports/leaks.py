"""Each leak in its context, with who found it and why."""

from collections.abc import Iterable
from dataclasses import dataclass

from apps.corpora.access import blind_to, record_listing
from apps.corpora.core.kinds import Kind
from apps.corpora.models import Note
from apps.projects.access import Access
from apps.readers.core.marks import CONFIDENCES, Mark
from apps.readers.finding import Passage
from apps.readers.models import Arm, StudyCorpus, StudyNote
from apps.readers.reports.results import Participant, Results

_CONTEXT = 110


@dataclass(frozen=True, slots=True)
class Find:
    who: Participant
    mark: Mark

    @property
    def confidence(self) -> str:
        return CONFIDENCES[self.mark.confidence]


@dataclass(frozen=True, slots=True)
class Leak:
    corpus: StudyCorpus
    source: Note
    kind: str
    passage: Passage
    finds: list[Find]

    @property
    def title(self) -> str:
        return Kind(self.kind).caption

    @property
    def found_by_readers(self) -> int:
        """Under redaction every leak shows, so the control arm's finds say nothing of this one."""
        return sum(not one.who.script and one.who.arm == Arm.RELEASE for one in self.finds)


def visible_notes(access: Access, corpus: StudyCorpus, arm: str = Arm.RELEASE) -> dict[int, StudyNote]:
    """By number. They give gold's spans away, so those on which this person is to stay blind are left out."""
    notes = corpus.notes.filter(arm=arm, practice=False).exclude(blind_to(access, "source"))
    notes = notes.select_related("source__corpus").defer("folded", "source__text", "source__folded")
    return {note.number: note for note in notes}


def leaks_of(access: Access, results: Results) -> list[Leak]:
    """Those that most readers found come first."""
    found = []
    for corpus in results.corpora:
        notes, attempts = visible_notes(access, corpus), [one for one in results.attempts if one.corpus == corpus]
        for place, instance in results.key(corpus).instances.items():
            if instance.leaked and (note := notes.get(place[0])):
                finds = [Find(one.who, one.placed.on[place]) for one in attempts if place in one.placed.on]
                passage = Passage.of(note.number, note.text, instance.start, instance.end, _CONTEXT)
                found.append(Leak(corpus, note.source, instance.kind, passage, finds))
    return sorted(found, key=lambda leak: -leak.found_by_readers)


def record_sources(access: Access, sources: Iterable[Note]) -> None:
    """A leak is a piece of the original."""
    notes = list(dict.fromkeys(sources))
    for corpus in dict.fromkeys(note.corpus for note in notes):
        record_listing(access, corpus, [note for note in notes if note.corpus == corpus])
