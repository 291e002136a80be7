import pytest

from apps.audit.models import Entry
from apps.corpora.core.notes import Note
from apps.corpora.models import Corpus
from apps.corpora.models import Note as StoredNote
from apps.jobs.models import Job
from apps.releases.making import previews
from apps.releases.models import AnswerKey, Plan, Release
from apps.releases.services import start_release
from apps.taggers.core.rules.tagger import RuleTagger
from tests.factories import api_for, client_for, note, ward_notes
from tests.releases.making import lines_of, made_by, notes_of, release_of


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


def test_every_note_that_fails_is_listed_and_stops_the_release_until_it_is_left_out(team):
    bad = [
        note("bad-shift", "On [2 May](DATE).", "q", shift_days="soon"),
        note("first", "On [2 May](DATE).", "r", shift_days=7),
        note("other-shift", "On [3 May](DATE).", "r", shift_days=8),
    ]
    corpus, client = team.corpus([*ward_notes(101), *bad]), client_for(team.manager)
    job = start_release(actor=team.manager, source=corpus, layer=corpus.layers.get())
    job.refresh_from_db()
    assert job.error.startswith("2 notes could not be released")
    assert (Corpus.with_drafts.count(), StoredNote.with_drafts.count(), AnswerKey.objects.count()) == (1, 104, 0)
    page = client.get(job.link).text
    assert ("bad-shift" in page, "other-shift" in page, ">first<" in page) == (True, True, False)
    assert job.link in client.get(team.url("releases:list")).text

    client.post(job.link)
    release = Release.objects.get()
    assert (release.corpus.note_count, release.selection["excluded"]) == (102, {"failed": 2})
    assert notes_of(release)["first"].text == "On 9 May."
    assert not Plan.objects.exists()


def test_a_note_that_breaks_the_tagger_is_listed_without_its_text(team, monkeypatch):
    find = RuleTagger.find

    def breaking(tagger, text):
        if "Holt" in text:
            raise ValueError(text)
        return find(tagger, text)

    monkeypatch.setattr(RuleTagger, "find", breaking)
    notes = [Note("a", "Ms. Brill is well.", "p"), Note("b", "Mr. Holt is well.", "p"), Note("c", "Well.", "q")]
    api = api_for(team.manager)
    job = api.post(team.url("api:releases"), {"source": team.corpus(notes).id}).json()
    stopped = team.url("api:stopped-release", job["result"]["stopped"])
    listed = api.get(stopped).json()["results"]
    assert [(one["external_id"], one["cause"]) for one in listed] == [("b", "tagging it failed (ValueError)")]
    assert notes_of(made_by(api.post(stopped))).keys() == {"a", "c"}


def test_a_preview_stores_nothing_is_audited_and_shows_what_the_release_will_hold(team):
    corpus, api = team.corpus(ward_notes(5)), api_for(team.manager)
    fields = {"source": corpus.id, "layer": corpus.layers.get().id, "cohort": {"only": {"ward": ["south"]}}}
    preview = api.post(team.url("api:release-previews"), fields).json()
    assert (preview["selection"]["notes"], preview["selection"]["excluded"]) == (3, {"other_metadata": 2})
    assert (StoredNote.with_drafts.count(), Job.objects.count(), Plan.objects.count()) == (5, 0, 0)
    read = Entry.objects.filter(action="note.read").values_list("target", flat=True)
    assert set(read) == set(corpus.notes.filter(meta__ward="south").values_list("uid", flat=True))
    released = notes_of(made_by(api.post(team.url("api:releases"), fields)))
    assert {one["id"]: one["released"] for one in preview["notes"]} == {id: n.text for id, n in released.items()}


def test_a_long_preview_is_a_job_that_holds_no_text_and_is_forgotten_once_seen(team, monkeypatch):
    monkeypatch.setattr(previews, "QUICK_NOTES", 1)
    corpus, client = team.corpus(ward_notes(2)), client_for(team.manager)
    fields = {"source": corpus.id, "spans": corpus.layers.get().id, "policy": "redaction", "preview": "yes"}
    waiting = client.post(team.url("releases:new"), fields).text
    url = team.url("releases:preview", Plan.objects.get().id)
    assert url in waiting
    assert "Vennick" not in f"{list(Job.objects.values())} {list(Plan.objects.values())}"
    assert "[PATIENT NAME]" in client.get(url).text
    assert not Plan.objects.exists()


@pytest.mark.parametrize(("field", "reason"), [("shift_days", "never released"), ("wrad", "no metadata field wrad")])
def test_metadata_that_cannot_leave_is_refused(team, field, reason):
    corpus = team.corpus([note("n", "Well.", shift_days=7, ward="east")])
    response = api_for(team.manager).post(team.url("api:releases"), {"source": corpus.id, "keep_meta": [field]})
    assert reason in response.json()["detail"]
