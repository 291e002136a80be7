"""Removing what a job wrote and did not publish."""

import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any
from uuid import UUID

from django.apps import apps
from django.db import transaction
from django.db.models import QuerySet

from apps.jobs.kinds import FOLLOWERS, KINDS
from apps.jobs.models import Drafted, Job, Part, State

Transaction = Callable[[], AbstractContextManager[Any]]


def delete_in_batches(rows: QuerySet[Any], within: Transaction = transaction.atomic) -> None:
    """Delete in short transactions, which leave room for other people's writes."""
    while ids := list(rows.order_by().values_list("pk", flat=True)[: getattr(rows.model, "DELETED_AT_ONCE", 500)]):
        with within():
            rows.filter(pk__in=ids).delete()


def sweep_drafts(job: Job, within: Transaction = transaction.atomic) -> None:
    # This waits for the parts that are being written, and no other is written after it.
    delete_in_batches(Part.objects.filter(job=job), within)
    # The latest model first, so that rows go before the rows that they point to.
    for model in reversed(apps.get_models()):
        if issubclass(model, Drafted):
            delete_in_batches(model.with_drafts.filter(job=job), within)
    with within():
        shutil.rmtree(job.folder, ignore_errors=True)


def tidy(job_id: UUID) -> None:
    """Clear up after a job that has ended. The sweeper calls this again if it is interrupted."""
    job = Job.objects.filter(id=job_id).first()  # It may have gone with its project.
    if job is None or not job.is_finished or job.tidied:
        return
    if job.state == State.SUCCEEDED:
        delete_in_batches(Part.objects.filter(job=job))
    else:
        sweep_drafts(job)
    if (kind := KINDS.get(job.kind)) and kind.tidy:
        kind.tidy(job)
    for follow in FOLLOWERS:
        follow(job)
    Job.objects.filter(id=job_id).update(tidied=True)
