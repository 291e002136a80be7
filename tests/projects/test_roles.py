import pytest
from django.urls import reverse

from apps.audit.models import Entry
from apps.base.core.errors import ClinSynthError
from apps.projects.models import Invitation, Role
from apps.projects.services import grant_role
from tests.factories import api_for, client_for


def test_a_manager_can_neither_appoint_nor_remove_an_officer(team):
    page, api = client_for(team.manager), api_for(team.manager)
    page.post(team.url("projects:people"), {"role": "officer"})
    page.post(team.url("projects:people"), {"grant-role": "officer", "grant-user": team.reader.id})
    assert api.post(team.url("api:invitations"), {"role": "officer"}).status_code == 400
    assert api.post(team.url("api:members"), {"role": "officer", "user": team.reader.id}).status_code == 400
    officer = team.officer.memberships.get().id
    assert "Only an administrator" in page.post(team.url("projects:remove-role", officer)).text
    assert api.delete(team.url("api:member", officer)).status_code == 400
    assert list(team.project.people(Role.OFFICER)) == [team.officer]
    assert not Invitation.objects.exists()


def test_an_administrator_appoints_and_removes_officers_but_not_themselves(team):
    client, url = client_for(team.administrator), team.url("projects:appoint-officer")
    assert "cannot appoint yourself" in client.post(url, {"user": team.administrator.id}).text
    link = client.post(url, {"user": ""}).context["link"]
    assert "You made this link" in client.post(link).text
    client.post(url, {"user": team.outsider.id})
    client.post(reverse("projects:remove-officer", args=[team.officer.memberships.get().id]))
    assert list(team.project.people(Role.OFFICER)) == [team.outsider]


def test_an_administrator_appoints_a_manager_only_where_none_is_left_and_not_themselves(team):
    client, url = client_for(team.administrator), team.url("projects:appoint-manager")
    appointment = {"actor": team.administrator, "project": team.project, "user": team.outsider}
    assert client.post(url, {"user": team.outsider.id}).status_code == 404
    with pytest.raises(ClinSynthError, match="has a manager"):
        grant_role(**appointment, role=Role.MANAGER)

    deactivate = reverse("accounts:set-active", args=[team.manager.id])
    assert url in client.post(deactivate, {"active": "no"}, follow=True).text
    with pytest.raises(ClinSynthError, match="Only a manager"):
        grant_role(**appointment, role=Role.ANNOTATOR)
    assert "cannot appoint yourself" in client.post(url, {"user": team.administrator.id}).text
    assert "You made this link" in client.post(client.post(url, {"user": ""}).context["link"]).text
    client.post(reverse("projects:withdraw-site-link", args=[Invitation.objects.open().get().id]))
    assert not Invitation.objects.open().exists()

    assert url not in client.post(url, {"user": team.outsider.id}, follow=True).text
    assert list(team.project.people(Role.MANAGER)) == [team.outsider]
    assert Entry.objects.filter(action="role.grant", actor=team.administrator.id, target=team.outsider.id).exists()


def test_one_person_may_hold_several_roles(team):
    client_for(team.manager).post(
        team.url("projects:people"), {"grant-role": "annotator", "grant-user": team.manager.id}
    )
    assert team.access(team.manager).roles == {Role.MANAGER, Role.ANNOTATOR}


def test_the_last_manager_cannot_leave(team):
    response = api_for(team.manager).delete(team.url("api:member", team.manager.memberships.get().id))
    assert "needs a manager" in response.json()["detail"]


def test_people_see_only_their_own_projects(team):
    assert api_for(team.reader).get("/api/v1/projects/").json()["count"] == 1
    assert api_for(team.administrator).get("/api/v1/projects/").json()["count"] == 0


def test_an_administrator_with_no_role_starts_at_administration_once_there_is_a_project(team):
    assert client_for(team.administrator).get("/").url == reverse("projects:administration")


def test_a_new_project_has_its_scheme_and_its_creator_as_manager(team):
    fields = {"name": "<b>Casos</b>", "language": "es", "scheme": "meddocan"}
    page = client_for(team.administrator).post("/projects/new/", fields, follow=True)
    membership = team.administrator.memberships.get()
    assert (membership.role, membership.project.language) == ("manager", "es")
    assert membership.project.labels.get(name="FECHAS").kind == "date"
    assert "&lt;b&gt;Casos" in page.text
    assert "<b>Casos" not in page.text
