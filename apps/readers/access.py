from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db.models import Prefetch, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from apps.base.core.errors import ClinSynthError
from apps.exports.services import Content, Export, fetch_if_governed
from apps.projects.access import OVERSEERS, Access, Channel
from apps.projects.models import Role
from apps.readers.admission import check_admitted
from apps.readers.models import PRACTICE, Phase, Purpose, Reader, Reading, Sheet, Study, StudyNote

READERS = frozenset({Role.READER})


def studies_for(access: Access, purpose: Purpose | None = Purpose.ATTACK) -> QuerySet[Study]:
    """With no `purpose`, those of both kinds."""
    access.require(OVERSEERS)
    return access.project.studies.filter(purpose__in=[purpose] if purpose else Purpose).select_related("created_by")


def study_for(access: Access, study_id: UUID, purpose: Purpose | None = Purpose.ATTACK) -> Study:
    """With its counts and its answers, which stay hidden from someone who is still reading it."""
    study = get_object_or_404(studies_for(access, purpose), id=study_id)
    if unfinished(access).filter(study=study).exists():
        raise PermissionDenied("You are a reader in this study, so it is hidden from you until you have finished.")
    return study


def with_readings(readers: QuerySet[Reader]) -> QuerySet[Reader]:
    readings = Reading.objects.select_related("corpus").defer("corpus__scripted")
    return readers.select_related("study__project", "user", "invitation").prefetch_related(
        Prefetch("readings", readings)
    )


def own_parts(access: Access, purpose: Purpose | None = Purpose.ATTACK) -> QuerySet[Reader]:
    own = Reader.objects.filter(study__project=access.project, user=access.user)
    return with_readings(own.filter(study__purpose=purpose) if purpose else own)


def unfinished(access: Access) -> QuerySet[Reader]:
    own = Reader.objects.filter(study__project=access.project, user=access.user, withdrawn=False, study__closed_at=None)
    return own.exclude(phase__in=[Phase.CLOSING, Phase.DONE])


def blind_notes(access: Access) -> QuerySet[Any]:
    """The originals of what someone has yet to finish reading: their spans would give the leaks away."""
    corpora = Reading.objects.filter(reader__in=unfinished(access)).values("corpus")
    notes: QuerySet[Any] = StudyNote.with_drafts.filter(corpus__in=corpora, practice=False)
    return notes.values("source")


def reader_for(access: Access, study_id: UUID, purpose: Purpose = Purpose.ATTACK) -> Reader:
    """This person's own part in a study that they may read now."""
    access.require(READERS)
    reader = get_object_or_404(own_parts(access, purpose), study=study_id)
    check_admitted(reader)
    if access.channel == Channel.TOKEN and access.manages:  # A manager can give themselves a place in any study.
        fetch_if_governed(Export(access, Content.STUDY, reader.study))
    return reader


class WrongStage(ClinSynthError):
    """The reader has handed this stage in, or has not reached it."""


def check_stage(reader: Reader, stage: int) -> None:
    if stage not in (PRACTICE, 1, 2):
        raise Http404
    if reader.stage != stage:
        name, phase = (f"Stage {stage}", f"stage-{stage}") if stage else ("The practice", Phase.PRACTICE)
        raise WrongStage(f"{name} is {'handed in, and locked' if reader.has_passed(phase) else 'not open yet'}.")


@dataclass(frozen=True, slots=True)
class Desk:
    """One corpus in one stage, as one reader may see it. Its notes come without their keys."""

    reader: Reader
    reading: Reading
    stage: int

    @property
    def is_practice(self) -> bool:
        return self.stage == PRACTICE

    @property
    def name(self) -> str:
        return "Practice" if self.is_practice else self.reading.corpus.name

    @property
    def kinds(self) -> list[str]:
        return list(self.reading.corpus.kinds)

    @property
    def arguments(self) -> list[Any]:
        """What the addresses of its pages, and of its API, begin with."""
        return [self.reader.study.project_id, self.reader.study_id, self.stage, self.reading.position]

    def notes(self) -> QuerySet[StudyNote]:
        notes = StudyNote.objects.filter(corpus=self.reading.corpus_id, arm=self.reader.arm, practice=self.is_practice)
        return notes.only("number", "patient", "text")

    def note(self, number: int) -> StudyNote:
        return get_object_or_404(self.notes(), number=number)

    def sheets(self) -> QuerySet[Sheet]:
        return self.reading.sheets.filter(stage=self.stage)


def desks_of(reader: Reader) -> list[Desk]:
    """Those of their current stage. They practise once, whatever the number of corpora."""
    if (stage := reader.stage) is None:
        return []
    return [Desk(reader, reading, stage) for reading in reader.readings.all()][: 1 if stage == PRACTICE else None]


def desk_for(access: Access, study_id: UUID, stage: int, position: int) -> Desk:
    reader = reader_for(access, study_id)
    check_stage(reader, stage)
    for desk in desks_of(reader):
        if desk.reading.position == position:
            return desk
    raise Http404
