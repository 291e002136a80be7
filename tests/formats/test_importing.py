import json
from dataclasses import replace

import pytest

from apps.audit.models import Entry as AuditEntry
from apps.corpora.core.notes import Span
from apps.corpora.models import Corpus, Layer, Note
from apps.corpora.reading import read_corpus
from apps.corpora.summaries import summarise_layer
from apps.formats.choices import Choices
from apps.formats.importing import batches, matching, notes, turns
from apps.formats.importing.labels import LabelMapper
from apps.formats.models import Turn, Upload
from apps.formats.services import import_file
from apps.jobs.models import Job
from apps.jobs.services import cancel_job
from apps.projects.steps import steps_for
from tests.factories import Team, finished, note, ward_notes
from tests.formats.files import all_that_is_stored, attempt, file, imported, jsonl, uploaded_files, zipped
from tests.public_data import public_data


@pytest.fixture(autouse=True)
def short_batches(monkeypatch):
    monkeypatch.setattr(batches, "MOST_ITEMS", 7)


def stored(job):
    corpus, layer = job["result"]["corpus"], job["result"]["layer"]
    return list(read_corpus(Corpus.objects.get(id=corpus), layer and Layer.objects.get(id=layer)))


def without_spans(given):
    return [replace(one, spans=None) for one in given]


def test_notes_are_stored_exactly_and_the_files_are_removed(team):
    given = [*ward_notes(20), note("odd", " \n🙂 Pt [Ana\r\nRuiz](PATIENT)  left"), note("none", "Well.")]
    given.append(replace(note("unseen", "Nobody looked."), spans=None))
    job = imported(team, jsonl(given))
    assert stored(job) == given
    corpus, layer = Corpus.objects.get(), Layer.objects.get()
    assert (corpus.name, corpus.note_count, corpus.notes_without_patient) == ("notes", 23, 3)
    assert (layer.note_count, layer.span_count) == (22, 81)
    assert AuditEntry.objects.get(action="notes.import").details["notes_added"] == 23
    assert (uploaded_files(), Upload.objects.count()) == ([], 0)


def test_the_first_step_is_done_once_notes_are_imported(team):
    def step():
        return next(one for one in steps_for(team.access(team.manager)) if one.title == "Import notes")

    assert (step().done, step().url) == (False, team.url("formats:upload"))
    imported(team, jsonl(ward_notes(2)))
    assert (step().done, step().detail) == (True, "2 notes in 1 corpus.")


def test_a_fault_on_the_last_line_stores_nothing_not_even_patients_or_labels(team):
    imported(team, jsonl(ward_notes(3)))
    before = all_that_is_stored()
    good = jsonl([*ward_notes(3), note("bed", "In [B4](BED).", "q"), *ward_notes(70, start=3)]).read()
    for target in ("new", before["Corpus"][0]["id"]):
        job = attempt(team, file("notes.jsonl", good + b'{"text": "Zebedee'), corpus=target)
        assert job["state"] == "failed"
        assert job["error"].startswith("notes.jsonl, line 75: ")
        assert "Zebedee" not in json.dumps(list(Job.objects.values()), default=str)
        assert (all_that_is_stored(), uploaded_files()) == (before, [])


def test_a_cancelled_import_stores_nothing_and_shows_no_draft_meanwhile(team, monkeypatch):
    before, store, seen = all_that_is_stored(), notes.store_notes, []

    def store_then_cancel(job, *arguments):
        rows = store(job, *arguments)
        seen.append((Note.with_drafts.count(), Note.objects.count(), Corpus.objects.count()))
        if len(seen) == 2:
            cancel_job(actor=team.manager, job=job)
        return rows

    monkeypatch.setattr(notes, "store_notes", store_then_cancel)
    assert attempt(team, jsonl([note("bed", "In [B4](BED)."), *ward_notes(30)]))["state"] == "cancelled"
    assert seen == [(7, 0, 0), (14, 0, 0)]
    assert (all_that_is_stored(), uploaded_files()) == (before, [])


@pytest.mark.parametrize("ids", [True, False])
def test_the_same_file_again_changes_nothing_whatever_it_is_called(team, ids):
    first = imported(team, jsonl(ward_notes(20), ids=ids))
    before = all_that_is_stored()
    again = imported(team, jsonl(ward_notes(20)[::-1], name="copy of notes.jsonl", ids=ids))
    assert all_that_is_stored() == before
    assert [again["result"][name] for name in ("corpus", "layer")] == [first["result"][n] for n in ("corpus", "layer")]
    assert again["summary"].startswith("No notes were added")


def test_a_twin_is_made_only_when_asked_for_and_is_reported(team):
    imported(team, jsonl(ward_notes(3)))
    job = imported(team, jsonl(ward_notes(3)), corpus="new")
    assert list(Corpus.objects.values_list("name", flat=True)) == ["notes", "notes (2)"]
    assert "New notes with the same text as a note in notes: 3." in job["notices"]


def test_another_projects_notes_are_neither_matched_nor_mentioned(team):
    other = imported(Team("other-"), jsonl(ward_notes(3)))
    job = imported(team, jsonl(ward_notes(3)))
    assert job["result"]["corpus"] != other["result"]["corpus"]
    assert job["notices"] == []


def test_a_file_that_has_grown_adds_only_its_new_notes(team):
    imported(team, jsonl(without_spans(ward_notes(5))))
    fingerprint = Corpus.objects.get().fingerprint
    job = imported(team, jsonl(without_spans(ward_notes(30))))
    assert (job["result"]["notes_added"], job["result"]["notes_known"]) == (25, 5)
    assert stored(job) == without_spans(ward_notes(30))
    assert (Corpus.objects.get().note_count, Corpus.objects.get().fingerprint == fingerprint) == (30, False)


def test_other_notes_with_the_same_ids_or_one_shared_note_make_their_own_corpus(team):
    imported(team, jsonl(ward_notes(6)))
    job = imported(team, jsonl(replace(one, text=one.text + " Again.") for one in ward_notes(6)))
    assert job["notices"] == ["notes uses these notes' ids for other texts, so they make a corpus of their own."]
    imported(team, jsonl(ward_notes(6, start=5)))
    assert [corpus.note_count for corpus in Corpus.objects.all()] == [6, 6, 6]


def test_other_spans_over_the_same_notes_are_a_new_layer_but_a_part_of_a_layer_is_not(team):
    given = ward_notes(20)
    first = imported(team, jsonl(given))
    assert imported(team, jsonl(given[4:9]))["result"]["layer"] == first["result"]["layer"]
    given[-1] = replace(given[-1], spans=given[-1].spans[:1])
    second = imported(team, jsonl(given))
    assert (stored(first), stored(second)) == (ward_notes(20), given)
    assert ([layer.name for layer in Layer.objects.all()], Note.objects.count()) == (["Imported", "Imported (2)"], 20)


def test_spans_can_join_an_imported_layer_but_never_overwrite_it(team):
    layer = imported(team, jsonl(ward_notes(4)))["result"]["layer"]
    assert stored(imported(team, jsonl(ward_notes(10)), layer=layer)) == ward_notes(10)
    assert (Layer.objects.get().note_count, Layer.objects.get().span_count) == (10, 40)
    before = all_that_is_stored()
    job = attempt(team, jsonl([replace(ward_notes(1)[0], spans=()), *ward_notes(2, start=10)]), layer=layer)
    assert "has other spans for 1 note: “n0”" in job["error"]
    assert all_that_is_stored() == before


def test_the_same_id_with_another_text_is_a_conflict_that_names_the_ids(team):
    imported(team, jsonl(ward_notes(20)))
    before, given = all_that_is_stored(), ward_notes(25)
    for index in (2, 17):
        given[index] = replace(given[index], text=given[index].text + " Zebedee")
    error = attempt(team, jsonl(given))["error"]
    assert "different text for 2 note ids: “n2”, “n17”" in error
    assert "Zebedee" not in error
    assert all_that_is_stored() == before


@pytest.mark.parametrize(("first_has_ids", "second_has_ids"), [(True, False), (False, True)])
def test_notes_with_no_ids_of_their_own_are_recognised_by_their_text(team, first_has_ids, second_has_ids):
    given = [*ward_notes(10), *(note(f"same{n}", "[Tull](DOCTOR): no show.") for n in range(9))]
    imported(team, jsonl(without_spans(given), ids=first_has_ids))
    job = imported(team, jsonl([*given, note("more", "[Tull](DOCTOR): no show.")], ids=second_has_ids))
    assert (job["result"]["notes_added"], Corpus.objects.get().note_count) == (1, 20)
    assert [(one.text, one.spans) for one in stored(job)[:19]] == [(one.text, one.spans) for one in given]


def test_a_tools_export_with_its_own_numbering_adds_a_layer(team):
    imported(team, jsonl(without_spans(ward_notes(10))))
    job = imported(team, jsonl(replace(one, id=str(n), patient=None) for n, one in enumerate(ward_notes(10)[::-1])))
    assert stored(job) == ward_notes(10)
    assert "Notes recognised by their text, which keep their stored ids: 10." in job["notices"]


def test_the_same_words_on_another_day_or_for_another_patient_are_another_note(team):
    corpus = imported(team, file("a.csv", "id,patient,text\n1,p1,No show.\n"))["result"]["corpus"]
    imported(team, file("b.csv", "id,patient,text\n2,p1,No show.\n"), corpus=corpus)
    imported(team, file("c.csv", "patient,text\np2,No show.\n"), corpus=corpus)
    assert Corpus.objects.get().note_count == 3


def test_a_stored_note_keeps_its_patient_and_the_job_says_so(team):
    imported(team, file("a.csv", "id,patient,text\n1,p1,No show.\n"))
    job = imported(team, file("a.csv", "id,patient,text\n1,p2,No show.\n"))
    assert Note.objects.get().patient_ref == "p1"
    assert any("the file gives another for “1”" in notice for notice in job["notices"])


def test_duplicate_texts_missing_patients_and_repeated_spans_are_reported(team):
    twice = replace(note("c", "Lee", "p"), spans=(Span(0, 3, "DOCTOR"),) * 2)
    job = imported(team, jsonl([note("a", "No show."), note("b", "No show."), twice]))
    assert (job["result"]["duplicate_texts"], job["result"]["notes_without_patient"]) == (1, 2)
    assert all(words in " ".join(job["notices"]) for words in ("same text", "no patient", "Repeated spans"))


def test_labels_go_by_name_then_by_kind_and_else_join_the_scheme(team):
    marked = "[Ana](patient) [3 May](FECHAS) [77](ID_ASEGURAMIENTO) [B4](Bed) [B5](BED) [gout](PROBLEM) [Lee](X)"
    job = imported(team, jsonl([note("a", marked)]), label_map={"PROBLEM": None, "x": "doctor"})
    assert [span.label for span in stored(job)[0].spans] == ["PATIENT", "DATE", "ID", "Bed", "Bed", "DOCTOR"]
    assert (team.project.labels.last().name, team.project.labels.last().kind) == ("Bed", "other")
    assert all(words in " ".join(job["notices"]) for words in ("FECHAS → DATE", "Bed (1 span)", "PROBLEM (1 span)"))


def test_several_files_keep_their_pairs_and_two_of_one_name_both_arrive(team):
    pair = [file("a.txt", "Seen by Lee."), file("a.ann", "T1\tDOCTOR 8 11\tLee\n")]
    assert stored(imported(team, pair)) == [note("a", "Seen by [Lee](DOCTOR).")]
    job = imported(team, [file("n.txt", "First note."), file("n.txt", "Second note.")])
    assert sorted(one.text for one in stored(job)) == ["First note.", "Second note."]


def test_patients_can_come_from_the_folders_of_a_zip(team):
    job = imported(team, zipped("w.zip", {"p1/a.txt": "One.", "p2/b.txt": "Two."}), patient_from="folder")
    assert [(one.id, one.patient) for one in stored(job)] == [("a", "p1"), ("b", "p2")]


def test_an_import_waits_for_its_turn_and_clears_what_a_failed_one_left(team, monkeypatch):
    corpus = Corpus.objects.get(id=imported(team, jsonl(ward_notes(2)))["result"]["corpus"])
    rival = team.project.jobs.create(created_by=team.manager, kind="import", state="running", attempt=1)
    Turn.objects.update(job=rival, attempt=1)
    notes.store_notes(rival, corpus, [note("n2", "The rival's draft.")])
    waits = []

    def wait(_):
        waits.append(Note.with_drafts.count())
        if len(waits) == 2:
            Job.objects.filter(id=rival.id).update(state="failed")

    monkeypatch.setattr(turns.time, "sleep", wait)
    assert stored(imported(team, jsonl(ward_notes(4)))) == ward_notes(4)
    assert waits == [3, 3]


def test_meddocan_is_imported_whole_from_a_folder_on_disk(site, monkeypatch):
    monkeypatch.setattr(batches, "MOST_ITEMS", 500)
    team, folder = Team(language="es", scheme="meddocan"), public_data("meddocan/dev")
    labels = team.project.labels.count()
    job = finished(import_file(actor=team.manager, project=team.project, path=folder, choices=Choices(name="Dev")))
    found = stored({"result": job.result})
    assert (len(found), team.project.labels.count()) == (250, labels)
    for one in found:
        lines = filter(None, (folder / f"{one.id}.ann").read_text(encoding="utf-8-sig").split("\n"))
        quoted = {(line.split("\t")[1].split()[0], line.split("\t")[2]) for line in lines}
        assert {(span.label, one.text[span.start : span.end]) for span in one.spans} == quoted


def test_a_stock_phrase_is_looked_up_once_however_many_notes_consist_of_it(team, monkeypatch):
    given = [note(f"n{n}", "No show.", f"p{n}") for n in range(120)]
    corpus = imported(team, jsonl(given[:60]))["result"]["corpus"]
    look_up, asked = matching.with_the_same_text, []
    monkeypatch.setattr(matching, "with_the_same_text", lambda digests: asked.append(set(digests)) or look_up(digests))
    job = imported(team, jsonl(given[30:], ids=False), corpus=corpus)
    assert (job["result"]["notes_known"], job["result"]["notes_added"]) == (30, 60)
    assert "New notes with the same text as a note in notes: 60." in job["notices"]
    assert sum(map(len, asked)) == 3  # To choose the corpus, to match, and to report.


def test_a_layers_counts_and_fingerprint_are_those_of_its_entries_in_whatever_order_they_came(team):
    imported(team, jsonl(ward_notes(20)))
    imported(team, jsonl(replace(one, spans=one.spans[1:]) for one in ward_notes(20)[::-1]))
    for layer, spans in zip(Layer.objects.all(), (80, 60), strict=True):
        kept = (layer.note_count, layer.label_counts, layer.fingerprint)
        summarise_layer(layer, None)
        assert ((layer.note_count, layer.label_counts, layer.fingerprint), layer.span_count) == (kept, spans)


@pytest.mark.parametrize(
    ("label", "to"),
    [("LOCATION_CITY", "CITY"), ("name/doctor", "DOCTOR"), ("Patient name", "PATIENT"), ("DRUG_NAME", None)],
)
def test_a_labels_kind_is_found_however_its_words_are_joined(team, label, to):
    destination = LabelMapper(team.project, {}).destination(label)
    assert (destination.to, destination.how) == ((to, "same_kind") if to else (label, "added"))
