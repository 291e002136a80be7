"""Workers, the broker and the database's connections fail for real, in the middle of real jobs."""

import json
import signal
from contextlib import suppress

import psutil
import pytest
import redis
from django.db import connection

from apps.audit.verification import verify
from apps.budget.balances import balance_of
from apps.budget.models import Charge
from apps.corpora.models import Corpus, Note
from apps.corpora.reading import NOTES_A_RANGE
from apps.formats.core.writing import write_notes
from apps.formats.services import import_file
from apps.jobs.models import Job, Part
from apps.jobs.services import dispatch
from apps.releases.models import AnswerKey, Release
from apps.releases.services import start_release
from apps.synthesis.models import Generator
from apps.taggers.services import start_training
from tests.department import Redis
from tests.factories import finished, ward_notes
from tests.server import is_alive, wait_until
from tests.site.holds import Hold
from tests.site.workers import cut_connections, ended, pass_a_lease, pass_a_parts_lease, real_workers
from tests.synthesis.core.tiny import save_gpt2
from tests.synthesis.steps import clinic_notes, launch, limit

pytestmark = [pytest.mark.whole_site, pytest.mark.django_db(transaction=True)]

NOTES = 4000


@pytest.fixture
def workers(team, settings, monkeypatch):
    with Redis() as broker, real_workers(settings, monkeypatch, broker) as running:
        yield running


@pytest.fixture
def hold(tmp_path):
    return Hold(tmp_path / "hold")


def importing(team, tmp_path, count=NOTES):
    write_notes(ward_notes(count), "jsonl", tmp_path / "notes.jsonl")
    return import_file(actor=team.manager, project=team.project, path=tmp_path / "notes.jsonl")


def releasing(team, corpus):
    return start_release(actor=team.manager, source=corpus, layer=corpus.layers.get())


def under_way(job, hold):
    hold.reached()
    assert Note.with_drafts.filter(job=job).exists()


def kill(process):
    process.kill()
    process.wait()


def training_process(worker):
    def trainings():
        with suppress(psutil.NoSuchProcess):  # A library may run a short command of its own.
            return [child for child in psutil.Process(worker.pid).children() if "run_job" in child.cmdline()]

    [process] = wait_until(trainings)
    return process


def released(job):
    return sorted(Note.objects.filter(corpus=job.result["corpus"]).values_list("external_id", "text"))


def test_an_import_whose_worker_is_killed_shows_nothing_and_then_ends_whole(team, workers, hold, tmp_path):
    first, job = workers.start(**hold.at(notes=NOTES // 4, committed=False).variables), importing(team, tmp_path)
    under_way(job, hold)
    kill(first)
    assert not Note.objects.exists()
    assert not Corpus.objects.exists()
    pass_a_lease()
    workers.start()
    assert finished(ended(job)).attempt == 2
    assert Note.with_drafts.count() == Corpus.objects.get().layers.get().entries.count() == NOTES
    assert verify()


def test_a_release_whose_worker_is_killed_is_never_half_there_and_ends_as_an_undisturbed_one(team, workers, hold):
    corpus, first = team.corpus(ward_notes(1500)), workers.start(**hold.at(notes=750, committed=False).variables)
    job = releasing(team, corpus)
    under_way(job, hold)
    kill(first)
    assert not Release.objects.exists()
    assert list(Corpus.objects.all()) == [corpus]
    pass_a_lease()
    workers.start()
    assert finished(ended(job)).attempt == 2
    assert AnswerKey.objects.count() == 1500
    assert released(job) == released(finished(ended(releasing(team, corpus))))


def test_a_worker_that_arrives_shares_a_release_and_its_death_costs_only_its_part(team, workers, hold, tmp_path):
    corpus = team.corpus(ward_notes(2000))
    workers.start(**hold.at(notes=1).variables)
    job = start_release(actor=team.manager, source=corpus)
    under_way(job, hold)
    job.refresh_from_db()
    in_its_second_part = Hold(tmp_path / "second").at(notes=3 * NOTES_A_RANGE, committed=False)
    wait_until(Job.objects.filter(id=job.id, lease_until__gt=job.lease_until).exists)  # A long step keeps its lease.
    second = workers.start(**in_its_second_part.variables)
    dispatch(job)
    in_its_second_part.reached()
    kill(second)
    assert len(set(Part.objects.filter(result__isnull=False).values_list("worker"))) == 2
    assert Part.objects.filter(result__isnull=True).exclude(worker=None).count() == 1
    pass_a_parts_lease()
    hold.release()
    assert finished(ended(job)).attempt == 1
    assert not Part.objects.exists()

    alone = finished(ended(start_release(actor=team.manager, source=corpus)))
    assert released(job) == released(alone)
    assert len({Corpus.objects.get(id=one.result["corpus"]).fingerprint for one in (job, alone)}) == 1


def test_a_worker_that_stalls_and_wakes_after_its_job_was_taken_over_changes_nothing(team, workers, hold, tmp_path):
    if connection.vendor == "sqlite":
        pytest.skip("On SQLite a frozen writer may hold the whole database.")
    first, job = workers.start(**hold.at(notes=1).variables), importing(team, tmp_path)
    under_way(job, hold)
    first.send_signal(signal.SIGSTOP)
    pass_a_lease()
    workers.start()
    assert finished(ended(job)).attempt == 2
    hold.release()
    first.send_signal(signal.SIGCONT)
    wait_until(lambda: any('"attempt": 1' in line and str(job.id) in line for line in workers.output.splitlines()))
    assert Note.with_drafts.count() == Note.objects.count() == NOTES


def test_private_training_whose_worker_is_killed_leaves_no_epsilon_uncounted(team, workers, hold, settings, tmp_path):
    settings.MODELS_FOLDER = tmp_path / "models"
    save_gpt2(settings.MODELS_FOLDER / "tiny")
    limit(team, 8)
    first = workers.start("training", CLINSYNTH_MODELS=str(settings.MODELS_FOLDER), **hold.at(steps=4).variables)
    tiny = {"base_model": "tiny", "chunk_tokens": 12, "note_tokens": 10, "epochs": 20, "batch_patients": 8}
    job = launch(team.corpus(clinic_notes()), engine="finetune", settings=tiny).job
    hold.reached()
    training = training_process(first)
    kill(first)
    wait_until(lambda: not is_alive(training))
    assert not Generator.objects.get().stated
    assert balance_of(team.project).used.epsilon == 8

    pass_a_lease()
    workers.start("training", CLINSYNTH_MODELS=str(settings.MODELS_FOLDER))
    assert finished(ended(job)).attempt == 2
    charge = Charge.objects.get()
    assert charge.settled_at
    assert charge.spent_epsilon == balance_of(team.project).used.epsilon == Generator.objects.get().statement.epsilon


def test_jobs_survive_a_broker_that_loses_them_or_is_down_when_they_start(team, workers):
    corpus = team.corpus(ward_notes(5))
    lost = releasing(team, corpus)
    workers.broker.stop()
    unsent = releasing(team, corpus)
    workers.broker.start()
    pass_a_lease()
    worker = workers.start()
    assert [finished(ended(job)).attempt for job in (lost, unsent)] == [1, 1]

    workers.broker.stop()
    meanwhile = releasing(team, corpus)
    wait_until(lambda: "Cannot connect" in workers.output)
    workers.broker.start()
    pass_a_lease()
    assert finished(ended(meanwhile)).attempt == 1
    assert worker.poll() is None


def test_a_job_delivered_twice_to_two_workers_runs_once_and_its_message_is_only_its_id(team, workers):
    job = releasing(team, team.corpus(ward_notes(300), name="Zebedee's notes"))
    dispatch(job)
    with redis.Redis.from_url(workers.broker.url) as broker:
        messages = [json.loads(message) for message in broker.lrange("default", 0, -1)]
    assert [message["headers"]["argsrepr"] for message in messages] == [repr([str(job.id)])] * 2
    assert "Zebedee" not in str(messages)
    workers.start(), workers.start()
    for _ in range(4):
        dispatch(job)
    assert finished(ended(job)).attempt == 1
    assert (Release.objects.count(), AnswerKey.objects.count()) == (1, 300)


def test_an_import_that_loses_its_database_starts_again_by_itself(team, workers, hold, tmp_path):
    if connection.vendor == "sqlite":
        pytest.skip("SQLite has no connection to lose.")
    workers.start(**hold.at(notes=NOTES // 4, committed=False).variables)
    job = importing(team, tmp_path)
    under_way(job, hold)
    assert cut_connections()
    hold.release()
    wait_until(lambda: "lost the database" in workers.output)
    pass_a_lease()
    assert finished(ended(job)).attempt == 2
    assert Note.with_drafts.count() == NOTES


def test_a_worker_that_is_killed_takes_its_training_process_with_it(team, workers):
    worker = workers.start("training")
    job = start_training(
        actor=team.manager, project=team.project, layers=team.corpus(ward_notes(500)).layers.all(), engine="crf"
    )
    training = training_process(worker)
    kill(worker)
    wait_until(lambda: not is_alive(training))
    job.refresh_from_db()
    assert not job.is_finished
