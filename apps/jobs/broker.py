"""The one message that the broker carries: a job's id."""

import logging

from celery import current_app

from apps.jobs.kinds import KINDS
from apps.jobs.models import Job

logger = logging.getLogger(__name__)

TASK = "clinsynth.run_job"


def send(job: Job) -> None:
    """The worker that gets it starts the job if it is waiting, and takes some of its parts if it is running."""
    try:
        current_app.send_task(TASK, args=[str(job.id)], queue=KINDS[job.kind].queue)
    except Exception:
        logger.exception("The broker did not take %s; it will be sent again", job)
