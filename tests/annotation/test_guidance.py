"""Guidelines, questions, practice, and the step that each role is sent to."""

import pytest

from apps.annotation.models import Item, Question
from apps.annotation.services.guidelines import guide_of
from apps.base.core.errors import ClinSynthError
from apps.projects.steps import steps_for
from tests.annotation.steps import annotated_twice, corpus_of, draw, edit, finish, take
from tests.factories import api_for, client_for, note


def next_step(team, user):
    return next((step.title for step in steps_for(team.access(user)) if not step.done and not step.optional), None)


def test_guidelines_keep_their_history_and_a_stale_edit_overwrites_nothing(team):
    api, url = api_for(team.manager), team.url("api:guidelines")
    shipped = api.get(url).json()
    age = {"AGE": {"rule": "Over 89 <b>only</b>.", "examples": ["Aged [92]."]}}
    assert api.post(url, {"based_on": 0, "labels": age, "comment": "Ages"}).json()["number"] == 1
    assert "Nothing was overwritten" in api.post(url, {"based_on": 0, "general": "Anything."}).json()["detail"]
    assert "no label WIZARD" in api.post(url, {"based_on": 1, "labels": {"WIZARD": age["AGE"]}}).json()["detail"]
    assert api.get(url).json()["labels"] == {**shipped["labels"], **age}
    assert api.get(team.url("api:guideline-version", 0)).json() == shipped
    page = client_for(team.annotator).get(team.url("annotation:guideline-version", 1)).text
    assert "<strong>After:</strong> Over 89 &lt;b&gt;only" in page


def test_the_guidelines_form_saves_only_a_real_change_and_restores_an_old_version(team):
    client = client_for(team.manager)

    def save(url, **changes):
        form = client.get(url).context["form"]
        typed = {field.name: str(field.value() if field.value() is not None else "") for field in form}
        client.post(url, {name: text.replace("\n", "\r\n") for name, text in {**typed, **changes}.items()})
        return guide_of(team.project)

    assert save(team.url("annotation:edit-guidelines")).number == 0
    assert save(team.url("annotation:edit-guidelines"), general="One.\nTwo.").general == "One.\nTwo."
    restored = save(team.url("annotation:restore-guidelines", 0))
    assert (restored.number, restored.general) == (2, guide_of(team.project, 0).general)


def test_a_question_reaches_the_inbox_sets_its_note_aside_and_comes_back_answered(team):
    draw(team, corpus_of(team, "Foley placed.", "Foley removed."))
    api, asked = api_for(team.annotator), take(team, team.annotator)
    for _ in range(2):
        api.post(team.url("api:assignment-questions", asked.id), {"text": "Is this a name?", "start": 0, "end": 5})
    assert take(team, team.annotator) != asked
    assert next_step(team, team.manager) == "Answer annotators"
    manager = client_for(team.manager)
    assert "“Foley”: Is this a name?" in manager.get(team.url("annotation:questions")).text
    manager.post(team.url("annotation:question", Question.objects.get().id), {"answer": "No: a catheter."})
    assert "New answer" in client_for(team.annotator).get(team.url("annotation:work")).text
    back = api.post(team.url("api:next-assignment"), {}).json()
    assert (back["id"], back["questions"][0]["answer"]) == (str(asked.id), "No: a catheter.")
    again = api_for(team.manager).post(team.url("api:answer-question", Question.objects.get().id), {"answer": "Yes."})
    assert "answered already" in again.json()["detail"]


def test_practice_gives_each_annotator_feedback_and_a_score_and_never_becomes_gold(team):
    corpus = team.corpus([note("n1", "[Ana Ruiz](PATIENT) saw [Lee](DOCTOR) in [Leeds](CITY) on [May 2](DATE), ill")])
    batch = draw(team, corpus, purpose="practice", answers=corpus.layers.get())
    work, api = take(team, team.annotator), api_for(team.annotator)
    assert work.spans == []
    assert api.get(team.url("api:assignment-feedback", work.id)).status_code == 400
    finish(team.annotator, work, [(0, 3, "PATIENT"), (13, 16, "NAME"), (29, 34, "DATE"), (36, 39, "NAME")])
    feedback = api.get(team.url("api:assignment-feedback", work.id)).json()
    assert [one["way"] for one in feedback["differences"]] == ["edges", "label", "missed", "extra"]
    assert feedback["batch_score"]["f1"] == 0.25
    assert "0.250" in client_for(team.manager).get(batch.get_absolute_url()).text
    with pytest.raises(ClinSynthError, match="cannot be reopened"):
        edit(team.annotator, work, action="reopen")
    assert take(team, team.add("newcomer", "annotator")).item == work.item
    assert Item.objects.get().gold is None


def test_practice_never_gives_away_a_note_that_is_still_being_annotated(team):
    corpus = team.corpus([note("n1", "[Ana](PATIENT) left."), note("n2", "[Lee](PATIENT) left.")])
    real = draw(team, corpus, size=1)
    practice = draw(team, corpus, purpose="practice", answers=corpus.layers.get())
    assert practice.items.get().note != real.items.get().note
    assert take(team, team.annotator).item.batch == practice


def test_each_role_lands_on_its_next_task(team):
    assert [next_step(team, user) for user in (team.annotator, team.adjudicator)] == [None, None]
    annotated_twice(team, "Ana left.", [(0, 3, "PATIENT")], [])
    draw(team, corpus_of(team, "Lee left."))
    people = (team.annotator, team.adjudicator, team.manager)
    assert [next_step(team, user) for user in people] == [
        "Annotate",
        "Adjudicate",
        "Annotate from the rules’ suggestions",
    ]
