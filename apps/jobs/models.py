from datetime import timedelta
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import User
from apps.base.models import Record
from apps.projects.models import Project


class State(models.TextChoices):
    QUEUED = "queued", "Waiting"
    RUNNING = "running", "Running"
    SUCCEEDED = "succeeded", "Done"
    FAILED = "failed", "Failed"
    CANCELLED = "cancelled", "Cancelled"


UNFINISHED = (State.QUEUED, State.RUNNING)


class Job(Record):
    """The truth about a piece of background work; the broker carries only its id. It never holds note text."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="jobs")
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    kind = models.CharField(max_length=40)
    title = models.CharField(max_length=300)
    arguments = models.JSONField(default=dict)

    state = models.CharField(max_length=16, choices=State.choices, default=State.QUEUED, db_index=True)
    attempt = models.PositiveIntegerField(default=0)
    # While running, when the worker's claim lapses. While queued, when the message counts as lost.
    lease_until = models.DateTimeField(null=True)
    cancel_requested = models.BooleanField(default=False)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    tidied = models.BooleanField(default=False)

    step = models.CharField(max_length=200, blank=True)
    done = models.PositiveBigIntegerField(default=0)
    total = models.PositiveBigIntegerField(null=True)

    error = models.TextField(blank=True)
    summary = models.TextField(blank=True)
    notices = models.JSONField(default=list)
    link = models.CharField(max_length=300, blank=True)
    result = models.JSONField(default=dict)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"{self.kind} job {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("jobs:job", args=[self.project_id, self.id])

    @property
    def is_finished(self) -> bool:
        return self.state not in UNFINISHED

    @property
    def elapsed(self) -> timedelta | None:
        return (self.finished_at or timezone.now()) - self.started_at if self.started_at else None

    @property
    def folder(self) -> Path:
        """Where the job's files lie, in one folder for each attempt. They stay only if it succeeds."""
        return Path(settings.HOME) / "files" / str(self.id)

    @property
    def attempt_folder(self) -> Path:
        return self.folder / str(self.attempt)


class Part(models.Model):
    """A range of a running job's work, which any worker may do. It goes when the job ends, and holds no note text."""

    job = models.ForeignKey(Job, on_delete=models.CASCADE, related_name="+", db_index=False)
    attempt = models.PositiveIntegerField()
    first = models.BigIntegerField()
    last = models.BigIntegerField()
    left = models.PositiveBigIntegerField(help_text="The units of work in this part and all later ones.")
    basis = models.CharField(max_length=64)
    takes_machine = models.BooleanField()

    worker = models.UUIDField(null=True)
    machine = models.CharField(max_length=255, blank=True)
    lease_until = models.DateTimeField(null=True)
    result = models.JSONField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["job", "lease_until"], name="held_parts"),
            models.Index(fields=["job", "id"], condition=models.Q(result__isnull=True), name="undone_parts"),
        ]

    def __str__(self) -> str:
        return f"part {self.pk}"


Row = TypeVar("Row", bound=models.Model)


_PUBLISHED = models.Q(job=None) | models.Q(job__state=State.SUCCEEDED)


class Published(models.Manager[Row]):
    def get_queryset(self) -> models.QuerySet[Row]:
        return super().get_queryset().filter(_PUBLISHED)


class Drafted(models.Model):
    """A row that a job may write in advance. `objects` hides it until the job succeeds, and a failure sweeps it away.

    So the one update that ends the job publishes all that it wrote. Rows with no job are visible at once. A join from
    another model does not go through `objects`, and sees drafts.
    """

    job = models.ForeignKey(Job, null=True, on_delete=models.RESTRICT, related_name="+", editable=False)

    objects: ClassVar[Published[Self]] = Published()
    with_drafts: ClassVar[models.Manager[Any]] = models.Manager()

    class Meta:
        abstract = True

    @classmethod
    def seen_by(cls, job: Job | None) -> models.QuerySet[Self]:
        """The published rows, and this job's own drafts."""
        rows: models.QuerySet[Self] = cls.with_drafts.all()
        return rows.filter(_PUBLISHED | models.Q(job=job))
