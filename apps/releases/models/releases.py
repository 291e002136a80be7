from dataclasses import replace
from functools import cached_property
from typing import Any

from django.db import models
from django.urls import reverse

from apps.accounts.models import User
from apps.corpora.core.kinds import Kind
from apps.corpora.core.notes import Span
from apps.corpora.core.schemes import Scheme
from apps.corpora.models import Corpus, Layer, Note, Provenance
from apps.corpora.schemes import scheme_of
from apps.jobs.models import Drafted
from apps.projects.models import Project
from apps.releases.core import release as core
from apps.releases.core.cohort import Exclusion
from apps.releases.core.continuity import Delivered
from apps.releases.models.settings import Settings
from apps.taggers import known
from apps.taggers.models import Tagger, name_of

RELEASE_VERSION = 1


class Release(Settings, Drafted):
    """One version of one delivery of a series: a de-identified corpus, and how it was made. It never changes.

    A series keeps each patient's id, shift and surrogates. Its deliveries hold different notes, and the versions of a
    delivery hold the same notes with fixes.
    """

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="releases")
    corpus = models.OneToOneField(Corpus, on_delete=models.RESTRICT, related_name="+")
    source = models.ForeignKey(Corpus, on_delete=models.RESTRICT, related_name="+")
    tagger = models.ForeignKey(Tagger, null=True, on_delete=models.RESTRICT, related_name="+")
    layer = models.ForeignKey(Layer, null=True, on_delete=models.RESTRICT, related_name="+")

    series = models.UUIDField(help_text="The id of its first release.")
    delivery = models.PositiveIntegerField(default=1)
    version = models.PositiveIntegerField(default=1)
    corrects = models.OneToOneField("self", null=True, on_delete=models.RESTRICT, related_name="correction")

    kinds = models.JSONField(help_text="Each label's kind, as it was.")
    key_fingerprint = models.CharField(max_length=64)
    key_scheme = models.PositiveIntegerField(help_text="The version of the surrogate scheme.")
    key_lists = models.CharField(max_length=64, help_text="The hash of the lists that surrogates were drawn from.")
    budget = models.JSONField(null=True, help_text="What the leak budget meant on the tagger's own gold.")
    selection = models.JSONField(help_text="The cohort's counts, and the listed ids that matched no patient.")
    counts = models.JSONField(help_text="For each kind, how many spans were replaced and how many kept on purpose.")
    finding_counts = models.JSONField(help_text="For each reason, how many places deserve a look.")
    provenance = models.OneToOneField(Provenance, on_delete=models.RESTRICT, related_name="+")
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")

    class Meta:
        ordering = ["-created_at"]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(tagger=None) | models.Q(layer=None), name="release_has_one_source_of_spans"
            ),
            models.UniqueConstraint(fields=["series", "delivery", "version"], name="one_release_a_version"),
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
    def notes_left_out(self) -> int:
        """Notes that the layer never saw."""
        return int(self.selection["excluded"].get(Exclusion.UNSEEN, 0))

    @property
    def scan_count(self) -> int:
        return sum(count for reason, count in self.finding_counts.items() if reason.startswith("scan_"))

    @property
    def staleness(self) -> list[str]:
        reasons, now = known.staleness(self.provenance, RELEASE_VERSION, self.project), scheme_of(self.project).kinds
        return reasons + [
            f"The label {label} has changed its kind since, from “{kind.caption}” to “{now[label].caption}”; this "
            "release's later versions and deliveries keep the old kind."
            for label, kind in self.scheme.kinds.items()
            if now.get(label, kind) != kind
        ]

    @cached_property
    def scheme(self) -> Scheme:
        return Scheme("release", {label: Kind(kind) for label, kind in self.kinds})

    @property
    def corrected_by(self) -> "Release | None":
        return getattr(self, "correction", None)

    def in_series(self) -> models.QuerySet["Release"]:
        return Release.objects.filter(series=self.series).order_by("delivery", "version")

    def answer_keys(self) -> models.QuerySet["AnswerKey"]:
        keys = AnswerKey.objects.filter(note__corpus=self.corpus_id).select_related("note__source")
        return keys.defer("note__folded", "note__source__folded")

    def originals(self) -> models.QuerySet[Note]:
        return Note.objects.filter(id__in=Note.with_drafts.filter(corpus=self.corpus_id).values("source"))


class AnswerKey(models.Model):
    """Where one released note's surrogates are. Confidential: it tells surrogates from leaks.

    With the note's link to its source it is also the crosswalk, which keeps random ids the same throughout a series.
    """

    note = models.OneToOneField(Note, primary_key=True, on_delete=models.CASCADE, related_name="+")
    data = models.JSONField()
    scores = models.JSONField(help_text="The tagger's score for each replacement, or null.")
    shift_days = models.IntegerField(null=True, help_text="Null where the policy shifts no dates.")
    doubt = models.PositiveIntegerField(help_text="Notes are reviewed from the highest down.")

    class Meta:
        indexes = [models.Index(fields=["-doubt", "note"], name="most_doubtful_first")]

    def __str__(self) -> str:
        return f"answer key {self.pk}"

    @property
    def original(self) -> Note:
        assert self.note.source is not None
        return self.note.source

    @cached_property
    def replacements(self) -> tuple[core.Replacement, ...]:
        return tuple(map(core.Replacement.from_dict, self.data))

    @property
    def spans(self) -> tuple[Span, ...]:
        """The original's spans, as they were replaced."""
        scored = zip(self.data, self.scores, strict=True)
        return tuple(replace(Span.from_dict(change), score=score) for change, score in scored)

    def released(self) -> core.Released:
        return core.Released(self.original.external_id, self.note.as_core(), self.replacements)

    def delivered(self) -> Delivered:
        return Delivered(self.original.as_core(self.spans), self.released())

    def line(self) -> dict[str, Any]:
        """As `deidentify --answer-key` writes it."""
        return self.released().answer_key_line()
