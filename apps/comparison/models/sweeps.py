from django.db import models

from apps.base.models import Record
from apps.comparison.models.comparisons import Comparison
from apps.jobs.models import Job, State
from apps.synthesis.models import Generator


class Sweep(Record):
    """Generators that were launched together, and whose notes join one comparison as they are written."""

    comparison = models.OneToOneField(Comparison, on_delete=models.CASCADE, related_name="sweep")
    count = models.PositiveIntegerField(help_text="How many notes each generator writes.")
    sealed = models.BooleanField()
    stopped = models.BooleanField(default=False, help_text="While it is, no run takes a further step.")

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"sweep {self.id}"

    def in_order(self) -> models.QuerySet["SweepRun"]:
        return self.runs.select_related("generator__charge__job", "writing", "measuring")


class SweepRun(Record):
    """One engine at one ε. Its jobs say how far it has got."""

    sweep = models.ForeignKey(Sweep, on_delete=models.CASCADE, related_name="runs")
    position = models.PositiveIntegerField()
    name = models.CharField(max_length=200)
    generator = models.OneToOneField(Generator, null=True, on_delete=models.SET_NULL, related_name="+")
    writing = models.ForeignKey(Job, null=True, on_delete=models.SET_NULL, related_name="+")
    measuring = models.ForeignKey(Job, null=True, on_delete=models.SET_NULL, related_name="+")
    refusal = models.TextField(blank=True, help_text="Why its next step could not start.")

    class Meta:
        ordering = ["position"]

    def __str__(self) -> str:
        return f"sweep run {self.id}"

    @property
    def job(self) -> Job | None:
        """The latest."""
        return self.measuring or self.writing or (self.generator.job if self.generator else None)

    @property
    def stage(self) -> str:
        return "measuring" if self.measuring else "writing" if self.writing else "training"

    @property
    def is_running(self) -> bool:
        """A job that is not tidied yet has still to start the next."""
        return self.job is not None and not self.job.tidied

    @property
    def is_done(self) -> bool:
        return self.measuring is not None and self.measuring.state == State.SUCCEEDED

    @property
    def can_carry_on(self) -> bool:
        """What follows the training costs no budget, so it can be tried again."""
        return self.generator is not None and self.generator.is_ready and not (self.is_running or self.is_done)
