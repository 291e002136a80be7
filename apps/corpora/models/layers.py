from django.db import models

from apps.accounts.models import User
from apps.base.models import Record
from apps.corpora.core.notes import Span
from apps.corpora.models.notes import Corpus, Note
from apps.jobs.models import Drafted


class Layer(Record, Drafted):
    """One source's spans over a corpus's notes."""

    class Origin(models.TextChoices):
        IMPORTED = "imported"
        ANNOTATOR = "annotator"
        GOLD = "gold"
        TAGGER = "tagger"

    corpus = models.ForeignKey(Corpus, on_delete=models.CASCADE, related_name="layers")
    name = models.CharField(max_length=200)
    origin = models.CharField(max_length=16, choices=Origin.choices)
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")

    # Derived from the entries by `summaries.summarise_layer`.
    note_count = models.PositiveIntegerField(default=0)
    label_counts = models.JSONField(default=dict)
    suggested_count = models.PositiveIntegerField(default=0)
    uncertain_count = models.PositiveIntegerField(default=0)
    fingerprint = models.CharField(max_length=64, blank=True)

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return f"layer {self.id}"

    @property
    def span_count(self) -> int:
        return sum(self.label_counts.values())

    @property
    def biases(self) -> list[str]:
        """Why figures measured against this layer may mislead. Show these wherever it serves as a test set."""
        of = f"of its {self.note_count:,} notes"
        found = {
            f"{self.suggested_count:,} {of} were annotated from a tagger's suggestions, and people overlook what the "
            "tagger overlooked.": self.suggested_count,
            f"{self.uncertain_count:,} {of} were picked because a tagger was unsure of them, so they are not "
            "typical.": self.uncertain_count,
            "Its notes are synthetic, so they say little about real ones.": self.corpus.is_synthetic,
        }
        return [sentence for sentence, count in found.items() if count]


class Entry(Drafted):
    """A layer's spans over one note. An entry with no spans says "none here"; no entry says "never looked"."""

    class Picked(models.TextChoices):
        ALL = "all", "With the whole corpus"
        RANDOM = "random", "At random"
        STRATIFIED = "stratified", "At random within strata"
        UNCERTAINTY = "uncertainty", "Because a tagger was unsure"

    layer = models.ForeignKey(Layer, on_delete=models.CASCADE, related_name="entries", db_index=False)
    note = models.ForeignKey(Note, on_delete=models.CASCADE, related_name="entries")
    picked = models.CharField(max_length=16, choices=Picked.choices, default=Picked.ALL)
    suggested = models.BooleanField(default=False)
    labels = models.TextField(help_text="The labels used, each between line ends, for filtering.")
    data = models.JSONField(help_text="The spans: start, end, label, and anything else that their source records.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["layer", "note"], name="one_entry_a_note")]
        indexes = [models.Index(fields=["layer", "labels", "note"], name="entries_by_labels")]

    def __str__(self) -> str:
        return f"entry {self.pk}"

    @property
    def spans(self) -> tuple[Span, ...]:
        return tuple(map(Span.from_dict, self.data))
