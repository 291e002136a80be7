import errno
import os
import time
from datetime import timedelta

import pytest
from django.apps import apps
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from apps.audit.models import Entry
from apps.base.core.errors import ClinSynthError
from apps.corpora.models import Note
from apps.disclosures.core.traces import Belongings, Traces
from apps.disclosures.models import Erasure
from apps.disclosures.rights import erasing, fields, persons, scope, storage
from apps.jobs import services as jobs
from apps.taggers.services import start_tagging
from tests.disclosures.marked import imported, jsonl
from tests.disclosures.patients import erased, person
from tests.factories import PASSWORD, Team, api_for, client_for, finished, note, ward_notes
from tests.releases.making import list_patient, release_of

LONG = "The wound was cleaned and dressed, and she was told to come back if it reddened. " * 3


def texts(corpus):
    return set(corpus.notes.values_list("external_id", flat=True))


def test_erasure_has_classified_every_field_that_can_hold_text():
    found = {name for model in apps.get_models() for name in fields.text_fields(model)}
    assert found - fields.LISTED.keys() == set(), "Say in apps/disclosures/rights/fields.py what erasure does to these."
    assert fields.LISTED.keys() - found == set()


def test_erasure_and_deletion_can_find_the_project_of_every_row():
    lost = {one._meta.label for one in apps.get_models() if fields.text_fields(one) and not scope.path_to_project(one)}
    assert lost == {"sessions.Session", "audit.Entry", "disclosures.Deletion"}


def test_erasure_takes_an_officer_a_password_and_a_preview(team):
    corpus = team.corpus(ward_notes(2))
    uid, officer = corpus.notes.get(external_id="n0").patient.uid, client_for(team.officer)
    url, address = team.url("disclosures:erase", uid), corpus.notes.get(external_id="n0").get_absolute_url()
    assert client_for(team.manager).post(url, {"password": PASSWORD, "understood": "on"}).status_code == 403
    assert officer.get(url).context["going"][0] == (erasing.COUNTED["imported_notes"], 1)
    assert "not your password" in officer.post(url, {"password": "guess", "understood": "on"}).text
    assert officer.post(url, {"password": PASSWORD}).status_code == 200
    assert texts(corpus) == {"n0", "n1"}

    page = officer.post(url, {"password": PASSWORD, "understood": "on"}, follow=True)
    assert "No model here learnt from the patient" in page.text
    corpus.refresh_from_db()
    assert (texts(corpus), corpus.note_count, corpus.meta_fields) == ({"n1"}, 1, {"ward": ["north"]})
    assert corpus.layers.get().label_counts == dict.fromkeys(["PATIENT", "MRN", "DATE", "DOCTOR"], 1)
    assert [officer.get(one).status_code for one in (url, address)] == [404, 410]
    assert "has been erased" in officer.post(team.url("disclosures:patients"), {"identifier": "P0"}).text
    assert Entry.objects.get(action="patient.erase").target == uid


def test_a_manager_erases_by_the_api_where_there_has_never_been_an_officer(team):
    team.corpus(ward_notes(2))
    elsewhere, api = Team("other-").corpus(ward_notes(2)), api_for(team.manager)
    [found] = api.post(team.url("api:find-patient"), {"identifier": "p1"}).json()
    url = team.url("api:patient-erasure", found["id"])
    preview = api.get(url).json()["counts"]
    assert api.post(url, {"password": "guess"}).status_code == 400
    result = api.post(url, {"password": PASSWORD}).json()["result"]
    counts = api.get(team.url("api:erasure", result["erasure"])).json()["erasure"]["counts"]
    assert {name: count for name, count in preview.items() if count} == {"imported_notes": 1, "spans": 4}
    assert {name: count for name, count in counts.items() if count} == {"imported_notes": 1, "spans": 4}
    assert texts(elsewhere) == {"n0", "n1"}


def test_erasure_takes_copies_of_a_note_but_not_wording_that_patients_share(team):
    named = "[Ana Ruiz](PATIENT) is well."
    first = team.corpus(
        [
            *(note(id, text, "a") for id, text in {"named": named, "long": LONG, "short": "No change."}.items()),
            note("b-short", "No change.", "b"),
            note("b-long", LONG, "b"),
            note("misfiled", named, "b"),
        ]
    )
    second = team.corpus([note("1", LONG), note("2", "No change."), note("3", named, "study-9")], "Second")
    list_patient(team, "study-9", names=["Ana Ruiz"])
    assert person(team, "a").ids == ["a", "study-9", "1"]
    erased(team, "a")
    assert (texts(first), texts(second)) == ({"b-short", "b-long"}, {"2"})
    assert not team.project.patients.filter(external_id="study-9").exists()


def test_erasure_takes_a_released_note_that_was_imported_again(team):
    release = release_of(
        team, team.corpus([note(name, f"[Ana {name}](PATIENT). {name}: {LONG}", name) for name in "ab"])
    )
    back = team.corpus([one.as_core() for one in release.corpus.notes.all()], "Back")
    erased(team, "a")
    assert texts(back) == texts(release.corpus)
    assert len(texts(back)) == 1


def test_erasure_finds_the_table_row_of_a_note_that_has_no_patient(team):
    corpus = team.corpus([note("case-1", "Well."), note("case-2", "Better.")])
    list_patient(team, "case-1", record_numbers=["555123"])
    assert erased(team, "555123").counts["table_rows"] == 1
    assert texts(corpus) == {"case-2"}


def test_an_erased_patient_stays_out_of_imports_and_a_similar_id_does_not(team, tmp_path):
    named = "[Ana Ruiz](PATIENT) is well."
    team.corpus([note("1", named, "007"), note("2", "Other.", "7")])
    list_patient(team, "007", record_numbers=["MRN-55"])
    [exact, _] = persons.find(team.access(team.manager), "007")
    finished(erasing.start_erasure(team.access(team.manager), exact).job)
    (tmp_path / "table.csv").write_text("patient,mrn\nnew-id,mrn-55\n7,MRN-56\n")
    assert finished(imported(team, tmp_path / "table.csv", "patients")).result["added"] == 1
    later = [note("3", "New.", "007"), note("4", named), note("5", "Newer.", "new-id"), note("6", "Newest.", "7")]
    assert finished(imported(team, jsonl(tmp_path / "later.jsonl", later))).result["notes_opted_out"] == 3
    assert set(Note.objects.filter(withheld_at=None).values_list("external_id", flat=True)) == {"2", "6"}


@pytest.mark.parametrize("step", [(erasing, "remove_rows"), (storage, "forget_searches")], ids=["rows", "files"])
def test_an_erasure_that_stops_says_so_and_is_carried_on(team, monkeypatch, step):
    def fill_the_disk(*_):
        raise OSError(errno.ENOSPC, "full")

    corpus, manager = team.corpus(ward_notes(2)), client_for(team.manager)
    with monkeypatch.context() as patch:
        patch.setattr(*step, fill_the_disk)
        erasing.start_erasure(team.access(team.manager), person(team, "p0"))
    url = Erasure.objects.get().get_absolute_url()
    assert "disk is full" in manager.get(url).text
    assert "Finish an erasure" in manager.get(team.project.get_absolute_url()).text
    assert Note.with_drafts.filter(withheld_at=None).count() == 1
    manager.post(url)
    assert Erasure.objects.get().is_done
    assert (texts(corpus), Erasure.objects.get().counts["spans"], corpus.layers.get().note_count) == ({"n1"}, 4, 1)


def test_erasure_runs_beside_no_job_that_may_hold_the_notes(team, monkeypatch):
    corpus = team.corpus(ward_notes(1))
    monkeypatch.setattr(jobs, "dispatch", lambda job: None)
    job = start_tagging(actor=team.manager, corpus=corpus, tagger=None)
    with pytest.raises(ClinSynthError, match="jobs have ended"):
        erased(team, "p0")
    jobs.cancel_job(actor=team.manager, job=job)
    erasing.start_erasure(team.access(team.manager), person(team, "p0"))
    with pytest.raises(ClinSynthError, match="No other can run"):
        start_tagging(actor=team.manager, corpus=corpus, tagger=None)


def test_erasure_takes_their_number_from_the_name_of_a_file_that_failed(team, tmp_path):
    team.corpus([note("1", "Well.", "4471000"), note("2", "Better.", "4471001")])
    for number in ("4471000", "4471001"):
        (path := tmp_path / f"mrn{number}.jsonl").write_text('{"text": 7}')
        imported(team, path)
    assert "mrn4471000" in str(list(team.project.jobs.values()))
    erased(team, "4471000")
    assert [number in str(list(team.project.jobs.values())) for number in ("4471000", "4471001")] == [False, True]


def test_erasure_removes_what_a_crash_left_but_nothing_that_is_in_use(team, site):
    team.corpus(ward_notes(1))
    others, began = Team("other-"), timezone.now() - timedelta(hours=1)
    others.project.jobs.create(created_by=others.manager, kind="import", state="running", started_at=began)
    for name, minutes in {"tmpcrashed": 90, "tmpimporting": 30, "tmpfresh": 0, "pymp-socket": 90}.items():
        (site / "tmp" / name).touch()
        os.utime(site / "tmp" / name, (time.time() - 60 * minutes,) * 2)
    erased(team, "p0")
    assert {path.name for path in (site / "tmp").iterdir()} == {"tmpimporting", "tmpfresh", "pymp-socket"}


def traces():
    text = "Rose Vennick has had a rash since she came back from the coast in May. Epsilon waves. Gout."
    own = Belongings({"17", "A-4471"}, {"Rose Vennick"}, {"12 Mill Lane", "2021-03-14", "bay7"}, [text])
    found = Traces(own, lambda word: word not in ("vennick", "epsilon", "gout"))
    found.strike_out("gout, says a man of mill lane")
    return found


@pytest.mark.parametrize(
    ("typed", "left"),
    [
        ("Ask ROSE  VÉNNICK's son.", "Ask [erased]'s son."),
        ("Rose rose early.", "[erased] rose early."),
        ("17 notes, among them “017” and a-4471.", "17 notes, among them “[erased]” and [erased]."),
        ("Not 12 Mill Lane but Mill Lane, for gout.", "Not [erased] but Mill Lane, for gout."),
        ("See: has had a rash since she came back from. Odd.", "See: [erased]. Odd."),
    ],
)
def test_erasure_takes_from_typed_text_only_what_is_the_patients_own(typed, left):
    assert traces().scrubbed(typed) == left


def test_erasure_leaves_what_programs_read_back():
    stored = {"epsilon": 8, "day": "2021-03-14", "values": ["bay7", "Vennick", "bay8"], "Vennick": {}}
    assert traces().scrubbed_json(stored) == {
        "epsilon": 8,
        "day": "2021-03-14",
        "values": ["[erased]", "[erased] 2", "bay8"],
        "[erased]": {},
    }


def test_erasure_takes_a_name_or_id_that_is_written_like_a_code():
    stored = {"name": "vennick.txt", "reasons": ["vennick", "a-4471/2"], "vennick_rate": 1, "method": "epsilon"}
    left = {**stored, "name": "[erased].txt", "reasons": ["[erased]", "[erased]/2"]}
    assert traces().scrubbed_json(stored) == left
    assert Traces(Belongings(names={"Ana Bleu"}), lambda word: False).scrubbed_json(["self_bleu"]) == ["self_bleu"]


def test_erasure_takes_their_number_however_it_is_padded_or_joined_unless_another_patient_has_it():
    found = Traces(Belongings({"H-0052113", "A77001", "1234"}), lambda word: False)
    found.strike_out("b077001 and 9521130")
    assert found.scrubbed("MRN52113, 77001, 052113b, 521130, x1234.") == "[erased], 77001, [erased], 521130, x1234."
    link = "/jobs/ab52113c-0000-4000-8000-000000000000/"
    assert found.scrubbed_json(["mrn52113.txt", link]) == ["[erased].txt", link]


@pytest.mark.parametrize(
    "name", ["RoseVennick", "VENNICKROSE", "rosevennick2021", "rvennick", "RVénnick", "Vennick2", "letterToVennickMRN"]
)
def test_erasure_takes_their_name_where_it_is_run_together(name):
    assert known_names().scrubbed(f"{name}.txt is empty.") == "[erased].txt is empty."
    assert known_names().scrubbed_json({"file": f"{name}.txt"}) == {"file": "[erased].txt"}


def known_names(*others):
    own = Belongings(names={"Rose Vennick", "Sam Tring", "Ana Beef"})
    found = Traces(own, lambda word: word in ("rose", "string"))
    for text in others:
        found.strike_out(text)
    return found


def test_erasure_leaves_run_together_words_that_are_ordinary_or_another_patients():
    kept = ["string", "primrose", "RoseGarden", "/jobs/12beef34-0000-4000-8000-000000000000/"]
    assert known_names().scrubbed_json(kept) == kept
    assert known_names("for rose vennick").scrubbed("RoseVennick, rvennick") == "RoseVennick, rvennick"
    assert known_names("says dr vennick").scrubbed("RoseVennick, RVennick") == "[erased], RVennick"


@given(st.lists(st.sampled_from(["Vennick", "Rose", "A", "4471", "12", "Mill", "Lane", "é", "[erased]", "“17”", "\n"])))
def test_erasure_leaves_no_name_in_any_text_and_can_be_repeated(words):
    once = traces().scrubbed(" ".join(words))
    assert "Vennick" not in once
    assert traces().scrubbed(once) == once
