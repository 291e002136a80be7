from collections import Counter
from collections.abc import Iterable

from django.db import models

from apps.accounts.models import User
from apps.base.models import Record
from apps.corpora.core.notes import Span
from apps.corpora.models import Corpus, Layer, Note
from apps.jobs.models import Drafted
from apps.releases.core.fixes import Correction
from apps.releases.core.scan import Basis
from apps.releases.models.releases import Release
from apps.surrogates.core.patient import Doubt

LEAK, LOW_SCORE = "leak", "low_score"
_GROUP_WEIGHT = 100

_CAPTIONS: dict[str, str] = {
    LEAK: "In the gold, and not wholly replaced",
    Basis.REPLACED: "Replaced elsewhere in this patient's notes",
    Basis.KNOWN: "Known for this patient",
    Basis.STAFF: "On the staff roster",
    **{doubt.value: doubt.caption.removesuffix(".") for doubt in Doubt},
    LOW_SCORE: "The tagger was unsure",
}


def doubt_of(findings: Iterable["Finding"], before: int = 0) -> int:
    """A note's weight in review, where each group outweighs all later ones. Leaks that were counted `before` lapse."""
    counts = Counter(finding.group for finding in findings)
    weights: dict[int, int] = {group: _GROUP_WEIGHT ** (len(Finding.Group) - group) for group in Finding.Group}
    own = sum(min(counts[group], _GROUP_WEIGHT - 1) * weight for group, weight in weights.items())
    return own + before % weights[Finding.Group.LEAKS]


class Measurement(Record, Drafted):
    """A released corpus's leaks against gold. Gold may grow after the release, so the newest one counts."""

    corpus = models.ForeignKey(Corpus, on_delete=models.CASCADE, related_name="+")
    gold = models.ForeignKey(Layer, on_delete=models.CASCADE, related_name="+")
    gold_fingerprint = models.CharField(max_length=64)
    figures = models.JSONField()
    seen_patients = models.PositiveIntegerField(help_text="Those with a note, or a copy of one, in the training data.")
    unnamed_patients = models.PositiveIntegerField(help_text="Notes with no patient, each counted as one.")

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"measurement {self.id}"


class Finding(models.Model):
    """A place in a released note that deserves a look. Its offsets count in the original."""

    class Group(models.IntegerChoices):
        """In the order of review."""

        LEAKS = 1, "Leaks against gold"
        SCAN = 2, "Found by the scan"
        DOUBTS = 3, "Doubtful replacements"
        UNSURE = 4, "Low scores"

    corpus = models.ForeignKey(Corpus, on_delete=models.CASCADE, related_name="+", db_index=False)
    note = models.ForeignKey(Note, on_delete=models.CASCADE, related_name="+")
    measurement = models.ForeignKey(Measurement, null=True, on_delete=models.CASCADE, related_name="+")
    group = models.PositiveSmallIntegerField(choices=Group.choices)
    reason = models.CharField(max_length=32)
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    label = models.TextField()
    score = models.FloatField(null=True)
    field = models.TextField(blank=True, help_text="The metadata field, for a finding that is not in the text.")

    class Meta:
        ordering = ["group", "score", "id"]
        indexes = [models.Index(fields=["corpus", "group", "score", "id"], name="findings_in_order")]

    def __str__(self) -> str:
        return f"finding {self.pk}"

    @property
    def span(self) -> Span:
        return Span(self.start, self.end, self.label)

    @property
    def caption(self) -> str:
        return _CAPTIONS[self.reason]

    @property
    def is_miss(self) -> bool:
        return self.group <= self.Group.SCAN

    @property
    def original(self) -> Note:
        assert self.note.source is not None
        return self.note.source

    @property
    def text(self) -> str:
        return str(self.note.meta[self.field]) if self.field else self.original.text[self.start : self.end]


class Fix(Record):
    """A correction that waits on a release, until the next version makes all that have gathered."""

    class Type(models.TextChoices):
        MISS = "miss", "Replace"
        FALSE_TAG = "false_tag", "Leave as it is"
        SCAN = "scan", "Replace all that the scan found"

    class Scope(models.TextChoices):
        EVERYWHERE = "everywhere", "In every note"
        PATIENT = "patient", "In this patient's notes"
        NOTE = "note", "In this note"

    release = models.ForeignKey(Release, on_delete=models.CASCADE, related_name="fixes")
    type = models.CharField(max_length=16, choices=Type.choices)
    text = models.TextField(blank=True, help_text="Confidential: it quotes a note.")
    label = models.CharField(max_length=100, blank=True)
    match_case = models.BooleanField(default=False)
    scope = models.CharField(max_length=16, choices=Scope.choices, default=Scope.EVERYWHERE)
    note = models.ForeignKey(Note, null=True, on_delete=models.CASCADE, related_name="+", help_text="An original.")
    places = models.PositiveIntegerField(default=0, help_text="How many it touched when it was added.")
    is_counted = models.BooleanField(default=True, help_text="False where there were too many notes to count in.")
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")

    class Meta:
        ordering = ["created_at"]
        verbose_name_plural = "fixes"
        constraints = [
            models.CheckConstraint(
                condition=models.Q(scope="everywhere") | models.Q(note__isnull=False), name="narrow_fix_has_a_note"
            )
        ]

    def __str__(self) -> str:
        return f"fix {self.id}"

    @property
    def correction(self) -> Correction:
        return Correction(self.text, self.label, self.match_case)

    def reaches(self, original: Note) -> bool:
        if self.scope == self.Scope.EVERYWHERE or self.note is None:
            return True
        return (
            original.patient_id == self.note.patient_id if self.scope == self.Scope.PATIENT else original == self.note
        )
