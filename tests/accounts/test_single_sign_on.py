"""Against an OpenID Connect provider, which the tests start on loopback."""

import time
from urllib.parse import parse_qs, urlsplit

import pytest
import requests
from django.test import Client

from apps.accounts import provider, services
from apps.accounts.models import SecondFactor, User
from apps.projects.invitations import invite, withdraw
from apps.projects.models import Role
from tests.accounts.openid_provider import CLIENT, SECRET, new_key, running_provider
from tests.department import free_port
from tests.factories import PASSWORD, client_for


@pytest.fixture(autouse=True)
def sso(settings, team):
    with running_provider() as running:
        settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = running.issuer, CLIENT, SECRET
        settings.OIDC_NAME = "Ward SSO"
        provider._client.cache_clear()
        yield running


def answer_for(sso, client, subject, next="", **claims):
    """The address that the provider sends this browser back to."""
    sso.claims = {"sub": subject, **claims}
    there = client.get("/sign-in/provider/", {"next": next}).url
    return requests.get(there, allow_redirects=False).headers["Location"]


def through_provider(sso, client, subject, **given):
    return client.get(answer_for(sso, client, subject, **given))


def who(client):
    return client.get("/api/v1/me/").json().get("username")


def link(sso, user, subject):
    client = client_for(user)
    client.post("/account/provider/", {"password": PASSWORD})
    return through_provider(sso, client, subject)


def test_a_linked_account_signs_in_through_the_provider_and_no_longer_by_password(sso, team):
    assert link(sso, team.manager, "s1").url == "/account/"
    client = Client()
    asked = parse_qs(urlsplit(client.get("/sign-in/provider/").url).query)
    assert asked["code_challenge_method"] == ["S256"]
    assert through_provider(sso, client, "s1", next="/account/").url == "/account/"
    assert who(client) == "manager"
    given = {"username": "manager", "password": PASSWORD}
    assert "signs in through Ward SSO" in Client().post("/sign-in/", given).text
    assert Client().post("/api/v1/tokens/", given, "application/json").status_code == 401


def test_a_matching_name_or_address_opens_no_account(sso, team):
    services.set_email(user=team.manager, email="manager@example.org")
    client, accounts = Client(), User.objects.count()
    page = through_provider(
        sso, client, "s2", preferred_username="manager", email="manager@example.org", email_verified=True
    )
    assert "No account here is linked" in page.text
    assert (who(client), User.objects.count()) == (None, accounts)


def test_an_invited_person_gets_an_account_and_sets_a_password_only_after_a_fresh_sign_in(sso, team):
    _, path = invite(actor=team.manager, project=team.project, role=Role.ANNOTATOR)
    client = Client()
    assert "Join through Ward SSO" in client.get(path).text
    assert through_provider(sso, client, "s3", next=path, preferred_username="Manager", name="Inés Roa").url == "/"
    user = team.project.people(Role.ANNOTATOR).get(name="Inés Roa")
    assert (user.username, user.has_usable_password()) == ("manager-2", False)

    new = {"new_password1": PASSWORD, "new_password2": PASSWORD}
    assert client.post("/account/password/", new).url == "/sign-in/provider/"
    assert "max_age=0" in client.get("/sign-in/provider/").url
    for stale in ({}, {"auth_time": int(time.time()) - 3600}):
        assert "did not say that you have just" in through_provider(sso, client, "s3", **stale).text
    assert through_provider(sso, client, "s3", auth_time=int(time.time())).url == "/account/password/"
    client.post("/account/password/", new)
    assert User.objects.get(id=user.id).check_password(PASSWORD)


@pytest.mark.parametrize("ending", ["used", "withdrawn"])
def test_a_link_that_was_opened_in_time_makes_no_account_once_it_has_ended(sso, team, ending):
    invitation, path = invite(actor=team.manager, project=team.project, role=Role.ANNOTATOR)
    first, second = Client(), Client()
    for client in (first, second):
        client.get(path)
    if ending == "used":
        through_provider(sso, first, "s6", next=path)
    else:
        withdraw(actor=team.manager, invitation=invitation)
    accounts = User.objects.count()
    assert "This link has been used, was withdrawn" in through_provider(sso, second, "s7", next=path).text
    assert (who(second), User.objects.count()) == (None, accounts)


def test_linking_needs_the_password_and_an_identity_that_nobody_else_has(sso, team):
    assert "No account here is linked" in through_provider(sso, client_for(team.reader), "s4").text
    link(sso, team.manager, "s4")
    assert "someone else" in link(sso, team.reader, "s4").text
    assert not provider.is_linked(team.reader)


def test_an_answer_works_once_and_only_in_the_browser_that_asked(sso, team):
    link(sso, team.manager, "s5")
    mine, theirs = Client(), Client()
    answer = answer_for(sso, mine, "s5")
    assert "did not confirm" in theirs.get(answer).text
    mine.get(answer)
    assert (who(mine), who(theirs)) == ("manager", None)
    assert "did not confirm" in mine.get(answer).text


@pytest.mark.parametrize(
    "wrong", [{"iss": "https://other.example"}, {"aud": "other", "azp": CLIENT}, {"nonce": "other"}, {"exp": 1}]
)
def test_a_token_from_or_for_someone_else_or_too_old_is_refused(sso, team, wrong):
    link(sso, team.manager, "s6")
    client = Client()
    assert "did not confirm" in through_provider(sso, client, "s6", **wrong).text
    assert who(client) is None


def test_a_token_that_the_provider_did_not_sign_is_refused(sso, team):
    link(sso, team.manager, "s6")
    for key in (new_key(), None):
        sso.signing_key, client = key, Client()
        assert "did not confirm" in through_provider(sso, client, "s6").text
        assert who(client) is None


def test_a_second_factor_and_deactivation_still_hold_and_no_other_site_is_a_destination(sso, team):
    link(sso, team.manager, "s7")
    assert through_provider(sso, Client(), "s7", next="https://elsewhere.example/").url == "/"
    SecondFactor.objects.create(user=team.manager, secret="", last_step=0)
    client = Client()
    assert (through_provider(sso, client, "s7").url, who(client)) == ("/sign-in/code/", None)
    services.set_active(actor=team.administrator, user=team.manager, active=False)
    assert "deactivated" in through_provider(sso, Client(), "s7").text


def test_a_provider_that_is_down_is_named(settings):
    settings.OIDC_ISSUER = f"http://127.0.0.1:{free_port()}"
    assert "Ward SSO cannot be reached" in Client().get("/sign-in/provider/").text


def test_unlinking_an_account_with_no_password_says_that_it_needs_one(sso, team):
    invitation, _ = invite(actor=team.manager, project=team.project, role=Role.ANNOTATOR)
    user = provider.create_account({"sub": "s8"}, str(invitation.id))
    url = f"/administration/accounts/{user.id}/recover/"
    page = client_for(team.administrator).post(url, {"lost": "link", "password": PASSWORD}, follow=True)
    assert not provider.is_linked(user)
    assert "has no password" in page.text
