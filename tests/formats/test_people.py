from datetime import date

from apps.audit.models import Entry as AuditEntry
from apps.corpora.core.people import PatientRecord, StaffRecord
from apps.corpora.models import Corpus, Note, Patient, PatientRow, StaffRow
from apps.corpora.people import coverage, patient_records, patient_table, staff_records
from apps.corpora.services import delete_corpus
from apps.formats.importing import batches, people
from tests.factories import Team, api_for, client_for, finished, note
from tests.formats.files import all_that_is_stored, attempt, file, imported, previewed
from tests.oversight.approving import approved

TABLE = "patient,first,last,mrn,dob,sex\np1,Orla,Vennick,0042,1961-03-04,F\np2,Ada,Holt,0043,1970-12-30,F\n"
ORLA = PatientRecord("p1", ("Orla Vennick",), ("0042",), date(1961, 3, 4), {"sex": "F"})


def table(team, content, holds="patients", **settings):
    return imported(team, file("table.csv", content), holds=holds, **settings)


def records_by_note(corpus):
    records = patient_records(corpus.notes.values_list("patient_id", flat=True))
    return {one.external_id: records.get(one.patient_id) for one in corpus.notes.all()}


def test_a_table_reaches_its_patients_notes_whichever_came_first_and_only_in_its_project(team):
    earlier = team.corpus([note("a", "Well.", "p1"), note("b", "Ill.", "p9")])
    elsewhere = Team("other-").corpus([note("a", "Well.", "p1"), note("p2", "Ill.")])
    table(team, TABLE)
    later = team.corpus([note("c", "Well.", "p2")])
    assert records_by_note(earlier) == {"a": ORLA, "b": None}
    assert records_by_note(later)["c"].names == ("Ada Holt",)
    assert records_by_note(elsewhere) == {"a": None, "p2": None}
    assert (coverage(team.project), coverage(elsewhere.project)) == ((2, 3), (0, 2))


def test_a_note_with_no_patient_is_listed_under_its_id_unless_that_names_another_notes_patient(team):
    corpus = team.corpus([note("p1", "Well."), note("p2", "Somebody else's."), note("c", "Ill.", "p2")])
    table(team, TABLE)
    found = records_by_note(corpus)
    assert (found["p1"], found["p2"], found["c"].id) == (ORLA, None, "p2")
    assert coverage(team.project) == (2, 3)


def test_a_second_table_updates_what_it_gives_and_keeps_the_rest(team):
    table(team, TABLE)
    job = table(team, "patient,study_id,shift_days,sex\np1,S1,0,X\np2,,,F\np3,S3,-35,\n")
    assert job["result"] == {"added": 1, "updated": 1, "unchanged": 1}
    orla = patient_table(team.project).get(patient__external_id="p1").as_core()
    assert orla == PatientRecord("p1", ORLA.names, ORLA.record_numbers, ORLA.birth_date, {"sex": "X"}, "S1", 0)
    assert PatientRow.with_drafts.count() == 3
    assert "study id or date shift changed: 1" in table(team, "patient,shift_days\np1,5\n")["notices"][0]


def test_the_newest_rows_count_even_before_the_older_are_deleted(team, monkeypatch):
    monkeypatch.setattr(people, "remove_older_rows", lambda project: None)
    for name in ("Orla Vennick", "Orla Weller"):
        table(team, f"id,name\n1,{name}\n")
        table(team, f"id,name\n1,{name}\n", holds="staff")
    assert (PatientRow.objects.count(), StaffRow.objects.count()) == (2, 2)
    assert [row.names for row in patient_table(team.project)] == [["Orla Weller"]]
    assert [one.names for one in patient_records([Patient.objects.get().id]).values()] == [("Orla Weller",)]
    assert staff_records(team.project) == [StaffRecord("Orla Weller", "1")]


def test_a_bad_row_or_a_shared_study_id_changes_nothing(team, monkeypatch):
    monkeypatch.setattr(batches, "MOST_ITEMS", 1)
    table(team, "patient,study_id\np1,S1\np2,S2\n")
    before = all_that_is_stored()
    for content, reason in (
        ("patient,name,shift_days\np1,Orla,3\np7,Nia,4\np8,Tova,soon\n", "table.csv, line 4: "),
        ("patient,study_id\np7,S7\np8,S1\n", "its 2nd patient a study id that another one has"),
    ):
        assert reason in attempt(team, file("table.csv", content), holds="patients")["error"]
        assert all_that_is_stored() == before
    assert table(team, "patient,study_id\np1,S2\np2,S1\n")["result"]["updated"] == 2


def test_listed_patients_outlive_a_corpus_and_go_with_the_table(team):
    team.corpus([note("a", "Well.", "p1"), note("b", "Ill.", "p9")])
    table(team, TABLE)
    finished(delete_corpus(actor=team.manager, corpus=Corpus.objects.get()))
    assert sorted(Patient.objects.values_list("external_id", flat=True)) == ["p1", "p2"]
    team.corpus([note("a", "Well.", "p1")])
    client_for(team.manager).post(team.url("formats:remove-patients"))
    assert (Patient.objects.get().external_id, PatientRow.objects.count(), Note.objects.count()) == ("p1", 0, 1)


def test_a_roster_is_updated_by_id_or_else_by_name(team):
    table(team, "id,name,aliases,role\n1,Dana Brill,Dee Brill,nurse\n,Ines Pardo,,doctor\n2,Nia Tull,,\n", "staff")
    table(team, "id,name,ward\n1,Dana Okafor,north\n,INES PARDO,south\n", "staff")
    assert staff_records(team.project) == [
        StaffRecord("Nia Tull", "2"),
        StaffRecord("Dana Okafor", "1", {"role": "nurse", "ward": "north"}),
        StaffRecord("INES PARDO", None, {"role": "doctor", "ward": "south"}),
    ]
    assert StaffRow.with_drafts.count() == 3


def test_a_tables_columns_are_previewed_and_can_be_changed(team):
    preview = previewed(team, file("t.csv", "who,called,born\np1,Orla Vennick,03/04/1961\n"), holds="patients")
    assert "cannot tell which column has the patient id" in preview["error"]
    settings = {"columns": {"id": "who", "name": "called"}, "date_order": "dmy"}
    [patient] = api_for(team.manager).patch(team.url("api:upload", preview["id"]), settings).json()["patients"]
    assert (patient["id"], patient["names"], patient["birth_date"]) == ("p1", ["Orla Vennick"], "1961-04-03")
    assert "3 Apr 1961" in client_for(team.manager).get(team.url("formats:preview", preview["id"])).text
    assert not Patient.objects.exists()


def test_reading_either_table_is_audited_by_page_and_by_api(team):
    table(team, TABLE)
    table(team, "name\nDana Brill\n", "staff")
    approved(team, team.project, content="crosswalk")
    for client, space in ((client_for(team.officer), "formats"), (api_for(team.officer), "api")):
        assert "Orla Vennick" in client.get(team.url(f"{space}:patients")).text
        assert "Dana Brill" in client.get(team.url(f"{space}:staff")).text
    uids = [str(uid) for uid in Patient.objects.order_by("pk").values_list("uid", flat=True)]
    assert [entry.details for entry in AuditEntry.objects.filter(action="patients.list")] == [{"patients": uids}] * 2
    assert AuditEntry.objects.filter(action="staff.list").count() == 2


def test_the_preview_points_to_the_column_that_agrees_with_the_notes(team):
    team.corpus([note("e1", "Well."), note("x", "Ill.", "e2")])
    upload = previewed(team, file("t.csv", "id,visit,name\n1,e1,Orla\n2,e2,Ada\n"), holds="patients")
    assert (upload["sampled"], upload["known"], upload["better_id"]) == (2, 0, "visit")
    page = client_for(team.manager).post(team.url("formats:preview", upload["id"]), {"column-id": "=visit"})
    assert "Of the first 2 patients, 2 have notes here.</p>" in page.text
