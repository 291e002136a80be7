import pytest

from apps.annotation.models import Batch
from tests.annotation.pages import sign_in_quickly
from tests.annotation.steps import finish_as_imported
from tests.browser import assert_accessible
from tests.factories import ward_notes

pytestmark = pytest.mark.browser


def test_a_manager_draws_a_batch_follows_it_and_freezes_its_gold_on_accessible_pages(live_server, team, new_page):
    team.corpus(ward_notes(6))
    second, page = team.add("second", "annotator"), new_page()
    sign_in_quickly(page, live_server.url, team.manager)
    page.goto(live_server.url + team.url("annotation:new-batch"))
    page.get_by_label("Notes", exact=True).fill("4")
    page.get_by_label("Start from the tagger").check()
    page.get_by_label("Kept without suggestions").fill("50")
    page.get_by_text("For 5 annotations of 4 notes").wait_for()
    assert_accessible(page)
    page.get_by_role("button", name="Draw the batch").click()
    page.get_by_role("link", name="Open the result").wait_for()
    for user in (team.annotator, second):
        finish_as_imported(team, user, Batch.objects.get())
    page.get_by_role("link", name="Open the result").click()
    page.get_by_text("5 of 5").wait_for()
    assert_accessible(page)
    for link, shown in (("Next round", ".chart svg"), ("Agreement", ".figures"), ("Versions", "form.card")):
        page.get_by_role("link", name=link).click()
        page.locator(shown).first.wait_for()
        assert_accessible(page)
    page.get_by_role("button", name="Freeze a version").click()
    page.get_by_role("heading", name="Training gold, version 1").wait_for()
    assert_accessible(page)
