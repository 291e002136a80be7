from functools import cached_property
from typing import Any

from django.db import models
from django.urls import reverse

from apps.accounts.models import User
from apps.attacks.core.linkage import attack as linkage
from apps.attacks.core.parrot import attack as parrot
from apps.attacks.verdicts import Verdict
from apps.base.models import Record
from apps.corpora.core.kinds import Kind
from apps.corpora.models import Note, Provenance
from apps.jobs.models import Drafted
from apps.projects.models import Project
from apps.releases.models import Release
from apps.taggers.known import staleness


class Attack(Record, Drafted):
    """One run of an attack on one release. It never changes."""

    class Method(models.TextChoices):
        PARROT = "parrot", "Parrot"
        LINKAGE = "linkage", "Inference and linkage"

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="attacks")
    release = models.ForeignKey(Release, on_delete=models.CASCADE, related_name="attacks")
    method = models.CharField(max_length=16, choices=Method.choices)
    summary = models.JSONField(help_text="The verdict, a sentence and its numbers. It holds no word of a note.")
    figures = models.JSONField(help_text="For linkage, these hold words of the release and the attributes' values.")
    cautions = models.JSONField(help_text="What weakened the figures when they were made.")
    provenance = models.OneToOneField(Provenance, on_delete=models.RESTRICT, related_name="+")
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"attack {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("attacks:attack", args=[self.project_id, self.id])

    @property
    def verdict(self) -> Verdict:
        return Verdict(self.summary["verdict"])

    @property
    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in self.provenance.settings.items() if name != "known"}

    @cached_property
    def staleness(self) -> list[str]:
        version = parrot.VERSION if self.method == self.Method.PARROT else linkage.VERSION
        return staleness(self.provenance, version, self.project)


class Accusation(Drafted):
    """A place in a released note that one attacker took for real. Confidential: it says whether that was right."""

    attack = models.ForeignKey(Attack, on_delete=models.CASCADE, related_name="accusations", db_index=False)
    attacker = models.CharField(max_length=16)
    note = models.ForeignKey(Note, on_delete=models.CASCADE, related_name="+")
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    kind = models.CharField(max_length=32)
    is_leak = models.BooleanField()

    CONTEXT = 70

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["attack", "attacker"])]

    def __str__(self) -> str:
        return f"accusation {self.pk}"

    @property
    def kind_caption(self) -> str:
        return Kind(self.kind).caption

    @property
    def before(self) -> str:
        return self.note.text[max(self.start - self.CONTEXT, 0) : self.start]

    @property
    def text(self) -> str:
        return self.note.text[self.start : self.end]

    @property
    def after(self) -> str:
        return self.note.text[self.end : self.end + self.CONTEXT]


class PatientAtRisk(Drafted):
    """A patient whom the linkage attack narrowed to a small group, by the released note that told most."""

    attack = models.ForeignKey(Attack, on_delete=models.CASCADE, related_name="at_risk")
    note = models.ForeignKey(Note, on_delete=models.CASCADE, related_name="+")
    group_size = models.PositiveIntegerField()
    alike = models.PositiveIntegerField(help_text="The people who share all the attributes, the patient included.")

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "patients at risk"

    def __str__(self) -> str:
        return f"patient at risk {self.pk}"

    @property
    def patient(self) -> str:
        """The real id. A note with no patient is its own, and goes by its own id."""
        original = self.note.source
        assert original is not None
        return original.patient_ref or original.external_id

    @property
    def chance(self) -> float:
        return 1 / self.group_size
