"""Files that the tools themselves wrote."""

import pytest

from apps.formats.core.people import read_patients
from tests.public_data import public_data


@pytest.mark.parametrize(
    ("name", "format", "count", "spans", "last"),
    [
        ("brat/medkit_1_example.txt", "brat", 1, 8, ("E", "vitamin")),
        ("conll/example.conll", "conll", 2, 2, ("Nadim Ladki", "PER")),
        ("doccano/medkit_crlf.jsonl", "doccano", 1, 2, ("2022", "DATE")),
        ("doccano/new_entities_relations.jsonl", "doccano", 1, 4, ("Sergey Brin", "PERSON")),
        ("doccano/old_annotations.jsonl", "doccano", 3, 3, ("Obama", "1")),
        ("label-studio/named_entity_annotations_1.json", "label-studio", 1, 1, ("February 22", "Date")),
        ("mist/doc_extended_txt.json", "mat-json", 1, 16, ("http://ovhc.org/~xpnoillyfoop", "URL")),
        ("prodigy", "prodigy", 12, 2, ("Kenneth Cole", "FASHION_BRAND")),
        ("uima-cas/emoji.json", "uima-json", 1, 9, ("👻", "Annotation")),
        ("uima-cas/cas_with_smileys.xmi", "uima-xmi", 1, 5, ("TensorFlow", "OTH")),
    ],
)
def test_a_tools_export_gives_its_spans(inputs, name, format, count, spans, last):
    notes = inputs.read(public_data(f"formats/{name}"))
    quoted = [each for note in notes for each in inputs.quoted(note)]
    assert (inputs.report.format, len(notes), len(quoted), quoted[-1]) == (format, count, spans, last)


def test_an_inception_export_gives_only_its_own_layer(inputs):
    (note,) = inputs.read(public_data("formats/uima-cas/Baastrup.txt_phi.json"))
    assert (len(note.spans), inputs.quoted(note)[3]) == (24, ("Helge Klabauter", "NAME_DOCTOR"))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("conll/labeling.invalid.conll", "line 1: a line must be a token"),
        ("label-studio/chart-review_export_no_offsets.json", "no offsets"),
        ("label-studio/named_entity_config.xml", "has no TEXT"),
        ("doccano/new_import.jsonl", 'line 3: there is no "text"'),
    ],
)
def test_an_unusable_export_is_refused(inputs, name, cause):
    assert cause in inputs.refusal_of(public_data(f"formats/{name}"))


def test_meddocan_reads_the_same_from_brat_and_xml(inputs):
    from_brat = {note.id: note for note in inputs.read(public_data("meddocan"))}
    assert len(from_brat) == 750
    from_xml = inputs.read(public_data("formats/meddocan-xml"))
    assert (len(from_xml), from_xml) == (3, [from_brat[note.id] for note in from_xml])


def test_a_bulk_export_gives_notes_of_its_patients(inputs):
    notes, patients = inputs.read(public_data("synthea")), list(read_patients(public_data("synthea")))
    assert (len(notes), len(patients)) == (1215, 13)
    assert {note.patient for note in notes} == {patient.id for patient in patients}


def test_the_note_is_chosen_over_a_longer_dialogue(inputs):
    assert len(inputs.read(public_data("aci-bench"))) == 87
    assert inputs.report.chosen == {"text": "note", "id": "encounter_id"}
