"""How far each judge is."""

from dataclasses import dataclass

from django.db.models import Count, Q

from apps.readers.access import with_readings
from apps.readers.admission import ways_seen
from apps.readers.core.verdicts import Answer
from apps.readers.judging.desk import shown
from apps.readers.models import Phase, Study
from apps.readers.reports.people import Person


@dataclass(frozen=True, slots=True)
class Panellist(Person):
    total: int

    @property
    def notes(self) -> int:
        return self.total

    @property
    def step(self) -> str:
        return "the agreement" if self.reader.phase == Phase.AGREEMENT else "the notes"


def panel_of(study: Study) -> list[Panellist]:
    pairs = shown(study.lineup.pairs.all())
    whole = Q(verdicts__pair__in=pairs, **{f"verdicts__{name}__isnull": False for name in Answer._fields})
    readers = with_readings(study.readers.annotate(answered=Count("verdicts", filter=whole)).order_by("created_at"))
    total = 2 * pairs.count()
    return [Panellist(reader, ways_seen(reader), reader.answered, total) for reader in readers]  # type: ignore[attr-defined]
