"""Two dossiers side by side."""

from dataclasses import dataclass
from enum import StrEnum

from apps.oversight.core.dossier import MEASURES, Dossier, Item, Part, State


class Change(StrEnum):
    """Of the second against the first, by the figure that a threshold is held against."""

    BETTER = "better"
    WORSE = "worse"
    SAME = "same"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Difference:
    first: Item
    second: Item

    @property
    def change(self) -> Change:
        """Doubtful evidence is never called better, since it is often the doubt that made it look so."""
        first, second = self.first, self.second
        if not first.state == second.state == State.MEASURED:
            return Change.UNKNOWN
        if first.adverse != second.adverse:
            return Change.WORSE if second.adverse else Change.BETTER
        if first.figure is None or second.figure is None:
            return Change.UNKNOWN
        if first.figure == second.figure:
            return Change.SAME
        return Change.BETTER if (second.figure > first.figure) == first.measure.higher_is_better else Change.WORSE

    @property
    def parts(self) -> list[tuple[str, Part | None, Part | None]]:
        first, second = ({part.title: part for part in item.parts} for item in (self.first, self.second))
        return [(title, first.get(title), second.get(title)) for title in first | second]


def differences(first: Dossier, second: Dossier) -> list[Difference]:
    origins = (first.origin, second.origin)
    return [Difference(first[key], second[key]) for key, measure in MEASURES.items() if measure.origin in origins]
