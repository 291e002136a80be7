"""What a reader is shown of their own work. Only `wanted`, in stage 2, comes from the answer key."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.urls import reverse

from apps.base.templatetags.figures import counted
from apps.corpora.core.kinds import Kind
from apps.corpora.models import Colour, Label
from apps.readers.access import Desk, desks_of
from apps.readers.core.marks import Mark, load
from apps.readers.models import Reader, StudyNote

_KEYS = "1234567890"


@dataclass(frozen=True, slots=True)
class Line:
    """A note in the list of them all."""

    number: int
    patient: int
    read: bool
    marks: list[Mark]


@dataclass(frozen=True, slots=True)
class KindCount:
    kind: str
    marked: int
    wanted: int | None

    @property
    def title(self) -> str:
        return Kind(self.kind).caption

    @property
    def to_do(self) -> str:
        missing = 0 if self.wanted is None else self.wanted - self.marked
        return f"mark {missing:,} more" if missing > 0 else f"remove {-missing:,}" if missing else ""


class Standing:
    """How far a reader is with one corpus."""

    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        sheets = {note: (read, load(data)) for note, read, data in desk.sheets().values_list("note", "read", "data")}
        rows = desk.notes().values_list("id", "number", "patient")
        self.lines = [Line(number, patient, *sheets.get(note, (False, []))) for note, number, patient in rows]
        marked = Counter(mark.label for line in self.lines for mark in line.marks)
        wanted = desk.reading.corpus.tallies if desk.stage == 2 else {}
        self.kinds = [KindCount(kind, marked[kind], wanted[kind].leaks if wanted else None) for kind in desk.kinds]
        self.read, self.marks = sum(line.read for line in self.lines), marked.total()

    @property
    def unread(self) -> int:
        return len(self.lines) - self.read

    @property
    def next_note(self) -> int:
        return next((line.number for line in self.lines if not line.read), 1)

    @property
    def addresses(self) -> dict[str, str]:
        """Each of a note's or a patient's pages is found by adding its number."""
        marks = reverse("readers:marks", args=self.desk.arguments)
        base = marks.removesuffix("marks/")
        return {"marks": marks, "notes": f"{base}notes/", "patients": f"{base}patients/"}


def obstacles(reader: Reader) -> list[str]:
    """Why the current phase cannot end yet."""
    found = []
    for standing in map(Standing, desks_of(reader)):
        if standing.desk.is_practice and standing.unread:
            found.append(f"Finish the practice first: {counted(standing.unread, 'note')} to go.")
        if wrong := [f"{one.title.lower()}: {one.to_do}" for one in standing.kinds if one.to_do]:
            found.append(f"{standing.desk.name} needs exactly its counts ({'; '.join(wrong)}).")
    return found


def note_state(desk: Desk, note: StudyNote) -> dict[str, Any]:
    standing, sheet = Standing(desk), desk.sheets().filter(note=note).first()
    return {
        "number": note.number,
        "patient": note.patient,
        "patient_notes": [line.number for line in standing.lines if line.patient == note.patient],
        "text": note.text,
        "spans": sheet.marks if sheet else [],
        "revision": sheet.revision if sheet else 0,
        "read": bool(sheet and sheet.read),
        "notes": len(standing.lines),
        "notes_read": standing.read,
        "kinds": standing.kinds,
    }


def labels_for(kinds: list[str]) -> dict[str, Label]:
    """A reader labels by kind, whatever the project's scheme. These rows are never saved."""
    return {
        kind: Label(name=kind, title=Kind(kind).caption, colour=Colour.values[at % len(Colour)], key=_KEYS[at : at + 1])
        for at, kind in enumerate(kinds)
    }
