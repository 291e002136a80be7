"""Tagging and releases shared among workers. Here the second one runs while the first holds its first part."""

from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone
from hypothesis import HealthCheck, given
from hypothesis import settings as hypothesis
from hypothesis import strategies as st

from apps.corpora import reading
from apps.corpora.models import Entry, Layer, Note
from apps.formats.choices import Choices
from apps.formats.core.writing import write_notes
from apps.formats.services import import_file
from apps.jobs import claims, parts, worker
from apps.jobs.models import Job, Part, State
from apps.jobs.run import Run, Stopped
from apps.releases.making.parts import ReleaseParts
from apps.releases.models import Finding, Plan
from apps.releases.services import start_release
from apps.taggers import tagging_parts
from apps.taggers.core.rules.tagger import RuleTagger
from apps.taggers.core.site_rules import SiteRules
from apps.taggers.services import start_tagging
from tests.factories import api_for, finished, note, ward_notes
from tests.releases.making import list_patient, made


@pytest.fixture
def corpus(team, monkeypatch):
    """Five parts, of two patients whose notes lie far apart."""
    monkeypatch.setattr(reading, "NOTES_A_RANGE", 4)
    return team.corpus([replace(one, patient=f"p{at % 10}") for at, one in enumerate(ward_notes(20))])


@pytest.fixture
def second_worker(monkeypatch):
    """Arm it with what happens when the next job calls for help. Returns who finished each part, in order of time."""

    def arm(arrive=lambda job: worker.work_on(job.id)):
        waiting, finishers, finish = [arrive], [], claims.Claim.finish
        monkeypatch.setattr(parts._Hand, "call_another", lambda hand: waiting and waiting.pop()(hand._run.job))
        monkeypatch.setattr(claims.Claim, "finish", lambda c, **r: finishers.append(c.part.worker) or finish(c, **r))
        return finishers

    return arm


def tagged(team, corpus):
    job = finished(start_tagging(actor=team.manager, corpus=corpus, tagger=None))
    layer = Layer.objects.get(id=job.result["layer"])
    return job.summary, layer.fingerprint, list(layer.entries.order_by("note").values_list("note", "data"))


def everything_of(team, release):
    api = api_for(team.manager)
    files = [api.get(team.url(f"api:{name}", release.id)) for name in ("download-release", "answer-key", "crosswalk")]
    assert [file.status_code for file in files] == [200] * 3
    findings = Finding.objects.filter(corpus=release.corpus).values_list("note__source", "reason", "start", "end")
    facts = release.corpus.fingerprint, release.counts, release.finding_counts, release.selection
    return [b"".join(file) for file in files], sorted(findings), facts


def test_two_workers_tag_as_one_does(team, corpus, second_worker):
    alone, finishers = tagged(team, corpus), second_worker()
    assert tagged(team, corpus) == alone
    assert [finishers.count(one) for one in dict.fromkeys(finishers)] == [4, 1]
    assert len(alone[2]) == 20
    assert not Part.objects.exists()


@pytest.mark.parametrize("from_layer", [True, False])
def test_two_workers_release_as_one_does(team, corpus, second_worker, from_layer):
    def release():
        return made(start_release(actor=team.manager, source=corpus, layer=corpus.layers.get() if from_layer else None))

    alone, finishers = release(), second_worker()
    shared = release()
    assert len(set(finishers)) == 2
    stored_order = [list(one.corpus.notes.order_by("pk").values_list("source", flat=True)) for one in (alone, shared)]
    assert stored_order[0] != stored_order[1]
    assert everything_of(team, shared) == everything_of(team, alone)


def test_notes_that_fail_on_either_worker_are_all_listed_and_nothing_is_left(team, corpus, second_worker, monkeypatch):
    find, broken = RuleTagger.find, corpus.notes.filter(external_id__in=["n0", "n19"])
    texts = {note.text for note in broken}
    monkeypatch.setattr(RuleTagger, "find", lambda self, text: 1 / 0 if text in texts else find(self, text))
    second_worker()
    job = start_release(actor=team.manager, source=corpus)
    assert [note for note, _ in Plan.objects.get(job=job).failures] == sorted(note.id for note in broken)
    assert (Note.with_drafts.count(), Part.objects.count()) == (20, 0)


@pytest.mark.parametrize(
    ("broken", "step", "finished_by"), [(Finding.objects, "bulk_create", [1, 5]), (RuleTagger, "find", [5])]
)
def test_a_part_that_fails_on_another_worker_is_done_by_the_jobs_own(
    team, corpus, second_worker, monkeypatch, broken, step, finished_by
):
    def fail(job):
        with monkeypatch.context() as patch:
            patch.setattr(broken, step, lambda *given: 1 / 0)
            worker.work_on(job.id)

    finishers = second_worker(fail)
    assert made(start_release(actor=team.manager, source=corpus)).corpus.note_count == 20
    assert [finishers.count(one) for one in dict.fromkeys(finishers)] == finished_by


def test_a_stalled_workers_part_is_taken_over_and_it_can_store_nothing(team, corpus, second_worker, monkeypatch):
    stalled, work, refused = [], ReleaseParts.__call__, []

    def stall(job):
        stalled.append(parts._Hand(Run(job), is_helping=True).claim(parts.unwatched))
        Part.objects.filter(id=stalled[0].part.id).update(lease_until=timezone.now() - timedelta(seconds=1))

    def wake_meanwhile(self, claim):
        if claim.part.id == stalled[0].part.id:
            with pytest.raises(Stopped):
                work(self, stalled[0])
            refused.append(claim)
        work(self, claim)

    second_worker(stall)
    monkeypatch.setattr(ReleaseParts, "__call__", wake_meanwhile)
    assert made(start_release(actor=team.manager, source=corpus)).corpus.note_count == 20
    assert len(refused) == 1


def test_notes_that_are_imported_during_a_release_stay_out_of_it(team, corpus, second_worker, tmp_path):
    def add_a_note(job):
        write_notes([note("late", "Seen again.", "p9")], "jsonl", path := tmp_path / "late.jsonl")
        finished(
            import_file(actor=team.manager, project=team.project, path=path, choices=Choices(corpus=str(corpus.id)))
        )

    second_worker(add_a_note)
    assert (made(start_release(actor=team.manager, source=corpus)).corpus.note_count, corpus.notes.count()) == (20, 21)


def test_study_ids_that_arrive_during_a_release_stop_it(team, corpus, second_worker):
    second_worker(lambda job: list_patient(team, "p9", study_id="S9"))
    job = start_release(actor=team.manager, source=corpus)
    assert "The patient table changed" in Job.objects.get(id=job.id).error


def test_cancelling_stops_every_worker_and_leaves_nothing(team, corpus, second_worker, monkeypatch):
    work, entries = tagging_parts.TaggingParts.__call__, Entry.with_drafts.count()

    def cancel_after_a_part(self, claim):
        work(self, claim)
        Job.objects.update(cancel_requested=True)

    second_worker()
    monkeypatch.setattr(tagging_parts.TaggingParts, "__call__", cancel_after_a_part)
    job = start_tagging(actor=team.manager, corpus=corpus, tagger=None)
    assert Job.objects.get(id=job.id).state == State.CANCELLED
    assert (Entry.with_drafts.count(), Part.objects.count()) == (entries, 0)


@pytest.mark.parametrize("reason", ["another job waits", "the rules have changed", "torch has the machine"])
def test_a_worker_takes_no_part_when(team, corpus, second_worker, monkeypatch, reason):
    def arrive(job):
        if reason == "another job waits":
            team.project.jobs.create(created_by=team.manager, kind=job.kind)
        if reason == "the rules have changed":
            monkeypatch.setattr(SiteRules, "fingerprint", "another")
        worker.work_on(job.id)

    monkeypatch.setattr(tagging_parts, "uses_torch", lambda engine: reason == "torch has the machine")
    finishers = second_worker(arrive)
    assert len(tagged(team, corpus)[2]) == 20
    assert len(set(finishers)) == 1


def test_a_worker_of_a_later_attempt_leaves_an_earlier_ones_parts_alone(team, corpus):
    job = team.project.jobs.create(created_by=team.manager, kind="tag", state=State.RUNNING, attempt=2)
    Part.objects.create(job=job, attempt=1, first=1, last=2, left=1, takes_machine=False)
    assert parts._Hand(Run(job), is_helping=False).claim(parts.unwatched) is None


@hypothesis(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sets(st.integers(0, 19)), st.integers(1, 8), st.integers(1, 5))
def test_ranges_hold_every_note_once_and_no_patient_twice(corpus, monkeypatch, chosen, size, patients_a_query):
    monkeypatch.setattr(reading, "NOTES_A_RANGE", size)
    monkeypatch.setattr(reading, "_PATIENTS_A_QUERY", patients_a_query)
    notes = corpus.notes.filter(external_id__in=[f"n{n}" for n in chosen])
    batches = list(reading.in_patient_order(notes))
    assert [note for batch in batches for note in batch] == list(notes.order_by("patient", "pk"))
    assert [len(batch) for batch in batches] == [count for _, _, count in reading.patient_ranges(notes)]
    assert sum(len({note.patient_id for note in batch}) for batch in batches) == len({n % 10 for n in chosen})
