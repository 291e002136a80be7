import hashlib
from functools import cached_property

from django.db import models
from django.urls import reverse

from apps.accounts.models import User
from apps.base.models import Record
from apps.comparison.core.options import Options
from apps.comparison.core.results import Result
from apps.corpora.models import Corpus, Provenance
from apps.projects.models import Project
from apps.synthesis.models import Generator
from apps.taggers.models import Tagger


class Comparison(Record):
    """Corpora that are measured against the same real and held-out notes, under the same options."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="comparisons")
    name = models.CharField(max_length=200)
    real = models.ForeignKey(Corpus, on_delete=models.RESTRICT, related_name="+")
    holdout = models.ForeignKey(Corpus, null=True, on_delete=models.RESTRICT, related_name="+")
    held_out_share = models.FloatField(default=0, help_text="Of the real notes' patients, where there is no `holdout`.")
    tagger = models.ForeignKey(Tagger, null=True, on_delete=models.SET_NULL, related_name="+")
    chosen = models.JSONField(help_text="The options, with each model under the name that the user gave.")
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"comparison {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("comparison:comparison", args=[self.project_id, self.id])

    @cached_property
    def options(self) -> Options:
        return Options(**{**self.chosen, "label_values": tuple(self.chosen["label_values"])})

    @property
    def fingerprint(self) -> str:
        """It changes with every measurement, so that an approval covers only the tables that there were."""
        made = sorted(map(str, self.measurements.values_list("id", flat=True)))
        return hashlib.sha256(" ".join(["comparison 1", *made]).encode()).hexdigest()

    def published(self) -> models.QuerySet["Candidate"]:
        """Its candidates, without any whose corpus is being deleted."""
        rows = self.candidates.filter(corpus__in=Corpus.objects.filter(project=self.project_id))
        return rows.select_related("corpus", "generator__source")


class Candidate(Record):
    """A corpus that stands in a comparison."""

    comparison = models.ForeignKey(Comparison, on_delete=models.CASCADE, related_name="candidates")
    corpus = models.ForeignKey(Corpus, on_delete=models.CASCADE, related_name="+")
    generator = models.ForeignKey(Generator, null=True, on_delete=models.CASCADE, related_name="+")

    class Meta:
        ordering = ["created_at"]
        constraints = [models.UniqueConstraint(fields=["comparison", "corpus"], name="one_candidate_a_corpus")]

    def __str__(self) -> str:
        return f"candidate {self.id}"

    @property
    def name(self) -> str:
        return self.corpus.name

    @property
    def epsilon(self) -> float | None:
        """For each patient. An ε for each note protects no patient, and so is none."""
        return self.generator.plan.epsilon if self.generator and self.generator.plan.is_private else None

    def expects_flags_in(self, group: str) -> bool:
        """Real notes copy themselves, and a release all but the identifiers of its source."""
        if self.corpus.origin == Corpus.Origin.RELEASED:
            return group != "identifiers"
        return self.corpus_id == self.comparison.real_id


class Measurement(Record):
    """One group of measures on one candidate, or with no candidate the grid across them all.

    It is no draft: each is shown as soon as it is made, and stays if its job is stopped.
    """

    comparison = models.ForeignKey(Comparison, on_delete=models.CASCADE, related_name="measurements")
    candidate = models.ForeignKey(Candidate, null=True, on_delete=models.CASCADE, related_name="measurements")
    group = models.CharField(max_length=32)
    figures = models.JSONField(help_text="Numbers, sentences and label values. It holds no word of a note.")
    places = models.JSONField(default=dict, help_text="The pairs and the quoted words, as notes' keys and offsets.")
    earlier_flags = models.JSONField(default=list, help_text="Titles of what was flagged before, and is not now.")
    failed = models.BooleanField(default=False, help_text="For a cause outside the notes, such as a missing model.")
    provenance = models.OneToOneField(Provenance, on_delete=models.RESTRICT, related_name="+")

    class Meta:
        ordering = ["-created_at"]
        constraints = [
            models.UniqueConstraint(fields=["candidate", "group"], name="one_measurement_a_group"),
            models.UniqueConstraint(fields=["comparison"], condition=models.Q(candidate=None), name="one_grid"),
        ]

    def __str__(self) -> str:
        return f"measurement {self.id}"

    @cached_property
    def result(self) -> Result:
        return Result.from_dict(self.figures)
