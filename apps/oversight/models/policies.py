from functools import cached_property

from django.db import models

from apps.accounts.models import User
from apps.base.models import Record
from apps.oversight.core import policy
from apps.projects.models import Project


class PolicyChange(Record):
    """One edit of one tier. A tier is its newest edit, or else its default, and the edits are its history."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="policy_changes")
    number = models.PositiveIntegerField(help_text="Counts the project's edits, from 1.")
    key = models.CharField(max_length=16, choices=policy.TIERS)
    version = models.PositiveSmallIntegerField(default=policy.VERSION, help_text="Of the format of `data`.")
    data = models.JSONField()
    changes = models.JSONField(help_text="What it changed, in sentences.")
    reason = models.TextField()
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_policy_change_a_number")]

    def __str__(self) -> str:
        return f"policy change {self.id}"

    @cached_property
    def tier(self) -> policy.Tier:
        return policy.Tier.from_dict(self.data)
