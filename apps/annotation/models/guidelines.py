from django.db import models

from apps.accounts.models import User
from apps.base.models import Record
from apps.projects.models import Project


class Guidelines(Record):
    """One version of a project's guidelines. Version 0 is what ships with the product, and is not stored."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="guidelines")
    number = models.PositiveIntegerField()
    general = models.TextField(blank=True)
    labels = models.JSONField(help_text="By the label's name: its `rule` and its `examples`.")
    comment = models.CharField(max_length=300, blank=True)
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")

    class Meta:
        ordering = ["-number"]
        verbose_name_plural = "guidelines"
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_guideline_a_number")]

    def __str__(self) -> str:
        return f"guidelines {self.number}"
