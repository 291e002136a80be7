"""One attempt at a job, as its handler sees it."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.jobs.models import Job, State

_SECONDS_BETWEEN_REPORTS = 0.4


class Stopped(BaseException):
    """This attempt is over: it was cancelled, or another has taken its place. No `except Exception` swallows it."""


class Run:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.project = job.project
        self.actor = job.created_by
        self.arguments: dict[str, Any] = job.arguments
        self._step, self._reported = "", 0.0

    @property
    def claim(self) -> QuerySet[Job]:
        """The job's row, for as long as this attempt is the current one."""
        return Job.objects.filter(id=self.job.id, attempt=self.job.attempt, state=State.RUNNING)

    def renew(self, **changes: Any) -> None:
        """Extend the lease, or raise `Stopped`."""
        lease = timezone.now() + settings.JOB_LEASE
        if not self.claim.filter(cancel_requested=False).update(lease_until=lease, **changes):
            raise Stopped

    def progress(self, step: str, done: int = 0, total: int | None = None) -> None:
        if step != self._step or time.monotonic() - self._reported > _SECONDS_BETWEEN_REPORTS:
            self.renew(step=step[:200], done=done, total=total)
            self._step, self._reported = step, time.monotonic()

    @contextmanager
    def write(self) -> Iterator[None]:
        """A transaction that commits only for the current attempt. Every write goes in one; keep each short."""
        with transaction.atomic():
            self.renew()
            yield

    @contextmanager
    def finish(self, *, summary: str, link: str = "", notices: Sequence[str] = (), **result: Any) -> Iterator[None]:
        """The last transaction, which publishes the job's drafts. Record the audit entry inside it."""
        with self.write():
            self.claim.update(
                state=State.SUCCEEDED,
                finished_at=timezone.now(),
                summary=summary,
                link=link,
                notices=list(notices),
                result=result,
            )
            yield
