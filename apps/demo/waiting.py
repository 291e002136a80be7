import time

from apps.base.core.errors import ClinSynthError
from apps.jobs.models import UNFINISHED, Job, State
from apps.projects.models import Project


def completed(job: Job) -> Job:
    """Wait for a job, and fail if it does not succeed."""
    job.refresh_from_db()
    while not job.is_finished:
        time.sleep(0.3)
        job.refresh_from_db()
    if job.state != State.SUCCEEDED:
        raise ClinSynthError(f"“{job.title}” did not finish. {job.error or 'It was cancelled.'}")
    return job


def wait_until_idle(project: Project) -> None:
    while project.jobs.filter(state__in=UNFINISHED).exists():
        time.sleep(0.3)
