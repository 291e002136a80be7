"""What each role has to do, for the project's first page. Higher apps register their steps in their `hooks`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from apps.projects.access import Access, Roles


@dataclass(frozen=True, slots=True)
class Need:
    """Gold that has yet to be annotated."""

    notes: int
    patients: int
    hours: float
    is_timed: bool  # Whether the hours come from the project's own pace.


@dataclass(frozen=True, slots=True)
class Step:
    title: str
    detail: str
    url: str
    button: str  # Empty while there is nothing to open.
    done: bool = False
    optional: bool = False  # Shown, but never offered as the next thing to do.
    is_skipped: bool = False
    need: Need | None = None
    in_checklist: bool = False

    @property
    def is_due(self) -> bool:
        return not (self.done or self.optional)

    def skipped(self) -> "Step":
        """As it is shown once the project has gone past it."""
        return replace(self, optional=True, is_skipped=True, need=None)


@dataclass(frozen=True, slots=True)
class Checklist:
    """The steps that lead from notes to an approved download."""

    steps: list[Step]

    @classmethod
    def among(cls, steps: Iterable[Step]) -> "Checklist":
        return cls([one for one in steps if one.in_checklist])

    @property
    def upcoming(self) -> Step | None:
        return first_due(self.steps)

    @property
    def passed(self) -> int:
        return sum(not one.is_due for one in self.steps)

    @property
    def need(self) -> Need | None:
        needs = [one.need for one in self.steps if one.need and one.is_due]
        notes, patients, hours = (sum(getattr(one, name) for one in needs) for name in ("notes", "patients", "hours"))
        return Need(notes, patients, hours, all(one.is_timed for one in needs)) if needs else None


Source = Callable[[Access], Step | None]
Sources = Callable[[Access], Sequence[Step]]

_SOURCES: list[tuple[int, Roles, Sources]] = []


def step(*, order: int, roles: Roles, in_checklist: bool = False) -> Callable[[Source], Source]:
    def register(source: Source) -> Source:
        def found(access: Access) -> list[Step]:
            return [replace(one, in_checklist=in_checklist)] if (one := source(access)) else []

        _add(order, roles, found)
        return source

    return register


def add_to_checklist(source: Sources, *, order: int, roles: Roles) -> None:
    """Register steps that are worked out together, because each depends on where the others stand."""
    _add(order, roles, lambda access: [replace(one, in_checklist=True) for one in source(access)])


def _add(order: int, roles: Roles, source: Sources) -> None:
    _SOURCES.append((order, roles, source))
    _SOURCES.sort(key=lambda entry: entry[0])


def steps_for(access: Access) -> list[Step]:
    return [one for _, roles, source in _SOURCES if access.holds(roles) for one in source(access)]


def first_due(steps: Iterable[Step]) -> Step | None:
    return next((one for one in steps if one.is_due), None)
