from django.db import models

from apps.accounts.models import User
from apps.base.models import Record
from apps.budget.core.costs import Cost
from apps.corpora.models import Patient, Protection
from apps.jobs.models import Job
from apps.projects.models import Project


class Limit(Record):
    """A project's total, as an officer set it. The newest holds, and the others are its history."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="budget_limits")
    number = models.PositiveIntegerField()
    epsilon = models.FloatField()
    delta = models.FloatField()
    by_patient = models.BooleanField(default=False, help_text="Whether runs add up only where they share a patient.")
    reason = models.CharField(max_length=500, blank=True)
    set_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")

    class Meta:
        ordering = ["-number"]
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="one_limit_a_number"),
            models.CheckConstraint(condition=models.Q(epsilon__gt=0, delta__gt=0), name="limit_is_positive"),
        ]

    def __str__(self) -> str:
        return f"limit {self.id}"

    @property
    def total(self) -> Cost:
        return Cost(self.epsilon, self.delta)


class Charge(Record):
    """One run's line in the ledger. It outlives the run's generator, its notes and its source.

    Until it is settled it counts for what it reserved, and from then on for what it spent. Only a private run counts.
    """

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="charges")
    job = models.OneToOneField(Job, null=True, on_delete=models.RESTRICT, related_name="+")
    name = models.CharField(max_length=200)
    source_name = models.CharField(max_length=200)
    protection = models.CharField(max_length=16, choices=Protection.choices)
    epsilon = models.FloatField(null=True, help_text="As reserved. Null for a run with no guarantee for patients.")
    delta = models.FloatField(null=True)
    spent_epsilon = models.FloatField(default=0)
    spent_delta = models.FloatField(default=0)
    settled_at = models.DateTimeField(null=True)
    patient_count = models.PositiveIntegerField()
    unidentified = models.BooleanField(help_text="Whether some notes had no patient id, and so may be anyone's.")
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")

    class Meta:
        ordering = ["-created_at"]
        constraints = [
            models.CheckConstraint(
                condition=~models.Q(protection=Protection.PRIVATE)
                | models.Q(epsilon__isnull=False, delta__isnull=False, epsilon__gt=0, delta__gt=0),
                name="private_charge_has_a_cost",
            ),
        ]

    def __str__(self) -> str:
        return f"charge {self.id}"

    @property
    def reserved(self) -> Cost | None:
        return None if self.epsilon is None or self.delta is None else Cost(self.epsilon, self.delta)

    @property
    def spent(self) -> Cost:
        return Cost(self.spent_epsilon, self.spent_delta)

    @property
    def counted(self) -> Cost:
        """What it takes from the budget now."""
        if self.protection != Protection.PRIVATE or self.reserved is None:
            return Cost()
        return self.spent if self.settled_at else self.reserved

    def patients(self) -> models.QuerySet[Patient]:
        return Patient.objects.filter(charged__charge=self)


class ChargedPatient(models.Model):
    """A patient whose notes a run learnt from, whatever its protection. For a release, the real patient.

    It keeps the patient's row alive, so deleting a corpus and importing it again starts no new account.
    """

    charge = models.ForeignKey(Charge, on_delete=models.CASCADE, related_name="charged", db_index=False)
    patient = models.ForeignKey(Patient, on_delete=models.RESTRICT, related_name="charged")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["charge", "patient"], name="one_charge_a_patient")]

    def __str__(self) -> str:
        return f"patient of charge {self.charge_id}"
