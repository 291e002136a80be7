import uuid
from typing import ClassVar

from django.db import models
from django.urls import reverse

from apps.accounts.models import User
from apps.base.models import Record
from apps.corpora.core import notes as core
from apps.jobs.models import Drafted, Published
from apps.projects.models import Project


class Patient(models.Model):
    """One person, across all of a project's corpora. A note with no patient gets one of its own, with no id."""

    uid = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="patients", db_index=False)
    external_id = models.TextField(null=True)  # noqa: DJ001
    erased_at = models.DateTimeField(null=True, help_text="The row stays for the privacy ledger, under a made-up id.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "external_id"], name="one_patient_an_id")]

    def __str__(self) -> str:
        return f"patient {self.uid}"


class Tombstone(models.Model):
    """A keyed digest of an erased patient's id, record number or text, by which later imports leave them out."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "digest"], name="one_tombstone_a_digest")]

    def __str__(self) -> str:
        return f"tombstone {self.pk}"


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


class Unerased(Published["Note"]):
    def get_queryset(self) -> models.QuerySet["Note"]:
        return super().get_queryset().filter(erased_at=None)


class Note(Drafted):
    """Its text is exactly as it was given, and never changes, but can be erased.

    An erased note keeps its row and its digest. `objects` and `corpus.notes` hide it; a foreign key still leads to it.
    """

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
    withheld_at = models.DateTimeField(null=True, help_text="Since when it is left out of work: see `consent`.")
    erased_at = models.DateTimeField(null=True)

    objects: ClassVar[Unerased] = Unerased()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["corpus", "external_id"], name="one_note_an_id")]
        indexes = [
            models.Index(fields=["corpus"], condition=models.Q(withheld_at__isnull=False), name="withheld_notes"),
            models.Index(fields=["corpus", "id"], name="notes_in_order"),
            models.Index(fields=["corpus", "patient", "id"], name="notes_by_patient"),
            models.Index(fields=["corpus", "patient_ref"], name="notes_by_patient_id"),
        ]

    def __str__(self) -> str:
        return f"note {self.uid}"

    def get_absolute_url(self) -> str:
        return reverse("corpora:note", args=[self.corpus.project_id, self.corpus_id, self.uid])

    def as_core(self, spans: tuple[core.Span, ...] | None = None) -> core.Note:
        return core.Note(self.external_id, self.text, self.patient_ref, spans, self.meta)
