import pytest
from playwright.sync_api import expect

from apps.releases.models import Release
from tests.browser import assert_accessible, settle, sign_in
from tests.factories import note
from tests.releases.making import notes_of, release_of, surrogates_of

pytestmark = pytest.mark.browser

BOX_OF_WORD = """(cell, word) => {
  const node = Array.from(cell.childNodes).find((child) => child.data?.includes(word));
  const range = document.createRange();
  range.setStart(node, node.data.indexOf(word));
  range.setEnd(node, node.data.indexOf(word) + word.length);
  return range.getBoundingClientRect().toJSON();
}"""


def test_a_manager_selects_a_miss_picks_a_false_tag_and_makes_version_2(live_server, team, new_page):
    notes = [
        note("a", "[Orla Vennick](PATIENT) has a [Foley](DOCTOR) catheter.\r\n🙂 Seen by Dr. Quillford today.", "p"),
        note("b", "QUILLFORD saw [Ada Bay](PATIENT).", "q"),
    ]
    first, page = release_of(team, team.corpus(notes)), new_page()
    sign_in(page, live_server.url, "manager")
    page.goto(live_server.url + first.get_absolute_url())
    page.get_by_role("link", name="Compare with the originals").click()
    settle(page)

    box = page.locator("[data-original]").nth(1).evaluate(BOX_OF_WORD, "uillfor")
    middle = box["top"] + box["height"] / 2
    page.mouse.move(box["left"], middle)
    page.mouse.down()
    page.mouse.move(box["right"], middle, steps=3)
    page.mouse.up()
    expect(page.get_by_label("Text, as in the original")).to_have_value("Quillford")
    page.get_by_label("It is", exact=True).select_option("DOCTOR")
    page.get_by_text("It touches 2 places in 2 notes about 2 patients.").wait_for()
    assert_accessible(page)
    page.get_by_role("button", name="Add the fix").click()

    page.get_by_text("The fix touches 2 places").wait_for()
    settle(page)
    page.locator("[data-original] mark", has_text="Foley").click()
    page.get_by_text("It touches 1 place in 1 note").wait_for()
    page.get_by_role("button", name="Add the fix").click()
    page.get_by_role("link", name="2 fixes waiting for version 2").click()
    assert_accessible(page)
    page.get_by_role("button", name="Make version 2").click()
    page.get_by_role("link", name="Open the result").click()
    page.get_by_text("This is a corrected version").wait_for()

    second = Release.objects.get(version=2)
    assert not [one for one in notes_of(second).values() if "quillford" in one.text.lower()]
    assert "a Foley catheter" in notes_of(second)["a"].text
    assert surrogates_of(second, "a")["Orla Vennick"] == surrogates_of(first, "a")["Orla Vennick"]
    assert "Quillford" in notes_of(first)["a"].text
