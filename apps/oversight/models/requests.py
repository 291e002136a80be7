from functools import cached_property
from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse

from apps.accounts.models import User
from apps.base.models import Record
from apps.corpora.models import Corpus, Layer
from apps.oversight.core.bases import Basis
from apps.oversight.core.dossier import Dossier
from apps.oversight.core.policy import CONTENTS, TIERS, Verdict
from apps.projects.models import Project

BASES = {basis.value: basis.caption for basis in Basis}


class Recipient(Record):
    """A person, team or organisation that data goes to. Approvals name it, so its name never changes."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="recipients")
    name = models.CharField(max_length=200)
    contact = models.CharField(max_length=300, blank=True, help_text="Who answers for the data, and where.")
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_recipient_a_name")]

    def __str__(self) -> str:
        return f"recipient {self.id}"


class Request(Record):
    """A manager's request to let one version of one thing go to one recipient. Once approved, it is the approval.

    `state` is what people last did to it. Whether it holds today is `approvals.standing`.
    """

    class State(models.TextChoices):
        WAITING = "waiting", "Waiting for an officer"
        RETURNED = "returned", "Changes asked for"
        APPROVED = "approved", "Approved"
        REJECTED = "rejected", "Rejected"
        WITHDRAWN = "withdrawn", "Withdrawn"
        REVOKED = "revoked", "Revoked"

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="requests")
    content = models.CharField(max_length=16, choices=CONTENTS)
    # No foreign key, since a subject may be of several kinds and the record outlives it.
    subject_type = models.CharField(max_length=64)
    subject_id = models.UUIDField(db_index=True)
    subject_name = models.CharField(max_length=500, help_text="As it was called when it was asked for.")
    corpus = models.ForeignKey(Corpus, null=True, on_delete=models.SET_NULL, related_name="+")
    layer = models.ForeignKey(Layer, null=True, on_delete=models.SET_NULL, related_name="+")
    version_hash = models.CharField(max_length=64)

    recipient = models.ForeignKey(Recipient, on_delete=models.RESTRICT, related_name="requests")
    purpose = models.TextField()
    tier = models.CharField(max_length=16, choices=TIERS)
    basis = models.CharField(max_length=32, choices=BASES)
    irb_number = models.CharField(max_length=100, blank=True)
    agreement_name = models.CharField(max_length=200, blank=True)
    agreement_sha256 = models.CharField(max_length=64, blank=True)
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")

    state = models.CharField(max_length=16, choices=State.choices, default=State.WAITING)
    revision = models.PositiveIntegerField(default=1, help_text="Counts its submissions.")

    # Set when an officer approves or rejects it.
    frozen_dossier = models.JSONField(null=True, help_text="The evidence as it stood, for a corpus that has any.")
    frozen_verdict = models.JSONField(null=True, help_text="The tier as it stood, and what it made of the evidence.")
    expires_at = models.DateTimeField(null=True, help_text="The end of an approval's term.")

    class Meta:
        ordering = ["-created_at"]
        constraints = [
            models.CheckConstraint(
                condition=~models.Q(state="approved") | models.Q(expires_at__isnull=False), name="approval_has_a_term"
            )
        ]

    def __str__(self) -> str:
        return f"request {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("oversight:request", args=[self.project_id, self.id])

    @property
    def is_open(self) -> bool:
        return self.state in (self.State.WAITING, self.State.RETURNED)

    @cached_property
    def dossier(self) -> Dossier | None:
        return Dossier.from_dict(self.frozen_dossier) if self.frozen_dossier else None

    @cached_property
    def verdict(self) -> Verdict | None:
        return Verdict.from_dict(self.frozen_verdict) if self.frozen_verdict else None

    @property
    def signature(self) -> "Decision | None":
        """The officer's approval or rejection."""
        signed = (Decision.Kind.APPROVE, Decision.Kind.REJECT)
        return next((one for one in self.decisions.all() if one.kind in signed), None)

    @property
    def agreement_path(self) -> Path:
        return agreements_of(self.project_id) / self.agreement_sha256


def agreements_of(project_id: object) -> Path:
    return Path(settings.HOME) / "agreements" / str(project_id)


class Decision(Record):
    """One step in a request's history, by a manager or an officer. It never changes."""

    class Kind(models.TextChoices):
        SUBMIT = "submit", "Asked"
        RESUBMIT = "resubmit", "Amended"
        WITHDRAW = "withdraw", "Withdrew"
        APPROVE = "approve", "Approved"
        REJECT = "reject", "Rejected"
        RETURN = "return", "Asked for changes"
        REVOKE = "revoke", "Revoked"

    request = models.ForeignKey(Request, on_delete=models.CASCADE, related_name="decisions")
    kind = models.CharField(max_length=16, choices=Kind.choices)
    reason = models.TextField(blank=True, help_text="For an amendment, what it changed.")
    justification = models.TextField(blank=True, help_text="Why an exception to the policy was made.")
    exceptions = models.JSONField(default=list, help_text="The points of the policy that it overrode, in sentences.")
    version_hash = models.CharField(max_length=64)
    evidence_hash = models.CharField(max_length=64, blank=True, help_text="Of all that the officer was shown.")
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return f"decision {self.id}"
