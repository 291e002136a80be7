from apps.base.core.progress import unwatched
from apps.corpora.core.notes import Note
from apps.corpora.models import PatientRow, StaffRow
from apps.taggers import tagging
from apps.taggers.core import pool
from apps.taggers.models import Evaluation
from apps.taggers.services import start_evaluation
from tests.factories import finished, note, ward_notes


def tag(team, corpus, **policy):
    tagger = tagging.load_tagger(team.project, None, **policy)
    return [one for batch in tagging.tag_notes(tagger, corpus.notes.all(), progress=unwatched) for one in batch]


def found(patient):
    return [one.text[span.start : span.end] for one in patient.notes for span in one.spans]


def list_patient(team, external_id, name):
    patient = team.project.patients.get(external_id=external_id)
    PatientRow.objects.create(project=team.project, patient=patient, names=[name])


def test_known_names_are_tagged_in_their_own_patients_notes_and_staff_in_all(team):
    corpus = team.corpus([Note(patient, "left with zorvath, per Quillex.", patient) for patient in "pq"])
    list_patient(team, "p", "Ada Zorvath")
    StaffRow.objects.create(project=team.project, person="1", name="Tova Quillex")
    listed, unlisted = tag(team, corpus)
    assert (found(listed), listed.known.names) == (["zorvath", "Quillex"], ("Ada Zorvath",))
    assert (found(unlisted), unlisted.known) == (["Quillex"], None)


def test_an_evaluation_is_out_of_date_once_the_patient_table_changes(team):
    finished(start_evaluation(actor=team.manager, gold=team.corpus(ward_notes(1)).layers.get(), tagger=None))
    list_patient(team, "p0", "Orla Vennick")
    assert "patient table" in Evaluation.objects.get().warnings[0]


def test_the_rules_tag_ages_and_years_only_when_asked(team):
    corpus = team.corpus([note("n", "A 45-year-old man, diagnosed in 2019.")])
    assert found(tag(team, corpus)[0]) == []
    assert [text[:2] for text in found(tag(team, corpus, every_age=True, bare_years=True)[0])] == ["45", "20"]


def test_workers_give_what_one_process_gives(team, monkeypatch):
    corpus, used = team.corpus(ward_notes(130)), []
    list_patient(team, "p129", "Gout Weller")
    alone = tag(team, corpus)
    monkeypatch.setattr(tagging, "CHARACTERS_FOR_A_WORKER", 1)
    monkeypatch.setattr(tagging, "available_cores", lambda: 2)
    monkeypatch.setattr(tagging, "TaggerPool", lambda *given: used.append(given[1]) or pool.TaggerPool(*given))
    monkeypatch.setattr(pool, "_CHARACTERS_AT_ONCE", 1000)
    assert (tag(team, corpus), used) == (alone, [2])
