from functools import cached_property

from django.db import models
from django.urls import reverse

from apps.accounts.models import User
from apps.annotation.models import Batch
from apps.base.models import Record
from apps.corpora.core.kinds import Kind
from apps.corpora.core.notes import Span
from apps.corpora.core.schemes import Scheme
from apps.corpora.models import Note
from apps.oversight.core.audit_bounds import Frame, confidence_at
from apps.projects.models import Project
from apps.releases.models import Release

# A sample still speaks for a release that has lost up to this share of its patients or notes, by opt-outs say.
MOST_LOST = 0.05


class SampleQuerySet(models.QuerySet["AuditSample"]):
    def with_uses(self) -> "SampleQuerySet":
        """Each says whether its release was fixed, or got a version with fixes, once its result could be seen."""
        seen = models.OuterRef("finished_at")
        own = Release.objects.filter(id=models.OuterRef("release"))
        return self.annotate(
            fixed_since=models.Exists(own.filter(fixes__created_at__gt=seen)),
            corrected_since=models.Exists(own.filter(correction__created_at__gt=seen, fixes__isnull=False)),
        )


class AuditSample(Record):
    """Patients drawn at random from a release, whose originals are annotated blind. It is never deleted."""

    class Use(models.TextChoices):
        TRAINING = "training", "Used for training"
        FIXING = "fixing", "Used for fixes"

    class Bias(models.TextChoices):
        SIGHTED = "sighted", "most of its notes went to people who had seen spans on them, so it was not blind"
        CARELESS = "careless", "its annotators left untagged most of what the release was sure of"

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="audit_samples")
    release = models.ForeignKey(Release, on_delete=models.RESTRICT, related_name="+")
    batch = models.OneToOneField(Batch, on_delete=models.RESTRICT, related_name="sample")
    number = models.PositiveIntegerField()
    look = models.PositiveIntegerField(help_text="1, or more where earlier samples could have passed these notes.")
    cap = models.PositiveIntegerField(help_text="The most notes of one patient.")
    patient_count = models.PositiveIntegerField()
    note_count = models.PositiveIntegerField()
    wanted = models.FloatField(help_text="The bound on patients with a leak that it was sized for.")
    wanted_leak_rate = models.FloatField(null=True)
    sizes = models.JSONField(help_text="The release's patients: pairs of a number of notes and how many have it.")
    kinds = models.JSONField(help_text="Each label's kind when it was drawn.")
    trained_patients = models.PositiveIntegerField(help_text="Those whom the release's tagger learnt from.")
    unnamed_patients = models.PositiveIntegerField(help_text="Notes with no patient, each counted as one.")
    finished_at = models.DateTimeField(null=True)
    bias = models.CharField(max_length=16, choices=Bias.choices, blank=True)
    training_batch = models.ForeignKey(Batch, null=True, on_delete=models.SET_NULL, related_name="+")
    spent_on = models.CharField(max_length=16, choices=Use.choices, blank=True, help_text="Its first use.")
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")

    objects = SampleQuerySet.as_manager()

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_sample_a_number")]

    def __str__(self) -> str:
        return f"audit sample {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("oversight:sample", args=[self.project_id, self.id])

    @property
    def name(self) -> str:
        return f"Audit sample {self.number}"

    @property
    def confidence(self) -> float:
        return confidence_at(self.look)

    @cached_property
    def frame(self) -> Frame:
        return Frame(dict(self.sizes))

    @cached_property
    def scheme(self) -> Scheme:
        return Scheme("audit", {label: Kind(kind) for label, kind in self.kinds})

    @property
    def why_spent(self) -> str:
        """Empty while it is not. It needs `with_uses`."""
        reasons = {
            "its gold was used for training": self.spent_on == self.Use.TRAINING,
            "its leaks were used for fixes": self.spent_on == self.Use.FIXING,
            "a version with fixes was made after its result was in": vars(self)["corrected_since"],
            "a fix was added after its result was in": vars(self)["fixed_since"],
        }
        return next((reason for reason, holds in reasons.items() if holds), "")

    def shrinkage(self, release: Release) -> float:
        """How many times larger than this release the sampled one was."""
        notes = sum(size * count for size, count in self.sizes)
        corpus = release.corpus
        return max(1.0, self.frame.patients / max(corpus.patient_count, 1), notes / max(corpus.note_count, 1))

    def vouches_for(self, release: Release) -> bool:
        """Given that it is this release's own. It needs `with_uses`."""
        return not (self.why_spent or self.bias or self.is_stale(release))

    def is_stale(self, release: Release) -> bool:
        return self.shrinkage(release) > 1 / (1 - MOST_LOST)


class SampledNote(models.Model):
    """An original note of a sample. What was found in it is written once, and outlives the note's erasure."""

    sample = models.ForeignKey(AuditSample, on_delete=models.CASCADE, related_name="notes", db_index=False)
    note = models.ForeignKey(Note, on_delete=models.CASCADE, related_name="+")
    patient = models.PositiveIntegerField(help_text="The patient's place in the sample.")
    patient_notes = models.PositiveIntegerField(help_text="How many notes the release has of this patient.")
    spans = models.JSONField(null=True, help_text="All that the annotators tagged.")
    leaks = models.JSONField(default=list)
    counts = models.JSONField(null=True, help_text="For each kind, its identifiers and its leaks.")
    has_leak = models.BooleanField(default=False)
    sure = models.PositiveIntegerField(default=0, help_text="Spans that the release was sure of, and replaced.")
    confirmed = models.PositiveIntegerField(default=0, help_text="Those of them that the annotators tagged too.")
    familiar = models.BooleanField(default=False, help_text="All who annotated it had seen spans on it before.")

    class Meta:
        ordering = ["patient", "id"]
        constraints = [models.UniqueConstraint(fields=["sample", "note"], name="one_sampling_a_note")]

    def __str__(self) -> str:
        return f"sampled note {self.pk}"

    @property
    def gold_spans(self) -> list[Span]:
        return [Span.from_dict(span) for span in self.spans or ()]

    @property
    def leak_spans(self) -> list[Span]:
        return [Span.from_dict(span) for span in self.leaks]


class AuditResult(models.Model):
    """A release's bounds as they were last worked out. It holds only while `basis` does, and may be dropped."""

    release = models.OneToOneField(Release, primary_key=True, on_delete=models.CASCADE, related_name="+")
    basis = models.CharField(max_length=64)
    data = models.JSONField(null=True)

    def __str__(self) -> str:
        return f"audit result {self.pk}"
