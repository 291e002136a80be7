from django.db import models
from django.urls import reverse

from apps.accounts.models import User
from apps.annotation.core import misses
from apps.base.models import Record
from apps.corpora.core.notes import Span
from apps.corpora.models import Corpus, Entry, Note
from apps.jobs.models import Drafted
from apps.projects.models import Project
from apps.taggers.models import Tagger, name_of


class Batch(Record, Drafted):
    """A sample of a corpus's notes, and the rules by which they are annotated."""

    class Purpose(models.TextChoices):
        TRAINING = "training", "Training"
        TEST = "test", "Test"
        PRACTICE = "practice", "Practice"
        AUDIT = "audit", "Audit"

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="batches")
    corpus = models.ForeignKey(Corpus, on_delete=models.RESTRICT, related_name="batches")
    name = models.CharField(max_length=200)
    purpose = models.CharField(max_length=16, choices=Purpose.choices)
    picked = models.CharField(max_length=16, choices=Entry.Picked.choices)
    field = models.TextField(blank=True, help_text="The metadata field that the sample was stratified by.")
    size = models.PositiveIntegerField(help_text="How many notes were asked for.")
    cap = models.PositiveIntegerField(help_text="The most notes of one patient.")
    seed = models.PositiveIntegerField()
    double_share = models.FloatField(help_text="The share of notes that two people annotate.")
    single_is_gold = models.BooleanField(help_text="If not, an adjudicator reviews the notes that one person did.")
    suggestions = models.BooleanField()
    unassisted_share = models.FloatField(help_text="The share of notes that are kept without suggestions.")
    tagger = models.ForeignKey(Tagger, null=True, on_delete=models.RESTRICT, related_name="+")
    annotators = models.ManyToManyField(User, related_name="+", help_text="Who draws from it. If nobody, everybody.")
    closed_at = models.DateTimeField(null=True)
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")

    class Meta:
        ordering = ["created_at"]
        verbose_name_plural = "annotation batches"

    def __str__(self) -> str:
        return f"batch {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("annotation:batch", args=[self.project_id, self.id])

    @property
    def is_practice(self) -> bool:
        return self.purpose == self.Purpose.PRACTICE

    @property
    def is_audit(self) -> bool:
        return self.purpose == self.Purpose.AUDIT

    @property
    def is_final(self) -> bool:
        """Whether a finished note stays finished."""
        return self.is_practice or self.is_audit

    @property
    def uses_tagger(self) -> bool:
        return self.suggestions or self.picked == Entry.Picked.UNCERTAINTY

    @property
    def tagger_name(self) -> str | None:
        return name_of(self.tagger) if self.uses_tagger else None

    @property
    def biases(self) -> list[str]:
        """Why this batch's gold would mislead as a test set."""
        found = {
            "It has a tagger's suggestions, and people overlook what the tagger overlooked.": self.suggestions,
            "Its notes were picked because a tagger was unsure of them, so they are not typical.": (
                self.picked == Entry.Picked.UNCERTAINTY
            ),
        }
        return [sentence for sentence, holds in found.items() if holds]


class Item(Record):
    """One note of a batch. `state` and `gold` follow from its assignments and adjudication: see `services.standing`."""

    class State(models.TextChoices):
        ANNOTATING = "annotating", "Being annotated"
        WAITING = "waiting", "To adjudicate"
        STALE = "stale", "Adjudication is stale"
        GOLD = "gold", "Gold"

    batch = models.ForeignKey(Batch, on_delete=models.CASCADE, related_name="items")
    note = models.ForeignKey(Note, on_delete=models.CASCADE, related_name="+")
    number = models.PositiveIntegerField(help_text="Its place in the batch, from 1.")
    length = models.PositiveIntegerField()
    predicted = models.JSONField(null=True, help_text="The tagger's spans when the batch was made, shown or not.")
    suggested = models.BooleanField(default=False, help_text="Whether annotators start from those spans.")
    seen_by_tagger = models.BooleanField(default=False, help_text="Whether it learnt from this patient or text.")
    answer = models.JSONField(null=True, help_text="In a practice batch, the known gold.")
    state = models.CharField(max_length=16, choices=State.choices, default=State.ANNOTATING)
    gold = models.JSONField(null=True)

    class Meta:
        ordering = ["batch__created_at", "number"]
        constraints = [models.UniqueConstraint(fields=["batch", "note"], name="one_item_a_note")]

    def __str__(self) -> str:
        return f"item {self.id}"

    @property
    def assisted(self) -> bool:
        """Whether a tagger had a hand in its gold: by suggestions, or by a span taken from one afterwards."""
        return self.suggested or any(span.get("source") == misses.TAGGER for span in self.gold or ())

    @property
    def gold_spans(self) -> list[Span]:
        return [Span.from_dict(span) for span in self.gold or ()]

    @property
    def predicted_spans(self) -> list[Span]:
        return [Span.from_dict(span) for span in self.predicted or ()]

    @property
    def answer_spans(self) -> list[Span]:
        return [Span.from_dict(span) for span in self.answer or ()]
