"""How far each reader is, how long they took, and what they said at the end."""

from dataclasses import dataclass

from apps.readers import exposure
from apps.readers.access import with_readings
from apps.readers.admission import ways_seen
from apps.readers.models import Phase, Reader, Sheet, Study
from apps.readers.wording import DIFFICULTIES, METHODS


@dataclass(frozen=True, slots=True)
class Person:
    reader: Reader
    seen: list[str]
    notes_read: int

    @property
    def notes(self) -> int:
        return sum(reading.corpus.note_count for reading in self.reader.readings.all())

    @property
    def is_held(self) -> bool:
        return bool(self.seen) and not (self.reader.admitted or self.reader.withdrawn or self.reader.finished)

    @property
    def seen_in_words(self) -> str:
        return exposure.in_words(self.seen)

    @property
    def state(self) -> str:
        reader = self.reader
        if reader.user is None:
            return "Invited" if reader.link_is_open else "Link no longer works"
        if reader.finished:
            return "Finished"
        if reader.withdrawn or reader.study.closed_at:
            return f"Did not finish: stopped at {self.step}"
        return "Held back" if self.is_held else f"At {self.step}"

    @property
    def step(self) -> str:
        return self.reader.get_phase_display().lower()

    @property
    def stage_1_seconds(self) -> float | None:
        return self._seconds(Phase.STAGE_1)

    @property
    def stage_2_seconds(self) -> float | None:
        return self._seconds(Phase.STAGE_2)

    def _seconds(self, phase: str) -> float | None:
        seconds: float | None = self.reader.seconds.get(phase)
        return seconds

    @property
    def methods(self) -> list[str]:
        return [METHODS[method] for method in (self.reader.answers or {}).get("methods", ())]

    @property
    def difficulty(self) -> str:
        return DIFFICULTIES.get((self.reader.answers or {}).get("difficulty", 0), "")


def person_of(reader: Reader) -> Person:
    read = Sheet.objects.filter(reading__reader=reader, stage=1, read=True).count()
    return Person(reader, ways_seen(reader), read)


def people_of(study: Study) -> list[Person]:
    return [person_of(reader) for reader in with_readings(study.readers.all())]
