from django.db import models

from apps.accounts.models import User
from apps.annotation.core import marks
from apps.annotation.models.batches import Item
from apps.base.models import Record
from apps.corpora.core.notes import Span


class Draft(Record):
    """Spans that are being edited. A change names the revision that it was made to, and makes the next."""

    spans = models.JSONField(default=list)
    revision = models.PositiveIntegerField(default=0)
    active_seconds = models.FloatField(default=0)
    opened_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True

    @property
    def finished(self) -> bool:
        return self.finished_at is not None

    @property
    def marks(self) -> list[marks.Mark]:
        return marks.load(self.spans)

    @property
    def confirmed(self) -> list[Span]:
        return marks.confirmed(self.marks)


class AssignmentQuerySet(models.QuerySet["Assignment"]):
    def live(self) -> "AssignmentQuerySet":
        return self.filter(withdrawn=False)

    def willing(self) -> "AssignmentQuerySet":
        """Less the notes of patients who have opted out."""
        return self.filter(item__note__withheld_at=None)

    def unfinished(self) -> "AssignmentQuerySet":
        return self.live().filter(finished_at=None)

    def done(self) -> "AssignmentQuerySet":
        return self.live().exclude(finished_at=None)


class Assignment(Draft):
    """One person's work on one note or, with no annotator, a place in the batch's shared queue."""

    item = models.ForeignKey(Item, on_delete=models.CASCADE, related_name="assignments")
    annotator = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    withdrawn = models.BooleanField(default=False, help_text="Given to someone else. Kept in case it is given back.")
    guidelines = models.PositiveIntegerField(null=True, help_text="The version in force when it was finished.")

    objects = AssignmentQuerySet.as_manager()

    class Meta:
        ordering = ["created_at", "id"]
        constraints = [models.UniqueConstraint(fields=["item", "annotator"], name="one_assignment_a_person")]

    def __str__(self) -> str:
        return f"assignment {self.id}"

    @property
    def state(self) -> str:
        if self.annotator_id is None:
            return "queued"
        return "finished" if self.finished else "open"


class Adjudication(Draft):
    """The draft of a note's gold, which the project's adjudicators share."""

    item = models.OneToOneField(Item, on_delete=models.CASCADE, related_name="adjudication")
    basis = models.JSONField(default=dict, help_text="The annotators' spans that it was drafted from, by their ids.")
    settled_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    outdated = models.BooleanField(default=False, help_text="Drafted again since it was settled.")
    held_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    held_until = models.DateTimeField(null=True, help_text="Until then, other adjudicators are sent to other notes.")

    def __str__(self) -> str:
        return f"adjudication {self.id}"

    @property
    def versions(self) -> dict[str, set[Span]]:
        return {who: set(map(Span.from_dict, spans)) for who, spans in self.basis.items()}


class Change(models.Model):
    """The history of a note's drafts. Its sender chooses `key`, so that a change sent twice is applied once."""

    item = models.ForeignKey(Item, on_delete=models.CASCADE, related_name="changes", db_index=False)
    draft = models.UUIDField()
    key = models.CharField(max_length=64)
    author = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    at = models.DateTimeField(auto_now_add=True)
    data = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "draft", "key"], name="one_change_a_key")]

    def __str__(self) -> str:
        return f"change {self.pk}"


class Question(Record):
    """Both it and its answer may quote the note, so they are as confidential as the note."""

    assignment = models.ForeignKey(Assignment, on_delete=models.CASCADE, related_name="questions")
    text = models.TextField()
    start = models.PositiveIntegerField(null=True)
    end = models.PositiveIntegerField(null=True)
    answer = models.TextField(blank=True)
    answered_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    answered_at = models.DateTimeField(null=True)
    unread = models.BooleanField(default=False, help_text="Answered, and the annotator has not opened the note since.")

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return f"question {self.id}"

    @property
    def quote(self) -> str:
        return "" if self.start is None else self.assignment.item.note.text[self.start : self.end]
