from dataclasses import replace
from datetime import date

import pytest

from apps.comparison.core.groups import measure
from apps.comparison.core.register import Register
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.people import PatientRecord
from apps.corpora.core.schemes import DEFAULT_SCHEME
from tests.comparison.core.notes import compared, make_notes

ANA = PatientRecord(
    "p1",
    ("Ana María Quillford",),
    ("MRN-0048213",),
    date(1961, 3, 5),
    {"Phone": "+1 617-555-0142", "icd10": "B20.1;E11"},
)
TEXT = "Zed Brown was diagnosed with HIV in 2019 by Dr. Lee Vantongeren."
GOLD = Note("gold", TEXT, "p2", (Span(0, 9, "PATIENT"), Span(48, 63, "DOCTOR")))


def measured(*texts, meta=None, **fields):
    synthetic = [
        *make_notes("synthetic", 30),
        *(Note(f"s{at}", text, meta=meta or {}) for at, text in enumerate(texts)),
    ]
    return measure(
        "identifiers", compared(synthetic, [*make_notes("real"), GOLD], **{"patients": {"p1": ANA}, **fields})
    )


def counts(result):
    return [round(figure.value * 31) for figure in result.figures]


@pytest.mark.parametrize(
    "written",
    [
        *("ANA MARIA QUILLFORD", "Quillford, Ana", "Ana\nQuillford", "Quillford", "48213", "0048213", "mrn 0048213"),
        *("617) 555 0142", "6175550142", "03/05/1961", "5/3/1961", "1961-03-05", "March 5, 1961", "zed brown"),
    ],
)
def test_an_identifier_is_found_as_it_may_be_written(written):
    text = f"Seen, age 61, for {written}. Well."
    found = Register([GOLD], [ANA], DEFAULT_SCHEME, "en").sightings(text)
    assert [text[each.start : each.end] for each in found] == [written]


@pytest.mark.parametrize("text", ["Brown stool", "Ana is well", "482130", "148213", "born in 1961", "Quillfordshire"])
def test_what_comes_by_chance_is_not_found(text):
    assert not list(Register([GOLD], [ANA], DEFAULT_SCHEME, "en").sightings(text))


def test_clean_notes_give_zero_and_no_flag():
    result = measured("Somebody has HIV.")
    assert counts(result) == [0, 0, 0]
    assert not result.flagged


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Zed Brown has a cough.", [1, 1, 0]),
        ("Zed Brown has HIV.", [1, 1, 1]),
        ("Ana Quillford has HIV.", [1, 1, 0]),
        ("Quillford: B20.1", [1, 0, 1]),
        ("Signed, Vantongeren.", [1, 0, 0]),
    ],
)
def test_an_identifier_counts_as_linked_only_beside_its_own_patients_diagnosis(text, expected):
    result = measured(text)
    assert counts(result) == expected
    assert result.flagged


def test_the_label_counts_as_a_diagnosis():
    patients = {"real-p0": PatientRecord("real-p0", ("Ana Quillford",))}
    assert counts(measured("Ana Quillford", meta={"ward": "Heart"}, patients=patients)) == [1, 1, 1]
    assert counts(measured("Ana Quillford", meta={"ward": "Bone"}, patients=patients)) == [1, 1, 0]


def test_the_identifier_and_its_source_are_in_the_confidential_part_alone():
    result = measured("So Zed Brown has HIV.")
    assert result.quoting_tables[0].rows == (("Zed Brown", "Patient name", 1, 1, "hiv"),)
    assert result.pairs[0].real.excerpt(TEXT)[1] == "Zed Brown"
    assert not any(word in str(result.as_dict()).lower() for word in ("zed", "hiv"))


def test_a_held_out_patients_own_name_is_no_coincidence():
    first, *rest = make_notes("holdout")
    holdout = [replace(first, text=f"Ana Quillford. {first.text}"), *rest]
    assert measured(holdout=holdout).figure("identifiers").ceiling == 1 / 80
    assert (
        measured(holdout=holdout, patients={first.patient: replace(ANA, id=first.patient)})
        .figure("identifiers")
        .ceiling
        == 0
    )


def test_with_nothing_to_seek_there_is_a_reason_and_no_zero():
    assert "no real identifiers are known" in measure("identifiers", compared()).reason


def is_direct(label, patient="p2", records=(), name="Zed Brown"):
    note = Note("gold", f"{name} came.", patient, (Span(0, len(name), label),))
    found = Register([note], records, DEFAULT_SCHEME, "en").sightings(f"So {name} went.")
    return [one.identifier.is_direct for one in found] == [True]


def test_a_patients_full_name_is_direct_whatever_the_gold_calls_it_and_however_short():
    assert not is_direct("DOCTOR")
    assert is_direct("DOCTOR", records=[PatientRecord("p2", ("Zed Brown",))])
    assert is_direct("PERSON")
    assert is_direct("PATIENT", name="Li Wu")


def test_a_note_with_no_patient_is_no_second_holder_of_what_the_table_gives_to_one():
    zed = PatientRecord("p7", ("Zed Brown",))
    assert is_direct("PATIENT", None, [zed])
    assert not is_direct("PATIENT", "p2", [zed])
    assert not is_direct("PATIENT", None, [zed, replace(zed, id="gold")])
    real = [replace(note, patient=None) for note in (*make_notes("real"), GOLD)]
    assert "counts as several patients'" in measure("identifiers", compared(real=real)).notices[-1]


def test_a_zero_says_how_few_patients_identifiers_were_sought():
    assert all("known for only 1 of the 81 training patients" in one.sentence for one in measured().figures)
    real = [*(replace(note, spans=()) for note in make_notes("real")), GOLD]
    assert "known for only" not in measure("identifiers", compared(real=real)).figures[0].sentence
