import pytest
from playwright.sync_api import expect

from tests.annotation.pages import sign_in_quickly
from tests.browser import assert_accessible, settle
from tests.factories import PASSWORD
from tests.readers.lineups import REAL, answer_all, begun, release_of, synthetic_of

pytestmark = pytest.mark.browser


def test_an_invited_clinician_judges_by_keyboard_and_the_manager_reads_the_results(live_server, team, new_page):
    release_of(team), synthetic_of(team)
    manager, page = new_page(), new_page()
    sign_in_quickly(manager, live_server.url, team.manager)
    manager.goto(live_server.url + team.url("readers:list"))
    manager.get_by_role("link", name="Real or synthetic?").click()
    manager.get_by_label("Made (private)").check()
    manager.get_by_label("Notes from each synthetic corpus").fill("2")
    manager.get_by_role("button", name="Draw the notes").click()
    manager.get_by_role("link", name="Invite judges").click()
    manager.get_by_label("They are").select_option("internal")
    manager.get_by_role("button", name="Invite").click()

    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(manager.locator(".secret input").input_value())
    for field, value in {"username": "ann", "name": "Ann", "password1": PASSWORD, "password2": PASSWORD}.items():
        page.locator(f"#id_{field}").fill(value)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Start").click()
    page.get_by_label("I accept these terms").check()
    page.get_by_role("button", name="Go to the first note").click()

    def verdict_on(number):
        page.get_by_role("heading", name=f"Note {number}").wait_for()
        settle(page)
        return "r" if REAL in page.locator("#excerpt").inner_text() else "s"

    first = verdict_on(1)
    page.context.set_offline(True)
    page.keyboard.type(f"{first}2")
    page.keyboard.press("Enter")
    expect(page.locator("#saving")).to_contain_text("Not saved yet")
    page.context.set_offline(False)
    expect(page.locator("#saving")).to_have_text("Saved")
    page.goto(live_server.url + team.project.get_absolute_url())
    page.get_by_role("link", name="Go on judging").click()
    verdict_on(1)
    expect(page.get_by_label("Fairly sure")).to_be_checked()
    assert_accessible(page)
    page.get_by_role("button", name="Next note").click()
    expect(page.locator("#saving")).to_contain_text("A question is still open")
    page.keyboard.type("45\n")
    for number in (2, 3, 4):
        page.keyboard.type(f"{verdict_on(number)}345\n")
    page.get_by_role("button", name="Hand in").click()
    page.get_by_role("heading", name="Thank you").wait_for()

    study = team.project.studies.get()
    answer_all(begun(team, study), lambda pair, is_real: is_real)
    manager.goto(live_server.url + team.url("readers:lineup-results", study.id))
    expect(manager.get_by_role("row", name="Ann (internal)")).to_contain_text("4 of 4")
    expect(manager.locator(".figures")).to_contain_text("2 judges gave the right verdict on 75% of 4 notes")
    expect(manager.locator(".chart .point")).to_have_count(3)
    assert_accessible(manager)
    answers = sorted(one.answer[1:] for one in study.readers.first().verdicts.all())
    assert answers == [(2, 4, 5), *[(3, 4, 5)] * 3]
