from dataclasses import replace

import pytest

from apps.corpora.core.notes import Note
from apps.corpora.core.scoring import score
from apps.corpora.models import Layer
from apps.corpora.reading import read_corpus
from apps.releases.services import start_release
from apps.taggers.models import Evaluation, Tagger
from apps.taggers.services import start_evaluation, start_training
from tests.factories import Team, api_for, client_for, finished, note, ward_notes


@pytest.fixture
def tagger(team):
    layer = team.corpus(ward_notes(8), "Train").layers.get()
    finished(start_training(actor=team.manager, project=team.project, layers=[layer], engine="crf"))
    return Tagger.objects.get()


def evaluate(team, notes, tagger):
    gold = team.corpus(notes).layers.get()
    job = finished(start_evaluation(actor=team.manager, gold=gold, tagger=tagger))
    return Evaluation.objects.get(id=job.result["evaluation"])


def test_the_api_trains_and_evaluates_and_its_figures_are_those_of_the_stored_spans(team):
    api = api_for(team.manager)
    train, test = team.corpus(ward_notes(20)), team.corpus([*ward_notes(6, start=40), Note("x", "Not annotated.")])
    tagger = api.post(team.url("api:taggers"), {"layers": [train.layers.get().id]}).json()["result"]["tagger"]
    gold = test.layers.get()
    job = api.post(team.url("api:evaluations"), {"tagger": tagger, "gold": gold.id}).json()
    evaluation = api.get(team.url("api:evaluation", job["result"]["evaluation"])).json()

    predicted = read_corpus(test, Layer.objects.get(id=evaluation["predicted"]))
    expected = score((truth, found.spans) for truth, found in zip(read_corpus(test, gold), predicted, strict=True))
    assert evaluation["scores"]["labels"] == expected.as_dict()["labels"]
    assert (evaluation["scores"]["notes"], evaluation["warnings"]) == (6, [])
    assert evaluation["scores"]["strict"]["f1"] > 0.9


def test_the_page_shows_each_leak_and_never_a_figure_for_nothing(team):
    evaluation = evaluate(team, [note("n", "Seen [03/14/2021](DATE), with [the mayor](NAME).")], None)
    page = client_for(team.officer).get(evaluation.get_absolute_url()).text
    assert "50.00%" in page
    assert "the mayor</mark>" in page
    assert "not computable" in page  # The precision of a label that was never predicted.
    assert "counts as its own patient" in page


def test_scoring_on_training_patients_or_their_texts_is_flagged(team, tagger):
    same_patient = replace(ward_notes(1, start=50)[0], patient="p1")
    same_text = replace(ward_notes(1)[0], id="copy", patient="someone else")
    evaluation = evaluate(team, [same_patient, same_text, *ward_notes(1, start=60)], tagger)
    assert "trained on 2 of these 3 patients" in client_for(team.manager).get(evaluation.get_absolute_url()).text


def test_an_evaluation_is_out_of_date_once_its_gold_changes(team):
    evaluation = evaluate(team, ward_notes(2), None)
    assert evaluation.warnings == []
    Layer.objects.filter(id=evaluation.gold_id).update(fingerprint="another")
    assert evaluation.warnings == ["Out of date. The layer “Imported” has changed since."]


def test_a_budget_that_cannot_be_kept_is_refused_on_the_form(team, tagger):
    fields = {"tagger": tagger.id, "gold": Layer.objects.get().id, "max_leak_rate": "1"}
    assert "cannot keep a leak budget" in client_for(team.manager).post(team.url("taggers:evaluate"), fields).text


def test_training_needs_spans_from_this_project(team):
    api, url = api_for(team.manager), team.url("api:taggers")
    empty = team.corpus([note("n", "No identifiers.")]).layers.get()
    assert "no spans" in api.post(url, {"layers": [empty.id]}).json()["detail"]
    foreign = Team(prefix="other-").corpus(ward_notes(2)).layers.get()
    assert "does not exist" in api.post(url, {"layers": [foreign.id]}).text


def test_tagging_adds_a_layer(team):
    corpus = team.corpus([Note("n", "Call 617-555-0142.")])
    client_for(team.manager).post(team.url("taggers:tag"), {"corpus": corpus.id})
    assert corpus.layers.get().label_counts == {"PHONE": 1}


def test_a_missing_model_fails_the_job_with_its_cause(team, tagger):
    min(tagger.folder.glob("*.json")).unlink()
    job = start_evaluation(actor=team.manager, gold=Layer.objects.get(), tagger=tagger)
    job.refresh_from_db()
    assert (job.state, "model" in job.error) == ("failed", True)


def test_deleting_a_tagger_removes_its_files(team, tagger):
    assert api_for(team.manager).delete(team.url("api:tagger", tagger.id)).status_code == 204
    assert not tagger.folder.exists()


def test_a_tagger_that_made_a_release_stays(team, tagger):
    finished(start_release(actor=team.manager, source=team.corpus(ward_notes(1)), tagger=tagger))
    assert "needed by: releases" in api_for(team.manager).delete(team.url("api:tagger", tagger.id)).text
    assert tagger.folder.exists()
