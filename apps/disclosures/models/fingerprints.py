"""What makes copies differ, and finds them again. It is confidential, but holds no word of an original."""

from functools import cached_property

from django.db import models

from apps.corpora.models import Patient
from apps.disclosures.core.fingerprints.marking import Mark
from apps.disclosures.models.register import Copy
from apps.releases.models import AnswerKey


class Marking(models.Model):
    """One patient's secret tenth, for all of a project's releases, and what each recipient has there."""

    patient = models.OneToOneField(Patient, primary_key=True, on_delete=models.CASCADE, related_name="+")
    tenth = models.JSONField()
    variants = models.JSONField(help_text="By the recipient's id, each piece's variant and its chance.")
    revision = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"marking {self.pk}"


class CopyNote(models.Model):
    """Where one copy differs from one released note. It goes with the note's answer key."""

    copy = models.ForeignKey(Copy, on_delete=models.CASCADE, related_name="notes", db_index=False)
    answer_key = models.ForeignKey(AnswerKey, on_delete=models.CASCADE, related_name="+")
    data = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["copy", "answer_key"], name="one_note_a_copy")]

    def __str__(self) -> str:
        return f"note of a copy {self.pk}"

    @cached_property
    def marks(self) -> list[Mark]:
        return [Mark(*mark) for mark in self.data]


class Probe(models.Model):
    """A keyed digest of a mark and the letters beside it."""

    digest = models.BigIntegerField(db_index=True)
    note = models.ForeignKey(CopyNote, on_delete=models.CASCADE, related_name="probes")

    def __str__(self) -> str:
        return f"probe {self.pk}"
