import re
from datetime import datetime, timedelta

import pytest
from django.contrib.auth.tokens import default_token_generator
from django.core.management import call_command
from django.test import Client

from apps.accounts import services
from apps.accounts.models import SecondFactor
from apps.audit.models import Entry
from tests.factories import PASSWORD, api_for, client_for

NEW = "a quite different password"


@pytest.fixture
def mailing(team, settings):
    settings.MAIL_NOTICES, settings.SITE_URL = True, "https://clinsynth.example"
    services.set_email(user=team.manager, email="manager@example.org")


def ask(typed):
    return Client().post("/sign-in/forgotten/", {"account": typed}, follow=True)


def link_in(text):
    return re.search(r"/sign-in/reset/[\w-]+/[\w-]+/", text)[0]


def sets_password(link):
    client = Client()
    opened = client.get(link)
    return opened.status_code == 302 and client.post(opened.url, {"new_password1": NEW, "new_password2": NEW}).url


def test_a_mailed_link_sets_the_password_once_and_ends_sign_ins_and_tokens(team, mailing, mailoutbox):
    browser, script = client_for(team.manager), api_for(team.manager)
    ask(" Manager@Example.org")
    [mail] = mailoutbox
    assert mail.to == ["manager@example.org"]
    assert "https://clinsynth.example/sign-in/reset/" in mail.body
    assert sets_password(link_in(mail.body)) == "/sign-in/"
    assert not sets_password(link_in(mail.body))
    team.manager.refresh_from_db()
    assert team.manager.check_password(NEW)
    assert [one.get("/api/v1/me/").status_code for one in (browser, script)] == [401, 401]


def test_a_stranger_learns_nothing_of_accounts_and_cannot_flood_one(team, mailing, mailoutbox):
    answers = [ask(typed) for typed in ("manager", "manager", "annotator", "nobody")]
    assert len({re.sub(r'value="\w{64}"', "", answer.text) for answer in answers}) == 1
    assert len(mailoutbox) == 1


def test_a_link_runs_out_in_a_day_and_with_its_account(team, mailing, mailoutbox, monkeypatch):
    ask("manager")
    link = link_in(mailoutbox[0].body)
    with monkeypatch.context() as patch:
        patch.setattr(default_token_generator, "_now", lambda: datetime.now() + timedelta(hours=25))
        assert not sets_password(link)
    services.set_active(actor=team.administrator, user=team.manager, active=False)
    assert not sets_password(link)


def test_without_mail_an_administrator_makes_the_link_and_a_second_factor_stays(team):
    assert "Ask an administrator" in ask("manager").text
    SecondFactor.objects.create(user=team.manager, secret="", last_step=0)
    url = f"/administration/accounts/{team.manager.id}/recover/"
    page = client_for(team.administrator).post(url, {"lost": "password", "password": PASSWORD})
    assert sets_password(link_in(page.text))
    assert Client().post("/sign-in/", {"username": "manager", "password": NEW}).url == "/sign-in/code/"


def test_a_stolen_token_or_sign_in_cannot_redirect_the_link(team, mailing):
    stolen = {"email": "thief@example.org", "password": "a guess"}
    assert api_for(team.manager).patch("/api/v1/me/", stolen).status_code == 400
    assert "not your password" in client_for(team.manager).post("/account/email/", stolen).text
    team.manager.refresh_from_db()
    assert team.manager.email == "manager@example.org"


def test_the_command_is_recorded_ends_the_lock_out_and_keeps_tokens(team, settings, monkeypatch):
    browser, script = client_for(team.administrator), api_for(team.administrator)
    for _ in range(settings.AXES_FAILURE_LIMIT):
        Client().post("/sign-in/", {"username": "administrator", "password": "Was it this?"})
    monkeypatch.setattr("getpass.getpass", lambda prompt: NEW)
    call_command("changepassword", "administrator")
    entry = Entry.objects.first()
    assert (entry.action, entry.actor, entry.target) == ("account.change-password", None, team.administrator.id)
    assert [one.get("/api/v1/me/").status_code for one in (browser, script)] == [401, 200]
    assert Client().post("/sign-in/", {"username": "administrator", "password": NEW}).url == "/"
