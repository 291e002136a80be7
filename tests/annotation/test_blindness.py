import re

import pytest

from apps.annotation.core.marks import Mark
from apps.annotation.models import Item
from apps.annotation.services.gold import freeze
from apps.annotation.services.questions import ask
from apps.corpora.access import is_blind
from tests.annotation.steps import annotated_twice, corpus_of, draw, edit, finish, take
from tests.factories import api_for, client_for

TEXT = "Ana Ruiz saw Lee in Leeds"
PAGES = ["work", "adjudications", "batches", "questions", "rounds", "agreement", "misses", "gold"]
LISTS = ["assignments", "own-progress", "questions", "agreement", "adjudications", "gold-versions", "misses"]


def everything_shown_to(team, user, batch, own):
    client, api = client_for(user), api_for(user)
    urls = [team.url(f"annotation:{name}") for name in PAGES] + [team.url("annotation:batch", batch.id)]
    calls = [team.url(f"api:{name}") for name in LISTS] + [team.url("api:adjudication", own.item_id)]
    calls += [team.url("api:batch", batch.id), team.url("api:assignment", own.id)]
    token = re.compile(r'name="csrfmiddlewaretoken" value="\w+"')
    return {url: token.sub("", client.get(url).text) for url in urls} | {url: api.get(url).text for url in calls}


@pytest.mark.parametrize("roles", [["annotator"], ["annotator", "manager", "adjudicator"]])
def test_what_one_annotator_tags_and_asks_changes_nothing_that_the_other_sees(team, roles):
    second = team.add("second", *roles)
    batch = draw(team, corpus_of(team, TEXT), double_share=1, suggestions=True, unassisted_share=0.4)
    theirs, own = finish(team.annotator, take(team, team.annotator), []), take(team, second)
    before = everything_shown_to(team, second, batch, own)
    finish(team.annotator, theirs, [(0, 8, "PATIENT"), (13, 16, "DOCTOR")])
    ask(actor=team.annotator, assignment=theirs, text="Is Leeds a city?", start=20, end=25)
    assert everything_shown_to(team, second, batch, own) == before


def test_a_person_is_blind_to_the_notes_that_they_may_yet_draw_until_they_have_done_them(team):
    both = team.add("both", "annotator", "manager")
    notes = draw(team, corpus_of(team, TEXT), double_share=1).corpus.notes.all()
    assert is_blind(team.access(both), notes)
    assert not is_blind(team.access(team.manager), notes)
    finish(both, take(team, both), [])
    assert not is_blind(team.access(both), notes)


def test_reopening_a_note_hides_its_frozen_gold_and_its_adjudication_again(team):
    _, own = annotated_twice(team, TEXT, [(0, 8, "PATIENT")], [(0, 8, "PATIENT")])
    for role in ("manager", "adjudicator"):
        team.project.memberships.create(user=team.second, role=role)
    version, api = freeze(actor=team.manager, corpus=own.item.batch.corpus, purpose="training"), api_for(team.second)
    assert api.get(team.url("api:gold-notes", version.id)).json()["count"] == 1
    edit(team.second, own, action="reopen", add=[Mark(13, 16, "DOCTOR")])
    assert api.get(team.url("api:gold-notes", version.id)).json()["count"] == 0
    assert api.get(team.url("api:adjudication", Item.objects.get().id)).status_code == 404
    assert "Ana Ruiz" not in client_for(team.second).get(version.get_absolute_url()).text


def test_an_annotator_is_not_told_which_notes_are_annotated_twice(team):
    draw(team, corpus_of(team, TEXT, TEXT + ".", TEXT + "!"), double_share=0.6)
    assert api_for(team.annotator).get(team.url("api:own-progress")).json()[0]["available"] == 3
