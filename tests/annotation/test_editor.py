import re

import pytest
from playwright.sync_api import expect

from apps.annotation.core.marks import Mark
from apps.annotation.models import Item, Question
from tests.annotation.mention_cases import MENTIONS
from tests.annotation.pages import Bench, sign_in_quickly
from tests.annotation.steps import annotated_twice, draw, edit, take, triples
from tests.browser import assert_accessible
from tests.factories import note

pytestmark = pytest.mark.browser

PATIENT, DOCTOR, DATE = "1", "2", "4"
RIGHT, EXTEND = "ArrowRight", "Shift+ArrowRight"


@pytest.fixture
def bench(live_server, team, new_page):
    return lambda *texts, **settings: Bench.on(texts, team, new_page(), live_server, **settings)


def test_mouse_offsets_survive_emoji_crlf_and_white_space(bench):
    cases = {
        "🙂 Pt Ana Ruiz": ("Ana Ruiz", 5, 13),
        "Seen.\r\nDr. Lee": ("Lee", 11, 14),
        "Pt Ana\r\nRuiz left": ("Ana\r\nRuiz", 3, 12),
        "Pt Ana  Ruiz": ("Ana  Ruiz", 3, 12),
        "\n  <b>Pt</b> Ana": ("Ana", 13, 16),
        "Pt Ana Ruiz": ("Ana ", 3, 6),
        "Pt Jose\u0301 Ruiz, 46": ("ose\u0301 Ru", 3, 13),
        "Call: (937) 555-0142.": (": (937) 555-0142.", 6, 20),
    }
    editor = bench(*cases)
    for number in range(1, len(cases) + 1):
        editor.shows("#place", f"note {number}")
        editor.drag(cases[editor.text][0])  # The page's text is the note's, character for character.
        editor.press(PATIENT, "Control+Enter")
    editor.page.get_by_role("heading", name="Your work").wait_for()
    gold = {item.note.text: triples(item.gold) for item in Item.objects.all()}
    assert gold == {text: [(start, end, "PATIENT")] for text, (_, start, end) in cases.items()}


def test_a_selection_can_be_narrowed_to_part_of_a_word(bench):
    editor = bench("RuizMRN:12 and LeeDOB:3 and OkaforID")
    editor.drag("Ruiz")
    assert editor.page.evaluate("String(getSelection())") == "RuizMRN"
    editor.drag("Ruiz")
    editor.press(PATIENT)
    editor.page.keyboard.down("Alt")
    editor.drag("Lee")
    editor.page.keyboard.up("Alt")
    editor.page.get_by_role("button", name="Clinician name").click()
    editor.press("End", ",", ",", ">", "<", PATIENT)
    assert editor.saved() == [(0, 4, "PATIENT"), (15, 18, "DOCTOR"), (28, 34, "PATIENT")]


def test_overlapping_spans_show_the_text_once_and_leave_later_offsets_right(bench):
    text = "🙂 Ana Ruiz Clinic saw Lee"
    editor = bench(text)
    for words, key in (("Ana Ruiz", PATIENT), ("Ruiz Clinic", "r"), ("Lee", DOCTOR)):
        editor.drag(words)
        editor.press(key)
    assert (editor.text, editor.marks(".overlap")) == (text, ["Ruiz"])
    assert editor.saved() == [(2, 10, "PATIENT"), (6, 17, "ORGANIZATION"), (22, 25, "DOCTOR")]


def test_keyboard_alone_tags_relabels_resizes_deletes_undoes_and_finishes(bench):
    text = "Ana Ruiz came\nDr Lee saw her\nOn 03/14/2021 at ten"
    editor = bench(text, text + ".")
    editor.press(RIGHT, EXTEND, DOCTOR, PATIENT)
    editor.shows("#spoken", "“Ana Ruiz” is Patient name.")
    editor.press("ArrowDown", "Home", RIGHT, DOCTOR, EXTEND)
    assert editor.saved() == [(0, 8, "PATIENT"), (17, 24, "DOCTOR")]
    editor.press("Shift+ArrowLeft", "ArrowDown", "Home", RIGHT, "Control+Shift+ArrowRight", "/")
    editor.page.keyboard.type("dat\n")
    editor.shows("#spoken", "“03/14/2021” is Date.")
    everything = [(0, 8, "PATIENT"), (17, 20, "DOCTOR"), (32, 42, "DATE")]
    assert editor.saved() == everything
    editor.press("[", "Delete", "[", "Delete", "Control+z", "Control+z", "Control+Shift+z")
    assert editor.saved() == [everything[0], everything[2]]
    editor.press("Control+Enter")
    editor.shows("#tally", "1 finished, 1 to go")
    assert editor.work.active_seconds > 0
    editor.press("Alt+ArrowUp")
    editor.shows("#place", "note 1")
    editor.press("]", "Delete")
    editor.shows("#spoken", "Press Enter to reopen it")
    editor.press("Enter", "Delete")
    assert (editor.saved(), editor.work.finished) == ([everything[2]], False)


def test_after_one_tag_only_whole_other_mentions_are_offered_and_taken_in_one_step(bench):
    editor = bench("Lee saw Lee in Leeds")
    editor.press(RIGHT, DOCTOR)
    assert (editor.marks(".offered"), editor.saved()) == (["Lee"], [(0, 3, "DOCTOR")])
    editor.press("+")
    assert editor.saved() == [(0, 3, "DOCTOR"), (8, 11, "DOCTOR")]
    found = editor.page.evaluate(
        """async (cases) => {
          const { NoteText } = await import("/static/js/selection.js");
          const { untaggedMentions } = await import("/static/js/annotation/mentions.js");
          return cases.map(([text, [start, end]]) =>
            untaggedMentions(new NoteText(text), { start, end }, [{ start, end }]).map((one) => [one.start, one.end]));
        }""",
        [[text, list(tagged)] for text, tagged, _ in MENTIONS],
    )
    assert found == [list(map(list, expected)) for *_, expected in MENTIONS]


def test_keyboard_steps_through_suggestions_and_finishing_asks_about_the_rest(bench):
    editor = bench("On 03/14/2021 call 937-555-0142 or o@example.org", suggestions=True, unassisted_share=0)
    assert len(editor.marks(".unconfirmed")) == 3
    editor.press("Space", "Enter", "Delete", "Control+Enter")
    editor.shows("#undecided", "1 suggestion")
    assert_accessible(editor.page)
    editor.press("Enter")
    # The deletion's announcement ended with the same words.
    expect(editor.page.locator("#spoken")).to_have_text(re.compile("^“o@example.org”, Email, unconfirmed suggestion"))
    assert not editor.work.finished
    assert_accessible(editor.page)
    editor.press("Enter", "Control+Enter")
    editor.page.get_by_role("heading", name="Your work").wait_for()
    assert [span["label"] for span in Item.objects.get().gold] == ["DATE", "EMAIL"]


def test_tagging_part_of_a_suggestion_leaves_it_to_be_decided(bench):
    editor = bench("03/14/2021 was the day", suggestions=True, unassisted_share=0)
    editor.press("ArrowRight", DATE)
    assert editor.saved() == [(0, 2, "DATE"), (0, 10, "DATE")]
    assert triples(span for span in editor.work.spans if span.get("unconfirmed")) == [(0, 10, "DATE")]


def test_keyboard_asks_a_question_and_finishes_a_note_as_having_no_identifiers(bench):
    editor = bench("Foley placed.", "Foley removed.")
    editor.press(RIGHT, "!")
    editor.page.keyboard.type("A name? 1 or 2")
    editor.press("Control+Enter")
    editor.shows("#place", "note 2")
    question = Question.objects.get()
    assert (question.text, question.quote, editor.saved()) == ("A name? 1 or 2", "Foley", [])
    editor.press("Control+Enter")
    editor.page.get_by_role("button", name="Finish with no identifiers").press("Enter")
    editor.shows("main", "Waiting for an answer")
    assert [item.gold for item in Item.objects.all()] == [None, []]


def test_a_thousand_spans_are_all_shown_and_the_next_appears_before_it_is_saved(bench, team):
    editor = bench("Ana is well and at home.\n" * 1000 + "Lee")
    edit(team.annotator, editor.work, add=[Mark(25 * line, 25 * line + 3, "PATIENT") for line in range(1000)])
    editor.page.reload()
    editor.ready()
    assert len(editor.marks()) == 1000
    editor.page.context.set_offline(True)
    editor.press("Control+End", DOCTOR)
    assert editor.marks()[999:] == ["Ana", "Lee"]
    editor.page.context.set_offline(False)
    assert editor.saved()[-1] == (25_000, 25_003, "DOCTOR")


def test_keyboard_adjudication_steps_through_conflicts_with_agreed_spans_accepted(live_server, team, new_page):
    whole, lee, leeds, day = (0, 8, "PATIENT"), (13, 16, "DOCTOR"), (20, 25, "CITY"), (29, 34, "DATE")
    halves = [(0, 3, "PATIENT"), (4, 8, "PATIENT")]
    first, _ = annotated_twice(team, "Ana Ruiz saw Lee in Leeds on May 2", [whole, lee, leeds], [*halves, lee, day])
    page = new_page()
    sign_in_quickly(page, live_server.url, team.adjudicator)
    editor = Bench(page, live_server.url + team.url("annotation:adjudicate", first.item_id))
    assert editor.marks(":not(.unconfirmed)") == ["Lee"]
    editor.shows("#conflict", "3 of 3 conflicts left")
    editor.shows("#spoken", "“Ana”, Patient name, only Second has this")
    assert_accessible(page)
    editor.press("Space", "Enter", "Delete", "Enter")
    editor.shows("#conflict", "0 of 3 conflicts left")
    editor.press("Control+Enter")
    editor.shows("main", "Nothing is waiting")
    assert triples(Item.objects.get().gold) == [whole, lee, day]


def test_a_practice_note_leads_to_its_feedback(live_server, team, new_page):
    corpus = team.corpus([note("n1", "[Ana](PATIENT) saw [Lee](DOCTOR).")])
    draw(team, corpus, purpose="practice", answers=corpus.layers.get())
    page = new_page()
    sign_in_quickly(page, live_server.url, team.annotator)
    editor = Bench(page, live_server.url + team.url("annotation:annotate", take(team, team.annotator).id))
    editor.press(RIGHT, PATIENT, "Control+Enter")
    editor.shows("main", "0.667")
    editor.shows("table", "Missed")
    assert_accessible(page)
