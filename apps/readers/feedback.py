"""How a reader did on a practice note. Its leaks are invented, so the answers disclose nobody."""

from dataclasses import dataclass

from apps.base.core.errors import ClinSynthError
from apps.readers.access import Desk
from apps.readers.core.scoring import Key
from apps.readers.finding import Passage
from apps.readers.models import StudyNote

OUTCOMES = {
    "found": "A leak, and you found it",
    "missed": "A leak that you missed",
    "surrogate": "A surrogate that you took for real",
    "stray": "Not an identifier of these kinds",
}


@dataclass(frozen=True, slots=True)
class Answer:
    outcome: str
    kind: str
    passage: Passage

    @property
    def caption(self) -> str:
        return OUTCOMES[self.outcome]


def answers_for(desk: Desk, note: StudyNote) -> list[Answer]:
    sheet = desk.sheets().filter(note=note, read=True).first()
    if not desk.is_practice or sheet is None:
        raise ClinSynthError("Only a practice note has feedback, once you have finished it.")
    key = Key({note.number: note.instances}, desk.kinds)
    marked = key.place({note.number: sheet.marks}).on
    outcomes = {(True, True): "found", (True, False): "missed", (False, True): "surrogate"}
    found = [
        (one.start, one.end, outcome, one.kind)
        for place, one in key.instances.items()
        if (outcome := outcomes.get((one.leaked, place in marked)))
    ]
    found += [(one.start, one.end, "stray", one.label) for one in sheet.marks if key.place({note.number: [one]}).strays]
    return [
        Answer(outcome, kind, Passage.of(note.number, note.text, start, end))
        for start, end, outcome, kind in sorted(found)
    ]
