from functools import cached_property
from typing import Any

from django.db import models
from django.urls import reverse

from apps.accounts.models import User
from apps.base.models import Record
from apps.corpora.models import Layer, Note, Provenance
from apps.jobs.models import Drafted
from apps.projects.models import Project
from apps.readers.core.advice import Trial
from apps.readers.core.keys import Instance, Tally
from apps.releases.models import Release

# Of how a corpus is built, and of the JSON in which it is stored.
STUDY_VERSION = 1


class Arm(models.TextChoices):
    RELEASE = "release", "Surrogates"
    CONTROL = "control", "Control: redacted"


class Purpose(models.TextChoices):
    ATTACK = "attack", "Find the leaks"
    JUDGING = "judging", "Real or synthetic?"


class Study(Record, Drafted):
    """A study of attacks has `corpora`, and one of judging has a `lineup`. Both have `readers`."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="studies")
    purpose = models.CharField(max_length=16, choices=Purpose.choices, default=Purpose.ATTACK)
    name = models.CharField(max_length=200)
    kinds = models.JSONField(help_text="Those to attack.")
    terms = models.TextField(blank=True, help_text="The site's own additions to the confidentiality agreement.")
    closed_at = models.DateTimeField(null=True)
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")

    class Meta:
        ordering = ["-created_at"]
        verbose_name_plural = "reader studies"

    def __str__(self) -> str:
        return f"study {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("readers:lineup" if self.is_judging else "readers:study", args=[self.project_id, self.id])

    @property
    def is_judging(self) -> bool:
        return self.purpose == Purpose.JUDGING

    @property
    def people_url(self) -> str:
        return reverse("readers:judges" if self.is_judging else "readers:readers", args=[self.project_id, self.id])

    def originals(self) -> models.QuerySet[Note]:
        """Of the notes that readers attack and practise on, or of the real ones that judges get."""
        if self.is_judging:
            return Note.objects.filter(id__in=self.lineup.pairs.values("real__source"))
        return Note.objects.filter(id__in=StudyNote.objects.filter(corpus__study=self).values("source"))


def _tallies(stored: dict[str, Any], kinds: list[str]) -> dict[str, Tally]:
    """In the order of `kinds`, since PostgreSQL keeps no order of keys."""
    return {kind: Tally(**stored[kind]) for kind in kinds}


class StudyCorpus(Record, Drafted):
    """The notes that readers attack, with how they were chosen. It never changes. Readers get only its name."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="corpora")
    name = models.CharField(max_length=200)
    kinds = models.JSONField(help_text="Those of the study's kinds that its policy replaces.")
    policy = models.JSONField()
    release = models.ForeignKey(Release, null=True, on_delete=models.SET_NULL, related_name="+")
    tagger_name = models.CharField(max_length=300)
    note_count = models.PositiveIntegerField()
    patient_count = models.PositiveIntegerField()
    training_notes = models.PositiveIntegerField(null=True, help_text="Null where no tagger was trained for it.")
    weakened_from = models.PositiveIntegerField(null=True, help_text="The notes that a full tagger would have had.")

    counts = models.JSONField(help_text="The tally of each kind.")
    candidates = models.JSONField(default=list, help_text="Each candidate's leaks by kind.")
    chosen = models.PositiveIntegerField(null=True, help_text="A position in `candidates`.")
    smaller = models.JSONField(default=list, help_text="The tallies that smaller training sets gave.")
    scripted = models.JSONField(help_text="Each script's marks in each stage, by the note's number.")
    provenance = models.OneToOneField(Provenance, on_delete=models.RESTRICT, related_name="+")

    class Meta:
        ordering = ["created_at"]
        verbose_name_plural = "study corpora"

    def __str__(self) -> str:
        return f"study corpus {self.id}"

    @cached_property
    def tallies(self) -> dict[str, Tally]:
        return _tallies(self.counts, self.kinds)

    @property
    def trials(self) -> list[Trial]:
        return [Trial(one["training"], _tallies(one["counts"], self.kinds)) for one in self.smaller]

    def originals(self) -> models.QuerySet[Note]:
        return Note.objects.filter(id__in=self.notes.filter(practice=False).values("source"))


class GoldUse(models.Model):
    """Keeps the gold that a corpus came from from being deleted under it."""

    corpus = models.ForeignKey(StudyCorpus, on_delete=models.CASCADE, related_name="gold")
    layer = models.ForeignKey(Layer, on_delete=models.RESTRICT, related_name="+")

    class Meta:
        verbose_name_plural = "reader studies"

    def __str__(self) -> str:
        return f"gold use {self.pk}"


class StudyNote(Drafted):
    """A note as one arm reads it. Readers know it, and its patient, by numbers that follow the shared order."""

    corpus = models.ForeignKey(StudyCorpus, on_delete=models.CASCADE, related_name="notes", db_index=False)
    arm = models.CharField(max_length=16, choices=Arm.choices)
    practice = models.BooleanField()
    number = models.PositiveIntegerField()
    patient = models.PositiveIntegerField()
    text = models.TextField()
    folded = models.TextField(help_text="The text as search compares it.")

    source = models.ForeignKey(Note, on_delete=models.RESTRICT, related_name="+")
    key = models.JSONField(help_text="Confidential: its instances, and which of them leaked.")

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["corpus", "arm", "practice", "number"], name="one_study_note_a_number")
        ]

    def __str__(self) -> str:
        return f"study note {self.pk}"

    @property
    def instances(self) -> list[Instance]:
        return [Instance(**one) for one in self.key]
