"""Real worker processes and a real broker, on the test's own database and home folder."""

import os
import subprocess
import sys
from contextlib import contextmanager
from datetime import timedelta

from celery import current_app
from django.db import connection
from django.db.models import F

from apps.jobs.models import UNFINISHED, Job, Part
from tests.department import DATABASE
from tests.server import site_environment, wait_until

# So long that no live worker loses its job on a busy machine. `pass_a_lease` saves the wait for a dead one's.
LEASE = timedelta(seconds=30)
_NAME = "clinsynth-test-worker"


def database_url():
    name = connection.settings_dict["NAME"]
    return f"sqlite:///{name}" if connection.vendor == "sqlite" else f"{os.environ[DATABASE].rpartition('/')[0]}/{name}"


class Workers:
    def __init__(self, home, broker):
        self.broker, self.log, self.processes = broker, home.with_name("workers.log"), []
        self.environment = site_environment(
            home,
            DATABASE_URL=database_url(),
            CELERY_BROKER_URL=broker.url,
            CLINSYNTH_JOB_LEASE_SECONDS=str(LEASE.seconds),
            CLINSYNTH_LOG_LEVEL="INFO",
            CLINSYNTH_LOG_FORMAT="json",
            PGAPPNAME=_NAME,
        )

    def start(self, queue="default", **variables):
        variables["PYTHONHASHSEED"] = str(len(self.processes) + 1)  # No result may follow the order of a set.
        ready = self.output.count(" ready.")
        with self.log.open("a") as log:
            command = [sys.executable, "-m", "clinsynth_web", "worker", "--queue", queue]
            process = subprocess.Popen(command, env=self.environment | variables, stdout=log, stderr=log)
        self.processes.append(process)
        wait_until(lambda: self.output.count(" ready.") > ready or process.poll() is not None)
        assert process.poll() is None, self.output
        return process

    @property
    def output(self):
        return self.log.read_text() if self.log.exists() else ""

    def stop(self):
        for process in self.processes:
            process.kill()
            process.wait()
        if connection.vendor == "postgresql":  # A last statement could deadlock with the emptying of the tables.
            wait_until(lambda: not cut_connections())


def cut_connections():
    """End the workers' sessions on PostgreSQL. Returns how many there were."""
    theirs = "FROM pg_stat_activity WHERE datname = current_database() AND application_name = %s"
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT pg_terminate_backend(pid, 60000) {theirs}", [_NAME])
        return cursor.rowcount


def pass_a_lease():
    """As if the clock had moved on by the length of one. No live worker may have a job, which it would lose."""
    Job.objects.filter(state__in=UNFINISHED).update(lease_until=F("lease_until") - LEASE)


def pass_a_parts_lease():
    Part.objects.update(lease_until=F("lease_until") - LEASE)


@contextmanager
def real_workers(settings, monkeypatch, broker):
    """Meanwhile, jobs that this process starts go to the broker."""
    settings.JOBS_INLINE, settings.JOB_LEASE = False, LEASE
    workers = Workers(settings.HOME, broker)

    def send(*given, **options):
        with current_app.connection_for_write(broker.url, transport_options={"max_retries": 0}) as line:
            return type(current_app._get_current_object()).send_task(current_app, *given, connection=line, **options)

    monkeypatch.setattr(current_app._get_current_object(), "send_task", send)
    try:
        yield workers
    finally:
        workers.stop()


def ended(job):
    def has_ended():
        job.refresh_from_db()
        return job.is_finished and job.tidied

    wait_until(has_ended)
    return job
