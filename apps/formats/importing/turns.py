"""A project's imports write one at a time.

Each decides what is new by looking at what is stored, so two at once could both add a note, a label or a whole corpus.
"""

import time

from django.db.models import F

from apps.formats.models import Turn
from apps.jobs.models import State
from apps.jobs.run import Run
from apps.jobs.tidying import sweep_drafts

_SECONDS_BETWEEN_TRIES = 1.0


def take_turn(run: Run) -> None:
    """Wait for the turn, which lasts as long as this attempt."""
    while not _try_to_take(run):
        run.progress("Waiting for another import to end")
        time.sleep(_SECONDS_BETWEEN_TRIES)
    # An import that failed or lost its worker may not have been cleared up yet, and its drafts hold note ids.
    interrupted = run.project.jobs.filter(kind=run.job.kind, tidied=False, attempt__gt=0)
    for job in interrupted.exclude(state=State.SUCCEEDED).exclude(id=run.job.id):
        sweep_drafts(job, run.write)


def _try_to_take(run: Run) -> bool:
    with run.write():
        run.project.take_turn()
        held = Turn.objects.filter(project=run.project, job__state=State.RUNNING, attempt=F("job__attempt"))
        if held.exclude(job=run.job).exists():
            return False
        Turn.objects.update_or_create(project=run.project, defaults={"job": run.job, "attempt": run.job.attempt})
    return True
