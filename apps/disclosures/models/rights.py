from django.db import models
from django.urls import reverse

from apps.accounts.models import User
from apps.base.models import Record
from apps.corpora.models import Patient
from apps.jobs.models import Job, State
from apps.projects.models import Project


class Erasure(Record):
    """That one patient was erased, and what is left to do about it. It says nothing of who they were."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="erasures")
    patient = models.OneToOneField(Patient, on_delete=models.RESTRICT, related_name="erasure")
    job = models.ForeignKey(Job, on_delete=models.RESTRICT, related_name="+", help_text="The latest try.")
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")

    # Set by the one transaction that removes the patient's rows.
    removed_at = models.DateTimeField(null=True)
    notes = models.JSONField(default=list, help_text="The primary keys of the notes that were erased.")
    taggers = models.JSONField(default=list, help_text="The ids of those that had learnt from them.")
    uploads = models.JSONField(default=list, help_text="The ids of those whose files are to go.")
    counts = models.JSONField(default=dict, help_text="How many of each kind of thing went.")

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"erasure {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("disclosures:erasure", args=[self.project_id, self.id])

    @property
    def is_done(self) -> bool:
        return self.job.state == State.SUCCEEDED

    @property
    def has_stopped(self) -> bool:
        return self.job.is_finished and not self.is_done


class Deletion(models.Model):
    """The end of a project. It outlives the project, under whose id it leads to the audit trail."""

    id = models.UUIDField(primary_key=True, help_text="The project's.")
    name = models.CharField(max_length=200)
    asked_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    asked_at = models.DateTimeField()
    agreed_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    started_at = models.DateTimeField(null=True, help_text="Null while it waits for a privacy officer.")
    finished_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True, help_text="Why its job failed, until it is tried again.")

    class Meta:
        ordering = ["-asked_at"]

    def __str__(self) -> str:
        return f"deletion of project {self.id}"

    @property
    def state(self) -> str:
        if self.started_at is None:
            return "asked"
        return "deleted" if self.finished_at else "failed" if self.error else "running"
