from django.db import models
from django.urls import reverse

from apps.accounts.models import User
from apps.annotation.core import misses
from apps.annotation.models.batches import Batch, Item
from apps.base.models import Record
from apps.corpora.core.notes import Span
from apps.corpora.models import Corpus, Layer
from apps.jobs.models import Drafted


class GoldVersion(Record):
    """A corpus's training or test gold as it stood at one moment. Nothing ever writes to its layer again."""

    corpus = models.ForeignKey(Corpus, on_delete=models.CASCADE, related_name="gold_versions")
    layer = models.OneToOneField(Layer, on_delete=models.CASCADE, related_name="gold_version")
    purpose = models.CharField(max_length=16, choices=Batch.Purpose.choices)
    number = models.PositiveIntegerField()
    comment = models.CharField(max_length=300, blank=True)
    digest = models.CharField(max_length=64, help_text="Of its spans and their makers, to tell if anything is new.")
    left_out = models.PositiveIntegerField(help_text="Notes of its batches that were not gold yet.")
    guidelines = models.PositiveIntegerField(help_text="The version in force when it was frozen.")

    class Meta:
        ordering = ["-created_at"]
        constraints = [models.UniqueConstraint(fields=["corpus", "purpose", "number"], name="one_gold_a_number")]

    def __str__(self) -> str:
        return f"gold version {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("annotation:version", args=[self.corpus.project_id, self.id])


class Miss(Record, Drafted):
    """A stretch of a gold note that may be an identifier, although nobody tagged it."""

    class Source(models.TextChoices):
        PATIENT = misses.PATIENT, "Tagged elsewhere in this patient's notes"
        TAGGER = misses.TAGGER, "A tagger is sure of it"

    item = models.ForeignKey(Item, on_delete=models.CASCADE, related_name="+")
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    label = models.CharField(max_length=100)
    source = models.CharField(max_length=16, choices=Source.choices)
    score = models.FloatField(null=True)
    accepted = models.BooleanField(null=True)
    decided_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")

    class Meta:
        ordering = ["item__batch__created_at", "item__number", "start", "id"]

    def __str__(self) -> str:
        return f"possible miss {self.id}"

    @property
    def span(self) -> Span:
        return Span(self.start, self.end, self.label)

    @property
    def quote(self) -> str:
        return self.item.note.text[self.start : self.end]
