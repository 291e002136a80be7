import base64
import hmac
import re
import time

import pytest
from django.db import connection
from django.test import Client

from apps.accounts import second_factor, services
from apps.accounts.models import RecoveryCode, SecondFactor
from apps.base.vault import site_vault
from apps.projects.invitations import invite
from apps.projects.models import Role
from tests.factories import PASSWORD, api_for, client_for

PAGE, CODE = "/account/two-factor/", "/sign-in/code/"


class Phone:
    """RFC 6238 written out, with a clock that the site shares."""

    def __init__(self, monkeypatch):
        self.now = time.time()
        monkeypatch.setattr(second_factor, "time", self)

    def time(self):
        return self.now

    def scan(self, page):
        self.key = base64.b32decode(re.search(r'id="key">([^<]+)', page.text)[1].replace(" ", ""))

    def code(self, offset=0):
        digest = hmac.digest(self.key, int((self.now + offset) // 30).to_bytes(8), "sha1")
        return f"{(int.from_bytes(digest[digest[-1] & 15 :][:4]) & 0x7FFFFFFF) % 10**6:06}"

    def next_code(self):
        self.now += 30
        return self.code()

    def enrol(self, client):
        self.scan(client.get(PAGE))
        page = client.post(PAGE, {"code": self.code(), "password": PASSWORD})
        self.recovery = re.findall(r"<li><code>([^<]+)", page.text)
        assert len(self.recovery) == 10


@pytest.fixture
def phone(team, monkeypatch):
    """The manager's, already set up."""
    phone = Phone(monkeypatch)
    phone.enrol(client_for(team.manager))
    team.manager.refresh_from_db()
    return phone


def with_password(username="manager", **more):
    client = Client()
    client.post("/sign-in/", {"username": username, "password": PASSWORD, **more})
    return client


def is_in(client):
    return client.get("/api/v1/me/").status_code == 200


def gets_in(code):
    client = with_password()
    client.post(CODE, {"code": code})
    return is_in(client)


def require(team, monkeypatch):
    client = client_for(team.administrator)
    Phone(monkeypatch).enrol(client)
    assert client.post("/administration/two-factor/", {"required": "yes", "password": PASSWORD}).status_code == 302
    return client


def test_the_phone_gives_the_reference_value_of_rfc_6238(monkeypatch):
    phone = Phone(monkeypatch)
    phone.key, phone.now = b"12345678901234567890", 59
    assert phone.code() == "287082"


def test_a_password_alone_opens_nothing_and_the_code_leads_on_to_the_page_asked_for(phone):
    client = with_password(next="/account/")
    assert not is_in(client)
    assert client.get("/account/").url.startswith("/sign-in/")
    code = phone.next_code()
    assert client.post(CODE, {"code": f" {code[:3]} {code[3:]}"}).url == "/account/"
    assert is_in(client)


def test_a_code_alone_opens_nothing(phone):
    client = Client()
    assert client.post(CODE, {"code": phone.next_code(), "username": "manager"}).url == "/sign-in/"
    assert not is_in(client)


def test_a_code_works_once_and_only_near_its_time(phone):
    assert not gets_in(phone.code())
    phone.now += 300
    assert [gets_in(phone.code(offset)) for offset in (-60, 60, -30, 30, 30, 0)] == [0, 0, 1, 1, 0, 0]


def test_a_recovery_code_works_once_however_it_is_typed_until_new_ones_are_made(team, phone):
    assert gets_in(phone.recovery[0].upper().replace("-", " "))
    assert not gets_in(phone.recovery[0])
    page = client_for(team.manager).post(PAGE, {"code": phone.next_code()})
    assert not gets_in(phone.recovery[1])
    assert gets_in(re.search(r"<li><code>([^<]+)", page.text)[1])


def test_wrong_codes_lock_the_account_and_the_right_password_does_not_clear_their_count(phone, settings):
    for _ in range(settings.AXES_FAILURE_LIMIT - 1):
        assert not gets_in("000000")
    client = with_password()
    assert client.post(CODE, {"code": "000000"}).status_code == 429
    assert client.post(CODE, {"code": phone.next_code()}).status_code == 429


def test_confirming_the_password_does_not_clear_the_count_of_wrong_codes(team, phone, settings):
    for _ in range(settings.AXES_FAILURE_LIMIT - 1):
        assert not gets_in("000000")
    assert api_for(team.manager).patch("/api/v1/me/", {"email": "", "password": PASSWORD}).status_code == 200
    assert with_password().post(CODE, {"code": "000000"}).status_code == 429


def test_a_first_step_is_void_once_the_password_changes(team, phone):
    client = with_password()
    services.change_password(user=team.manager, password="another long password")
    client.post(CODE, {"code": phone.next_code()})
    assert not is_in(client)


def test_the_api_trades_a_password_for_a_token_only_with_a_code(phone):
    def status(**code):
        return (
            Client()
            .post("/api/v1/tokens/", {"username": "manager", "password": PASSWORD, **code}, "application/json")
            .status_code
        )

    assert [status(), status(code="000000"), status(code=phone.next_code())] == [401, 401, 201]


def test_setting_up_needs_the_password_and_a_right_code_and_signs_other_browsers_out(team, monkeypatch):
    phone, here, elsewhere = Phone(monkeypatch), client_for(team.manager), client_for(team.manager)
    phone.scan(here.get(PAGE))
    for wrong in ({"code": phone.code(), "password": "wrong"}, {"code": phone.code(600), "password": PASSWORD}):
        here.post(PAGE, wrong)
        assert not SecondFactor.objects.exists()
    phone.enrol(here)
    assert (is_in(here), is_in(elsewhere)) == (True, False)


def test_the_database_holds_no_secret_and_a_rotated_master_key_still_opens_it(phone):
    stored = repr([*SecondFactor.objects.values(), *RecoveryCode.objects.values()])
    with connection.cursor() as cursor:
        cursor.execute("SELECT session_data FROM django_session")
        stored += repr(cursor.fetchall())
    for secret in (phone.key.hex(), base64.b32encode(phone.key).decode(), phone.recovery[0].replace("-", "")):
        assert secret not in stored
    assert site_vault().rotate()[0] == 1
    assert gets_in(phone.next_code())


def test_turning_it_off_needs_a_code(team, phone):
    client = client_for(team.manager)
    client.post(PAGE, {"code": "000000", "remove": ""})
    assert SecondFactor.objects.exists()
    client.post(PAGE, {"code": phone.next_code(), "remove": ""})
    assert is_in(client)
    assert is_in(with_password())


def test_once_it_is_required_nothing_opens_without_it_by_page_session_token_or_invitation(team, monkeypatch):
    before, script = client_for(team.manager), api_for(team.manager)
    _, link = invite(actor=team.manager, project=team.project, role=Role.ANNOTATOR)
    assert is_in(require(team, monkeypatch))
    assert not is_in(before)
    assert "requires two-factor" in script.get("/api/v1/me/").json()["detail"]
    given = {"username": "manager", "password": PASSWORD}
    assert Client().post("/api/v1/tokens/", given, "application/json").status_code == 401

    client, newcomer = with_password(), Client()
    newcomer.post(link, {"name": "New", "username": "new", "password1": PASSWORD, "password2": PASSWORD})
    for one in (client, newcomer):
        assert one.get(team.url("projects:overview")).url == PAGE
        assert one.get("/api/v1/me/").status_code == 403
    phone = Phone(monkeypatch)
    phone.enrol(client)
    assert is_in(client)
    assert is_in(script)

    client.post(PAGE, {"code": phone.next_code(), "remove": ""})
    assert not is_in(client)


def test_an_administrator_cannot_require_what_they_lack(team):
    page = client_for(team.administrator).post("/administration/two-factor/", {"required": "yes", "password": PASSWORD})
    assert "your own account first" in page.text
    assert not second_factor.is_required()


def test_an_administrator_removes_a_lost_factor_with_their_own_password(team, phone):
    client, url = client_for(team.administrator), f"/administration/accounts/{team.manager.id}/recover/"
    client.post(url, {"lost": "factor", "password": "wrong"})
    assert not is_in(with_password())
    client.post(url, {"lost": "factor", "password": PASSWORD})
    assert is_in(with_password())


def test_reactivating_an_account_brings_back_no_sign_in_and_no_token(team):
    browser, script = client_for(team.manager), api_for(team.manager)
    for active in (False, True):
        services.set_active(actor=team.administrator, user=team.manager, active=active)
    assert (is_in(browser), is_in(script), is_in(with_password())) == (False, False, True)
