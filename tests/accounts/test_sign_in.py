import time
from datetime import timedelta

from axes.models import AccessAttempt
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import F

from apps.accounts.middleware import LAST_ACTIVE
from apps.audit.models import Entry
from tests.factories import PASSWORD, client_for


def sign_in(client, username, password=PASSWORD, **fields):
    return client.post("/sign-in/", {"username": username, "password": password, **fields})


def be_idle(client, minutes):
    session = client.session
    session[LAST_ACTIVE] = session.get(LAST_ACTIVE, time.time()) - minutes * 60
    session.save()


def test_a_stranger_is_sent_to_sign_in(site, client):
    assert client.get("/").url == "/sign-in/?next=/"
    assert client.get("/healthz").status_code == 200


def test_signing_in_ignores_the_case_of_the_name_and_lands_on_the_project(team, client):
    sign_in(client, " Manager")
    assert client.get("/").url == team.project.get_absolute_url()
    assert Entry.objects.first().action == "account.sign-in"


def test_signing_in_never_leads_to_another_site(team, client):
    assert sign_in(client, "manager", next="https://elsewhere.example/").url == "/"


def test_guesses_in_any_spelling_lock_one_account_for_a_while(team, client):
    for spelling in ("manager", "MANAGER", "Manager ", "ｍanager"):
        assert "Wrong user name or password" in sign_in(client, spelling, "guess").text
    assert sign_in(client, "manager", "guess").status_code == 429
    refused = sign_in(client, "manager")
    assert (refused.status_code, refused["Retry-After"]) == (429, "900")
    assert sign_in(client, "reader").status_code == 302
    assert Entry.objects.filter(action="account.sign-in-failed", target=team.manager.id).count() >= 5

    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=16))
    assert sign_in(client, "manager").status_code == 302


def test_an_idle_sign_in_ends_and_activity_keeps_it(team):
    client = client_for(team.manager)
    for _ in range(2):
        be_idle(client, 20)
        assert client.get("/projects/").status_code == 200
    be_idle(client, 31)
    assert "away for a while" in client.get("/projects/", follow=True).text


def test_a_page_that_polls_does_not_count_as_activity(team):
    client = client_for(team.manager)
    be_idle(client, 20)
    assert client.get(team.url("jobs:running")).status_code == 200
    be_idle(client, 11)
    response = client.get(team.url("jobs:running"), headers={"HX-Current-URL": "http://testserver/projects/"})
    assert response["HX-Redirect"] == "/sign-in/?next=/projects/"


def test_an_idle_sign_in_does_not_open_the_api(team):
    client = client_for(team.manager)
    be_idle(client, 31)
    assert client.get("/api/v1/me/").status_code == 401


def test_a_new_password_signs_other_browsers_out(team):
    here, there = client_for(team.manager), client_for(team.manager)
    new = "several unrelated words"
    here.post("/account/password/", {"old_password": PASSWORD, "new_password1": new, "new_password2": new})
    assert here.get("/account/").status_code == 200
    assert there.get("/account/").status_code == 302
    assert sign_in(there, "manager", new).status_code == 302


def test_pages_are_not_cached_and_load_nothing_from_elsewhere(team):
    response = client_for(team.manager).get(team.project.get_absolute_url())
    assert "no-store" in response["Cache-Control"]
    assert "default-src 'none'" in response["Content-Security-Policy"]
    assert "unsafe" not in response["Content-Security-Policy"]


def test_a_strangers_upload_is_turned_away_unread(site, client):
    large = SimpleUploadedFile("large.bin", bytes(3_000_000))
    response = client.post("/sign-in/", {"file": large})
    assert response.status_code == 302
    assert not hasattr(response.wsgi_request, "_files")
    assert client.post("/api/v1/tokens/", {"file": large}).status_code == 415


def test_guesses_at_the_old_password_lock_the_account_too(team, settings):
    client, new = client_for(team.manager), dict.fromkeys(("new_password1", "new_password2"), "several unrelated words")
    for _ in range(settings.AXES_FAILURE_LIMIT):
        client.post("/account/password/", {"old_password": "guess", **new})
    assert client.post("/account/password/", {"old_password": PASSWORD, **new}).status_code == 429
    team.manager.refresh_from_db()
    assert team.manager.check_password(PASSWORD)


def test_a_wrong_password_is_counted_without_the_rest_of_its_form(team):
    client = client_for(team.manager)
    for _ in range(2):
        client.post("/account/email/?q=Vennick", {"password": "guess", "email": "Vennick@example.org"})
    [attempt] = AccessAttempt.objects.values()
    assert attempt["failures_since_start"] == 2
    assert "Vennick" not in repr(attempt)
