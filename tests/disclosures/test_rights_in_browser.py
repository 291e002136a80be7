import pytest
from playwright.sync_api import expect

from tests.browser import assert_accessible, sign_in
from tests.factories import PASSWORD, note

pytestmark = [pytest.mark.browser, pytest.mark.whole_site]


def test_an_officer_finds_a_patient_opts_them_out_and_erases_them(live_server, team, new_page):
    corpus = team.corpus(
        [note("n1", "[Orla Vennick](PATIENT) has gout.", "P007"), note("n2", "[Ana Ruiz](PATIENT) is well.", "P008")]
    )
    page = new_page()
    page.on("dialog", lambda dialog: dialog.accept())
    sign_in(page, live_server.url, team.officer.username)
    page.get_by_role("link", name="Patients' rights").click()
    assert_accessible(page)
    page.get_by_label("Patient id or record number").fill("p007")
    page.get_by_role("button", name="Find the patient").click()

    with page.expect_download() as download:
        page.get_by_role("link", name="Download the patient's page").click()
    assert "1 note of yours" in download.value.path().read_text()
    page.get_by_role("button", name="Opt them out").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Opted out")
    assert_accessible(page)

    page.get_by_role("link", name="See what would go").click()
    page.get_by_label("I have checked that this is the right patient").check()
    page.get_by_label("Your password").fill(PASSWORD)
    assert_accessible(page)
    page.get_by_role("button", name="Erase for good").click()
    page.get_by_role("heading", name="What went").wait_for()
    assert_accessible(page)
    assert [one.external_id for one in corpus.notes.all()] == ["n2"]
