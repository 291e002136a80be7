from functools import cached_property
from typing import Any

from django.db import models

from apps.base.models import Record
from apps.releases.core.cohort import Cohort
from apps.surrogates.core.policies import Policy

SETTINGS = ("source", "tagger", "layer", "max_leak_rate", "policy", "keep_meta", "cohort", "use_table", "left_out")


class Settings(Record):
    """How a release is made. The spans come from `layer` if it is set, or else from `tagger` or the rules."""

    max_leak_rate = models.FloatField(null=True)
    policy = models.JSONField(help_text="A copy, which later changes to the project's policy leave alone.")
    keep_meta = models.JSONField(default=list)
    cohort = models.JSONField(help_text="Confidential: it holds patients' ids and metadata values.")
    use_table = models.BooleanField(default=True, help_text="Whether the patient table gives study ids and shifts.")
    left_out = models.JSONField(default=list, help_text="The primary keys of notes that failed and were left out.")
    title = models.CharField(max_length=200, help_text="The name of the first release of the series.")

    class Meta:
        abstract = True

    @cached_property
    def rules(self) -> Policy:
        return Policy.from_dict(self.policy)

    @cached_property
    def criteria(self) -> Cohort:
        return Cohort.from_dict(self.cohort)

    def settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*SETTINGS, "title")}
