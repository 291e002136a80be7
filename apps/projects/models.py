from django.db import models
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import User
from apps.base.models import Record


class Role(models.TextChoices):
    MANAGER = "manager", "Manager"
    ANNOTATOR = "annotator", "Annotator"
    ADJUDICATOR = "adjudicator", "Adjudicator"
    READER = "reader", "Reader"
    OFFICER = "officer", "Privacy officer"


class Project(Record):
    name = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    language = models.CharField(max_length=16)
    governed_since = models.DateTimeField(null=True, help_text="When it got its first privacy officer. Never cleared.")

    class Meta:
        ordering = ["name", "created_at"]

    def __str__(self) -> str:
        return f"project {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("projects:overview", args=[self.id])

    def is_governed(self) -> bool:
        """Whether it has ever had a privacy officer, as the database has it now. Then what leaves needs approval."""
        return Project.objects.filter(id=self.id).exclude(governed_since=None).exists()

    def take_turn(self) -> None:
        """Within a transaction: one writer at a time on PostgreSQL. SQLite's immediate transactions do so anyway."""
        Project.objects.select_for_update(no_key=True).get(id=self.id)

    def members(self) -> models.QuerySet[User]:
        return User.objects.filter(is_active=True, id__in=self.memberships.values("user"))

    def people(self, role: Role) -> models.QuerySet[User]:
        return User.objects.filter(is_active=True, memberships__project=self, memberships__role=role)


class Membership(Record):
    """One role of one person. A person may hold several."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, on_delete=models.PROTECT, related_name="memberships")
    role = models.CharField(max_length=16, choices=Role.choices)

    class Meta:
        ordering = ["user__name", "user_id", "role"]
        constraints = [models.UniqueConstraint(fields=["project", "user", "role"], name="one_membership_a_role")]

    def __str__(self) -> str:
        return f"{self.role} of {self.project_id}"


class InvitationQuerySet(models.QuerySet["Invitation"]):
    def open(self) -> "InvitationQuerySet":
        return self.filter(closed_at=None, expires_at__gt=timezone.now())


class Invitation(Record):
    """A one-time link into a role in a project or, with no project, to become an administrator."""

    project = models.ForeignKey(Project, null=True, on_delete=models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=16, choices=Role.choices, blank=True)
    invitee = models.CharField(max_length=150, blank=True, help_text="A reminder of whom the link was sent to.")
    digest = models.CharField(max_length=64, unique=True)
    created_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    expires_at = models.DateTimeField()
    closed_at = models.DateTimeField(null=True)

    objects = InvitationQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at"]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(project=None, role="") | (models.Q(project__isnull=False) & ~models.Q(role="")),
                name="invitation_role_has_a_project",
            )
        ]

    def __str__(self) -> str:
        return f"invitation {self.id}"

    @property
    def offer(self) -> str:
        return self.get_role_display() or "Administrator"
