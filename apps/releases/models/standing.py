"""What a project keeps for all of its releases."""

from dataclasses import replace

from django.db import models
from django.urls import reverse

from apps.accounts.models import User
from apps.base.models import Record
from apps.projects.models import Project
from apps.surrogates.core.policies import Policy


class OwnPolicy(Record):
    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="policies")
    title = models.CharField(max_length=100)
    data = models.JSONField()

    class Meta:
        ordering = ["title"]
        constraints = [models.UniqueConstraint(fields=["project", "title"], name="one_policy_a_title")]

    def __str__(self) -> str:
        return f"policy {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("releases:policy", args=[self.project_id, self.id])

    @property
    def rules(self) -> Policy:
        return replace(Policy.from_dict(self.data), name=str(self.id))


class OptOut(Record):
    """A patient who is left out of all later work: an id and no link, since their notes may be yet to come."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="opt_outs")
    patient = models.CharField(max_length=200, help_text="Confidential: the patient's id or record number.")
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")

    class Meta:
        ordering = ["-created_at", "patient"]
        constraints = [models.UniqueConstraint(fields=["project", "patient"], name="one_opt_out_a_patient")]

    def __str__(self) -> str:
        return f"opt-out {self.id}"
