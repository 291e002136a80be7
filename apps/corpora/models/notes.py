import uuid

from django.db import models
from django.urls import reverse

from apps.accounts.models import User
from apps.base.models import Record
from apps.corpora.core import notes as core
from apps.jobs.models import Drafted
from apps.projects.models import Project


class Patient(models.Model):
    """One person, across all of a project's corpora. A note with no patient gets one of its own, with no id."""

    uid = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="patients", db_index=False)
    external_id = models.TextField(null=True)  # noqa: DJ001

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "external_id"], name="one_patient_an_id")]

    def __str__(self) -> str:
        return f"patient {self.uid}"


class Protection(models.TextChoices):
    """What stands between a generator's output and the patients that it learnt from."""

    PRIVATE = "private", "Private"  # Differential privacy for each patient, charged to the budget.
    UNPROTECTED = "unprotected", "Not private"  # Guarded like original notes.
    SEALED = "sealed", "Sealed"  # For evaluation only: uncharged, so it never leaves.

    @classmethod
    def of(cls, *, private: bool, sealed: bool) -> "Protection":
        return cls.SEALED if sealed else cls.PRIVATE if private else cls.UNPROTECTED


class Corpus(Record, Drafted):
    class Origin(models.TextChoices):
        IMPORTED = "imported"
        RELEASED = "released"
        SYNTHETIC = "synthetic"

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="corpora")
    name = models.CharField(max_length=200)
    origin = models.CharField(max_length=16, choices=Origin.choices, default=Origin.IMPORTED)
    protection = models.CharField(
        max_length=16,
        choices=Protection.choices,
        blank=True,
        help_text="For synthetic notes: what protects the patients that their generator learnt from.",
    )
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")

    # Derived from the notes by `summaries.summarise_corpus`.
    note_count = models.PositiveIntegerField(default=0)
    patient_count = models.PositiveIntegerField(default=0)
    notes_without_patient = models.PositiveIntegerField(default=0)
    meta_fields = models.JSONField(default=dict, help_text="Each field's values, or null where there are many.")
    fingerprint = models.CharField(max_length=64, blank=True)

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return f"corpus {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("corpora:corpus", args=[self.project_id, self.id])

    @property
    def is_synthetic(self) -> bool:
        return self.origin == self.Origin.SYNTHETIC

    @property
    def sealed(self) -> bool:
        return self.protection == Protection.SEALED

    @property
    def note_order(self) -> str:
        """Imported notes keep their order. Released ones go by id, since their order would point at their source."""
        return "external_id" if self.origin == self.Origin.RELEASED else "pk"


class Note(Drafted):
    """Its text is exactly as it was given, and never changes."""

    uid = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    corpus = models.ForeignKey(Corpus, on_delete=models.CASCADE, related_name="notes")
    external_id = models.TextField()
    # Who the note is really about, which is confidential in a release; and what this corpus calls them.
    patient = models.ForeignKey(Patient, on_delete=models.RESTRICT, related_name="notes")
    patient_ref = models.TextField(null=True)  # noqa: DJ001
    source = models.ForeignKey("self", null=True, on_delete=models.RESTRICT, related_name="derived")
    digest = models.CharField(max_length=64, db_index=True, help_text="Keyed, so it confirms no guess at the text.")
    meta = models.JSONField(default=dict)
    text = models.TextField()
    folded = models.TextField(help_text="The text as search compares it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["corpus", "external_id"], name="one_note_an_id")]

    def __str__(self) -> str:
        return f"note {self.uid}"

    def get_absolute_url(self) -> str:
        return reverse("corpora:note", args=[self.corpus.project_id, self.corpus_id, self.uid])

    def as_core(self, spans: tuple[core.Span, ...] | None = None) -> core.Note:
        return core.Note(self.external_id, self.text, self.patient_ref, spans, self.meta)
