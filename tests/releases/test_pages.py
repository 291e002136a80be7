import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.corpora.core.kinds import Kind
from apps.corpora.core.notes import Note
from apps.corpora.models import Corpus
from apps.corpora.models import Note as StoredNote
from apps.releases.comparison import aligned_lines
from apps.releases.core.release import Replacement
from apps.releases.models import AnswerKey, Release
from apps.releases.services import start_release
from tests.factories import api_for, client_for, finished, note, ward_notes


def lines_of(response):
    assert response.status_code == 200
    return [json.loads(line) for line in b"".join(response).splitlines()]


def release_of(team, corpus, **options):
    job = finished(start_release(actor=team.manager, source=corpus, layer=corpus.layers.first(), **options))
    return Release.objects.get(id=job.result["release"])


def test_a_download_has_new_ids_in_their_own_order_and_only_the_metadata_asked_for(team):
    notes = [*ward_notes(12), note("x", "Seen [07/09/2021](DATE).", "px", shift_days=30, ward="east", bed="12B")]
    corpus, api = team.corpus(notes), api_for(team.manager)
    fields = {"source": corpus.id, "layer": corpus.layers.get().id, "keep_meta": ["ward"]}
    release = api.post(team.url("api:releases"), fields).json()["result"]["release"]
    released = lines_of(api.get(team.url("api:download-release", release), headers={"Accept": "application/x-ndjson"}))
    assert [row["id"] for row in released] == sorted(row["id"] for row in released)
    assert {key for row in released for key in (*row, *row["meta"])} == {"id", "patient", "text", "meta", "ward"}

    by_id = {row["id"]: row for row in released}
    originals = {original.id: original for original in notes}
    for line in lines_of(api.get(team.url("api:answer-key", release))):
        original, new = originals.pop(line["id"]), by_id[line["released_id"]]
        assert (new["id"], new["patient"]) != (original.id, original.patient)
        assert len(line["replacements"]) == len(original.spans)
        for change in line["replacements"]:
            real = original.text[change["start"] : change["end"]]
            assert real != new["text"][change["released_start"] : change["released_end"]]
    assert not originals
    assert "Seen 08/08/2021." in [row["text"] for row in released]


def test_a_patient_keeps_one_surrogate_across_notes_and_releases(team):
    visit = "[Orla Vennick](PATIENT) came on [03/14/2021](DATE)."
    corpus = team.corpus([note("a", visit, "p"), *ward_notes(3), note("b", visit, "p")])
    release_of(team, corpus)
    release_of(team, corpus)
    texts = StoredNote.objects.filter(source__patient_ref="p").values_list("text", flat=True)
    assert (len(texts), len(set(texts))) == (4, 1)
    assert "Vennick" not in texts[0]


def test_notes_that_the_layer_never_saw_are_left_out_and_counted(team):
    release = release_of(team, team.corpus([*ward_notes(2), Note("raw", "Mr. Holt was never annotated.")]))
    assert (release.corpus.notes.count(), release.notes_left_out) == (2, 1)
    assert "1 note that the layer never saw" in client_for(team.officer).get(release.get_absolute_url()).text


def test_a_release_whose_tagger_was_never_measured_says_so(team):
    corpus = team.corpus([Note("n", "Call Ms. Nia Holt today.")])
    client = client_for(team.manager)
    client.post(team.url("releases:new"), {"source": corpus.id, "spans": "rules", "policy": "hips"})
    release = Release.objects.get()
    assert "Nobody has measured" in client.get(release.get_absolute_url()).text
    released = release.corpus.notes.get()
    page = client.get(team.url("releases:compare", release.id, released.uid)).text
    assert "Nia Holt</mark>" in page
    assert f"{released.text.removeprefix('Call Ms. ').removesuffix(' today.')}</mark>" in page.replace("&#x27;", "'")


def test_one_bad_note_stops_the_whole_release(team):
    corpus = team.corpus([*ward_notes(120), note("bad", "On [2 May](DATE).", "q", shift_days="soon")])
    job = start_release(actor=team.manager, source=corpus, layer=corpus.layers.get())
    job.refresh_from_db()
    assert job.error.startswith("note bad: shift_days")
    assert (Corpus.with_drafts.count(), StoredNote.with_drafts.count(), AnswerKey.objects.count()) == (1, 121, 0)


def test_a_lost_key_is_never_silently_replaced(team, site):
    corpus = team.corpus(ward_notes(1))
    release_of(team, corpus)
    next((site / "keys" / "releases").iterdir()).unlink()
    job = start_release(actor=team.manager, source=corpus)
    job.refresh_from_db()
    assert "the key cannot be read" in job.error


@pytest.mark.parametrize(("field", "reason"), [("shift_days", "never released"), ("wrad", "no metadata field wrad")])
def test_metadata_that_cannot_leave_is_refused(team, field, reason):
    corpus = team.corpus([note("n", "Well.", shift_days=7, ward="east")])
    response = api_for(team.manager).post(team.url("api:releases"), {"source": corpus.id, "keep_meta": [field]})
    assert reason in response.json()["detail"]


PIECE = st.text("ab\n", max_size=4)


@given(st.lists(st.tuples(PIECE, PIECE.filter(bool), PIECE.filter(bool)), max_size=5), PIECE)
def test_the_comparison_shows_both_texts_whole_with_each_replacement_beside_its_original(parts, tail):
    original = released = ""
    changes = []
    for same, real, surrogate in parts:
        start, new_start = len(original + same), len(released + same)
        original, released = original + same + real, released + same + surrogate
        changes.append(Replacement(start, len(original), "X", Kind.OTHER, new_start, len(released), "e"))
    rows = list(aligned_lines(original + tail, released + tail, changes))
    assert "".join(left.text for left, _ in rows) == original + tail
    assert "".join(right.text for _, right in rows) == released + tail
    pairs = [
        (left.text[one.start : one.end], right.text[other.start : other.end])
        for left, right in rows
        for one, other in zip(left.spans, right.spans, strict=True)
    ]
    assert pairs == [(real, surrogate) for _, real, surrogate in parts]
