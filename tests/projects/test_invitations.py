import re

import pytest
from django.test import Client
from django.utils import timezone

from apps.accounts.models import User
from apps.projects.invitations import invite_administrator
from apps.projects.models import Invitation, Role
from tests.factories import api_for, client_for

NEWCOMER = {"name": "New Comer", "username": "Newcomer", "password1": "pond tiger lamp", "password2": "pond tiger lamp"}


def link_in(response):
    return re.search(r"/join/[\w-]+/", response.text)[0]


@pytest.fixture
def link(team):
    return link_in(client_for(team.manager).post(team.url("projects:people"), {"role": "annotator"}))


def test_a_link_makes_an_account_with_its_role_once(team, link, client):
    assert "annotator" in client.get(link).text
    assert client.post(link, NEWCOMER).url == team.project.get_absolute_url()
    assert team.access(User.objects.get(username="newcomer")).roles == {Role.ANNOTATOR}
    assert Client().post(link, {**NEWCOMER, "username": "second"}).status_code == 404
    assert not User.objects.filter(username="second").exists()


def test_an_existing_account_can_accept(team, link):
    client_for(team.outsider).post(link)
    assert team.access(team.outsider).roles == {Role.ANNOTATOR}


@pytest.mark.parametrize(
    ("mistake", "message"),
    [({"password1": "short", "password2": "short"}, "too short"), ({"username": "MANAGER"}, "is taken")],
)
def test_a_mistake_does_not_use_the_link_up(link, client, mistake, message):
    assert message in client.post(link, NEWCOMER | mistake).text
    assert client.post(link, NEWCOMER).status_code == 302


def test_a_link_expires(link, client):
    Invitation.objects.update(expires_at=timezone.now())
    assert client.post(link, NEWCOMER).status_code == 404


def test_a_link_can_be_withdrawn(team, link, client):
    assert api_for(team.manager).delete(team.url("api:invitation", Invitation.objects.get().id)).status_code == 204
    assert client.post(link, NEWCOMER).status_code == 404


def test_a_removed_managers_links_stop_working(team, link, client):
    successor = team.add("successor", Role.MANAGER)
    client_for(successor).post(team.url("projects:remove-role", team.manager.memberships.get().id))
    assert client.post(link, NEWCOMER).status_code == 404


def test_each_printed_administrators_link_replaces_the_last(site, client):
    (_, old), (_, new) = invite_administrator(actor=None), invite_administrator(actor=None)
    assert client.get(old).status_code == 404
    client.post(new, NEWCOMER)
    assert User.objects.get().is_administrator
