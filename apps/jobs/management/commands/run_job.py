import os
import signal
import threading
from argparse import ArgumentParser
from typing import Any
from uuid import UUID

from django.core.management.base import BaseCommand

from apps.base.logs import log_what_escapes
from apps.jobs import worker
from apps.jobs.models import Job, State
from apps.jobs.run import Run


class Command(BaseCommand):
    help = "Internal: a worker runs a training job through this."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("job", type=UUID)
        parser.add_argument("attempt", type=int)

    def handle(self, *args: Any, **options: Any) -> None:
        log_what_escapes()
        threading.Thread(target=_die_with_the_worker, daemon=True).start()
        if job := Job.objects.filter(id=options["job"], attempt=options["attempt"], state=State.RUNNING).first():
            worker.execute(Run(job))


def _die_with_the_worker() -> None:
    """The worker holds the other end of standard input, so it closes however the worker ends."""
    os.read(0, 1)
    os.killpg(os.getpid(), signal.SIGKILL)
