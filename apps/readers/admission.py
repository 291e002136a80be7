"""Who may be shown a study's notes. Higher apps add conditions of their own with `@gate`, in their `hooks`."""

from collections.abc import Callable

from apps.base.core.errors import ClinSynthError
from apps.readers import exposure
from apps.readers.models import Reader, Reading


class NotAdmitted(ClinSynthError):
    """Readers are shown its message, so it must say nothing of what leaked."""


Gate = Callable[[Reading], None]

GATES: list[Gate] = []


def gate(check: Gate) -> Gate:
    """Register a check that raises `NotAdmitted`. It runs when a place is given, and at each request of its reader.

    A reading has its `corpus`, and whether the reader is `internal`. Until their link is used, they have no `user`.
    """
    GATES.append(check)
    return check


def pass_gates(reader: Reader) -> None:
    for check in GATES:
        for reading in reader.readings.all():
            check(reading)


def ways_seen(reader: Reader, *, past: bool = True) -> list[str]:
    """Once they have finished, what they go on to see no longer matters."""
    if reader.user is None or reader.finished:
        return list(reader.seen)
    now = exposure.ways_seen(
        reader.user, reader.study, [reading.corpus for reading in reader.readings.all()], past=past
    )
    return list(dict.fromkeys([*reader.seen, *now]))


def check_admitted(reader: Reader) -> None:
    if reader.study.closed_at:
        raise NotAdmitted("This study is closed.")
    if reader.withdrawn:
        raise NotAdmitted("You have been withdrawn from this study.")
    # Their past is looked into before they see a note, and whenever they hand in, but not at every mark.
    if not reader.admitted and (ways := ways_seen(reader, past=reader.stage is None)):
        raise NotAdmitted(
            f"You have had sight of these patients' notes {exposure.in_words(ways)}, so you cannot read them in this "
            "study unless a manager admits you. The results would then say so."
        )
    pass_gates(reader)
