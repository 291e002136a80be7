import pytest
from playwright.sync_api import expect

from apps.comparison.core.audit import Audit
from apps.synthesis.core.plans import Plan
from tests.browser import assert_accessible, sign_in
from tests.comparison.core.few_words import few_words  # noqa: F401
from tests.comparison.core.notes import make_notes
from tests.comparison.trials import stored_trial

pytestmark = [pytest.mark.browser, pytest.mark.whole_site]


def test_a_manager_plants_canaries_in_a_small_corpus_and_reads_an_audit(live_server, team, new_page):
    corpus = team.corpus(make_notes("real", 100, sentences=(1, 1)))
    stored_trial(corpus, Audit(Plan("terms", 1)), found=2)
    page = new_page()
    sign_in(page, live_server.url, "manager")
    for link in ("Synthetic notes", "Canaries and audits", "Plant canaries"):
        page.get_by_role("link", name=link, exact=True).click()
    page.get_by_text("for 27 cells").wait_for()  # The form opens with counts that this corpus has room for.
    expect(page.get_by_text("an invented name has no way out")).to_have_count(0)
    page.get_by_label("Notes that get it").fill("200")
    page.get_by_text("The canary cannot go into 200 notes").wait_for()
    page.get_by_label("Notes that get it").fill("40")
    page.get_by_label("Values of ε").fill("8")
    page.get_by_label("Notes to write").fill("20")
    page.get_by_text("for 3 cells").wait_for()
    assert_accessible(page)
    page.get_by_role("button", name="Start the grid").click()

    page.locator(".arrangements .barlayer").first.wait_for(state="attached")
    expect(page.locator(".arrangements h2")).to_have_count(3)
    assert_accessible(page)

    page.get_by_role("link", name="Canaries and audits").click()
    page.get_by_text("Claim refuted").wait_for()
    assert_accessible(page)
    page.get_by_role("link", name="Trial", exact=True).click()
    page.locator(".chart .barlayer").first.wait_for(state="attached")
    expect(page.get_by_role("alert")).to_contain_text("2.00")
    assert_accessible(page)
