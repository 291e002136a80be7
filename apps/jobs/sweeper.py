"""Finds jobs whose worker died or whose message was lost. Every worker sweeps, and any number may at once."""

import logging
import threading
import time

from django.conf import settings
from django.db import close_old_connections
from django.utils import timezone

from apps.jobs import services, tidying
from apps.jobs.kinds import KINDS
from apps.jobs.models import UNFINISHED, Job, State

logger = logging.getLogger(__name__)


def sweep() -> None:
    now = timezone.now()
    lapsed = Job.objects.filter(state__in=UNFINISHED, lease_until__lt=now)
    for job in lapsed.order_by("created_at"):
        row = lapsed.filter(id=job.id, attempt=job.attempt)
        if job.cancel_requested:
            row.update(state=State.CANCELLED, finished_at=now)
        elif job.attempt >= KINDS[job.kind].attempts:
            reason = "The worker stopped in the middle of this job each time. Memory or disk may have run out."
            row.update(state=State.FAILED, error=reason, finished_at=now)
        elif row.update(state=State.QUEUED, lease_until=now + settings.JOB_LEASE, step="", done=0, total=None):
            services.dispatch(job)
    untidy = Job.objects.filter(tidied=False, finished_at__lte=now).values_list("id", flat=True)
    for job_id in untidy:
        tidying.tidy(job_id)


def release_all_claims() -> None:
    """For when no worker can be alive: the next sweep need not wait for their leases to lapse."""
    Job.objects.filter(state__in=UNFINISHED).update(lease_until=timezone.now())


def sweep_in_background() -> None:
    def keep_sweeping() -> None:
        while True:
            try:
                close_old_connections()
                sweep()
            except Exception:
                logger.exception("The sweep failed, and will be tried again")
            time.sleep(settings.JOB_LEASE.total_seconds() / 4)

    threading.Thread(target=keep_sweeping, name="sweeper", daemon=True).start()
