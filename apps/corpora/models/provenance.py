from collections.abc import Iterable, Mapping
from typing import Any

from django.apps import apps
from django.db import models

from apps.base.models import Record
from apps.base.remembering import once_a_page
from apps.jobs.models import Drafted, Job


class Provenance(Record, Drafted):
    """What made a result: the method and its version, its settings, and the fingerprints of its inputs."""

    method = models.CharField(max_length=64)
    version = models.PositiveIntegerField()
    settings = models.JSONField(default=dict)
    inputs = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"{self.method} {self.version}"

    @classmethod
    def record(
        cls, job: Job | None, method: str, version: int, *, inputs: Iterable[Any], settings: Mapping[str, Any]
    ) -> "Provenance":
        """`inputs` are rows with a `name` and a `fingerprint`, as they were before the work read them."""
        described = [{"model": row._meta.label, "id": str(row.pk), "fingerprint": row.fingerprint} for row in inputs]
        return cls.objects.create(job=job, method=method, version=version, settings=settings, inputs=described)

    def staleness(self, current_version: int) -> list[str]:
        """Why the result no longer describes things as they are. Empty if it still does."""
        reasons = ["The method has changed since."] if self.version != current_version else []
        now = {label: _inputs_now(label) for label in {source["model"] for source in self.inputs}}
        for source in self.inputs:
            model = apps.get_model(source["model"])
            row = now[source["model"]].get(source["id"])
            if row is None:
                reasons.append(f"A {model._meta.verbose_name} that it was made from has been deleted.")
            elif row.fingerprint != source["fingerprint"]:
                reasons.append(f"The {model._meta.verbose_name} “{row.name}” has changed since.")
        return reasons


@once_a_page
def _inputs_now(label: str) -> dict[str, Any]:
    """All corpora, or layers, or the like, by id. A site has few of each."""
    model = apps.get_model(label)
    stored = {"name", "fingerprint"} & {field.name for field in model._meta.concrete_fields}
    return {str(row.pk): row for row in model._default_manager.only(*stored).order_by()}
