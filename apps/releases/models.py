from typing import Any

from django.db import models
from django.urls import reverse

from apps.accounts.models import User
from apps.base.models import Record
from apps.corpora.models import Corpus, Layer, Note, Provenance
from apps.jobs.models import Drafted
from apps.projects.models import Project
from apps.releases.core import release as core
from apps.taggers.models import Tagger, name_of

RELEASE_VERSION = 1


class Release(Record, Drafted):
    """A de-identified corpus, and how it was made. The spans came from `layer` if it is set, or else from `tagger`."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="releases")
    corpus = models.OneToOneField(Corpus, on_delete=models.RESTRICT, related_name="+")
    source = models.ForeignKey(Corpus, on_delete=models.RESTRICT, related_name="+")
    tagger = models.ForeignKey(Tagger, null=True, on_delete=models.RESTRICT, related_name="+")
    layer = models.ForeignKey(Layer, null=True, on_delete=models.RESTRICT, related_name="+")
    max_leak_rate = models.FloatField(null=True)
    policy = models.JSONField()
    keep_meta = models.JSONField(default=list)
    key_fingerprint = models.CharField(max_length=64)
    counts = models.JSONField(help_text="For each kind, how many spans were replaced and how many kept on purpose.")
    notes_left_out = models.PositiveIntegerField(help_text="Notes that the layer never saw.")
    provenance = models.OneToOneField(Provenance, on_delete=models.RESTRICT, related_name="+")
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")

    class Meta:
        ordering = ["-created_at"]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(tagger=None) | models.Q(layer=None), name="release_has_one_source_of_spans"
            )
        ]

    def __str__(self) -> str:
        return f"release {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("releases:release", args=[self.project_id, self.id])

    @property
    def name(self) -> str:
        return self.corpus.name

    @property
    def spans_from(self) -> str:
        return f"the layer “{self.layer.name}”" if self.layer else name_of(self.tagger)

    @property
    def replaced(self) -> int:
        return sum(count["replaced"] for count in self.counts.values())

    @property
    def staleness(self) -> list[str]:
        return self.provenance.staleness(RELEASE_VERSION)


class AnswerKey(models.Model):
    """Where one released note's surrogates are. Confidential: it tells surrogates from leaks."""

    note = models.OneToOneField(Note, primary_key=True, on_delete=models.CASCADE, related_name="+")
    data = models.JSONField()

    def __str__(self) -> str:
        return f"answer key {self.pk}"

    @property
    def replacements(self) -> tuple[core.Replacement, ...]:
        return tuple(map(core.Replacement.from_dict, self.data))

    def line(self) -> dict[str, Any]:
        """As `deidentify --answer-key` writes it."""
        assert self.note.source is not None
        return core.Released(self.note.source.external_id, self.note.as_core(), self.replacements).answer_key_line()
