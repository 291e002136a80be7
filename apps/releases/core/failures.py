"""Finding every note of a patient that cannot be worked on, so that all can be listed at once."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from apps.base.core.errors import ClinSynthError, InputError
from apps.releases.core.release import NoteFailedError

Item = TypeVar("Item")
Result = TypeVar("Result")


def sifted(
    notes: Sequence[Item], work: Callable[[Sequence[Item]], Result], step: str
) -> tuple[Result | None, list[tuple[Item, str]]]:
    """The result of `work` on all the notes, or else each note that makes it fail, with the cause."""

    def cause(some: Sequence[Item]) -> str | None:
        try:
            work(some)
        except Exception as error:
            return _cause(error, step)
        return None

    try:
        return work(notes), []
    except Exception as error:
        overall = _cause(error, step)
    alone = [(note, cause([note])) for note in notes]
    failed = [(note, why) for note, why in alone if why]
    rest = [note for note, why in alone if not why]
    # Notes may fail only together, as two with different shifts do.
    if rest and cause(rest):
        passed: list[Item] = []
        for note in rest:
            if why := cause([*passed, note]):
                failed.append((note, why))
            else:
                passed.append(note)
    return None, failed or [(note, overall) for note in notes]


def _cause(error: Exception, step: str) -> str:
    if isinstance(error, NoteFailedError | InputError):
        return error.cause
    if isinstance(error, ClinSynthError | MemoryError | OSError):  # No note is to blame for these.
        raise error
    # Not the error's own message, which may quote the note.
    return f"{step} failed ({type(error).__name__})"
