"""One worker's hold on a part of a job, as the work on that part sees it."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any, Protocol

from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from apps.base.core.progress import Progress
from apps.jobs.models import Part
from apps.jobs.run import Run, Stopped


class Claim:
    def __init__(self, run: Run, part: Part, crew: int, report: Progress, *, is_helping: bool) -> None:
        self.part, self.range, self.is_helping = part, (part.first, part.last), is_helping
        self.crew = crew  # How many of this machine's workers are on the job, this one included.
        self._run, self._report, self._renewed = run, report, time.monotonic()
        self._held = Part.objects.filter(id=part.id, worker=part.worker, result__isnull=True)

    def progress(self, step: str, done: int = 0, total: int | None = None) -> None:
        """`done` counts within the part. Calling this is what keeps the claim."""
        self._report(step, done)
        if time.monotonic() - self._renewed > settings.JOB_LEASE.total_seconds() / 6:
            self._renewed = time.monotonic()
            self._update(lease_until=timezone.now() + settings.JOB_LEASE)

    @contextmanager
    def finish(self, **result: Any) -> Iterator[None]:
        """The transaction for all of the part's writes, so that it is done once or not at all.

        It locks the part and not the job, or the workers would write one at a time.
        """
        with transaction.atomic():
            # If a helping worker stalled here, its lock would hold the job.
            if self.is_helping and connection.vendor == "postgresql":
                with connection.cursor() as cursor:
                    lease = f"{settings.JOB_LEASE.total_seconds()}s"
                    cursor.execute("SELECT set_config('idle_in_transaction_session_timeout', %s, true)", [lease])
            self._update(result=result)
            yield

    def give_back(self) -> None:
        self._held.update(lease_until=timezone.now())

    def _update(self, **changes: Any) -> None:
        if not self._held.filter(job__in=self._run.claim.filter(cancel_requested=False)).update(**changes):
            raise Stopped


def basis_of(*loaded: Any) -> str:
    """Each of `loaded` must have the same `repr` in every process."""
    return hashlib.sha256(ascii((version("clinsynth"), *loaded)).encode()).hexdigest()


class PartWork(Protocol):
    """What a worker has loaded in order to do a job's parts."""

    @property
    def basis(self) -> str:
        """A digest of what it has loaded. A worker whose basis differs would give other results, and takes no part."""

    @property
    def takes_machine(self) -> bool:
        """Whether it uses every core or the GPU by itself, so that a second worker there would only be in the way."""

    def __call__(self, claim: Claim) -> None:
        """Ends by entering `claim.finish`."""

    def close(self) -> None: ...
