"""A reader's own writes: their marks, their time, and each step along their path."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import transaction
from django.utils import timezone

from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.readers import progress
from apps.readers.access import Desk, check_stage, desks_of
from apps.readers.admission import ways_seen
from apps.readers.core import marks
from apps.readers.models import Phase, Reader, Sheet, StudyNote
from apps.readers.recalls import store_best_recalls
from apps.readers.wording import agreement_of

STEPS = {
    Phase.AGREEMENT.value: Action("study.agree", "Accepted a study's confidentiality agreement"),
    Phase.LESSON.value: Action("study.learn", "Read a study's lesson"),
    Phase.PRACTICE.value: Action("study.practise", "Finished a study's practice"),
    Phase.STAGE_1.value: Action("study.stage-1", "Handed in stage 1 of a study"),
    Phase.STAGE_2.value: Action("study.stage-2", "Handed in stage 2 of a study"),
    Phase.CLOSING.value: Action("study.finish", "Answered a study's closing questions"),
}
SHOWN = Action("study.read", "Read notes of a study")

READ = "read"

_CHANGES_REMEMBERED = 100


@dataclass(frozen=True, slots=True)
class Edit:
    key: str
    revision: int
    add: Sequence[marks.Mark] = ()
    remove: Sequence[marks.Mark] = ()
    action: str = ""
    seconds: float = 0


class StaleError(ClinSynthError):
    def __init__(self) -> None:
        super().__init__("Your marks on this note have been changed elsewhere since. Nothing was overwritten.")


@transaction.atomic
def save_marks(*, desk: Desk, note: StudyNote, edit: Edit) -> Sheet:
    """Each change is applied once, and never over one that its sender has not seen."""
    reader = locked(desk.reader)
    check_stage(reader, desk.stage)
    sheet, _ = Sheet.objects.get_or_create(reading=desk.reading, stage=desk.stage, note=note)
    if edit.key in sheet.changes:
        return sheet
    if edit.add or edit.remove or edit.action:
        if edit.revision != sheet.revision:
            raise StaleError
        if desk.is_practice and sheet.read:
            raise ClinSynthError("A practice note cannot be changed once its answers have been shown.")
        changed = marks.apply_change(sheet.marks, add=edit.add, remove=edit.remove, text=note.text, kinds=desk.kinds)
        sheet.data = [mark.as_dict() for mark in changed]
        sheet.read = sheet.read or edit.action == READ
        sheet.revision += 1
    sheet.changes = [*sheet.changes, edit.key][-_CHANGES_REMEMBERED:]
    sheet.save()
    _add_time(reader, edit.seconds)
    return sheet


@transaction.atomic
def record_time(*, reader: Reader, stage: int, seconds: float) -> None:
    reader = locked(reader)
    check_stage(reader, stage)
    _add_time(reader, seconds)


def _add_time(reader: Reader, seconds: float) -> None:
    """Nobody has worked on a stage for longer than it has been open, whatever their clock or their other tabs say."""
    if seconds and (began := reader.began.get(reader.phase)):
        open_for = (timezone.now() - datetime.fromisoformat(began)).total_seconds()
        reader.seconds[reader.phase] = min(reader.seconds.get(reader.phase, 0) + seconds, open_for)
        reader.save(update_fields=["seconds"])


def record_showing(desk: Desk, numbers: Sequence[int], *, searched: bool = False) -> None:
    reader, details = desk.reader, {"notes": list(numbers), "stage": desk.stage, "searched": searched}
    SHOWN.record(actor=reader.user, project=reader.study.project, target=desk.reading.corpus_id, **details)


@transaction.atomic
def complete(*, reader: Reader, phase: str, answers: Mapping[str, Any] | None = None) -> Reader:
    """End the reader's current phase, which they name: a second click must not hand in the next one too."""
    reader = locked(reader)
    if phase != reader.phase or phase not in STEPS:
        raise ClinSynthError(f"That is not your current step, which is: {reader.get_phase_display().lower()}.")
    if problems := progress.obstacles(reader):
        raise ClinSynthError(" ".join(problems))
    if phase == Phase.AGREEMENT:
        reader.agreement = agreement_of(reader.study)
    elif phase == Phase.STAGE_1:
        _carry_over(reader)
    elif phase == Phase.CLOSING:
        reader.answers = dict(answers or {})
    reader.seen = ways_seen(reader)
    reader.phase = Phase.values[Phase.values.index(phase) + 1]
    reader.began[reader.phase] = timezone.now().isoformat()
    reader.save()
    if phase in (Phase.STAGE_1, Phase.STAGE_2):
        store_best_recalls(reader)
    STEPS[phase].record(actor=reader.user, project=reader.study.project, target=reader)
    return reader


def _carry_over(reader: Reader) -> None:
    Sheet.objects.bulk_create(
        Sheet(reading=desk.reading, stage=2, note_id=sheet.note_id, data=sheet.data, read=sheet.read)
        for desk in desks_of(reader)
        for sheet in desk.sheets()
    )


def locked(reader: Reader) -> Reader:
    """So that no change slips in beside the handing in of its stage."""
    return Reader.objects.select_for_update().get(id=reader.id)
