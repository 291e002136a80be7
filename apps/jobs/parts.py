"""Sharing one job among any number of workers.

The job's own worker cuts it into parts, and does them in order. Idle workers take parts too. Whatever they leave
undone, by dying, stalling or failing, falls back to the job's worker, which alone says how the job ended.
"""

import logging
import socket
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any
from uuid import UUID, uuid4

from django.conf import settings
from django.db import DatabaseError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from apps.base.core.progress import Progress, unwatched
from apps.base.models import in_batches
from apps.jobs import broker
from apps.jobs.claims import Claim, PartWork
from apps.jobs.kinds import KINDS
from apps.jobs.models import Job, Part, State
from apps.jobs.run import Run, Stopped

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_LOOKS = 0.2

Range = tuple[int, int, int]  # Its first key, its last, and the units of work that they stand for.


def share(run: Run, work: PartWork, ranges: Iterable[Range], total: int) -> Iterator[dict[str, Any]]:
    """Have every range done. Returns their results, in the ranges' order whoever did them."""
    _cut(run, work, ranges, total)
    hand, tally, next_call = _Hand(run, is_helping=False), _Tally(run, total), 0.0
    while hand.undone.exists():
        if not (claim := hand.claim(tally)):
            run.renew()
            time.sleep(_SECONDS_BETWEEN_LOOKS)
            continue
        if time.monotonic() >= next_call:
            next_call = time.monotonic() + settings.JOB_LEASE.total_seconds() / 4
            hand.call_another()
        tally.before = total - claim.part.left
        work(claim)
    run.renew()  # The parts are gone, too, when another attempt has taken this one's place.
    return (part.result for batch in in_batches(hand.parts) for part in batch)


def help_with(job_id: UUID) -> None:
    """Do parts of a running job until there are none, or until another job needs a worker."""
    job = Job.objects.filter(id=job_id, state=State.RUNNING).first()
    if job is None or not (prepare := KINDS[job.kind].parts):
        return
    run = Run(job)
    hand, claim = _Hand(run, is_helping=True), None
    first = hand.free.first()
    if first is None or _is_a_job_waiting(job) or (first.takes_machine and hand.others_here()):
        return
    try:
        with closing(prepare(run)) as work:
            if work.basis != first.basis:
                logger.warning("This worker has other rules, keys, code or hardware than the one that runs %s", job)
                return
            if work.takes_machine and hand.others_here():  # One may have come while this one was loading.
                return
            if claim := hand.claim(unwatched):
                hand.call_another()
            while claim:
                work(claim)
                claim = None if _is_a_job_waiting(job) else hand.claim(unwatched)
    except Stopped:
        pass
    except Exception:
        logger.exception("A part of %s failed here, and goes back to the job's own worker", job)
        if claim:
            with suppress(DatabaseError):  # Its lease will lapse.
                claim.give_back()


def _cut(run: Run, work: PartWork, ranges: Iterable[Range], total: int) -> None:
    shared = {"job": run.job, "attempt": run.job.attempt, "basis": work.basis, "takes_machine": work.takes_machine}
    ranges, left = iter(ranges), total
    while some := list(islice(ranges, 500)):
        parts = []
        for first, last, size in some:
            parts.append(Part(first=first, last=last, left=max(left, size), **shared))
            left -= size
        with run.write():
            Part.objects.bulk_create(parts)


class _Hand:
    """One worker among a job's parts."""

    def __init__(self, run: Run, *, is_helping: bool) -> None:
        self._run, self._name, self._is_helping = run, uuid4(), is_helping
        self.parts: QuerySet[Part] = Part.objects.filter(job=run.job, attempt=run.job.attempt).order_by("pk")
        self.undone = self.parts.filter(result__isnull=True)
        self.free = self.undone.filter(worker=None)

    def claim(self, report: Progress) -> Claim | None:
        now = timezone.now()
        wanted = self.free if self._is_helping else self.undone.filter(Q(worker=None) | Q(lease_until__lte=now))
        with transaction.atomic():
            if not (part := wanted.select_for_update(skip_locked=True).first()):
                return None
            part.worker, part.machine, part.lease_until = self._name, this_machine(), now + settings.JOB_LEASE
            part.save(update_fields=["worker", "machine", "lease_until"])
        return Claim(self._run, part, 1 + self.others_here(), report, is_helping=self._is_helping)

    def others_here(self) -> int:
        lately = self.parts.filter(machine=this_machine(), lease_until__gt=timezone.now()).exclude(worker=self._name)
        return lately.order_by().values("worker").distinct().count()

    def call_another(self) -> None:
        """Each worker that joins calls one more, so nobody needs to know how many there are."""
        if not settings.JOBS_INLINE and self.free.exists():
            broker.send(self._run.job)


class _Tally:
    """Parts are taken in order, so the place of the latest one tells how far the job is."""

    def __init__(self, run: Run, total: int) -> None:
        self._run, self._total = run, total
        self.before = self._most = 0

    def __call__(self, step: str, done: int = 0, total: int | None = None) -> None:
        self._most = min(max(self._most, self.before + done), self._total)
        self._run.progress(step, self._most, self._total)


def _is_a_job_waiting(beside: Job) -> bool:
    kinds = [name for name, kind in KINDS.items() if kind.queue == KINDS[beside.kind].queue]
    return Job.objects.filter(state=State.QUEUED, kind__in=kinds).exists()


@cache
def this_machine() -> str:
    """Containers have host names of their own, but share their kernel's boot id, as they share its cores."""
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    except OSError:
        return socket.gethostname()
