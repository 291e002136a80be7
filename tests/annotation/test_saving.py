from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from apps.annotation.core.marks import Mark
from apps.annotation.models import Assignment, Item
from apps.audit.models import Entry
from tests.annotation.steps import corpus_of, draw, edit, take, triples
from tests.factories import api_for

TEXT = "🙂 Pt Ana Ruiz saw Ana on 03/14/2021"
ANA = {"start": 5, "end": 13, "label": "PATIENT"}


class Desk:
    """An annotator's one note, through the API."""

    def __init__(self, team, **settings):
        self.batch = draw(team, corpus_of(team, TEXT), **settings)
        self.team, self.api, self.work = team, api_for(team.annotator), take(team, team.annotator)

    def send(self, key, revision, api=None, **change):
        url = self.team.url("api:assignment-changes", self.work.id)
        return (api or self.api).post(url, {"key": key, "revision": revision, **change})

    @property
    def stored(self):
        return Assignment.objects.get(id=self.work.id)


@pytest.fixture
def desk(team):
    return Desk(team)


def test_a_change_sent_twice_is_stored_once_even_after_later_ones(desk):
    desk.send("one", 0, add=[ANA])
    desk.send("two", 1, remove=[ANA])
    assert desk.send("one", 0, add=[ANA]).json() == {"revision": 2, "finished": False}
    assert desk.stored.spans == []


def test_a_stale_change_is_a_conflict_and_overwrites_nothing(desk):
    desk.send("one", 0, add=[ANA])
    response = desk.send("two", 0, add=[{**ANA, "label": "DOCTOR"}])
    assert response.status_code == 409
    assert triples(response.json()["current"]["spans"]) == triples(desk.stored.spans) == [(5, 13, "PATIENT")]


@pytest.mark.parametrize(
    ("span", "cause"),
    [
        ({"end": len(TEXT) + 1}, "outside the text, which has 35 characters"),  # The emoji counts once.
        ({"start": -1}, "outside the text"),
        ({"end": 10**30}, "outside the text"),
        ({"start": 13}, "does not end after it starts"),
        ({"start": 4, "end": 5}, "only white space"),
        ({"label": "WIZARD"}, "unknown label"),
        ({"start": "five"}, "valid integer"),
    ],
)
def test_a_bad_span_is_refused_with_its_cause_and_takes_the_good_ones_with_it(desk, span, cause):
    response = desk.send("one", 0, add=[ANA, {**ANA, **span}])
    assert response.status_code == 400
    assert cause in response.text
    assert "Ana" not in response.text
    assert (desk.stored.revision, desk.stored.spans) == (0, [])


def test_another_persons_assignment_is_refused_with_a_clear_error(desk, team):
    other = api_for(team.add("other", "annotator", "manager"))
    for response in (desk.send("one", 0, other, add=[ANA]), other.get(team.url("api:assignment", desk.work.id))):
        assert response.status_code == 404
        assert "is not yours" in response.json()["detail"]
    assert desk.stored.spans == []


def test_the_same_span_twice_is_kept_once_and_overlapping_ones_are_both_kept(desk):
    desk.send("one", 0, add=[ANA, ANA, {**ANA, "end": 8, "label": "NAME"}])
    assert triples(desk.stored.spans) == [(5, 8, "NAME"), (5, 13, "PATIENT")]


def test_a_note_is_finished_empty_only_by_saying_that_it_has_no_identifiers(desk):
    assert "say that it has no identifiers" in desk.send("one", 0, action="finish").json()["detail"]
    assert desk.send("two", 0, action="finish_empty", add=[ANA]).status_code == 400
    assert desk.send("three", 0, action="finish_empty").json()["finished"]
    assert (desk.stored.item.state, desk.stored.item.gold) == ("gold", [])


def test_unconfirmed_suggestions_stop_a_finish_and_never_become_gold_by_themselves(team):
    desk = Desk(team, suggestions=True, unassisted_share=0)
    suggested = desk.stored.spans
    assert suggested
    assert all(span["unconfirmed"] for span in suggested)
    assert "unconfirmed" in desk.send("one", 0, action="finish").json()["detail"]
    kept = {**suggested[-1], "unconfirmed": False}
    assert desk.send("two", 0, add=[kept], remove=suggested[:-1], action="finish").status_code == 200
    assert triples(desk.stored.item.gold) == triples([kept])


def test_a_finished_note_changes_only_once_it_is_reopened(desk):
    desk.send("one", 0, add=[ANA], action="finish")
    assert "Reopen it" in desk.send("two", 1, remove=[ANA]).json()["detail"]
    desk.send("three", 1, remove=[ANA], action="reopen")
    assert (desk.stored.spans, desk.stored.item.state, desk.stored.item.gold) == ([], "annotating", None)


def test_active_time_adds_up_once_makes_no_revision_and_cannot_exceed_the_time_open(desk):
    Assignment.objects.update(opened_at=timezone.now() - timedelta(seconds=100))
    for key in ("one", "one", "two"):
        desk.send(key, 7, seconds=20)
    assert (desk.stored.active_seconds, desk.stored.revision) == (40, 0)
    assert desk.send("three", 0, seconds="nan").status_code == 400
    desk.send("four", 0, seconds=5000)
    assert 100 <= desk.stored.active_seconds < 200


def test_the_api_offers_the_other_mentions(desk, team):
    desk.send("one", 0, add=[{**ANA, "end": 8}])
    found = desk.api.get(team.url("api:assignment-mentions", desk.work.id), {**ANA, "end": 8}).json()
    assert triples(found) == [(18, 21, "PATIENT")]


def test_each_showing_of_a_note_is_in_the_audit_trail(desk, team):
    readings = Entry.objects.filter(action="note.read", target=desk.work.item.note.uid, actor=team.annotator.id)
    before = readings.count()
    assert desk.api.get(team.url("api:assignment", desk.work.id)).json()["text"] == TEXT
    assert readings.count() == before + 1


@pytest.mark.django_db(transaction=True)
def test_twenty_annotators_at_once_each_get_a_note_of_their_own_and_lose_nothing(team):
    people = [team.add(f"person{number}", "annotator") for number in range(20)]
    draw(team, corpus_of(team, *(f"abc {number}" for number in range(20))))
    letters = [(at, at + 1, "NAME") for at in range(3)]

    def annotate(person):
        with closing(connection):
            work = take(team, person)
            for span in letters:
                edit(person, work, add=[Mark(*span)])
            return edit(person, work, action="finish").item_id

    with ThreadPoolExecutor(20) as pool:
        assert len(set(pool.map(annotate, people))) == 20
    assert [triples(item.gold) for item in Item.objects.all()] == [letters] * 20
