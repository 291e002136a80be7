import pytest
from playwright.sync_api import expect

from apps.corpora.models import Note
from tests.browser import assert_accessible, settle, sign_in

pytestmark = pytest.mark.browser


def test_a_manager_uploads_changes_a_column_in_the_preview_and_imports(live_server, team, new_page, tmp_path):
    path = tmp_path / "clinic letters.csv"
    path.write_bytes("NOTE_ID;PAT_ID;NOTE_TEXT;Reply\n007;p1;José is well.;Thank you, Dr. Lee.\n".encode("cp1252"))
    page = new_page()
    sign_in(page, live_server.url, "manager")
    page.goto(live_server.url + team.url("formats:upload"))
    assert_accessible(page)
    page.get_by_label("Files or a zip").set_input_files(path)
    page.get_by_role("button", name="Upload and preview").click()

    first_note = page.get_by_label("Text of note 1")
    expect(first_note).to_have_text("José is well.")
    assert_accessible(page)
    page.get_by_label("Name of the corpus").fill("Replies")
    page.get_by_label("Text column").select_option(label="Reply")
    expect(first_note).to_have_text("Thank you, Dr. Lee.")
    settle(page)
    with page.expect_response(lambda response: response.request.method == "POST"):
        page.get_by_label("NOTE_TEXT", exact=True).uncheck()
    expect(page.locator(".result-head")).not_to_contain_text("José")
    settle(page)
    assert not Note.objects.exists()

    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_text("Imported 1 note into Replies.").wait_for()
    assert list(Note.objects.values_list("external_id", "patient_ref", "text", "meta")) == [
        ("007", "p1", "Thank you, Dr. Lee.", {})
    ]
