from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import User
from apps.base.models import Record
from apps.corpora.models import Corpus
from apps.formats.choices import Choices
from apps.jobs.models import Job
from apps.projects.models import Project


class Holds(models.TextChoices):
    NOTES = "notes", "Notes"
    PATIENTS = "patients", "A patient table"
    STAFF = "staff", "A staff roster"


def uploads_folder() -> Path:
    return Path(settings.HOME) / "uploads"


class Upload(Record):
    """Files that wait to be imported. Only the person who sent them can reach them."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="uploads")
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    holds = models.CharField(max_length=16, choices=Holds.choices)
    name = models.CharField(max_length=255)
    file_count = models.PositiveIntegerField()
    size = models.PositiveBigIntegerField()
    is_whole = models.BooleanField(default=True, help_text="False while a browser is still sending a folder's files.")
    used_at = models.DateTimeField(default=timezone.now)
    stored_choices = models.JSONField(default=dict)
    stored_survey = models.JSONField(null=True)
    survey_job = models.ForeignKey(Job, null=True, on_delete=models.SET_NULL, related_name="+")
    job = models.ForeignKey(Job, null=True, on_delete=models.SET_NULL, related_name="+", help_text="The last import.")

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"upload {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("formats:preview", args=[self.project_id, self.id])

    @property
    def folder(self) -> Path:
        return uploads_folder() / str(self.id)

    @property
    def source(self) -> tuple[Path, str]:
        """What to read, and what messages call it. A file that came alone is read as that file, not as a folder."""
        only = next(self.folder.iterdir(), None) if self.file_count == 1 and self.folder.is_dir() else None
        return (only, only.name) if only and only.is_file() else (self.folder, "")

    @property
    def choices(self) -> Choices:
        return Choices.from_dict(self.stored_choices)

    @property
    def is_importing(self) -> bool:
        return self.job is not None and self.job.state not in ("failed", "cancelled")


class Shape(models.Model):
    """How a corpus's first import was laid out, so that it or a release of it can go back that way."""

    corpus = models.OneToOneField(Corpus, primary_key=True, on_delete=models.CASCADE, related_name="+")
    format = models.CharField(max_length=32)
    delimiter = models.CharField(max_length=8, blank=True)
    headers = models.JSONField(default=list)
    roles = models.JSONField(default=dict, help_text="The header of the text, the id, the patient and so on.")

    def __str__(self) -> str:
        return f"shape of corpus {self.pk}"


class Turn(models.Model):
    """The attempt at an import that may write to a project now."""

    project = models.OneToOneField(Project, primary_key=True, on_delete=models.CASCADE, related_name="+")
    job = models.ForeignKey(Job, on_delete=models.CASCADE, related_name="+")
    attempt = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"turn of job {self.job_id}"
