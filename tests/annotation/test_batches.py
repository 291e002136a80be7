from collections import Counter

import pytest

from apps.annotation.core.marks import Mark
from apps.annotation.models import Assignment, Batch
from apps.annotation.services import batches, queue
from apps.annotation.services.plans import Plan
from apps.base.core.errors import ClinSynthError
from apps.corpora.core.notes import Note
from apps.corpora.labels import remove_label
from apps.corpora.services import delete_corpus
from apps.taggers.core.pipeline import uncertainty
from apps.taggers.tagging import load_tagger
from tests.annotation.steps import corpus_of, draw, edit, finish, take
from tests.factories import api_for, client_for, ward_notes

FORM = {"purpose": "training", "size": 10, "cap": 2, "picked": "random", "double_share": 30, "unassisted_share": 20}


def test_a_manager_sees_the_hours_and_then_draws_the_batch(team):
    corpus = team.corpus([Note(f"n{n}", "word " * 1200, f"p{n}") for n in range(12)])
    client, url, form = client_for(team.manager), team.url("annotation:new-batch"), {**FORM, "corpus": corpus.id}
    estimate = client.post(url, form, headers={"HX-Request": "true"}).text
    assert "1.3 hours" in estimate  # 13 annotations of 6,000 characters, at 1,000 a minute.
    assert not Batch.objects.exists()
    client.post(url, {**form, "suggestions": "on"})
    batch = Batch.objects.get()
    assert Counter(item.assignments.count() for item in batch.items.all()) == {1: 7, 2: 3}
    assert (batch.items.filter(suggested=False).count(), batch.single_is_gold) == (2, False)


def test_the_api_draws_a_stratified_batch_and_estimates_from_measured_pace(team):
    corpus, api = team.corpus(ward_notes(20)), api_for(team.manager)
    plan = {"corpus": corpus.id, "size": 6, "picked": "stratified", "double_share": 0}
    assert "Choose one of: ward" in api.post(team.url("api:batches"), plan).json()["detail"]
    batch = api.post(team.url("api:batches"), {**plan, "field": "ward"}).json()["result"]["batch"]
    assert Counter(item.note.meta["ward"] for item in Batch.objects.get().items.all()) == {"north": 3, "south": 3}
    for _ in range(5):
        finish(team.annotator, take(team, team.annotator), [])
    Assignment.objects.done().update(active_seconds=30)
    assert api.post(team.url("api:estimate-batch"), {**plan, "field": "ward"}).json()["timed_notes"] == 5
    progress = api.get(team.url("api:batch", batch)).json()["progress"]
    assert (progress["finished"], progress["queued"], progress["people"][0]["minutes_a_note"]) == (5, 1, 0.5)
    notes = api.get(team.url("api:batch-notes", batch)).json()["results"]
    assert [one["assignments"][0]["active_seconds"] for one in notes] == [30] * 5 + [0]


def test_an_uncertainty_batch_takes_the_notes_that_the_tagger_is_least_sure_of(team):
    texts = ["No complaints.", "Stable overnight.", *(note.text for note in ward_notes(2))]
    rules = load_tagger(team.project, None)
    batch = draw(team, corpus_of(team, *texts), size=2, picked="uncertainty")
    assert {item.note.text for item in batch.items.all()} == set(texts[2:])
    assert min(uncertainty(rules, text) for text in texts[2:]) > max(uncertainty(rules, text) for text in texts[:2])


def test_test_and_training_batches_share_no_patient_and_no_text(team):
    first = draw(team, team.corpus([Note("a", "Ana is well.", "p1")]))
    others = [Note("b", "Ana is back.", "p1"), Note("c", "Ana is well.", "p2"), Note("d", "Lee is well.", "p3")]
    corpus = team.corpus(others)
    assert [item.note.external_id for item in draw(team, corpus, purpose="test").items.all()] == ["d"]
    with pytest.raises(ClinSynthError, match="No note is left"):
        batches.start_batch(actor=team.manager, plan=Plan(first.corpus, 1))


def test_the_shared_queue_gives_a_double_note_to_two_people_and_never_twice_to_one(team):
    second, third = team.add("second", "annotator"), team.add("third", "annotator")
    draw(team, corpus_of(team, "One.", "Two."), double_share=1)
    assert take(team, team.annotator) == take(team, team.annotator)
    mine = [finish(team.annotator, take(team, team.annotator), []).item for _ in range(2)]
    assert take(team, team.annotator) is None
    assert [take(team, second).item, take(team, third).item] == mine
    assert len(set(mine)) == 2


def test_a_batch_for_named_annotators_is_closed_to_others(team):
    chosen = team.add("chosen", "annotator")
    draw(team, corpus_of(team, "One."), annotators=[chosen])
    assert take(team, team.annotator) is None
    assert take(team, chosen)


def test_reassigned_work_starts_afresh_and_comes_back_whole(team):
    second, batch = team.add("second", "annotator"), draw(team, corpus_of(team, "Ana left."))
    begun = edit(team.annotator, take(team, team.annotator), add=[Mark(0, 3, "PATIENT")])
    form = {"source": team.annotator.id, "to": second.id}
    assert client_for(team.manager).post(team.url("annotation:reassign", batch.id), form).status_code == 302
    theirs = take(team, second)
    assert (theirs.item, theirs.spans) == (begun.item, [])
    with pytest.raises(ClinSynthError, match="given it to someone else"):
        edit(team.annotator, begun, action="finish")
    back = {"assignments": [theirs.id], "to": team.annotator.id}
    assert api_for(team.manager).post(team.url("api:reassign", batch.id), back).json() == {"moved": 1}
    assert take(team, team.annotator).spans == begun.spans


def test_reassigning_never_gives_one_person_both_copies_or_moves_finished_work(team):
    batch = draw(team, corpus_of(team, "One."), double_share=1)
    done = finish(team.annotator, take(team, team.annotator), [])
    for assignments, to in ((queue.movable(batch), team.annotator), ([done], None)):
        with pytest.raises(ClinSynthError, match="nothing to move"):
            queue.reassign(actor=team.manager, batch=batch, assignments=assignments, to=to)


def test_closing_a_batch_frees_unopened_notes_and_keeps_begun_ones(team):
    corpus = corpus_of(team, "One.", "Two.", "Three.")
    batch = draw(team, corpus, double_share=1)
    finish(team.annotator, take(team, team.annotator), [])
    begun = take(team, team.annotator)
    api_for(team.manager).post(team.url("api:close-batch", batch.id))
    assert [item.state for item in batch.items.all()] == ["gold", "annotating"]
    assert take(team, team.annotator) == begun
    assert draw(team, corpus).items.count() == 1


def test_a_corpus_and_a_label_cannot_go_from_under_a_batch(team):
    batch = draw(team, corpus_of(team, "Ana left."))
    edit(team.annotator, take(team, team.annotator), add=[Mark(0, 3, "PATIENT")])
    with pytest.raises(ClinSynthError, match="annotation batches"):
        delete_corpus(actor=team.manager, corpus=batch.corpus)
    with pytest.raises(ClinSynthError, match="annotation batches"):
        remove_label(actor=team.manager, label=team.project.labels.get(name="PATIENT"))
    client_for(team.manager).post(team.url("annotation:delete", batch.id))
    delete_corpus(actor=team.manager, corpus=batch.corpus)
    assert not team.project.corpora.exists()
