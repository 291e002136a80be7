import errno
import sys
from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from apps.base.core.errors import InputError
from apps.base.logs import DiscreetFormatter
from apps.corpora.models import Corpus, Note
from apps.corpora.storing import store_notes
from apps.jobs import services, worker
from apps.jobs.kinds import KINDS, JobKind
from apps.jobs.models import Job
from apps.jobs.run import Run, Stopped
from apps.jobs.sweeper import sweep
from tests.factories import api_for, client_for, finished, ward_notes


class WorkerDied(BaseException):
    pass


@pytest.fixture
def start(team, monkeypatch):
    """Start a job that drafts a corpus and a file, calls `midway`, and finishes."""

    def start(midway=lambda run: None):
        def handler(run):
            with run.write():
                corpus = run.project.corpora.create(job=run.job, name="Draft", created_by=run.actor)
                store_notes(run.job, corpus, ward_notes(3))
            run.job.attempt_folder.mkdir(parents=True)
            midway(run)
            with run.finish(summary="Made it.", corpus=str(corpus.id)):
                pass

        monkeypatch.setitem(KINDS, "test", JobKind("test", handler, False, 2, True, None))
        job = services.start_job(actor=team.manager, project=team.project, kind="test", title="A test")
        job.refresh_from_db()
        return job

    return start


def raises(error):
    def midway(run):
        raise error

    return midway


def lapse():
    Job.objects.update(lease_until=timezone.now() - timedelta(seconds=1))


def assert_nothing_is_left(job):
    assert not Corpus.with_drafts.exists()
    assert not Note.with_drafts.exists()
    assert not job.folder.exists()


def test_drafts_are_hidden_until_the_job_succeeds(start, team):
    seen = []
    job = finished(start(lambda run: seen.append((team.project.corpora.count(), Note.objects.count()))))
    assert seen == [(0, 0)]
    assert Corpus.objects.get(id=job.result["corpus"]).notes.count() == 3


def test_a_failure_gives_its_reason_and_leaves_nothing(start, team):
    job = start(raises(InputError("the span ends after the text", "notes.jsonl", 7)))
    assert (
        "notes.jsonl, line 7: the span ends after the text" in client_for(team.manager).get(job.get_absolute_url()).text
    )
    assert_nothing_is_left(job)


@pytest.mark.parametrize(
    ("error", "reason"),
    [(MemoryError(), "out of memory"), (OSError(errno.ENOSPC, "x"), "disk is full"), (KeyError("Vennick"), "KeyError")],
)
def test_an_unexpected_failure_is_explained_without_quoting_a_note(start, caplog, error, reason):
    caplog.handler.setFormatter(DiscreetFormatter())
    job = start(raises(error))
    assert reason in job.error
    assert str(job.id) in caplog.text
    assert "Vennick" not in job.error + caplog.text


def test_progress_shows_while_the_job_runs(start, team):
    seen = []

    def midway(run):
        run.progress("Counting", 2, 5)
        seen.append(client_for(team.manager).get(team.url("jobs:progress", run.job.id)).text)

    start(midway)
    assert "Counting: 2 of 5" in seen[0]


def test_a_running_job_can_be_cancelled(start, team):
    job = start(lambda run: api_for(team.manager).post(team.url("api:cancel-job", run.job.id)))
    assert job.state == "cancelled"
    assert_nothing_is_left(job)


def test_a_job_cancelled_while_waiting_never_runs(start, team, monkeypatch):
    monkeypatch.setattr(services, "dispatch", lambda job: None)
    job = start(raises(AssertionError))
    client_for(team.manager).post(team.url("jobs:cancel", job.id))
    worker.work_on(job.id)
    assert Job.objects.values_list("state", "attempt").get() == ("cancelled", 0)


def test_a_second_delivery_does_nothing(start):
    job = start(lambda run: worker.work_on(run.job.id))
    worker.work_on(job.id)
    assert (finished(job).attempt, Corpus.objects.count()) == (1, 1)


def test_a_lost_message_is_sent_again(start, monkeypatch):
    with monkeypatch.context() as broker:
        broker.setattr(services, "dispatch", lambda job: None)
        job = start()
    sweep()
    assert Job.objects.get().state == "queued"
    lapse()
    sweep()
    finished(job)


def test_a_job_whose_worker_died_starts_again_from_clean(start):
    def die_once(run):
        if run.job.attempt == 1:
            raise WorkerDied

    with pytest.raises(WorkerDied):
        start(die_once)
    stalled = Run(Job.objects.get())
    lapse()
    sweep()
    assert finished(Job.objects.get()).attempt == 2
    assert (Corpus.with_drafts.count(), Note.with_drafts.count()) == (1, 3)
    with pytest.raises(Stopped), stalled.write():
        Corpus.objects.all().delete()


def test_a_job_that_kills_every_worker_fails_with_a_reason(start):
    with pytest.raises(WorkerDied):
        start(raises(WorkerDied))
    lapse()
    with pytest.raises(WorkerDied):
        sweep()
    lapse()
    sweep()
    job = Job.objects.get()
    assert (job.state, job.attempt) == ("failed", 2)
    assert "worker stopped" in job.error
    assert_nothing_is_left(job)


@pytest.mark.parametrize(("resumes", "starts"), [(False, 1), (True, 2)])
def test_a_training_process_that_dies_is_started_again_only_if_it_resumes(team, settings, monkeypatch, resumes, starts):
    settings.JOBS_INLINE = False
    monkeypatch.setitem(KINDS, "test", replace(KINDS["train"], name="test", attempts=2, resumes=resumes))
    monkeypatch.setattr(services, "dispatch", lambda job: worker.work_on(job.id))
    monkeypatch.setattr(sys, "executable", "false")
    job = services.start_job(actor=team.manager, project=team.project, kind="test", title="A test")
    sweep()
    job.refresh_from_db()
    assert (job.state, job.attempt, "stopped unexpectedly" in job.error) == ("failed", starts, True)
