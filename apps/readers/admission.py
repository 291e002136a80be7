"""Who may be shown a study's notes. Higher apps add conditions of their own with `@gate`, in their `hooks`."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from apps.base.core.errors import ClinSynthError
from apps.corpora.models import Corpus
from apps.readers import exposure
from apps.readers.extents import shown_corpora
from apps.readers.models import Reader, Study, StudyCorpus


class NotAdmitted(ClinSynthError):
    """Readers are shown its message, so it must say nothing of what leaked."""


@dataclass(frozen=True, slots=True)
class Showing:
    """Notes that one person is to be shown, in a study of either kind. Until their link is used, they have no `user`.

    `corpus` is the one that a reader attacks. A judge has none, and is shown all of their study's notes. `seating`
    is true while their place is being given, when nothing is shown yet.
    """

    reader: Reader
    internal: bool
    corpus: StudyCorpus | None = None
    seating: bool = False

    @property
    def study(self) -> Study:
        return self.reader.study

    @property
    def corpora(self) -> list[Corpus]:
        """The released and synthetic corpora that the notes come from. Notes drawn from gold belong to neither."""
        if self.corpus is None:
            return shown_corpora([self.study])[self.study]
        return [self.corpus.release.corpus] if self.corpus.release else []


Gate = Callable[[Showing], None]

GATES: list[Gate] = []


def gate(check: Gate) -> Gate:
    """Register a check that raises `NotAdmitted`. It runs when a place is given, and at each request of its reader."""
    GATES.append(check)
    return check


def showings_of(reader: Reader) -> list[Showing]:
    if reader.study.is_judging:
        return [Showing(reader, reader.internal)]
    return [Showing(reader, reading.internal, reading.corpus) for reading in reader.readings.all()]


def pass_gates(reader: Reader, *, seating: bool = False) -> None:
    if reader.study.is_judging and not reader.internal and reader.study.lineup.internal_only:
        raise NotAdmitted(
            "Only internal people may judge this study, since some of its synthetic notes are sealed, or come from "
            "original notes with no guarantee of privacy."
        )
    for check in GATES:
        for showing in showings_of(reader):
            check(replace(showing, seating=seating))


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
