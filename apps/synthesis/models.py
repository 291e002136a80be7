from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils.functional import cached_property

from apps.accounts.models import User
from apps.base.models import Record
from apps.budget.models import Charge
from apps.corpora.models import Corpus, Note, Patient, Provenance
from apps.jobs.models import Drafted, Job
from apps.projects.models import Project
from apps.synthesis.core.engines import ENGINES, Engine
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.statement import Statement

TRAINING_VERSION = 1


class Generator(Record):
    """One run, from its launch on. It is no draft, since a run that fails has a cost to show. Once ready, it is fixed.

    Its charge has its job, what it spent, and the patients that it learnt from.
    """

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="generators")
    name = models.CharField(max_length=200)
    source = models.ForeignKey(Corpus, on_delete=models.RESTRICT, related_name="+")
    charge = models.OneToOneField(Charge, on_delete=models.RESTRICT, related_name="generator")
    planned = models.JSONField(help_text="The plan, with any model under the name that the user gave.")
    last_note = models.PositiveBigIntegerField(help_text="Notes that the source gains after the launch are not read.")
    note_count = models.PositiveIntegerField()
    opted_out = models.PositiveIntegerField(help_text="How many patients were left out for having opted out.")
    warnings = models.JSONField(default=list, help_text="As they were given before the launch.")
    seconds = models.FloatField(help_text="The estimate for training.")
    seconds_per_note = models.FloatField(help_text="The estimate for writing.")
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")

    # Set when the training succeeds.
    stated = models.JSONField(null=True)
    path = models.CharField(max_length=300, blank=True, help_text="Its folder, within the home folder.")
    fingerprint = models.CharField(max_length=64, blank=True)
    provenance = models.OneToOneField(Provenance, null=True, on_delete=models.RESTRICT, related_name="+")

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"generator {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("synthesis:generator", args=[self.project_id, self.id])

    @cached_property
    def plan(self) -> Plan:
        return Plan.from_dict(self.planned)

    @property
    def engine(self) -> Engine:
        return ENGINES[self.planned["engine"]]

    @property
    def job(self) -> Job:
        assert self.charge.job is not None
        return self.charge.job

    @property
    def protection(self) -> str:
        return self.charge.protection

    @property
    def is_ready(self) -> bool:
        return self.stated is not None

    @property
    def statement(self) -> Statement | None:
        return Statement.from_dict(self.stated) if self.stated else None

    @property
    def folder(self) -> Path:
        return Path(settings.HOME) / self.path

    @property
    def staleness(self) -> list[str]:
        return self.provenance.staleness(TRAINING_VERSION) if self.provenance else []

    def patients(self) -> models.QuerySet[Patient]:
        return self.charge.patients()

    def training_notes(self) -> models.QuerySet[Note]:
        return self.source.notes.filter(id__lte=self.last_note, patient__in=self.charge.charged.values("patient"))

    def published(self) -> models.QuerySet["Output"]:
        """Its corpora, without any that is being deleted."""
        return self.outputs.filter(corpus__in=self.project.corpora.all()).select_related("corpus")

    @cached_property
    def written(self) -> list["Output"]:
        """Those of `published`. A list of generators fetches them for all at once."""
        return list(self.published())


class Output(Record, Drafted):
    """How one synthetic corpus was written."""

    generator = models.ForeignKey(Generator, on_delete=models.RESTRICT, related_name="outputs")
    corpus = models.OneToOneField(Corpus, on_delete=models.CASCADE, related_name="+")
    label = models.TextField(blank=True, help_text="The one label value asked for, if any.")
    sampling = models.JSONField(default=dict)
    hips = models.BooleanField(help_text="Whether what looks like an identifier was replaced with a surrogate.")

    class Meta:
        ordering = ["-created_at"]
        verbose_name_plural = "synthetic corpora"

    def __str__(self) -> str:
        return f"output {self.id}"
