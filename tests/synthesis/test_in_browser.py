from dataclasses import replace
from pathlib import Path

import pytest

from apps.budget.models import Charge
from tests.browser import assert_accessible, settle, sign_in
from tests.factories import client_for
from tests.oversight.approving import approved
from tests.synthesis.steps import clinic_notes


@pytest.mark.browser
def test_an_officer_sets_a_budget_and_a_manager_spends_it_on_synthetic_notes(live_server, team, new_page):
    team.corpus(clinic_notes())
    officer, page = new_page(), new_page()
    sign_in(officer, live_server.url, team.officer.username)
    officer.goto(live_server.url + team.url("budget:set"))
    officer.get_by_label("Total ε").fill("10")
    officer.get_by_role("button", name="Set the total").click()
    officer.get_by_text("The budget is set.").wait_for()

    sign_in(page, live_server.url, "manager")
    page.goto(live_server.url + team.url("synthesis:new"))
    page.get_by_label("Label field").fill("ward")
    page.get_by_label("Its public values").fill("heart")
    page.get_by_text("is “lung”, which is not among").wait_for()
    page.get_by_label("Its public values").fill("heart\nlung")
    page.get_by_label("ε (epsilon)").fill("11")
    page.get_by_text("past the privacy budget").wait_for()
    page.get_by_label("ε (epsilon)").fill("0.5")
    page.get_by_text("Too few patients").wait_for()
    page.get_by_label("ε (epsilon)").fill("8")
    page.get_by_text("ε = 2, δ = 2e-07").wait_for()
    page.get_by_label("ε (epsilon)").press("Enter")  # Which starts nothing.
    assert_accessible(page)
    page.get_by_role("button", name="Start the training").click()

    settle(page)
    page.get_by_label("How many notes").fill("5")
    page.get_by_role("button", name="Write the notes").click()
    page.get_by_role("link", name="Open the result").click()
    page.get_by_role("link", name="Export").wait_for()
    approved(team, team.project.corpora.get(origin="synthetic"))
    page.get_by_role("link", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert Path(download.value.path()).read_text().count('"synthetic": true') == 5
    page.go_back()
    settle(page)
    page.get_by_role("link", name="Its privacy statement").click()
    page.get_by_text("Differentially private for each patient, at ε = 8 and δ = 8e-07").wait_for()

    officer.reload()
    assert officer.locator(".figures strong").all_text_contents() == ["ε = 10", "ε = 8", "ε = 2"]
    assert_accessible(officer)


def test_a_run_does_not_start_until_its_warnings_have_been_shown(team):
    corpus = team.corpus([replace(note, patient=None) for note in clinic_notes(3)])
    form = {"source": corpus.id, "engine": "terms", "epsilon": "8", "terms.vocabulary": "private"}
    manager = client_for(team.manager)
    page = manager.post(team.url("synthesis:new"), form)
    assert ("no patient id" in page.text, Charge.objects.exists()) == (True, False)
    manager.post(team.url("synthesis:new"), form | {"seen": page.context["seen"], "epsilon": "1"})
    assert not Charge.objects.exists()  # At this ε the warning of too few patients is another one.
    for _click in range(2):
        manager.post(team.url("synthesis:new"), form | {"seen": page.context["seen"], "key": "one page"})
    assert Charge.objects.get().job.state == "succeeded"
