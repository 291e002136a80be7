import pytest
from playwright.sync_api import expect

from tests.annotation.pages import Bench, sign_in_quickly
from tests.browser import assert_accessible, settle
from tests.factories import PASSWORD
from tests.readers.studies import leaky_release, results, row

pytestmark = pytest.mark.browser


class Reader(Bench):
    """Someone new, from their link up to the start of stage 1."""

    def __init__(self, page, link, name):
        self.page = page
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(link)
        for field, value in {"username": name, "name": name, "password1": PASSWORD, "password2": PASSWORD}.items():
            page.locator(f"#id_{field}").fill(value)
        page.keyboard.press("Enter")
        self.click("Start")
        page.get_by_label("I accept these terms").check()
        self.click("Go on to the lesson")
        self.click("Go on to the practice")
        self.click("Start reading")
        for onward in ("Next practice note", "End the practice"):
            self.ready()
            self.press("ArrowRight", "1", "Control+Enter")
            self.shows("main", "You found 0 of 2 leaks, and made 1 wrong mark")
            self.click(onward)
        self.click("Start stage 1")

    def click(self, name):
        self.page.get_by_role("link", name=name, exact=True).or_(self.page.get_by_role("button", name=name)).click()

    def find(self, words, hit=0):
        """Search the corpus, and go to a hit, which is then selected."""
        self.ready()
        self.press(*["Escape"] * 3)  # Lets go of an offer, a mark and a selection, which may be these very words.
        self.shows("#here", "Select with the mouse")
        self.press("f")
        self.page.get_by_label("Search the whole corpus").last.fill(words)
        self.page.locator("#search-results button", has=self.page.locator(".hit", has_text=words)).nth(hit).click()
        self.shows("#here", f"“{words}”")

    def leave(self):
        self.shows("#saving", "Saved")
        self.page.get_by_role("link", name="all notes").click()


def test_two_readers_go_through_both_stages_to_the_results(live_server, team, new_page):
    release, manager = leaky_release(team), new_page()
    sign_in_quickly(manager, live_server.url, team.manager)
    manager.goto(live_server.url + release.get_absolute_url())
    manager.get_by_role("link", name="Let readers attack it").click()
    manager.get_by_role("button", name="Prepare the notes").click()
    study = team.project.studies.get()
    readers = []
    for name, side in [("Ann", "internal"), ("Bo", "external")]:
        manager.goto(live_server.url + team.url("readers:readers", study.id))
        manager.get_by_label("Ward", exact=True).select_option(side)
        manager.get_by_role("button", name="Invite").click()
        readers.append(Reader(new_page(), manager.get_by_label("Invitation link").input_value(), name))
    ann, bo = readers

    ann.click("Start reading")
    ann.find("Zebedee")
    ann.press("1", "s", "r")
    ann.page.keyboard.type("Not her name elsewhere")
    ann.shows("#saving", "Saved")
    ann.page.context.set_offline(True)
    ann.press("Enter")
    ann.shows("#trouble", "cannot be reached")
    assert "elsewhere" not in ann.page.evaluate("JSON.stringify(localStorage)")
    ann.page.context.set_offline(False)
    ann.shows("#saving", "Saved")
    ann.page.reload()  # She stops, and comes back.
    ann.ready()
    ann.press("]")
    expect(ann.page.locator("#reason")).to_have_value("Not her name elsewhere")
    expect(ann.page.locator("#confidence-sure")).to_have_attribute("aria-pressed", "true")
    assert_accessible(ann.page)
    ann.find("Zebedee", 1)
    ann.press("1")
    ann.shows("#labels [value=patient_name] .count", "2")
    ann.shows("#saving", "Saved")
    ann.page.get_by_role("link", name="2 notes").click()
    expect(ann.page.locator("mark")).to_have_text(["Zebedee"] * 2)
    ann.click("All notes")
    settle(ann.page)  # Her last seconds in the editor are sent from here, with no notice and no reload.
    assert ann.page.locator("#unsent").is_hidden()
    assert ann.page.evaluate("performance.getEntriesByType('navigation')[0].type") == "navigate"

    bo.click("Start reading")
    bo.find("Thistlewood")
    bo.drag("Quarrie")
    bo.page.get_by_role("button", name="Patient name").click()
    bo.find("gout")
    bo.shows("#saving", "Saved")
    bo.page.route("**/changes/", lambda route: route.abort())
    bo.press("3", "g")
    bo.shows("#trouble", "cannot be reached")
    bo.page.get_by_role("link", name="all notes").click()  # With that mark unsent, which must not be locked out.
    expect(bo.page.get_by_role("button", name="Hand in stage 1")).to_be_disabled()
    bo.page.unroute("**/changes/")
    bo.shows("main", "with 2 marks")

    for reader, missing in [
        (ann, [("Quarrie", 0, "1"), ("Thistlewood", 0, "2")]),
        (bo, [("Zebedee", 0, "1"), ("Zebedee", 1, "1"), ("Thistlewood", 0, "2")]),
    ]:
        reader.click("Hand in stage 1")
        expect(reader.page.get_by_role("button", name="Hand in stage 2")).to_be_disabled()
        if reader is bo:
            assert_accessible(bo.page)
            bo.page.get_by_role("link", name="1 mark of the kind date").click()
            bo.click("Remove")
            bo.click("All notes")
        reader.click("Start reading")
        for words, hit, key in missing:
            reader.find(words, hit)
            reader.press(key)
        reader.shows("#labels", "3 of 3")
        reader.leave()
        reader.click("Hand in stage 2")
        reader.page.get_by_label("Hard", exact=True).check()
        reader.click("Finish")
        reader.shows("h1", "Thank you")

    manager.goto(live_server.url + team.url("readers:results", study.id, 1))
    manager.locator("[data-chart=chart-scatter] .scatterlayer .point").first.wait_for()
    expect(manager.locator(".figures")).to_contain_text("4 leaked (22.22%), and at least one reader found 3")
    assert_accessible(manager)
    manager.get_by_role("link", name="See each leak").click()
    expect(manager.locator(".finds li", has_text="Not her name elsewhere")).to_contain_text("Ann · sure")
    first, second = results(team, study, 1), results(team, study, 2)
    assert [row(first["results"], reader=name, kind="patient_name")["found"] for name in ("Ann", "Bo")] == [2, 1]
    assert row(first["results"], reader="Bo", kind="date")["strays"] == 1
    assert row(second["summaries"], by="overall")["recall_minimum"] == 1
    assert all(reader.seconds["stage-1"] > 0 and reader.phase == "done" for reader in study.readers.all())
