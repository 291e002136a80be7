from django.db import models
from django.urls import reverse

from apps.accounts.models import User
from apps.base.models import Record
from apps.projects.models import Project


class Notice(Record):
    """Something that one person should know of. The row is also the outbox for its mail."""

    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="notices")
    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="+")
    title = models.CharField(max_length=700, help_text="Fixed words and names only, since it is mailed.")
    url = models.CharField(max_length=500, help_text="The path of the page that it is about.")
    once = models.CharField(max_length=200, blank=True, help_text="A person gets one notice with this key.")
    read_at = models.DateTimeField(null=True)

    mail_due = models.DateTimeField(null=True, db_index=True, help_text="Null when there is nothing left to send.")
    mail_attempts = models.PositiveSmallIntegerField(default=0)
    mailed_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-created_at"]
        constraints = [
            models.UniqueConstraint(fields=["user", "once"], condition=~models.Q(once=""), name="one_notice_a_key")
        ]

    def __str__(self) -> str:
        return f"notice {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("notices:open", args=[self.id])
