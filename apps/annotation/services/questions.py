"""An annotator's questions, and a manager's answers."""

from django.db import transaction
from django.utils import timezone

from apps.accounts.models import User
from apps.annotation.core.marks import check_range
from apps.annotation.models import Assignment, Question
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError

ASKED = Action("question.ask", "Asked a question about a note")
ANSWERED = Action("question.answer", "Answered a question")

LONGEST = 4000


@transaction.atomic
def ask(
    *, actor: User, assignment: Assignment, text: str, start: int | None = None, end: int | None = None
) -> Question:
    """The note is set aside until the answer comes. The same question sent again is asked once."""
    if start is not None and end is not None:
        check_range(assignment.item.note.text, start, end)
    elif start is not None or end is not None:
        raise ClinSynthError("To point at a passage, give both its start and its end.")
    question, created = assignment.questions.get_or_create(text=text, start=start, end=end, answered_at=None)
    if created:
        ASKED.record(actor=actor, project=assignment.item.batch.project, target=question)
    return question


@transaction.atomic
def answer_question(*, actor: User, question: Question, answer: str) -> None:
    unanswered = Question.objects.filter(id=question.id, answered_at=None)
    if not unanswered.update(answer=answer, answered_by=actor, answered_at=timezone.now(), unread=True):
        raise ClinSynthError("This question has been answered already.")
    question.refresh_from_db()
    ANSWERED.record(actor=actor, project=question.assignment.item.batch.project, target=question)
