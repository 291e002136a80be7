import pytest
from django.contrib.sessions.models import Session

from apps.annotation.models import Change
from apps.annotation.services import queue
from tests.annotation.pages import Bench
from tests.browser import sign_in

pytestmark = pytest.mark.browser

TEXT = "Vennick saw Weller on 03/14/2021"
TAG_BOTH = ("ArrowRight", "1", "ArrowRight", "ArrowRight", "2")
BOTH = [(0, 7, "PATIENT"), (12, 18, "DOCTOR")]


@pytest.fixture
def editor(live_server, team, new_page):
    return Bench.on([TEXT], team, new_page(), live_server)


def edits_stored():
    return sum(bool(change.data["add"] or change.data["remove"]) for change in Change.objects.all())


def test_tags_after_the_sign_in_expires_show_as_unsaved_and_are_stored_once(editor, live_server):
    Session.objects.all().delete()
    editor.press(*TAG_BOTH)
    editor.shows("#saving", "Not saved")
    editor.shows("#trouble", "Your sign-in has expired")
    assert editor.work.spans == []
    sign_in(editor.page.context.new_page(), live_server.url, "annotator")  # Which changes the CSRF token.
    assert (editor.saved(), edits_stored()) == (BOTH, 2)


def test_a_lost_connection_and_a_reload_lose_nothing_and_store_no_note_text(editor):
    def lose_the_answer(route):
        route.fetch()
        route.abort()

    # The first change arrives. The tries after it do not, so that closing the page interrupts none of them.
    editor.page.route("**/changes/", lambda route: route.abort())
    editor.page.route("**/changes/", lose_the_answer, times=1)
    editor.press(*TAG_BOTH)
    editor.shows("#trouble", "2 changes not saved")
    kept = editor.page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    assert "PATIENT" in kept
    assert "Vennick" not in kept
    editor.page.close()
    again = Bench(editor.page.context.new_page(), editor.url)
    assert (again.marks(), again.saved(), edits_stored()) == (["Vennick", "Weller"], BOTH, 2)
    assert "PATIENT" not in again.page.evaluate("JSON.stringify(localStorage)")


def test_a_stale_tab_shows_a_conflict_overwrites_nothing_and_brings_no_deleted_suggestion_back(
    live_server, team, new_page
):
    text = "On 03/14/2021 call 937-555-0142"
    stale = Bench.on([text], team, new_page(), live_server, suggestions=True, unassisted_share=0)
    fresh = Bench(stale.page.context.new_page(), stale.url)
    fresh.press("Space", "Delete")
    assert fresh.saved() == [(19, 31, "PHONE")]
    stale.press("Shift+Enter")
    stale.shows("#trouble", "Conflict")
    stale.shows("#saving", "Not saved")
    assert stale.work.spans == [{"start": 19, "end": 31, "label": "PHONE", "unconfirmed": True}]
    stale.page.get_by_role("button", name="Add mine").click()
    stale.shows("#spoken", "added to the saved version")
    stale.saved()
    assert stale.work.spans == [{"start": 19, "end": 31, "label": "PHONE"}]
    assert stale.marks() == ["937-555-0142"]

    fresh.press("Delete")
    fresh.page.get_by_role("button", name="Discard mine").click()
    fresh.shows("#spoken", "This is the saved version")
    assert (fresh.marks(), fresh.saved()) == (["937-555-0142"], [(19, 31, "PHONE")])


def test_a_refused_change_says_why_and_is_kept_until_it_can_be_saved(editor, team):
    batch = editor.work.item.batch
    queue.reassign(actor=team.manager, batch=batch, assignments=queue.movable(batch), to=None)
    # The first refusal stops further editing, so both tags are made before the server hears of either.
    editor.page.context.set_offline(True)
    editor.press(*TAG_BOTH)
    editor.page.context.set_offline(False)
    editor.shows("#trouble", "given it to someone else")
    queue.reassign(actor=team.manager, batch=batch, assignments=queue.movable(batch), to=team.annotator)
    editor.page.get_by_role("button", name="Try again").click()
    assert editor.saved() == BOTH
