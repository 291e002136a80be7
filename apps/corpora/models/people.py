"""What a site knows about its patients and staff.

An import never changes a row: it adds a newer one as a draft, so that the one update that ends the job publishes the
whole table. `apps.corpora.people` reads the newest rows only, and the older ones are deleted once the job has ended.
"""

from django.db import models

from apps.corpora.core.people import PatientRecord, StaffRecord
from apps.corpora.models.notes import Patient
from apps.jobs.models import Drafted
from apps.projects.models import Project


class PatientRow(Drafted):
    """A row of the patient table."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="+")
    patient = models.ForeignKey(Patient, on_delete=models.CASCADE, related_name="table_rows")
    names = models.JSONField(default=list)
    record_numbers = models.JSONField(default=list)
    birth_date = models.DateField(null=True)
    attributes = models.JSONField(default=dict)
    study_id = models.TextField(null=True, db_index=True)  # noqa: DJ001
    shift_days = models.IntegerField(null=True)

    def __str__(self) -> str:
        return f"patient row {self.pk}"

    def as_core(self) -> PatientRecord:
        return PatientRecord(
            id=self.patient.external_id or "",
            names=tuple(self.names),
            record_numbers=tuple(self.record_numbers),
            birth_date=self.birth_date,
            attributes=self.attributes,
            study_id=self.study_id,
            shift_days=self.shift_days,
        )


class StaffRow(Drafted):
    """One name of a member of staff."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="+")
    person = models.CharField(max_length=64, db_index=True, help_text="A digest of their id, or else of their name.")
    external_id = models.TextField(null=True)  # noqa: DJ001
    name = models.TextField()
    attributes = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"staff row {self.pk}"

    def as_core(self) -> StaffRecord:
        return StaffRecord(self.name, self.external_id, self.attributes)
