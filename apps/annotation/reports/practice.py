"""A practice note against its known answer."""

from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from apps.accounts.models import User
from apps.annotation.core.differences import Difference, differences
from apps.annotation.models import Assignment, Batch
from apps.base.core.errors import ClinSynthError
from apps.corpora.access import is_blind
from apps.corpora.core.notes import Span
from apps.corpora.core.scores import Matches
from apps.corpora.models import Note
from apps.projects.access import Access


@dataclass(frozen=True, slots=True)
class Feedback:
    answer: list[Span]
    differences: list[Difference]
    score: Matches
    batch_score: Matches | None


def score_of(batch: Batch, annotator: User) -> Matches | None:
    """Strict matches over the practice notes that a person has finished."""
    return scores_in([batch], [annotator]).get((batch.id, annotator.id))


def scores_in(batches: Iterable[Batch], annotators: Iterable[User]) -> dict[tuple[UUID, UUID | None], Matches]:
    """By batch and person, where they have finished a practice note."""
    practice = [batch for batch in batches if batch.is_practice]
    scores: dict[tuple[UUID, UUID | None], Matches] = {}
    finished = Assignment.objects.done().filter(item__batch__in=practice, annotator__in=list(annotators))
    for one in finished.select_related("item"):
        score = scores.setdefault((one.item.batch_id, one.annotator_id), Matches())
        score.add(set(one.item.answer_spans), set(one.confirmed))
    return scores


def feedback_on(access: Access, assignment: Assignment) -> Feedback:
    item = assignment.item
    if not item.batch.is_practice:
        raise ClinSynthError("Only a practice note has a known answer.")
    if not assignment.finished or is_blind(access, Note.objects.filter(id=item.note_id)):
        raise ClinSynthError("The answer is shown once you have finished this note, in every batch that has it.")
    score = Matches()
    score.add(set(item.answer_spans), set(assignment.confirmed))
    found = differences(item.answer_spans, assignment.confirmed)
    return Feedback(item.answer_spans, found, score, score_of(item.batch, access.user))
