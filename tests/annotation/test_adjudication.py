from uuid import uuid4

import pytest

from apps.annotation.models import GoldVersion, Item, Miss
from apps.annotation.services.gold import freeze
from apps.base.core.errors import ClinSynthError
from apps.corpora.core.notes import Span
from apps.corpora.summaries import summarise_layer
from apps.formats.core.reading import read_notes
from apps.formats.core.writing import WRITERS
from tests.annotation.steps import annotated_twice, corpus_of, draw, edit, finish, take, triples
from tests.factories import api_for, client_for

TEXT = "Ana Ruiz saw Lee in Leeds"
ANA, LEE, LEEDS = (0, 8, "PATIENT"), (13, 16, "DOCTOR"), (20, 25, "CITY")


def settle(team, keep, user=None):
    """Open the next note, keep these of its unconfirmed spans, reject the rest, and settle it."""
    api = api_for(user or team.adjudicator)
    draft = api.post(team.url("api:next-adjudication")).json()
    undecided = [span for span in draft["spans"] if span["unconfirmed"]]
    add = [dict(zip(("start", "end", "label"), span, strict=True)) for span in keep]
    change = {"key": uuid4().hex, "revision": draft["revision"], "remove": undecided, "add": add, "action": "finish"}
    response = api.post(team.url("api:adjudication-changes", draft["id"]), change)
    assert response.status_code == 200, response.text
    return draft


def test_agreement_is_not_computable_when_each_finished_a_different_note(team):
    second = team.add("second", "annotator")
    draw(team, corpus_of(team, TEXT, "Lee left."))
    for user in (team.annotator, second):
        finish(user, take(team, user), [(0, 3, "PATIENT")])
    overall = api_for(team.manager).get(team.url("api:agreement")).json()["overall"]
    assert (overall["notes"], overall["f1"], overall["kappa"], overall["alpha"]) == (0, None, None, None)
    assert "not computable" in client_for(team.manager).get(team.url("annotation:agreement")).text


def test_agreement_is_reported_by_pair_and_label_over_notes_that_both_finished(team):
    first, _ = annotated_twice(team, TEXT, [ANA, LEE], [ANA])
    api = api_for(team.adjudicator)
    report = api.get(team.url("api:agreement"), {"batch": first.item.batch_id}).json()
    assert report["pairs"][0]["agreement"]["f1"] == pytest.approx(2 / 3)
    assert [one["name"] for one in report["pairs"][0]["annotators"]] == ["Annotator", "Second"]
    assert report["labels"] == {"DOCTOR": {"f1": 0, "agreed": 0}, "PATIENT": {"f1": 1, "agreed": 1}}
    assert report["confusions"] == [{"label": "DOCTOR", "other": None, "count": 1}]
    assert "0.667" in client_for(team.officer).get(team.url("annotation:agreement")).text
    edit(team.annotator, first, action="reopen")
    assert api.get(team.url("api:agreement")).json()["overall"]["f1"] is None


def test_full_agreement_is_gold_without_adjudication(team):
    annotated_twice(team, TEXT, [ANA], [ANA], single_is_gold=False)
    [span] = Item.objects.get(state="gold").gold
    assert (len(span["made_by"]), span["settled_by"], span["settled_how"]) == (2, None, "agreement")
    assert api_for(team.adjudicator).post(team.url("api:next-adjudication")).status_code == 204


def test_a_single_annotation_waits_for_adjudication_if_the_batch_says_so(team):
    draw(team, corpus_of(team, TEXT), single_is_gold=False)
    finish(team.annotator, take(team, team.annotator), [ANA])
    assert Item.objects.get().state == "waiting"
    settle(team, [])
    assert Item.objects.get(state="gold").gold[0]["settled_by"] == str(team.adjudicator.id)


def test_adjudication_accepts_what_was_agreed_and_cannot_end_with_a_conflict_open(team):
    first, _ = annotated_twice(team, TEXT, [ANA, LEE], [ANA, LEEDS])
    api = api_for(team.adjudicator)
    draft = api.get(team.url("api:adjudication", first.item_id)).json()
    assert triples(span for span in draft["spans"] if not span["unconfirmed"]) == [ANA]
    assert [(one["start"], one["end"]) for one in draft["conflicts"]] == [(13, 16), (20, 25)]
    change = {"key": "one", "revision": 0, "action": "finish"}
    assert "2 left" in api.post(team.url("api:adjudication-changes", first.item_id), change).json()["detail"]


def test_editing_an_adjudicated_note_marks_the_adjudication_stale_until_it_is_settled_again(team):
    first, _ = annotated_twice(team, TEXT, [ANA, LEE], [ANA])
    settle(team, [LEE])
    finish(team.annotator, first, [ANA, LEE])
    assert Item.objects.get().state == "gold"  # Reopened, but not changed.
    finish(team.annotator, first, [ANA, LEE, LEEDS])
    assert (Item.objects.get().state, Item.objects.get().gold) == ("stale", None)
    assert "Adjudication is stale" in client_for(team.manager).get(first.item.batch.get_absolute_url()).text
    with pytest.raises(ClinSynthError, match="is gold yet"):
        freeze(actor=team.manager, corpus=first.item.batch.corpus, purpose="training")
    draft = settle(team, [LEEDS])
    assert draft["stale"]
    assert triples(span for span in draft["spans"] if span["unconfirmed"]) == [LEEDS]
    assert triples(Item.objects.get(state="gold").gold) == [ANA, LEE, LEEDS]


def test_an_adjudication_begun_before_an_annotators_change_is_stale_and_settles_nothing(team):
    first, _ = annotated_twice(team, TEXT, [ANA, LEE], [ANA])
    api, url = api_for(team.adjudicator), team.url("api:adjudication-changes", first.item_id)
    draft = api.get(team.url("api:adjudication", first.item_id)).json()
    change = {"key": "one", "revision": draft["revision"], "remove": draft["spans"][1:], "action": "finish"}
    edit(team.annotator, first, action="reopen")
    assert "has this note open" in api.post(url, change).json()["detail"]
    finish(team.annotator, first, [LEE])
    assert api.post(url, change).status_code == 409
    assert Item.objects.get().state == "waiting"


def test_two_adjudicators_are_sent_to_different_notes(team):
    draw(team, corpus_of(team, TEXT, "Lee left."), single_is_gold=False)
    for _ in range(2):
        finish(team.annotator, take(team, team.annotator), [])
    people = (team.adjudicator, team.add("other", "adjudicator"))
    assert len({api_for(one).post(team.url("api:next-adjudication")).json()["id"] for one in people}) == 2


def test_a_frozen_version_never_changes_and_says_who_made_and_settled_each_span(team):
    first, _ = annotated_twice(team, TEXT, [ANA, LEE], [ANA])
    settle(team, [LEE, LEEDS])
    api, freezing = api_for(team.adjudicator), {"corpus": first.item.batch.corpus_id}
    version = api.post(team.url("api:gold-versions"), freezing).json()
    assert api.post(team.url("api:gold-versions"), freezing).json()["id"] == version["id"]
    frozen = api.get(team.url("api:gold-notes", version["id"])).json()
    a, b, j = (str(user.id) for user in (team.annotator, team.second, team.adjudicator))
    credits = [(set(span["made_by"]), span["settled_by"]) for span in frozen["results"][0]["spans"]]
    assert credits == [({a, b}, j), ({a}, j), ({j}, j)]
    finish(team.annotator, first, [ANA])
    settle(team, [])
    assert api.post(team.url("api:gold-versions"), freezing).json()["number"] == 2
    api_for(team.manager).delete(team.url("api:batch", first.item.batch_id))
    assert api.get(team.url("api:gold-notes", version["id"])).json() == frozen
    layer = GoldVersion.objects.get(number=1).layer
    summarise_layer(layer, None)
    assert layer.fingerprint == version["layer"]["fingerprint"]


def test_what_everyone_missed_is_found_and_only_a_taggers_find_biases_the_gold(team):
    texts = {"Orla Vennick is well.": [(0, 12, "PATIENT")], "orla vennick rang from 937-555-0142.": []}
    batch = draw(team, corpus_of(team, *texts, patient="p1"), purpose="test")
    while work := take(team, team.annotator):
        finish(team.annotator, work, texts[work.item.note.text])
    api = api_for(team.adjudicator)
    api.post(team.url("api:misses"), {})
    found = api.get(team.url("api:misses")).json()["results"]
    assert [(one["quote"], one["source"]) for one in found] == [("orla vennick", "patient"), ("937-555-0142", "tagger")]
    biases = []
    for one in found:
        assert api.post(team.url("api:decide-miss", one["id"]), {"accept": True}).status_code == 204
        biases.append(bool(freeze(actor=team.manager, corpus=batch.corpus, purpose="test").layer.biases))
    assert biases == [False, True]
    assert GoldVersion.objects.first().layer.label_counts == {"PATIENT": 2, "PHONE": 1}


def test_a_dismissed_miss_does_not_come_back(team):
    draw(team, corpus_of(team, "Call 937-555-0142."))
    finish(team.annotator, take(team, team.annotator), [])
    client = client_for(team.adjudicator)
    assert "937-555-0142" in client.post(team.url("annotation:misses"), follow=True).text
    client.post(team.url("annotation:decide", Miss.objects.get().id), {"accept": "no"})
    assert "937-555-0142" not in client.post(team.url("annotation:misses"), follow=True).text
    assert Item.objects.get().gold == []


def test_adjudication_proposes_strings_that_are_gold_in_the_same_patients_other_notes(team):
    draw(team, corpus_of(team, "Vennick is well.", "Vennick is back.", patient="p1"), single_is_gold=False)
    finish(team.annotator, take(team, team.annotator), [(0, 7, "PATIENT")])
    finish(team.annotator, take(team, team.annotator), [])
    settle(team, [])
    [proposed] = settle(team, [(0, 7, "PATIENT")])["spans"]
    assert (proposed["unconfirmed"], proposed["source"]) == (True, "patient")


@pytest.mark.parametrize("to", [name for name, writer in WRITERS.items() if "spans" not in writer.cannot_hold])
def test_frozen_gold_exports_in_every_format_with_a_span_over_a_line_end(team, tmp_path, to):
    text, span = "Pt Ana\r\nRuiz left", (3, 12, "PATIENT")
    corpus = draw(team, corpus_of(team, text)).corpus
    finish(team.annotator, take(team, team.annotator), [span])
    layer = freeze(actor=team.manager, corpus=corpus, purpose="training").layer
    response = api_for(team.manager).get(team.url("api:export", corpus.id), {"to": to, "layer": layer.id})
    path = tmp_path / f"gold{WRITERS[to].suffix}"
    path.write_bytes(b"".join(response))
    assert [(note.text, note.spans) for note in read_notes(path)] == [(text, (Span(*span),))]


def test_a_possible_miss_goes_away_once_the_gold_covers_it(team):
    draw(team, corpus_of(team, "Call 937-555-0142."))
    work = finish(team.annotator, take(team, team.annotator), [])
    assert api_for(team.manager).post(team.url("api:misses"), {}).json()["result"] == {"found": 1}
    finish(team.annotator, work, [(5, 17, "FAX")])
    assert api_for(team.manager).get(team.url("api:misses")).json()["count"] == 0
