"""Who may read."""

from urllib.parse import urlsplit

import pytest
from django.test import Client

from apps.base.core.errors import ClinSynthError
from apps.corpora.access import is_blind
from apps.projects.services import remove_role
from apps.readers import admission
from apps.readers.services import enrolling, studies
from tests.annotation.steps import draw, take
from tests.factories import PASSWORD, api_for, client_for
from tests.readers.studies import Person, leaky_release, leaky_study, results, row, study_of


@pytest.fixture
def study(team):
    return leaky_study(team)


def link_to(team, study, **place):
    body = {"internal": [study.corpora.get().id], **place}
    return urlsplit(api_for(team.manager).post(team.url("api:study-readers", study.id), body).json()["link"]).path


def test_a_link_gives_a_stranger_an_account_and_lands_them_on_their_task(team, study):
    link, browser = link_to(team, study, arm="control"), Client()
    account = {"username": "kit", "name": "Kit", "password1": PASSWORD, "password2": PASSWORD}
    landed = browser.post(link, account, follow=True)
    reader = study.readers.get()
    assert reader.get_absolute_url() in landed.text
    assert (reader.name, reader.arm, reader.readings.get().internal) == ("Kit", "control", True)
    assert Client().get(link).status_code == 404
    second = link_to(team, study)
    assert "have a place in this study already" in browser.post(second).text
    assert Client().get(second).status_code == 200
    assert client_for(team.reader).get(reader.get_absolute_url()).status_code == 404


def test_someone_who_has_seen_the_originals_is_refused(team, study):
    corpus = study.corpora.get().release.source
    draw(team, corpus)
    take(team, team.annotator)
    former = team.add("former", "manager")
    remove_role(actor=team.manager, membership=former.memberships.get())
    for user, way in [(team.manager, "manager"), (former, "manager"), (team.officer, "privacy officer")]:
        with pytest.raises(ClinSynthError, match=f"sight of these patients' notes as a {way}"):
            Person(team, study, user)
    with pytest.raises(ClinSynthError, match="as an annotator"):
        Person(team, study, team.annotator)
    assert not study.readers.exists()
    Person(team, study, team.add("idle", "annotator"))


def test_a_manager_who_takes_a_link_is_held_until_admitted_and_is_then_marked_in_the_results(team, study):
    second = team.add("second", "manager")
    pages = client_for(second)
    pages.post(link_to(team, study))
    reader = study.readers.get()
    assert "unless a manager admits you" in pages.get(reader.get_absolute_url()).text
    assert "Held back" in client_for(team.manager).get(team.url("readers:readers", study.id)).text
    api_for(team.manager).post(team.url("api:admit-reader", study.id, reader.id))
    assert "Confidentiality agreement" in pages.get(reader.get_absolute_url()).text

    person = Person(team, study, team.officer, admitted=True).begin()
    access, originals = team.access(team.officer), study.corpora.get().originals()
    assert is_blind(access, originals)
    for name, arguments in [("study", []), ("study-results", [1]), ("study-leaks", [1]), ("study-table", ["results"])]:
        assert person.api.get(team.url(f"api:{name}", study.id, *arguments)).status_code == 403
    person.finish()
    assert not is_blind(access, originals)
    found = results(team, study)
    assert row(found["results"], reader="Officer", kind="date")["saw_originals"]
    assert row(found["summaries"], by="reader")["name"] == "Officer (saw the originals)"
    assert any("Officer had sight of the originals as a privacy officer" in one for one in found["warnings"])


def test_a_reader_who_becomes_a_manager_half_way_is_stopped(team, study):
    person = Person(team, study).begin()
    team.project.memberships.create(user=person.user, role="manager")
    assert "as a manager" in person.note(1)["detail"]


def test_a_reader_of_one_release_of_the_notes_cannot_read_another(team):
    release = leaky_release(team)
    person = Person(team, study_of(team, release)).begin()
    with pytest.raises(ClinSynthError, match="as a reader in another study"):
        Person(team, study_of(team, release), person.user)


def test_closing_withdrawing_and_deleting_take_the_notes_away(team, study):
    person, manager, link = Person(team, study).begin(), api_for(team.manager), link_to(team, study)
    for closed, shown in [(True, "detail"), (False, "text")]:
        manager.patch(team.url("api:study", study.id), {"closed": closed})
        assert shown in person.note(1)
    enrolling.withdraw(actor=team.manager, reader=person.reader)
    assert person.note(1) == {"detail": "You have been withdrawn from this study."}
    with pytest.raises(ClinSynthError, match="their results stand"):
        enrolling.withdraw(actor=team.manager, reader=Person(team, study).begin().finish().reader)
    studies.delete_study(actor=team.manager, study=study)
    assert Client().get(link).status_code == 404
    assert not team.project.studies.exists()


def test_a_gate_of_a_higher_app_can_keep_a_study_from_external_readers(team, study, monkeypatch):
    def internal_only(reading):
        if not reading.internal:
            raise admission.NotAdmitted("Not approved for external readers.")

    earlier = Person(team, study).begin()
    monkeypatch.setattr(admission, "GATES", [internal_only])
    assert earlier.note(1) == {"detail": "Not approved for external readers."}
    with pytest.raises(admission.NotAdmitted):
        enrolling.invite(actor=team.manager, study=study, place=enrolling.Place(external=list(study.corpora.all())))
    assert "text" in Person(team, study, internal=study.corpora.all()).begin().note(1)
    assert not team.project.invitations.exists()
