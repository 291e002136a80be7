import re

import pytest
from django.utils import timezone
from rest_framework.test import APIClient

from apps.accounts.models import Token
from tests.factories import PASSWORD, api_for, client_for


def ask(password=PASSWORD, **fields):
    return APIClient().post("/api/v1/tokens/", {"username": "manager", "password": password, **fields})


def me(secret):
    return APIClient().get("/api/v1/me/", headers={"Authorization": f"Bearer {secret}"})


def test_a_password_buys_a_token_that_is_stored_only_as_a_digest(team):
    secret = ask().json()["token"]
    assert me(secret).json()["username"] == "manager"
    assert secret not in str(list(Token.objects.values()))
    assert me(secret + "x").status_code == 401


def test_a_token_expires(team):
    secret = ask().json()["token"]
    Token.objects.update(expires_at=timezone.now())
    assert me(secret).json() == {"detail": "This token is expired."}


def test_a_token_made_on_the_account_page_is_shown_once_and_can_be_revoked(team):
    client = client_for(team.manager)
    secret = re.search(r"cs1_[\w-]+", client.post("/account/", {"name": "Nightly", "days": 7}).text)[0]
    assert secret not in client.get("/account/").text
    assert me(secret).status_code == 200
    client.post(f"/account/tokens/{Token.objects.get().id}/revoke/")
    assert me(secret).json() == {"detail": "This token is revoked."}


def test_a_token_cannot_make_another(team):
    assert api_for(team.manager).post("/api/v1/tokens/", {"days": 90}).status_code == 400


@pytest.mark.parametrize("days", [0, 91])
def test_no_token_lasts_for_ever(team, days):
    assert "days" in ask(days=days).json()


def test_guessing_through_the_api_locks_the_account_too(team):
    assert [ask("guess").status_code for _ in range(5)] == [401, 401, 401, 401, 429]
    assert ask().status_code == 429


def test_a_right_password_clears_earlier_slips(team):
    for _ in range(3):
        assert [ask("slip").status_code, ask("slip").status_code, ask().status_code] == [401, 401, 201]


def test_deactivation_ends_sign_ins_and_tokens(team):
    browser, secret = client_for(team.manager), ask().json()["token"]
    client_for(team.administrator).post(f"/administration/accounts/{team.manager.id}/active/", {"active": "no"})
    assert browser.get("/account/").status_code == 302
    assert me(secret).status_code == 401
    assert ask().status_code == 401
