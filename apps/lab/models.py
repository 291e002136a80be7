from functools import cached_property
from typing import Any

from django.db import models
from django.urls import reverse

from apps.accounts.models import User
from apps.base.models import Record
from apps.corpora.core.notes import Span
from apps.corpora.models import Layer, Note, Provenance
from apps.jobs.models import Drafted
from apps.lab.core.analysis import ANALYSIS_VERSION
from apps.projects.models import Project
from apps.taggers.known import staleness
from apps.taggers.models import Evaluation, Tagger, cautions


class Experiment(Record, Drafted):
    """Taggers compared on `gold`: trained on `training` if it is set, or else cross-validated."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="experiments")
    name = models.CharField(max_length=200)
    gold = models.ForeignKey(Layer, on_delete=models.CASCADE, related_name="+")
    training = models.ForeignKey(Layer, null=True, on_delete=models.CASCADE, related_name="+")
    folds = models.PositiveSmallIntegerField()
    provenance = models.OneToOneField(Provenance, on_delete=models.RESTRICT, related_name="+")
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"experiment {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("lab:experiment", args=[self.project_id, self.id])

    @cached_property
    def staleness(self) -> list[str]:
        return staleness(self.provenance, ANALYSIS_VERSION, self.project)

    @property
    def warnings(self) -> list[str]:
        """Every reason not to take these figures at face value."""
        shared = cautions(self.gold, self.staleness, 0, 0, trained_elsewhere=False)
        own = (
            f"{one.name}: {warning}" for one in self.analyses.all() for warning in one.warnings if warning not in shared
        )
        return [*shared, *own]


class Analysis(Record, Drafted):
    """One tagger's results against gold, in an experiment or an evaluation. It holds no word of a note."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="+")
    experiment = models.ForeignKey(Experiment, null=True, on_delete=models.CASCADE, related_name="analyses")
    evaluation = models.OneToOneField(Evaluation, null=True, on_delete=models.CASCADE, related_name="+")
    gold = models.ForeignKey(Layer, on_delete=models.CASCADE, related_name="+")
    name = models.CharField(max_length=200)
    engine = models.CharField(max_length=32)
    settings = models.JSONField(default=dict)
    tagger = models.ForeignKey(Tagger, null=True, on_delete=models.SET_NULL, related_name="+")
    seen_patients = models.PositiveIntegerField(help_text="Those with a note, or a copy of one, in the training data.")
    trained_elsewhere = models.BooleanField()
    figures = models.JSONField()
    trials = models.JSONField(null=True, help_text="In an experiment: each fold, the curves, and the times.")
    by_patient = models.JSONField(help_text="Counts for the paired test.")
    cohort = models.CharField(max_length=64, help_text="Analyses with the same one can be tested against each other.")

    class Meta:
        ordering = ["created_at"]
        verbose_name_plural = "analyses"
        constraints = [
            models.CheckConstraint(
                condition=models.Q(experiment=None) ^ models.Q(evaluation=None), name="analysis_has_one_source"
            )
        ]

    def __str__(self) -> str:
        return f"analysis {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("lab:analysis", args=[self.project_id, self.id])

    @property
    def source(self) -> Experiment | Evaluation:
        source = self.experiment or self.evaluation
        assert source is not None
        return source

    @property
    def scores(self) -> dict[str, Any]:
        return dict(self.figures["scores"])

    @property
    def overall(self) -> dict[str, Any]:
        return dict(self.figures["labels"][0])

    @property
    def warnings(self) -> list[str]:
        if isinstance(source := self.source, Evaluation):
            return source.warnings
        patients, unknown = self.scores["patients"], self.trained_elsewhere
        return cautions(self.gold, source.staleness, self.seen_patients, patients, trained_elsewhere=unknown)


class Example(Drafted):
    """A place in a note that a cell of the confusion matrix, a leak or an over-scrubbed term counts."""

    analysis = models.ForeignKey(Analysis, on_delete=models.CASCADE, related_name="examples", db_index=False)
    group = models.CharField(max_length=16)
    note = models.ForeignKey(Note, on_delete=models.CASCADE, related_name="+")
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    gold = models.JSONField()
    predicted = models.JSONField()

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["analysis", "group"])]

    def __str__(self) -> str:
        return f"example {self.pk}"

    @property
    def gold_spans(self) -> list[Span]:
        return list(map(Span.from_dict, self.gold))

    @property
    def predicted_spans(self) -> list[Span]:
        return list(map(Span.from_dict, self.predicted))
