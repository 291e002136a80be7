"""How long work reports its progress, whether to a terminal or to a job."""

from typing import Protocol


class Progress(Protocol):
    def __call__(self, step: str, done: int = 0, total: int | None = None) -> None:
        """Report `done` of `total` units of a named step. Cheap to call often; raises to cancel the work."""


def unwatched(step: str, done: int = 0, total: int | None = None) -> None:
    """The progress of work that nobody is watching."""
