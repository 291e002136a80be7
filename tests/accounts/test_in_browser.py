import base64

import pytest
from playwright.sync_api import expect

from apps.accounts import provider
from apps.projects.invitations import invite
from apps.projects.models import Role
from tests.accounts.openid_provider import CLIENT, SECRET, running_provider
from tests.accounts.test_two_factor import Phone
from tests.browser import assert_accessible, settle, sign_in
from tests.factories import PASSWORD

pytestmark = pytest.mark.browser


def press(page, name, role="button"):
    control = page.get_by_role(role, name=name, exact=True)
    control.wait_for()
    assert_accessible(page)
    control.click()


def scan(page, phone):
    settle(page)
    phone.key = base64.b32decode(page.locator("#key").inner_text().replace(" ", ""))
    page.get_by_label("Code", exact=True).fill(phone.code())


def test_two_factors_are_required_and_people_come_in_through_the_provider(
    live_server, team, new_page, settings, monkeypatch
):
    _, invitation = invite(actor=team.manager, project=team.project, role=Role.ANNOTATOR)
    page, newcomer, phone = new_page(), new_page(), Phone(monkeypatch)
    with running_provider() as sso:
        settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = sso.issuer, CLIENT, SECRET
        provider._client.cache_clear()

        sign_in(page, live_server.url, "administrator")
        page.goto(f"{live_server.url}/account/two-factor/")
        scan(page, phone)
        page.get_by_label("Your password").fill(PASSWORD)
        press(page, "Turn on")
        page.goto(f"{live_server.url}/administration/two-factor/")
        page.get_by_label("Your password").fill(PASSWORD)
        press(page, "Require it")

        sso.claims = {"sub": "the administrator"}
        page.goto(f"{live_server.url}/account/provider/")
        page.get_by_label("Your password").fill(PASSWORD)
        page.get_by_role("button", name="Link my account").click()
        expect(page.get_by_text("From now on you sign in through")).to_be_visible()
        press(page, "Sign out")
        press(page, "Sign in through your organisation", role="link")
        page.get_by_label("Code").fill(phone.next_code())
        press(page, "Sign in")
        expect(page.get_by_role("link", name="Administration").first).to_be_visible()

        sso.claims = {"sub": "a newcomer", "name": "Inés Roa"}
        newcomer.goto(live_server.url + invitation)
        press(newcomer, "Join through your organisation", role="link")
        scan(newcomer, phone)
        newcomer.get_by_role("button", name="Turn on").click()
        press(newcomer, "I have kept them", role="link")
        expect(newcomer.get_by_role("heading", name="Ward notes")).to_be_visible()
