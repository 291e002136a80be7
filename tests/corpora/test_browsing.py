import html
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.audit.models import Entry
from apps.corpora import access
from apps.corpora.core.notes import Note
from apps.corpora.models import Corpus, Patient
from apps.corpora.models import Note as StoredNote
from apps.releases.services import start_release
from tests.factories import api_for, client_for, finished, note, ward_notes


@pytest.fixture
def corpus(team):
    return team.corpus(
        [
            note("a", "Saw [JOSÉ\r\nMuñoz](PATIENT) today.", "p1", ward="north", **{"7": 3, 'a"b': True}),
            note("b", "Dose cut by 50% on [2 May](DATE).", "p1", ward="south"),
            note("c", "<script>alert(1)</script> 50 mg", "p2", ward="north"),
            Note("d", "Nobody has looked at this."),
        ]
    )


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        ({"query": "jose munoz"}, "a"),
        ({"query": "50%"}, "b"),
        ({"query": "_"}, ""),
        ({"identifier": "p1"}, "ab"),
        ({"identifier": "d"}, "d"),
        ({"label": "DATE"}, "b"),
        ({"show": "with"}, "ab"),
        ({"show": "without"}, "c"),
        ({"show": "unseen"}, "d"),
        ({"field": "ward", "value": "north"}, "ac"),
        ({"field": "7", "value": "3"}, "a"),
        ({"field": 'a"b', "value": "true"}, "a"),
        ({"field": "ward", "value": "north", "query": "mg"}, "c"),
    ],
)
def test_the_page_and_the_api_find_the_same_notes(team, corpus, wanted, found):
    wanted = {**wanted, "layer": corpus.layers.get().id}
    page = client_for(team.manager).post(corpus.get_absolute_url(), wanted, follow=True)
    assert "".join(row.external_id for row, _ in page.context["rows"]) == found
    results = api_for(team.manager).post(team.url("api:search-notes", corpus.id), wanted).json()["results"]
    assert "".join(row["external_id"] for row in results) == found


def test_a_search_stays_out_of_urls_and_of_the_trail(team, corpus):
    page = client_for(team.manager).post(corpus.get_absolute_url(), {"query": "Muñoz"}, follow=True)
    assert '<strong class="hit">Muñoz</strong>' in page.text
    urls = [url for url, _ in page.redirect_chain] + re.findall(r'href="([^"]*)"', page.text)
    assert not [url for url in urls if "oz" in url.split("search=")[0] or "%C3" in url]
    assert Entry.objects.first().details == {"notes": [str(corpus.notes.get(external_id="a").uid)], "searched": True}


@pytest.mark.parametrize("id", ["a", "c"])
def test_a_note_is_shown_exactly_as_text_and_its_reading_recorded(team, corpus, id):
    stored = corpus.notes.get(external_id=id)
    page = client_for(team.officer).get(stored.get_absolute_url()).text
    shown = re.search(r'<div class="note"[^>]*>(.*?)</div>', page, re.DOTALL)[1]
    assert "\r" not in shown
    assert html.unescape(re.sub(r"</?mark[^>]*>", "", shown)) == stored.text
    assert "<script>alert" not in page
    entry = Entry.objects.first()
    assert (entry.action, entry.actor, entry.target) == ("note.read", team.officer.id, stored.uid)


def test_the_api_tells_no_spans_from_never_seen_and_pages_its_answers(team, corpus):
    api, url = api_for(team.manager), team.url("api:notes", corpus.id)
    first = api.get(url, {"layer": corpus.layers.get().id, "page_size": 2}).json()
    assert (first["count"], first["results"][1]["spans"]) == (4, [{"start": 19, "end": 24, "label": "DATE"}])
    assert [row["spans"] for row in api.get(first["next"]).json()["results"]] == [[], None]


def test_someone_who_is_blind_on_a_note_sees_none_of_its_spans(team, corpus, monkeypatch):
    hidden = corpus.notes.filter(external_id="a")
    monkeypatch.setattr(access, "_BLINDERS", [lambda who: hidden.values("pk")])
    client = client_for(team.manager)
    assert "<mark" not in client.get(hidden.get().get_absolute_url()).text
    assert client.post(corpus.get_absolute_url(), {"label": "PATIENT"}, follow=True).context["rows"] == []
    release = finished(start_release(actor=team.manager, source=corpus)).result["release"]
    assert client.get(team.url("releases:compare", release, hidden.get().derived.get().uid)).status_code == 403
    assert client.get(team.url("releases:answer-key", release)).status_code == 400


def test_queries_do_not_grow_with_the_corpus(team):
    def rows_and_queries(corpus):
        client = client_for(team.manager)
        with CaptureQueriesContext(connection) as queries:
            return len(client.get(corpus.get_absolute_url()).context["rows"]), len(queries)

    small, large = map(rows_and_queries, [team.corpus(ward_notes(2)), team.corpus(ward_notes(60))])
    assert (small[0], large[0]) == (2, 25)
    assert large[1] <= small[1]


def test_deleting_a_corpus_removes_its_notes_and_the_patients_that_only_it_had(team, corpus):
    kept = team.corpus([note("z", "Other.", "p2")])
    assert api_for(team.manager).delete(team.url("api:corpus", corpus.id)).json()["state"] == "succeeded"
    assert list(Corpus.with_drafts.all()) == [kept]
    assert StoredNote.with_drafts.count() == 1
    assert [patient.external_id for patient in Patient.objects.all()] == ["p2"]


def test_a_corpus_that_was_released_cannot_be_deleted(team, corpus):
    finished(start_release(actor=team.manager, source=corpus))
    assert "still needed by: releases" in client_for(team.manager).post(team.url("corpora:delete", corpus.id)).text
    assert corpus.notes.count() == 4
