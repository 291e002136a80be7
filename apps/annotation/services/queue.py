"""Who works on which note: drawing from the shared queue, opening a note, and handing work over."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from apps.accounts.models import User
from apps.annotation.access import open_batches, own_assignments, queue_for
from apps.annotation.core.marks import Mark, dump
from apps.annotation.models import Assignment, Batch, Item, Question
from apps.annotation.services.standing import locked, update_standing
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.corpora.access import record_reading
from apps.corpora.consent import willing
from apps.exports.services import gated_transaction
from apps.projects.access import Access
from apps.projects.models import Role

DRAWN = Action("assignment.draw", "Took a note from the queue")
REASSIGNED = Action("assignment.reassign", "Reassigned notes")

IN_ORDER = ("item__batch__created_at", "item__number")


def starting_spans(item: Item) -> list[dict[str, Any]]:
    return dump(Mark.of(span, unconfirmed=True) for span in item.predicted_spans) if item.suggested else []


def practice_ahead(access: Access) -> QuerySet[Item]:
    """The practice notes that this person has not begun. Each annotator gets all of them."""
    begun = Assignment.objects.filter(item=OuterRef("pk"), annotator=access.user)
    practice = open_batches(access).filter(purpose=Batch.Purpose.PRACTICE)
    return willing(Item.objects.filter(~Exists(begun), batch__in=practice), "note")


def workable(access: Access) -> QuerySet[Assignment]:
    """A person's unfinished notes, less those that wait for an answer."""
    waiting = Question.objects.filter(assignment=OuterRef("pk"), answered_at=None)
    return own_assignments(access).unfinished().filter(~Exists(waiting))


@transaction.atomic
def next_assignment(access: Access, batch: Batch | None = None) -> Assignment | None:
    """The note to work on now: one that is already theirs, answered ones first, or else a new one."""
    # One person's two tabs take turns, so that they get the same note.
    User.objects.select_for_update(no_key=True).get(id=access.user.id)
    within = {"item__batch": batch} if batch else {}
    answered = Exists(Question.objects.filter(assignment=OuterRef("pk"), unread=True))
    if own := workable(access).filter(**within).order_by(answered.desc(), *IN_ORDER).first():
        return own
    practice = practice_ahead(access)
    if item := (practice.filter(batch=batch) if batch else practice).first():
        drawn: Assignment | None = Assignment(item=item)
    else:
        places = queue_for(access).filter(**within).select_for_update(of=["self"], skip_locked=True)
        drawn = places.order_by(*IN_ORDER).first()
    if drawn:
        drawn.annotator, drawn.spans = access.user, starting_spans(drawn.item)
        drawn.save()
        DRAWN.record(actor=access.user, project=access.project, target=drawn)
    return drawn


@gated_transaction()
def open_assignment(access: Access, assignment: Assignment) -> None:
    """Record that its note is being shown to its annotator."""
    if assignment.opened_at is None:
        assignment.opened_at = timezone.now()
        Assignment.objects.filter(id=assignment.id, opened_at=None).update(opened_at=assignment.opened_at)
    assignment.questions.filter(unread=True).update(unread=False)
    record_reading(access, assignment.item.note)


def movable(batch: Batch) -> QuerySet[Assignment]:
    return Assignment.objects.unfinished().filter(item__batch=batch).select_related("item").order_by(*IN_ORDER)


@transaction.atomic
def reassign(
    *, actor: User, batch: Batch, assignments: Iterable[Assignment], to: User | None, count: int | None = None
) -> int:
    """Give unfinished notes to an annotator, or back to the queue. Returns how many could be given."""
    if batch.is_practice:
        raise ClinSynthError("Practice notes are not handed over: each annotator does all of them.")
    if to is None and batch.closed_at:
        raise ClinSynthError("This batch is closed, so it has no queue. Give the notes to a person.")
    if to and not batch.project.people(Role.ANNOTATOR).filter(id=to.id).exists():
        raise ClinSynthError(f"{to} is not an annotator of this project.")
    moved = 0
    for assignment in assignments:
        if moved == count:
            break
        moved += _hand_over(locked(assignment.item), assignment, to)
    if not moved:
        raise ClinSynthError(
            "There is nothing to move. Finished notes stay with their annotator, and nobody is given a note that they "
            "already have or have adjudicated."
        )
    REASSIGNED.record(actor=actor, project=batch.project, target=batch, to=to.id if to else None, notes=moved)
    return moved


def _hand_over(item: Item, assignment: Assignment, to: User | None) -> bool:
    old = Assignment.objects.unfinished().filter(id=assignment.id).first()
    if old is None or old.annotator == to:
        return False
    earlier = item.assignments.filter(annotator=to).first() if to else None
    if (earlier and not earlier.withdrawn) or (to and not earlier and item.changes.filter(author=to).exists()):
        return False
    # The new annotator starts afresh, since nobody sees another's spans. What was begun is kept for its author.
    if old.opened_at:
        old.withdrawn = True
        old.save(update_fields=["withdrawn"])
    else:
        old.delete()
    new = earlier or Assignment(item=item, annotator=to, spans=starting_spans(item) if to else [])
    new.withdrawn = False
    new.save()
    if old.withdrawn or earlier:
        update_standing(item)
    return True
