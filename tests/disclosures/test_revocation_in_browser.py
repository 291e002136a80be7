"""From approval through download and tracing to an incident and revocation."""

import json
import zipfile

import pytest
from playwright.sync_api import expect

from tests.browser import assert_accessible, settle, sign_in
from tests.disclosures.disclosing import LEAK, disclosed, leaky_notes, marked_notes
from tests.factories import PASSWORD
from tests.oversight.approving import JUSTIFICATION, asked
from tests.releases.making import release_of

pytestmark = pytest.mark.browser


def press(page, name, role="button"):
    settle(page)
    page.get_by_role(role, name=name, exact=True).click()


def test_a_leak_is_traced_to_its_copy_and_its_approval_revoked(live_server, team, new_page):
    release = release_of(team, team.corpus([*leaky_notes(1), *marked_notes(3)]))
    disclosed(team, release.corpus, recipient="Quality unit")
    request = asked(team, release.corpus, recipient="Gout study")
    officer, manager, recipient = new_page(), new_page(), new_page()

    sign_in(officer, live_server.url, "officer")
    officer.goto(live_server.url + request.get_absolute_url())
    officer.get_by_role("radio", name="Approve").check()
    officer.get_by_label("Your reason").fill("The study needs them.")
    officer.get_by_label("Justification for the exception").fill(JUSTIFICATION)
    officer.get_by_label("Your password").fill(PASSWORD)
    press(officer, "Sign as Officer")
    officer.get_by_text("Your decision is signed").wait_for()

    sign_in(manager, live_server.url, "manager")
    manager.goto(live_server.url + request.get_absolute_url())
    press(manager, "Get the recipient's copy", "link")
    press(manager, "Make the copy")
    press(manager, "Open the result", "link")
    entry = manager.url
    press(manager, "Make a link for the recipient", "link")
    press(manager, "Make the link")
    link = manager.get_by_label("Download link").input_value()

    recipient.goto(link)
    assert_accessible(recipient)
    with recipient.expect_download() as download:
        press(recipient, "Download")
    with zipfile.ZipFile(download.value.path()) as package:
        notes = [json.loads(line) for line in package.read("notes.jsonl").splitlines()]
    manager.goto(entry)
    expect(manager.get_by_text("A link that Manager made")).to_be_visible()
    assert_accessible(manager)

    press(officer, "Register", "link")
    assert_accessible(officer)
    press(officer, "Trace a text", "link")
    officer.get_by_label("The text that turned up").fill("  ".join(note["text"] for note in notes).upper())
    press(officer, "Trace")
    expect(officer.get_by_text("This text comes from the copy made for Gout study.")).to_be_visible()
    assert_accessible(officer)

    leaky = next(note["id"] for note in notes if LEAK in note["text"])
    officer.get_by_role("row", name=leaky).get_by_role("link", name="Open an incident").click()
    officer.get_by_label("What was reported").fill("The study's lead rang: the first line names a relative.")
    officer.get_by_label("The words that were reported").fill(LEAK)
    press(officer, "Open the incident")
    expect(officer.get_by_text("They are in the original.")).to_be_visible()
    expect(officer.get_by_role("link", name="leaky")).to_be_visible()
    press(recipient, "Download")
    expect(recipient.get_by_role("alert")).to_contain_text("This link does not work")

    for button in ("a notice to Gout study", "a notice to Quality unit", "destruction by Gout study"):
        press(officer, f"Record {button}", "link")
        officer.get_by_label("Who, and by what means").fill("Their lead, by letter.")
        press(officer, "Record")
    expect(officer.get_by_text("Confirmed on")).to_have_count(1)
    assert_accessible(officer)
    press(officer, "Revoke every approval", "link")
    officer.get_by_label("Your reason").fill("The name is real.")
    officer.get_by_label("Your password").fill(PASSWORD)
    press(officer, "Revoke")
    officer.get_by_label("The identifier is real").check()
    officer.get_by_label("Your conclusion").fill("Both holders know. A corrected version will follow.")
    press(officer, "Close it")
    expect(officer.get_by_text("Closed: confirmed")).to_be_visible()

    manager.reload()
    expect(manager.get_by_text("A privacy officer revoked the approval.")).to_be_visible()
    expect(manager.get_by_role("link", name="Download", exact=True)).to_have_count(0)
    assert recipient.goto(link).status == 410
