"""What each role has to do, for the project's first page. Higher apps register their steps in their `hooks`."""

from collections.abc import Callable
from dataclasses import dataclass

from apps.projects.access import Access, Roles


@dataclass(frozen=True, slots=True)
class Step:
    title: str
    detail: str
    url: str
    button: str
    done: bool = False
    optional: bool = False  # Shown, but never offered as the next thing to do.


Source = Callable[[Access], Step | None]

_SOURCES: list[tuple[int, Roles, Source]] = []


def step(*, order: int, roles: Roles) -> Callable[[Source], Source]:
    def register(source: Source) -> Source:
        _SOURCES.append((order, roles, source))
        _SOURCES.sort(key=lambda entry: entry[0])
        return source

    return register


def steps_for(access: Access) -> list[Step]:
    found = (source(access) for _, roles, source in _SOURCES if access.holds(roles))
    return [one for one in found if one is not None]
