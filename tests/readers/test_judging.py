"""A judge's side of a “real or synthetic?” study: what they get, and who may get it."""

import re

import pytest
from django.utils import timezone

from apps.base.core.errors import ClinSynthError
from apps.corpora.access import record_reading
from apps.corpora.models import Note
from apps.projects.steps import steps_for
from apps.readers import admission
from apps.readers.extents import external_places
from apps.readers.judging.desk import Docket
from apps.readers.services import enrolling, studies
from tests.factories import api_for, client_for
from tests.readers.lineups import MADE, REAL, answer_all, begun, lineup_of, release_of, seated, synthetic_of
from tests.readers.studies import leaky_release, study_of

ANSWERS = {"verdict": "real", "confidence": 2, "readability": 4, "coherence": 5}


@pytest.fixture
def study(team):
    return lineup_of(team)


def test_nothing_but_its_words_tells_a_notes_side(team, study):
    reader = begun(team, study)
    client, api, pages, bodies, lengths = client_for(reader.user), api_for(reader.user), set(), [], {REAL: [], MADE: []}
    for number in range(2, 7):
        response = client.get(team.url("readers:judged-note", study.id, number))
        page = re.sub(r'id="excerpt"[^>]*>[^<]*|name="csrfmiddlewaretoken" value="\w+"|Note \d', "", response.text)
        pages.add((page, tuple(sorted(response.headers))))
    for number in range(1, 7):
        bodies.append(api.get(team.url("api:judged-note", study.id, number)).json())
        text = bodies[-1].pop("text")
        assert re.fullmatch(r"(\S+ )+\w+ …", text)
        lengths[REAL if REAL in text else MADE].append((len(text.split()), "heart" in text))
    assert len(pages) == 1
    assert [body | {"number": 0} for body in bodies] == [bodies[0] | {"number": 0}] * 6
    assert sorted(lengths[REAL]) == sorted(lengths[MADE])
    listed = client.get(reader.get_absolute_url()).text + api.get(team.url("api:judging", study.id)).content.decode()
    for pair in study.lineup.pairs.all():
        for secret in (pair.id, pair.real.uid, pair.synthetic.uid, pair.source_id, pair.source.name):
            assert str(secret) not in listed + page


def test_real_notes_are_released_ones_of_different_patients_in_an_order_for_each_judge(team):
    study = lineup_of(team, pairs=8)
    assert len({pair.real.patient_id for pair in study.lineup.pairs.all()}) == 8
    dockets = [Docket(begun(team, study)) for _ in range(2)]
    first, second = ([docket.text_of(one)[0] for one in docket.exhibits] for docket in dockets)
    assert first != second
    assert sorted(first) == sorted(second)
    assert "Vennick" not in " ".join(first)


def test_answers_are_saved_one_by_one_and_locked_by_handing_in(team, study):
    reader = seated(team, study)
    api, task, third = api_for(reader.user), team.url("api:judging", study.id), team.url("api:judged-note", study.id, 3)

    def next_step():
        return steps_for(team.access(reader.user))[0]

    assert api.get(third).json() == {"detail": "Accept the agreement first."}
    assert api.post(task, {"phase": "agreement"}).json()["to_go"] == 6
    assert api.post(task, {"phase": "agreement"}).status_code == 400
    api.patch(third, {"verdict": "synthetic", "coherence": 2})
    assert (
        client_for(reader.user).post(team.url("readers:judged-note", study.id, 3), {"confidence": 1}).status_code == 204
    )
    assert api.get(third).json()["answers"] == {
        "verdict": "synthetic",
        "confidence": 1,
        "readability": None,
        "coherence": 2,
    }
    assert [api.patch(third, bad).status_code for bad in ({"confidence": 4}, {"verdicts": "real"})] == [400, 400]
    for number in (1, 2, 4, 5, 6):
        api.patch(team.url("api:judged-note", study.id, number), ANSWERS)
    assert next_step().url == team.url("readers:judged-note", study.id, 3)
    assert "1 note to go" in api.post(task, {"phase": "stage-1"}).json()["detail"]
    assert api.patch(third, {"readability": 3}).json()["is_answered"]
    assert next_step().button == "Hand in"
    assert api.post(task, {"phase": "stage-1"}).json()["judge"]["phase"] == "done"
    assert [api.get(third).status_code, api.patch(third, ANSWERS).status_code] == [400, 400]
    assert next_step().done
    assert api.get(team.url("api:readings")).json() == []
    assert api.get(team.url("api:reading", study.id)).status_code == 404


def test_closing_withdrawal_and_a_gate_each_shut_a_judge_out(team, study, monkeypatch):
    seen = []

    def internal_only(showing):
        seen.append((showing.seating, showing.corpora))
        if not (showing.internal or showing.seating):
            raise admission.NotAdmitted("Not approved.")

    def answer(reader):
        return api_for(reader.user).get(team.url("api:judged-note", study.id, 1)).json().get("detail")

    monkeypatch.setattr(admission, "GATES", [internal_only])
    inside, outside = begun(team, study), begun(team, study, internal=False)
    assert seen == [(True, [study.lineup.released, *study.lineup.sources()])] * 2
    assert external_places([study])[study] == [[str(outside.id), "release", ""]]
    assert (answer(inside), answer(outside)) == (None, "Not approved.")
    manager = client_for(team.manager)
    manager.post(team.url("readers:close", study.id))
    assert answer(inside) == "This study is closed."
    manager.post(team.url("readers:reopen", study.id))
    assert manager.post(team.url("readers:withdraw", study.id, inside.id)).url == study.people_url
    assert "withdrawn" in answer(inside)


@pytest.mark.parametrize("protection", ["sealed", "unprotected"])
def test_notes_with_no_guarantee_are_for_internal_judges_and_sealed_ones_not_for_the_api(team, protection):
    study = lineup_of(team, corpora=[synthetic_of(team), synthetic_of(team, "Raw", protection, 200)], pairs=2)
    with pytest.raises(admission.NotAdmitted, match="Only internal people"):
        enrolling.invite(actor=team.manager, study=study, place=enrolling.JudgesPlace(internal=False))
    assert not team.project.invitations.exists()
    user = begun(team, study).user
    api = api_for(user)
    statuses = {api.get(team.url("api:judged-note", study.id, number)).status_code for number in range(1, 9)}
    assert statuses == {400 if protection == "sealed" else 200}
    assert "Visit" in client_for(user).get(team.url("readers:judged-note", study.id, 1)).text


def test_someone_who_may_know_answers_needs_admitting_and_is_kept_from_the_results(team):
    release, corpus = release_of(team, 4), synthetic_of(team, notes=4)
    study, other = lineup_of(team, release, [corpus], 4), lineup_of(team, release, [synthetic_of(team, start=200)])
    apart = lineup_of(team, release_of(team, 4, "Other"), [corpus], 2, label_field="")
    record_reading(team.access(team.annotator), corpus.notes.first())
    known = {team.officer: "privacy officer", team.annotator: "opening"}
    known |= {begun(team, earlier).user: "another study" for earlier in (other, apart)}
    for user, way in known.items():
        with pytest.raises(ClinSynthError, match=way):
            seated(team, study, user)
    reader, api = begun(team, study, team.officer, admitted=True), api_for(team.officer)
    results, judged = team.url("api:lineup-results", study.id), f"{team.url('api:judged')}?corpus={corpus.id}"
    assert api.get(results).status_code == 403
    assert [one["study"] for one in api.get(judged).json()] == [str(apart.id)]
    answer_all(reader)
    assert "Officer had sight of some of these notes as a privacy officer" in api.get(results).json()["warnings"][0]


def test_a_judge_has_had_sight_of_those_patients_when_it_comes_to_attacking_them(team):
    release = leaky_release(team)
    user, attack = begun(team, lineup_of(team, release, pairs=2, label_field="")).user, study_of(team, release)
    with pytest.raises(ClinSynthError, match="another study"):
        enrolling.enrol(actor=team.manager, study=attack, user=user, place=enrolling.Place(list(attack.corpora.all())))


def test_a_pair_goes_whole_when_its_patient_opts_out_and_the_rest_keep_their_numbers(team, study):
    early, late, gone = answer_all(begun(team, study)), begun(team, study), study.lineup.pairs.first()
    before = {one.number: one.verdict.pair for one in Docket(late).exhibits}
    Note.objects.filter(patient=gone.real.patient).update(withheld_at=timezone.now(), erased_at=timezone.now(), text="")
    assert {one.number: one.verdict.pair for one in Docket(late).exhibits} == {
        number: pair for number, pair in before.items() if pair != gone
    }
    answer_all(late)
    manager = client_for(team.manager)
    assert (
        "a patient opted out before all had judged it: 1 pair"
        in manager.get(team.url("readers:lineup-results", study.id)).text
    )
    assert "opted out or been erased: 1 pair" in manager.get(study.get_absolute_url()).text
    with pytest.raises(ClinSynthError, match="Only 7 notes"):
        lineup_of(team, team.project.releases.get(), pairs=8)
    studies.delete_study(actor=team.manager, study=study)
    assert not early.verdicts.exists()
