"""Claiming a job, running it, and recording how it ended."""

import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import F
from django.utils import timezone

from apps.base import faults
from apps.base.core.errors import ClinSynthError
from apps.jobs import parts, tidying
from apps.jobs.kinds import KINDS
from apps.jobs.models import Job, State
from apps.jobs.run import Run, Stopped

logger = logging.getLogger(__name__)

OUT_OF_MEMORY = "The machine ran out of memory. Use fewer notes, or a larger machine."


def work_on(job_id: UUID) -> None:
    """Run a job if it is still waiting. A second delivery finds it taken, and at most does some of its parts."""
    now = timezone.now()
    # In one transaction, or a worker that stalled after its claim would read the number of the next worker's attempt.
    with transaction.atomic():
        claimed = Job.objects.filter(id=job_id, state=State.QUEUED).update(
            state=State.RUNNING, attempt=F("attempt") + 1, started_at=now, lease_until=now + settings.JOB_LEASE
        )
        run = Run(Job.objects.get(id=job_id)) if claimed else None
    if run is None:
        parts.help_with(job_id)
        return
    if settings.JOBS_INLINE:
        execute(run)
    elif KINDS[run.job.kind].training:
        _execute_in_subprocess(run)
    else:
        with _heartbeat(run):
            execute(run)
    tidying.tidy(job_id)
    state = Job.objects.filter(id=job_id).values_list("state", flat=True).first()
    seconds = round((timezone.now() - now).total_seconds(), 1)
    facts = {"job": job_id, "kind": run.job.kind, "attempt": run.job.attempt, "state": state, "seconds": seconds}
    logger.info("The %(kind)s job %(job)s is %(state)s after %(seconds)s s", facts, extra={"facts": facts})


def execute(run: Run) -> None:
    try:
        if run.job.attempt > 1:
            tidying.sweep_drafts(run.job, run.write)
        KINDS[run.job.kind].handler(run)
        end(run, "The job ended without a result.")
    except Stopped:
        end(run, "The job was stopped.")
    except Exception as error:
        kind = KINDS[run.job.kind]
        if faults.is_passing(error) and run.job.attempt < kind.attempts and (kind.resumes or not kind.training):
            logger.warning("%s lost the database, and will start again once its lease has lapsed", run.job)
        else:
            end(run, _reason(run.job, error))


def end(run: Run, reason: str) -> None:
    """End this attempt, unless it has ended already or another has taken its place."""
    now = timezone.now()
    run.claim.filter(cancel_requested=True).update(state=State.CANCELLED, finished_at=now)
    run.claim.update(state=State.FAILED, error=reason, finished_at=now)


def _reason(job: Job, error: Exception) -> str:
    if isinstance(error, ClinSynthError):
        return str(error)
    logger.exception("%s failed", job)
    if isinstance(error, MemoryError):
        return OUT_OF_MEMORY
    if faults.is_disk_full(error):
        return faults.DISK_FULL
    if faults.is_passing(error):
        return faults.DATABASE_AWAY
    # Not the error's own message, which may quote a note.
    return f"An unexpected error ({type(error).__name__}). The server's log has the details under job {job.id}."


@contextmanager
def _heartbeat(run: Run) -> Iterator[None]:
    """Keep the lease while the handler is in a long step."""
    finished = threading.Event()

    def beat() -> None:
        while not finished.wait(settings.JOB_LEASE.total_seconds() / 6):
            with suppress(DatabaseError):  # A missed beat is made up by the next.
                run.claim.update(lease_until=timezone.now() + settings.JOB_LEASE)
        connection.close()

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()


def _execute_in_subprocess(run: Run) -> None:
    """A process of its own may start others, gives its memory back, and can be stopped in the middle of a step."""
    command = [sys.executable, "-P", "-m", "clinsynth_web", "run_job", str(run.job.id), str(run.job.attempt)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as child:
        try:
            while child.poll() is None:
                with suppress(DatabaseError):
                    run.renew()
                with suppress(subprocess.TimeoutExpired):
                    child.wait(timeout=1)
        except Stopped:
            pass
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
    kind = KINDS[run.job.kind]
    # A lease that has lapsed is how the sweeper knows to queue the job again.
    may_resume = kind.resumes and run.job.attempt < kind.attempts
    if may_resume and run.claim.filter(cancel_requested=False).update(lease_until=timezone.now()):
        return
    if child.returncode == -signal.SIGKILL:
        end(run, "The system killed the training process, most likely because the machine ran out of memory.")
    else:
        end(run, f"The training process stopped unexpectedly, with status {child.returncode}.")
