"""Saving changes to a draft: each once, in order, and never over one that its sender has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.db import transaction
from django.utils import timezone

from apps.accounts.models import User
from apps.annotation.access import NOT_YOURS
from apps.annotation.core import marks
from apps.annotation.models import Adjudication, Assignment, Draft, Item
from apps.annotation.services.guidelines import current_number
from apps.annotation.services.standing import locked, update_standing
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError

FINISHED = Action("assignment.finish", "Finished annotating a note")
REOPENED = Action("assignment.reopen", "Reopened an annotated note")

FINISH, FINISH_EMPTY, REOPEN = "finish", "finish_empty", "reopen"


@dataclass(frozen=True, slots=True)
class Edit:
    key: str
    revision: int
    add: Sequence[marks.Mark] = ()
    remove: Sequence[marks.Mark] = ()
    action: str = ""
    seconds: float = 0

    @property
    def only_time(self) -> bool:
        return not (self.add or self.remove or self.action)


class StaleError(ClinSynthError):
    """The change was made to a revision that is no longer the latest."""

    def __init__(self, draft: Draft) -> None:
        super().__init__("This note has been changed elsewhere since it was opened here. Nothing was overwritten.")
        self.draft = draft


@transaction.atomic
def save_assignment(*, actor: User, assignment: Assignment, edit: Edit) -> Assignment:
    item = locked(assignment.item)
    draft = Assignment.objects.live().filter(id=assignment.id, annotator=actor).first()
    if draft is None:
        raise ClinSynthError(NOT_YOURS)
    if edit.action == REOPEN and item.batch.is_practice:
        raise ClinSynthError("A practice note cannot be reopened once its answer has been shown.")
    if edit.action == REOPEN and item.batch.is_audit:
        raise ClinSynthError("An audit's note cannot be reopened: it counts as it was finished.")
    if not apply_edit(actor, item, draft, edit):
        return draft
    project = item.batch.project
    if edit.action == REOPEN:
        REOPENED.record(actor=actor, project=project, target=draft)
    elif edit.action:
        draft.guidelines = current_number(project)
        FINISHED.record(actor=actor, project=project, target=draft, spans=len(draft.spans))
    draft.save()
    update_standing(item)
    return draft


def apply_edit(actor: User, item: Item, draft: Assignment | Adjudication, edit: Edit) -> bool:
    """Change `draft`, for the caller to save. False if this change has been applied before."""
    if item.changes.filter(draft=draft.id, key=edit.key).exists():
        return False
    now = timezone.now()
    if not edit.only_time:
        if edit.revision != draft.revision:
            raise StaleError(draft)
        _change_spans(actor, item, draft, edit)
        draft.revision += 1
    draft.opened_at = draft.opened_at or now
    # Nobody has worked on a note for longer than it has been open, whatever their clock or their other tabs say.
    open_for = (now - draft.opened_at).total_seconds()
    draft.active_seconds = max(draft.active_seconds, min(draft.active_seconds + edit.seconds, open_for))
    made = {"add": marks.dump(edit.add), "remove": marks.dump(edit.remove), "action": edit.action}
    item.changes.create(draft=draft.id, key=edit.key, author=actor, data={**made, "seconds": edit.seconds})
    return True


def _change_spans(actor: User, item: Item, draft: Draft, edit: Edit) -> None:
    if edit.action == REOPEN:
        draft.finished_at = None
    if draft.finished:
        raise ClinSynthError("This note is finished. Reopen it to change it.")
    labels = list(item.batch.project.labels.values_list("name", flat=True))
    add = [replace(mark, by=str(actor.id)) for mark in edit.add] if isinstance(draft, Adjudication) else edit.add
    changed = marks.apply_change(draft.marks, add=add, remove=edit.remove, text=item.note.text, labels=labels)
    draft.spans = marks.dump(changed)
    if edit.action in (FINISH, FINISH_EMPTY):
        marks.check_finished(changed, no_identifiers=edit.action == FINISH_EMPTY, labels=labels)
        draft.finished_at = timezone.now()
