from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import models
from django.urls import reverse

from apps.accounts.models import User
from apps.base.models import Record
from apps.corpora.core.scores import SCORES_VERSION
from apps.corpora.models import Layer, Note, Provenance
from apps.jobs.models import Drafted
from apps.projects.models import Project
from apps.taggers.core.budget import LeakCurve
from apps.taggers.core.engines import ENGINES
from apps.taggers.core.site_rules import SiteRules
from apps.taggers.known import staleness

TRAINING_VERSION = TAGGING_VERSION = 1
RULES_NAME = "Built-in rules"
UNKNOWN_PATIENTS = (
    "This tagger, or part of it, was trained elsewhere, on patients unknown here. If any of these patients were among "
    "them, the figures flatter it."
)


class RuleSet(Record):
    """A project's own additions to the built-in rules."""

    name = "Site rules"

    project = models.OneToOneField(Project, on_delete=models.CASCADE, related_name="+")
    data = models.JSONField(default=dict)
    fingerprint = models.CharField(max_length=64)
    changed_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    changed_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"rule set {self.id}"

    @property
    def rules(self) -> SiteRules:
        return SiteRules.from_dict(self.data)


class Tagger(Record, Drafted):
    """A trained tagger, which never changes. Wherever one is referred to, `None` stands for the built-in rules."""

    class Origin(models.TextChoices):
        TRAINED = "trained"
        IMPORTED = "imported"
        READY = "ready", "Ready-made"
        COMBINED = "combined"

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="taggers")
    name = models.CharField(max_length=200)
    engine = models.CharField(max_length=32)
    origin = models.CharField(max_length=16, choices=Origin.choices, default=Origin.TRAINED)
    trained_elsewhere = models.BooleanField(default=False, help_text="Then not all its training patients are known.")
    holds_erased = models.BooleanField(default=False, help_text="It learnt from notes that have been erased since.")
    notices = models.JSONField(default=list)
    path = models.CharField(max_length=300, help_text="The model's folder, within the home folder.")
    fingerprint = models.CharField(max_length=64)
    note_count = models.PositiveIntegerField(default=0)
    patient_count = models.PositiveIntegerField(default=0)
    span_count = models.PositiveIntegerField(default=0)
    curve = models.JSONField(null=True, help_text="Leaks against over-scrubbing, out of fold.")
    provenance = models.OneToOneField(Provenance, on_delete=models.RESTRICT, related_name="+")
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"tagger {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("taggers:tagger", args=[self.project_id, self.id])

    @property
    def folder(self) -> Path:
        return Path(settings.HOME) / self.path

    @property
    def engine_title(self) -> str:
        return ENGINES[self.engine].title

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.provenance.settings.get("settings", {}))

    @property
    def leak_curve(self) -> LeakCurve | None:
        return LeakCurve.from_dict(self.curve) if self.curve else None

    @property
    def staleness(self) -> list[str]:
        return self.provenance.staleness(TRAINING_VERSION)

    def training_notes(self) -> models.QuerySet[Note]:
        seen = models.Q(pk__in=[])
        for part in self.training_sets.select_related("layer"):
            entries = part.layer.entries.filter(id__lte=part.last_entry)
            if part.read_at:
                entries = entries.exclude(note__withheld_at__lt=part.read_at)
            seen |= models.Q(pk__in=entries.values("note"))
        return Note.objects.filter(seen)


def name_of(tagger: Tagger | None) -> str:
    return tagger.name if tagger else RULES_NAME


class TrainingSet(models.Model):
    """A layer that a tagger learnt from, as far as it went at the time."""

    tagger = models.ForeignKey(Tagger, on_delete=models.CASCADE, related_name="training_sets")
    layer = models.ForeignKey(Layer, on_delete=models.RESTRICT, related_name="+")
    last_entry = models.PositiveBigIntegerField()
    read_at = models.DateTimeField(null=True, help_text="Notes that were withheld before then were not learnt from.")

    class Meta:
        verbose_name_plural = "taggers"  # As a refusal to delete the layer names it.

    def __str__(self) -> str:
        return f"layer {self.layer_id} of tagger {self.tagger_id}"


class Tagging(Record, Drafted):
    """What made a layer of a tagger's spans over a whole corpus."""

    layer = models.OneToOneField(Layer, on_delete=models.CASCADE, related_name="+")
    provenance = models.OneToOneField(Provenance, on_delete=models.RESTRICT, related_name="+")

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"tagging {self.id}"

    @property
    def staleness(self) -> list[str]:
        return staleness(self.provenance, TAGGING_VERSION, self.layer.corpus.project)


class Evaluation(Record, Drafted):
    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="evaluations")
    tagger = models.ForeignKey(Tagger, null=True, on_delete=models.CASCADE, related_name="evaluations")
    gold = models.ForeignKey(Layer, on_delete=models.CASCADE, related_name="+")
    predicted = models.OneToOneField(Layer, on_delete=models.CASCADE, related_name="+")
    max_leak_rate = models.FloatField(null=True)
    scores = models.JSONField()
    first_leaks = models.JSONField(help_text="Each as the note's primary key, start, end and label.")
    seen_patients = models.PositiveIntegerField(help_text="Those with a note, or a copy of one, in the training data.")
    provenance = models.OneToOneField(Provenance, on_delete=models.RESTRICT, related_name="+")
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"evaluation {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("taggers:evaluation", args=[self.project_id, self.id])

    @property
    def tagger_name(self) -> str:
        return name_of(self.tagger)

    @property
    def warnings(self) -> list[str]:
        """Every reason not to take these figures at face value."""
        stale = staleness(self.provenance, SCORES_VERSION, self.project)
        unknown = bool(self.tagger and self.tagger.trained_elsewhere)
        return cautions(self.gold, stale, self.seen_patients, self.scores["patients"], trained_elsewhere=unknown)


def cautions(gold: Layer, stale: list[str], seen: int, patients: int, *, trained_elsewhere: bool) -> list[str]:
    """What to say beside any tagger's scores against `gold`."""
    found = [f"Out of date. {reason}" for reason in stale]
    if seen:
        found.append(
            f"The tagger was trained on {seen:,} of these {patients:,} patients, or on copies of their notes. These "
            "figures flatter it, and say little about new notes."
        )
    if trained_elsewhere:
        found.append(UNKNOWN_PATIENTS)
    return found + [f"Biased test set. {bias}" for bias in gold.biases]
