from datetime import timedelta
from pathlib import Path

from django.db import models
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import User
from apps.base.models import Record
from apps.exports.services import Content
from apps.formats.core.writing import WRITERS
from apps.jobs.models import Job
from apps.oversight.models.requests import Request
from apps.projects.models import Project

RENEWAL_DUE = timedelta(days=30)


class Stage(models.TextChoices):
    PENDING = "pending", "Nothing has left"
    HELD = "held", "Held"
    RENEWAL = "renewal", "Up for renewal"
    OVERDUE = "overdue", "Destruction awaited"
    CLOSED = "closed", "Closed"


class DisclosureQuerySet(models.QuerySet["Disclosure"]):
    def live(self) -> "DisclosureQuerySet":
        """Those whose recipient may still hold data. A study's readers were only shown it."""
        return self.filter(first_sent_at__isnull=False, destroyed_at=None).exclude(approval__content=Content.STUDY)

    def staged(self) -> "DisclosureQuerySet":
        """With each one's `stage`."""
        now = timezone.now()
        in_force = models.Q(approval__state=Request.State.APPROVED, approval__expires_at__gt=now)
        held = models.Q(first_sent_at__isnull=False, destroyed_at=None)
        stages = {
            Stage.PENDING: in_force & models.Q(first_sent_at=None),
            Stage.RENEWAL: in_force & held & models.Q(renewal_due_at__lte=now),
            Stage.HELD: in_force & held,
            Stage.OVERDUE: held & ~models.Q(approval__content=Content.STUDY),
        }
        cases = (models.When(condition, then=models.Value(stage.value)) for stage, condition in stages.items())
        stage = models.Case(*cases, default=models.Value(Stage.CLOSED.value))
        return self.annotate(stage=stage)  # type: ignore[no-redef]

    def at(self, *stages: str) -> "DisclosureQuerySet":
        """Of those that are `staged`."""
        return self.filter(models.Q(stage__in=stages))


class Disclosure(Record):
    """What has left under one approval, which says to whom, why, under which agreement and until when."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="disclosures")
    approval = models.OneToOneField(Request, on_delete=models.CASCADE, related_name="disclosure")
    first_sent_at = models.DateTimeField(null=True)
    destroyed_at = models.DateTimeField(null=True, help_text="When the destruction of all that had left was recorded.")
    renewal_due_at = models.DateTimeField()
    reminded = models.CharField(max_length=16, blank=True, help_text="The last reminder of this term that was sent.")

    objects = DisclosureQuerySet.as_manager()
    stage: str  # See `staged`.

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"disclosure {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("disclosures:disclosure", args=[self.project_id, self.id])

    @property
    def stage_caption(self) -> str:
        return "Destroyed" if self.stage == Stage.CLOSED and self.destroyed_at else Stage(self.stage).label

    @property
    def is_held(self) -> bool:
        return bool(self.first_sent_at and not self.destroyed_at and self.approval.content != Content.STUDY)


class Copy(Record):
    """One recipient's package of a release or of synthetic notes. Its row and hash outlast its file."""

    disclosure = models.ForeignKey(Disclosure, on_delete=models.CASCADE, related_name="copies")
    job = models.OneToOneField(Job, null=True, on_delete=models.RESTRICT, related_name="+")
    format = models.CharField(max_length=20)
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")

    # Set when its job succeeds.
    sha256 = models.CharField(max_length=64, blank=True, db_index=True)
    size = models.PositiveBigIntegerField(default=0)
    note_count = models.PositiveIntegerField(default=0)
    marked_notes = models.PositiveIntegerField(default=0, help_text="Those that can be traced to it.")
    scheme = models.PositiveIntegerField(null=True, help_text="The version of its fingerprint, if it has one.")
    expires_at = models.DateTimeField(null=True, help_text="When its downloads end.")

    withdrawn_at = models.DateTimeField(null=True, help_text="When its file was deleted.")
    withdrawn_because = models.CharField(max_length=200, blank=True)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"copy {self.id}"

    def get_absolute_url(self) -> str:
        return f"{self.disclosure.get_absolute_url()}#copy-{self.id}"

    @property
    def format_title(self) -> str:
        return WRITERS[self.format].title

    @property
    def path(self) -> Path:
        assert self.job is not None
        return self.job.attempt_folder / "package.zip"

    @property
    def is_available(self) -> bool:
        return self.withdrawn_at is None and self.expires_at is not None and self.expires_at > timezone.now()


class Link(Record):
    """Lets a recipient with no account download one copy. Its secret is not stored."""

    copy = models.ForeignKey(Copy, on_delete=models.CASCADE, related_name="links")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"link {self.id}"

    @property
    def is_open(self) -> bool:
        return self.revoked_at is None and self.expires_at > timezone.now() and self.copy.is_available


class Transfer(Record):
    """One file that left. With a `link` the recipient fetched it, and `created_by` only made the link."""

    disclosure = models.ForeignKey(Disclosure, on_delete=models.CASCADE, related_name="transfers")
    copy = models.ForeignKey(Copy, null=True, on_delete=models.CASCADE, related_name="transfers")
    link = models.ForeignKey(Link, null=True, on_delete=models.CASCADE, related_name="transfers")
    sha256 = models.CharField(max_length=64, blank=True, db_index=True, help_text="Empty for an answer of the API.")
    size = models.PositiveBigIntegerField()
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"transfer {self.id}"


class Event(Record):
    """What an officer recorded about a disclosure. It never changes."""

    class Kind(models.TextChoices):
        RENEWAL = "renewal", "Access renewed"
        NOTICE = "notice", "Notice sent"
        DESTRUCTION = "destruction", "Destruction confirmed"

    disclosure = models.ForeignKey(Disclosure, on_delete=models.CASCADE, related_name="events")
    incident = models.ForeignKey("Incident", null=True, on_delete=models.CASCADE, related_name="events")
    kind = models.CharField(max_length=16, choices=Kind.choices)
    day = models.DateField(help_text="When it happened, which may be before it was recorded.")
    details = models.TextField()
    # For a renewal.
    term_was = models.DateTimeField(null=True)
    term_is = models.DateTimeField(null=True)
    exceptions = models.JSONField(default=list, help_text="The keys of the points of the policy that it overrode.")
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return f"event {self.id}"
