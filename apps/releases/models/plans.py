from collections.abc import Iterable
from typing import Any

from django.db import models
from django.urls import reverse

from apps.corpora.models import Corpus, Layer, Note
from apps.jobs.models import Job
from apps.projects.models import Project
from apps.releases.models.releases import Release
from apps.releases.models.settings import Settings
from apps.taggers.models import Tagger


class Plan(Settings):
    """A release that is yet to be made. Its job holds only the plan's id, since a cohort is confidential.

    It goes when its job ends, unless it lists notes that failed, or holds a preview that is still to be seen.
    """

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="release_plans")
    job = models.OneToOneField(Job, null=True, on_delete=models.CASCADE, related_name="+")
    source = models.ForeignKey(Corpus, on_delete=models.CASCADE, related_name="+")
    tagger = models.ForeignKey(Tagger, null=True, on_delete=models.CASCADE, related_name="+")
    layer = models.ForeignKey(Layer, null=True, on_delete=models.CASCADE, related_name="+")
    follows = models.ForeignKey(Release, null=True, on_delete=models.CASCADE, related_name="+")
    corrects = models.ForeignKey(Release, null=True, on_delete=models.CASCADE, related_name="+")
    failures = models.JSONField(default=list, help_text="Each as a note's primary key and the cause.")
    outlook = models.JSONField(null=True, help_text="For a preview: the counts, and the spans of a few notes.")

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"plan {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("releases:stopped", args=[self.project_id, self.id])

    @property
    def earlier(self) -> Release | None:
        return self.corrects or self.follows

    @property
    def delivery(self) -> int:
        return self.corrects.delivery if self.corrects else self.follows.delivery + 1 if self.follows else 1

    @property
    def version(self) -> int:
        return self.corrects.version + 1 if self.corrects else 1

    @property
    def name(self) -> str:
        numbers = {"delivery": self.delivery, "version": self.version}
        ending = "".join(f", {word} {number}" for word, number in numbers.items() if number > 1)
        return self.title[: 200 - len(ending)] + ending

    def failed_notes(self, failures: Iterable[Any]) -> list[tuple[Note, str]]:
        """The notes and causes of some of `failures`."""
        causes = dict(failures)
        notes = self.source.notes.filter(id__in=causes).defer("text", "folded").order_by("id")
        return [(note, causes[note.id]) for note in notes]
