"""The reader's path."""

from datetime import timedelta

import pytest
from django.utils import timezone

from apps.audit.models import Entry
from apps.notices.services import notify
from tests.factories import client_for
from tests.readers.studies import Person, leaky_release, leaky_study, study_of


@pytest.fixture
def person(team):
    return Person(team, leaky_study(team), team.reader)


def test_no_note_is_shown_before_the_agreement_and_no_stage_before_the_practice(team):
    person = Person(team, study_of(team, leaky_release(team), terms="Ward 9's rules apply."))
    pages, task = client_for(person.user), team.url("readers:task", person.study.id)
    assert "Start with the confidentiality agreement" in pages.get("/", follow=True).text
    assert person.note(1) == {"detail": "The practice is not open yet."}
    assert "only if you accept" in pages.post(task, {"phase": "agreement"}).text
    for _ in range(2):  # The second click must not skip the lesson.
        pages.post(task, {"phase": "agreement", "accept": "on"})
    person.reader.refresh_from_db()
    assert person.reader.phase == "lesson"
    assert person.reader.agreement.endswith("Ward 9's rules apply.")
    assert "Hiding in plain sight" in pages.get(task).text
    person.end("lesson")
    assert person.note(1, stage=1) == {"detail": "Stage 1 is not open yet."}
    assert person.end("practice").json() == {"detail": "Finish the practice first: 2 notes to go."}


def test_the_page_counts_unread_notes_and_not_unread_notices(team, person):
    pages, task = client_for(person.user), team.url("readers:task", person.study.id)
    person.end("agreement"), person.end("lesson")
    assert "Finish the practice notes first" in pages.get(task).text
    for number in (1, 2):
        person.change(number, action="read")
    notify(people=[person.user], project=team.project, title="News", url="/")
    assert "Finish the practice notes first" not in pages.get(task).text
    person.end("practice")
    assert "notes still to read. Hand in stage 1?" in pages.get(task).text


def test_practice_is_on_other_patients_with_feedback_once_a_note_is_finished(person):
    notes = person.study.corpora.get().notes.filter(arm="release")
    practice, real = (set(notes.filter(practice=one).values_list("source__patient")) for one in (True, False))
    assert not practice & real
    person.end("agreement"), person.end("lesson")
    key = [one for one in notes.get(practice=True, number=1).instances if one.kind in person.study.kinds]
    chosen = [next(one for one in key if one.leaked is leaked) for leaked in (True, False)]
    marks = [{"start": one.start, "end": one.end, "label": one.kind} for one in chosen]
    person.change(1, add=[*marks, {"start": 0, "end": 7, "label": "date"}])
    assert person.api.get(person.url("api:reading-feedback", 1)).status_code == 400
    person.change(1, action="read")
    answers = person.api.get(person.url("api:reading-feedback", 1)).json()
    assert sorted(one["outcome"] for one in answers) == ["found", "missed", "stray", "surrogate"]
    assert "cannot be changed" in person.change(1, remove=marks).json()["detail"]


def test_handing_in_stage_1_locks_it_and_stage_2_starts_from_its_marks(person):
    person.begin().mark("patient_name", right=1, confidence="sure", reason="Differs.")
    ((number, mark),) = person.instances("patient_name", True)[:1]
    assert [one["wanted"] for one in person.note(number)["kinds"]] == [None] * 3
    person.hand_in()
    late = person.api.post(
        person.url("api:reading-changes", number, stage=1), {"key": "z", "revision": 1, "remove": [mark]}
    )
    assert (late.status_code, late.json()) == (400, {"detail": "Stage 1 is handed in, and locked."})
    assert client_for(person.user).get(person.url("readers:note", 1, stage=1)).url == person.reader.get_absolute_url()
    note = person.note(number)
    assert note["spans"] == [mark | {"confidence": "sure", "reason": "Differs."}]
    assert [(one["marked"], one["wanted"]) for one in note["kinds"]] == [(1, 3), (0, 1), (0, 0)]
    person.change(number, remove=[mark])
    assert len(person.reader.readings.get().sheets.get(stage=1, note__number=number).data) == 1


def test_stage_2_accepts_only_exactly_the_count_of_each_kind_right_or_wrong(person):
    person.begin().mark("date", wrong=1).hand_in().mark("patient_name", wrong=2).mark("clinician_name", wrong=1)
    refusal = "Ward needs exactly its counts (patient name: mark 1 more; date: remove 1)."
    assert person.end("stage-2").json() == {"detail": refusal}
    number, mark = person.instances("date", False)[0]
    person.change(number, remove=[mark], add=[mark | {"label": "patient_name"}])
    person.hand_in()
    assert person.note(1, stage=2) == {"detail": "Stage 2 is handed in, and locked."}
    assert person.end("closing").status_code == 400
    assert person.end("closing", answers={"methods": ["names"], "difficulty": 4}).json()["reader"]["phase"] == "done"
    assert "You have finished" in client_for(person.user).get("/", follow=True).text


def test_a_change_is_applied_once_and_never_over_one_that_its_sender_has_not_seen(person):
    url, mark = person.begin().url("api:reading-changes", 1), {"start": 0, "end": 4, "label": "date"}
    change = {"key": "a", "revision": 0, "add": [mark | {"reason": "Odd."}]}
    assert [person.api.post(url, change).json()["revision"] for _ in range(2)] == [1, 1]
    assert person.api.post(url, {"key": "b", "revision": 0, "remove": [mark]}).status_code == 409
    # As a change comes back from the browser's storage, which keeps no reason.
    person.change(1, remove=[mark], add=[mark | {"end": 6, "confidence": "guess"}])
    assert person.note(1)["spans"] == [mark | {"end": 6, "confidence": "guess", "reason": "Odd."}]
    for bad in ({"end": 0}, {"start": -1}, {"label": "phone"}, {"confidence": "very"}, {"reason": "x" * 501}):
        assert person.change(1, add=[mark | bad]).status_code == 400


def test_a_reader_revises_marks_from_their_list_and_sees_nobody_elses(team, person):
    Person(team, person.study).begin().mark("patient_name", right=3, reason="Another's reason")
    person.begin().mark("date", wrong=1, reason="<b>Mine</b>")
    (number, mark), pages, url = (
        person.instances("date", False)[0],
        client_for(person.user),
        person.url("readers:marks"),
    )
    listed = pages.get(url).text
    assert "&lt;b&gt;Mine" in listed
    assert "Another" not in listed
    row = mark | {"number": number, "revision": 1, "confidence": "sure", "reason": ""}
    pages.post(url, row)
    assert person.note(number)["spans"] == [mark | {"confidence": "sure", "reason": ""}]
    assert "Nothing was overwritten" in pages.post(url, row | {"remove": "yes"}, follow=True).text
    assert "You have no marks" in pages.post(url, row | {"remove": "yes", "revision": 2}, follow=True).text


def test_search_covers_the_released_corpus_and_a_patients_notes_are_shown_together(person):
    def search(query):
        return person.api.post(person.url("api:reading-search"), {"query": query}).json()

    person.begin().mark("patient_name", right=3)
    found = search("  zébedee ")
    assert (found["count"], found["notes"], found["patients"]) == (2, 2, 1)
    assert [(one["hits"][0]["text"], one["marked"]) for one in found["results"]] == [("Zebedee", [True])] * 2
    assert [search(query)["count"] for query in ("Orla Zebedee", "%", "\u0301", "gout.Ward")] == [0] * 4
    together = client_for(person.user).get(person.url("readers:patient", found["results"][0]["patient"]))
    assert together.text.count(">Zebedee</mark>") == 2
    assert not [entry for entry in Entry.objects.all() if "ebedee" in str(entry.details)]


def test_active_time_is_kept_by_stage_and_cannot_exceed_the_time_that_has_passed(person):
    reader = person.begin().reader
    reader.began["stage-1"] = (timezone.now() - timedelta(seconds=100)).isoformat()
    reader.save()
    person.change(1, seconds=30)
    person.api.post(person.team.url("api:reading-time", person.study.id, 1), {"seconds": 12.5})
    person.hand_in().change(1, seconds=5000)
    reader.refresh_from_db()
    assert reader.seconds["stage-1"] == 42.5
    assert 0 < reader.seconds["stage-2"] < 60
