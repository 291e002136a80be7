from functools import cached_property

from django.db import models
from django.urls import reverse

from apps.accounts.models import User
from apps.base.models import Record
from apps.comparison.core import audit as auditing
from apps.comparison.core.canaries import reading
from apps.comparison.core.canaries.design import Design
from apps.corpora.models import Corpus, Provenance
from apps.jobs.models import Job
from apps.projects.models import Project
from apps.synthesis.core.engines import ENGINES, Engine
from apps.synthesis.core.plans import Plan

# Raise it when the same notes would give other figures.
TRIAL_VERSION = 1


class Trial(Record):
    """A canary grid or a one-run audit: sealed trainings, of which only numbers are kept.

    It is no draft and outlives its corpus, since a leak that it has found counts even if it is then cancelled. Its line
    in the ledger is found by its job: a key to that would put its figures under the seal.
    """

    class Kind(models.TextChoices):
        GRID = "grid", "Canary grid"
        AUDIT = "audit", "Audit of ε"

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="trials")
    job = models.OneToOneField(Job, on_delete=models.RESTRICT, related_name="+")
    kind = models.CharField(max_length=8, choices=Kind.choices)
    name = models.CharField(max_length=200)
    source = models.ForeignKey(Corpus, null=True, on_delete=models.SET_NULL, related_name="+")
    source_name = models.CharField(max_length=200)
    source_fingerprint = models.CharField(max_length=64)
    last_note = models.PositiveBigIntegerField(help_text="Notes that the source gains after the launch are not read.")
    designed = models.JSONField(help_text="The grid or the audit, with any model under the name that the user gave.")
    version = models.PositiveIntegerField(default=TRIAL_VERSION)
    runs = models.PositiveIntegerField(help_text="How many trainings it takes.")
    seconds = models.FloatField(help_text="The estimate for them all.")
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")

    # Set by the job.
    basis = models.CharField(max_length=64, blank=True, help_text="A digest of which notes it reads.")
    note_count = models.PositiveIntegerField(default=0)
    outcomes = models.JSONField(default=dict, help_text="By cell or by run, each as soon as it is measured.")
    provenance = models.OneToOneField(Provenance, null=True, on_delete=models.RESTRICT, related_name="+")

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"trial {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("comparison:trial", args=[self.project_id, self.id])

    @property
    def is_grid(self) -> bool:
        return self.kind == self.Kind.GRID

    @cached_property
    def design(self) -> Design:
        return Design.from_dict(self.designed)

    @cached_property
    def audit(self) -> auditing.Audit:
        return auditing.Audit.from_dict(self.designed)

    @cached_property
    def plan(self) -> Plan:
        return Plan.from_dict(self.designed["plan"])

    @property
    def engine(self) -> Engine:
        return ENGINES[self.plan.engine]

    @property
    def cells(self) -> list[reading.Filled]:
        return reading.filled(self.design, self.outcomes) if self.is_grid else []

    @property
    def returns(self) -> int:
        """In how many cells the name came back, with the condition or without."""
        return sum(cell.came_back for cell in self.cells)

    @property
    def claimed(self) -> auditing.Guessing | None:
        return self._guessing(auditing.CLAIMED)

    @property
    def control(self) -> auditing.Guessing | None:
        return self._guessing(auditing.CONTROL)

    @property
    def flagged(self) -> bool:
        """Whether it found what the claimed ε should rule out."""
        if self.claimed:
            return self.claimed.bound > self.plan.epsilon
        return any(cell.flagged for cell in self.cells)

    @property
    def staleness(self) -> list[str]:
        """As its provenance would say, but with no query, and before the job has ended too."""
        reasons = ["The method has changed since."] if self.version != TRIAL_VERSION else []
        if self.source is None:
            reasons.append("The corpus that it was made from has been deleted.")
        elif self.source.fingerprint != self.source_fingerprint:
            reasons.append(f"The corpus “{self.source.name}” has changed since.")
        return reasons

    def _guessing(self, run: str) -> auditing.Guessing | None:
        return auditing.Guessing(**self.outcomes[run]) if run in self.outcomes else None
