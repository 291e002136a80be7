"""What the API's answers may hold without approval, in a project that has had a privacy officer."""

from dataclasses import replace

import pytest

from apps.annotation.models import Question
from apps.annotation.services.questions import ask
from apps.audit.models import Entry
from apps.exports import services
from apps.exports.services import Content, Export, ExportRefused
from apps.lab.models import Analysis
from apps.projects.services import add_member
from apps.readers.services.enrolling import Place, enrol
from apps.releases.core.cohort import Cohort
from tests.annotation.steps import annotated_twice, corpus_of, draw, take
from tests.factories import api_for, finished, ward_notes
from tests.oversight.approving import approved
from tests.oversight.evidencing import linkage
from tests.readers.studies import leaky_study
from tests.releases.making import release_of

NEEDS_APPROVAL = "needs a privacy officer's approval"


def refusals():
    return Entry.objects.filter(action="export.refuse").count()


def also(team, user, role):
    add_member(actor=team.administrator, project=team.project, user=user, role=role)
    return user


def test_an_annotators_token_needs_no_approval_for_their_own_work(team):
    draw(team, corpus_of(team, "Ana left."))
    assert team.officer
    api = api_for(team.annotator)
    opened = api.post(team.url("api:next-assignment")).json()
    assert opened["text"] == "Ana left."
    asked = api.post(team.url("api:assignment-questions", opened["id"]), {"text": "A name?", "start": 0, "end": 3})
    assert asked.status_code == 201
    assert [one["quote"] for one in api.get(team.url("api:questions")).json()["results"]] == ["Ana"]


def test_a_manager_cannot_get_round_approval_by_annotating_and_the_refusal_is_audited(team):
    draw(team, corpus_of(team, "Ana left."))
    assert team.officer
    refused = api_for(also(team, team.manager, "annotator")).post(team.url("api:next-assignment"))
    assert NEEDS_APPROVAL in refused.json()["detail"]
    assert refusals() == 1


def test_an_adjudicators_token_needs_approval_and_the_refusal_is_audited(team):
    annotated_twice(team, "Ana left.", [(0, 3, "PATIENT")], [])
    assert team.officer
    assert NEEDS_APPROVAL in api_for(team.adjudicator).post(team.url("api:next-adjudication")).json()["detail"]
    assert refusals() == 1


def test_an_answer_that_is_refused_for_want_of_approval_is_not_saved(team):
    draw(team, corpus_of(team, "Ana left."))
    question = ask(actor=team.annotator, assignment=take(team, team.annotator), text="A name?", start=0, end=3)
    assert team.officer
    assert (
        api_for(team.manager).post(team.url("api:answer-question", question.id), {"answer": "Yes"}).status_code == 400
    )
    assert (Question.objects.get().answered_at, refusals()) == (None, 1)


def test_a_refusal_at_the_last_moment_of_an_approved_download_is_audited(team, monkeypatch):
    def too_late(*_):
        raise ExportRefused("Another form of these notes has just left.")

    corpus = team.corpus(ward_notes(1))
    approved(team, corpus)
    monkeypatch.setattr(services, "WITNESSES", [too_late])
    with pytest.raises(ExportRefused):
        services.fetch(Export(team.access(team.manager), Content.ORIGINALS, corpus))
    assert refusals() == 1


def test_only_an_external_readers_token_waits_for_approval(team):
    study, outside = leaky_study(team), team.add("outside")
    assert team.officer
    enrol(actor=team.manager, study=study, user=team.reader, place=Place(internal=study.corpora.all()))
    enrol(actor=team.manager, study=study, user=outside, place=Place(external=study.corpora.all()))
    url = team.url("api:reading", study.id)
    assert api_for(team.reader).get(url).status_code == 200
    assert "privacy officer's approval" in api_for(outside).get(url).json()["detail"]
    study.readers.update(admitted=True)
    assert NEEDS_APPROVAL in api_for(also(team, team.reader, "manager")).get(url).json()["detail"]


def test_a_note_beside_its_release_needs_approval_of_both_for_one_recipient(team):
    corpus = team.corpus(ward_notes(2))
    release, api = release_of(team, corpus), api_for(team.manager)
    url = team.url("api:compare", release.id, release.corpus.notes.first().uid)
    approved(team, corpus, recipient="Leeds")
    assert NEEDS_APPROVAL in api.get(url).json()["detail"]
    approved(team, release.corpus, content="answer-key", recipient="York")
    assert "not approved for York" in api.get(url).json()["detail"]
    assert (Entry.objects.filter(action="export.fetch").count(), refusals()) == (0, 2)
    approved(team, corpus, recipient="York")
    assert api.get(url).json()["replacements"]


def test_figures_hold_no_patients_id_metadata_value_or_word_without_approval(team):
    notes = [replace(one, meta={"ward": ("Vennick", "Orla")[at % 2]}) for at, one in enumerate(ward_notes(4))]
    corpus, api = team.corpus(notes), api_for(team.manager)
    release = release_of(team, corpus, cohort=Cohort(patients=(notes[0].patient,)))
    attack = linkage(release, 0.01)
    attack.figures = {"attributes": [{"name": "town", "words": [{"value": "Leeds", "words": [{"word": "leeds"}]}]}]}
    attack.save()
    scoring = api.post(team.url("api:evaluations"), {"gold": corpus.layers.get().id})
    finished(team.project.jobs.get(id=scoring.json()["id"]))

    def told():
        return [
            api.get(team.url("api:corpus", corpus.id)).json()["meta_fields"]["ward"],
            api.get(team.url("api:release", release.id)).json()["cohort"],
            api.get(team.url("api:attack", attack.id)).json()["figures"]["attributes"][0]["words"],
            api.get(team.url("api:analysis", Analysis.objects.get().id)).json()["types"],
        ]

    assert all(told())
    assert team.officer
    assert told() == [None, None, [], []]
