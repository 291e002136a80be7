"""A new site, from its first link to a downloaded release, in Chromium against the real server and its workers."""

import json
import re

import pytest
from playwright.sync_api import expect

from apps.demo.core.corpus import demo_notes
from apps.formats.core.writing import write_notes
from tests.browser import assert_accessible, settle
from tests.command_line import clinsynth
from tests.factories import PASSWORD
from tests.server import serving, site_environment

pytestmark = [pytest.mark.browser, pytest.mark.whole_site]

A_JOB = 180_000  # Milliseconds, on a busy machine.


def press(page, name, role="button"):
    """Check the page that is about to be left, and leave it."""
    control = page.get_by_role(role, name=name, exact=True).last
    control.wait_for(timeout=A_JOB)
    assert_accessible(page)
    control.click()


def follow(page, name):
    press(page, name, role="link")


def choose(page, label, text):
    settle(page)
    select = page.get_by_label(label)
    select.select_option(select.locator("option", has_text=text).first.get_attribute("value"))


def join(page, link, username):
    page.goto(link)
    page.get_by_label("Full name").fill(username.title())
    page.get_by_label("User name").fill(username)
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password again").fill(PASSWORD)
    press(page, "Create account")


def create_project_and_invite(page, colleague):
    follow(page, "New project")
    page.get_by_label("Name", exact=True).fill("Ward notes")
    choose(page, "Language", "English")
    choose(page, "Label scheme", "HIPAA")
    press(page, "Create project")
    follow(page, "Invite people")
    page.locator("#id_role").select_option("annotator")
    press(page, "Make a link")
    join(colleague, page.get_by_label("Invitation link").input_value(), "colleague")
    expect(colleague.get_by_role("heading", name="Ward notes")).to_be_visible()


def upload(page, path):
    follow(page, "Notes")
    follow(page, "Import notes")
    page.get_by_label("Files or a zip").set_input_files(path)
    press(page, "Upload and preview")
    page.get_by_text("Read to the end").wait_for(timeout=A_JOB)  # Until then the preview may redraw itself.
    press(page, "Import")
    follow(page, "Open the result")


def train_and_evaluate(page):
    follow(page, "Taggers")
    follow(page, "Train a tagger")
    page.get_by_role("checkbox", name="train: ").check()
    page.route("**/progress/", lambda route: route.abort())  # Or the page might reload before it has been looked at.
    press(page, "Start training")
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.unroute("**/progress/")
    follow(page, "Open the result")
    follow(page, "Evaluate")
    choose(page, "Score against", "dev: ")
    press(page, "Start evaluation")
    follow(page, "Open the result")
    settle(page)
    for column in ("Precision", "Recall", "F1", "Leak rate"):
        expect(page.get_by_role("columnheader", name=column, exact=True).first).to_be_visible()
    expect(page.get_by_role("rowheader", name="Patient name").first).to_be_visible()
    return float(
        page.locator("section", has=page.get_by_role("heading", name="Strict F1")).locator("strong").inner_text()
    )


def test_a_manager_goes_from_a_zip_of_notes_to_a_release(new_page, tmp_path):
    notes = demo_notes()
    train, dev = notes[:60], notes[60:75]
    write_notes(train, "brat", tmp_path / "train.zip")
    write_notes(dev, "jsonl", tmp_path / "dev.jsonl")
    name = next(note.text[s.start : s.end] for note in dev for s in note.spans if s.label == "PATIENT")

    with serving(tmp_path / "home") as server:
        page, colleague = new_page(), new_page()
        join(page, re.search(r"http\S+/join/\S+", server.output)[0], "founder")
        create_project_and_invite(page, colleague)

        upload(page, tmp_path / "train.zip")
        upload(page, tmp_path / "dev.jsonl")
        page.get_by_label("Search the text").fill(name.lower())
        press(page, "Search")
        follow(page, dev[0].id)
        settle(page)
        expect(page.locator("mark", has_text=name).first).to_be_visible()
        assert page.locator(".note").text_content() == dev[0].text
        assert colleague.goto(page.url).status == 403

        assert train_and_evaluate(page) > 0.7

        follow(page, "Make a release")
        choose(page, "Notes to release", "dev")
        press(page, "Make the release")
        follow(page, "Open the result")
        release = page.url
        follow(page, "Compare with the originals")
        settle(page)
        left, right = ("".join(page.locator(f".comparison td:nth-child({n})").all_text_contents()) for n in (1, 2))
        assert_accessible(page)
        page.goto(release)
        with page.expect_download() as download:
            page.get_by_role("button", name="Download", exact=True).click()
        released = [json.loads(line) for line in download.value.path().read_text().splitlines()]

    assert len(released) == len(dev)
    assert left in [note.text for note in dev]
    assert right in [note["text"] for note in released]
    assert right != left
    assert name not in "".join(note["text"] for note in released)
    assert name not in server.output
    assert "intact" in clinsynth("audit", "verify", env=site_environment(tmp_path / "home")).stdout
