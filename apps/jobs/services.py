from functools import partial
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from apps.accounts.models import User
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.jobs import broker, tidying, worker
from apps.jobs.kinds import KINDS
from apps.jobs.models import UNFINISHED, Job, State
from apps.projects.models import Project

STARTED = Action("job.start", "Started a job")
CANCELLED = Action("job.cancel", "Cancelled a job")


@transaction.atomic
def start_job(*, actor: User, project: Project, kind: str, title: str, **arguments: Any) -> Job:
    """Queue a job once the caller's transaction commits. `arguments` are JSON: ids and settings, never note text."""
    alone = [name for name, one in KINDS.items() if one.alone]
    if running := project.jobs.filter(kind__in=alone, state__in=UNFINISHED).first():
        raise ClinSynthError(f"Wait until the job “{running.title}” has ended. No other can run beside it.")
    job = project.jobs.create(
        created_by=actor,
        kind=KINDS[kind].name,
        title=title[:300],
        arguments=arguments,
        lease_until=timezone.now() + settings.JOB_LEASE,
    )
    STARTED.record(actor=actor, project=project, target=job, kind=kind)
    transaction.on_commit(partial(dispatch, job))
    return job


def dispatch(job: Job) -> None:
    if settings.JOBS_INLINE:
        worker.work_on(job.id)
    else:
        broker.send(job)


@transaction.atomic
def cancel_job(*, actor: User, job: Job) -> None:
    """A waiting job ends at once, and a running one at its next step."""
    if not KINDS[job.kind].cancellable:
        raise ClinSynthError("This kind of job cannot be cancelled.")
    row = Job.objects.filter(id=job.id)
    if row.filter(state=State.QUEUED).update(state=State.CANCELLED, finished_at=timezone.now()):
        transaction.on_commit(partial(tidying.tidy, job.id))
    elif not row.filter(state=State.RUNNING).update(cancel_requested=True):
        raise ClinSynthError("This job has already ended.")
    CANCELLED.record(actor=actor, project=job.project, target=job)
    job.refresh_from_db()
