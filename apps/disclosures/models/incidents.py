from django.db import models
from django.urls import reverse

from apps.accounts.models import User
from apps.base.models import Record
from apps.corpora.models import Corpus, Note
from apps.disclosures.models.register import Disclosure
from apps.projects.models import Project


class Incident(Record):
    """A report that a released note holds a real identifier. Who holds that note is worked out when it is read."""

    class Outcome(models.TextChoices):
        CONFIRMED = "confirmed", "The identifier is real"
        UNFOUNDED = "unfounded", "Nothing real was disclosed"

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="incidents")
    note = models.ForeignKey(Note, on_delete=models.CASCADE, related_name="+", help_text="As it was released.")
    report = models.TextField()
    places = models.JSONField(
        null=True,
        help_text="Of the reported words in the original. Empty for a surrogate, and null if none were given.",
    )
    suspends = models.BooleanField(help_text="Whether it stops the downloads of all that holds the note.")
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")

    outcome = models.CharField(max_length=16, choices=Outcome.choices, blank=True)
    conclusion = models.TextField(blank=True)
    closed_at = models.DateTimeField(null=True)
    closed_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"incident {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("disclosures:incident", args=[self.project_id, self.id])

    @property
    def original(self) -> Note:
        assert self.note.source is not None
        return self.note.source

    @property
    def is_about_a_surrogate(self) -> bool:
        return self.places is not None and not self.places


class Exposure(Record):
    """An officer's exception for a disclosure that can be compared with another, which shows what is real."""

    class Kind(models.TextChoices):
        DIFFERENT = "different"
        CORRECTED = "corrected"
        STUDY = "study"

    disclosure = models.ForeignKey(Disclosure, on_delete=models.CASCADE, related_name="exposures")
    other = models.ForeignKey(Corpus, on_delete=models.CASCADE, related_name="+")
    kind = models.CharField(max_length=16, choices=Kind.choices)
    notes = models.PositiveIntegerField(help_text="Those that both hold, and that differ.")

    def __str__(self) -> str:
        return f"exposure {self.id}"
