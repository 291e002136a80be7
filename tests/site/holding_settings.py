"""The real settings, for a process that obeys a `Hold`."""

import json
import os
import threading
import time
from pathlib import Path

from django.db import connection, transaction

from clinsynth_web.settings import *  # noqa: F403
from tests.site.holds import VARIABLE

_FILE = Path(os.environ[VARIABLE])
_leave = transaction.Atomic.__exit__


def _is_the_moment(committed):
    try:
        wanted = json.loads(_FILE.read_text())
    except FileNotFoundError:
        return False
    from apps.corpora.models import Note
    from apps.jobs.models import Job, State

    if wanted["committed"] != committed:
        return False
    if wanted["steps"]:
        return Job.objects.filter(state=State.RUNNING, done__gte=wanted["steps"], step__contains="spent").exists()
    return Note.with_drafts.filter(job__state=State.RUNNING).count() >= wanted["notes"]


def _wait_if_held(*, committed):
    if _is_the_moment(committed):
        _FILE.with_suffix(".reached").touch()
        while _FILE.exists():
            time.sleep(0.05)


def _leave_when_free(block, *error):
    is_the_jobs = threading.current_thread() is threading.main_thread()
    commits = is_the_jobs and len(connection.atomic_blocks) == 1 and error[0] is None and not connection.needs_rollback
    if commits:
        _wait_if_held(committed=False)
    _leave(block, *error)
    if commits:
        _wait_if_held(committed=True)


transaction.Atomic.__exit__ = _leave_when_free
