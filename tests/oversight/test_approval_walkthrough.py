"""From unlabelled notes to an approved download, in a browser, by the checklist's own buttons."""

import json
import zipfile

import pytest
from playwright.sync_api import expect

from apps.audit.models import Entry
from tests.annotation.pages import Bench, sign_in_quickly
from tests.browser import assert_accessible, settle
from tests.factories import PASSWORD, note

pytestmark = pytest.mark.browser

NAMES = ["Vennick", "Weller", "Quillford", "Pardo", "Okafor", "Lindqvist"]
KEYS = {"DOCTOR": "2", "DATE": "4"}
NOTES = [
    note(f"n{n}", f"Seen on [0{n + 1}/1{n + 3}/2021](DATE) by Dr. [{name}](DOCTOR) for gout.", patient=f"p{n}")
    for n, name in enumerate(NAMES)
]


class Desk(Bench):
    """The editor, on whichever note the queue gives next."""

    def __init__(self, page):
        self.page = page

    def work_through(self, home, notes):
        """Returns how many of the notes came with suggestions."""
        self.page.goto(home)
        self.page.locator(".steps .next").get_by_role("link", name="Annotate").click()
        press(self.page, "Start")
        self.ready()
        suggested = 0
        for number in range(1, notes + 1):
            self.shows("#place", f"note {number}")
            gold, offered = next(one for one in NOTES if one.text == self.text), self.marks()
            for span in gold.spans:
                if (words := gold.text[span.start : span.end]) not in offered:
                    self.drag(words)
                    self.press(KEYS[span.label])
            self.press("Control+Enter")
            if offered:
                press(self.page, "Confirm all and finish")
                suggested += 1
        self.page.get_by_role("heading", name="Your work").wait_for()
        return suggested


def press(page, name, role="button"):
    settle(page)
    page.get_by_role(role, name=name, exact=True).last.click()


def test_the_checklist_leads_from_unlabelled_notes_to_an_approved_download(live_server, team, new_page, tmp_path):
    home = live_server.url + team.project.get_absolute_url()
    page, annotator, officer = new_page(), new_page(), new_page()
    for tab, user in ((page, team.manager), (annotator, team.annotator), (officer, team.officer)):
        sign_in_quickly(tab, live_server.url, user)
    page.on("dialog", lambda dialog: dialog.accept())
    checklist, desk = page.get_by_role("region", name="From notes to an approved release"), Desk(annotator)

    def follow(button, then=None, *, needed=None):
        """Take the next step, and send the form that it opens just as it comes."""
        page.goto(home)
        if needed:
            expect(checklist).to_contain_text(f"Gold still needed: {needed} notes")
        expect(checklist.locator(".next .button")).to_have_text(button)
        checklist.locator(".next .button").click()
        if then:
            press(page, then)

    lines = (json.dumps({"id": one.id, "patient": one.patient, "text": one.text}) for one in NOTES)
    (tmp_path / "notes.jsonl").write_text("\n".join(lines))
    follow("Import notes")
    page.get_by_label("Files or a zip").set_input_files(tmp_path / "notes.jsonl")
    press(page, "Upload and preview")
    press(page, "Import")

    follow("Draw a batch", "Draw the batch", needed=10)
    assert desk.work_through(home, 2) == 1
    follow("Freeze it", "Freeze a version")
    follow("Draw a test set", "Draw the batch", needed=8)
    assert desk.work_through(home, 2) == 0
    page.goto(home)
    assert_accessible(page)
    follow("Freeze it", "Freeze a version")
    follow("Train a tagger", "Start training")
    follow("Evaluate", "Start evaluation")
    follow("Make a release", "Make the release")

    follow("Draw a sample", needed=6)
    expect(page.get_by_role("complementary", name="Cost")).to_contain_text("For 6 of 6 patients")
    assert_accessible(page)
    press(page, "Draw the sample")
    expect(page.get_by_role("heading", name="The result comes with the last note")).to_be_visible()
    assert desk.work_through(home, 6) == 0
    press(page, "The release’s bounds", "link")
    expect(page.get_by_text("0 of 6 patients had a leak.")).to_be_visible()
    assert_accessible(page)

    follow("Ask for approval")
    page.get_by_label("New recipient's name").fill("Gout unit")
    page.get_by_label("Purpose").fill("A study of gout.")
    for choice in ("Internal", "Expert Determination"):
        page.get_by_role("radio", name=choice).first.check()
    press(page, "Send to the privacy officer")
    follow("See the request")
    settle(page)
    expect(page.get_by_role("link", name="Get the recipient's copy")).to_have_count(0)

    officer.goto(home)
    press(officer, "Review the request", "link")
    officer.get_by_role("radio", name="Approve", exact=True).check()
    officer.get_by_label("Your reason").fill("The audit found no leak.")
    officer.get_by_label("Your password").fill(PASSWORD)
    press(officer, "Sign as Officer")
    expect(officer.get_by_role("heading", name="Approved", exact=True)).to_be_visible()

    follow("Get the file", "Make the copy")
    press(page, "Open the result", "link")
    with page.expect_download() as download:
        press(page, "Download", "link")
    with zipfile.ZipFile(download.value.path()) as package:
        released = package.read(next(name for name in package.namelist() if name.endswith(".jsonl"))).decode()
    texts = [json.loads(line)["text"] for line in released.splitlines()]
    assert [text.endswith("for gout.") for text in texts] == [True] * 6
    assert not [name for name in NAMES if name in "".join(texts)]
    assert Entry.objects.get(action="export.send").details["approval"] == str(team.project.requests.get().id)
    page.goto(home)
    expect(checklist).to_contain_text("9 of 9 steps are behind you")
