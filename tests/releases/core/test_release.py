import json
import pickle
import traceback
from dataclasses import replace
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.base.core.errors import InputError
from apps.corpora.core.kinds import Kind
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.people import PatientRecord
from apps.releases.core.release import NoteFailedError, Replacement
from apps.surrogates.core.policies import PRESETS
from apps.surrogates.core.replacers.names import Names
from tests.surrogates.marking import KEYS, marked, release, released, replacing

WORDS = (
    "Ana Ruiz de la van Dr. MD O'Brien Mª 3 12 03 93 2021 02114 617-555-0142 3/4/21 March mayo th Street C/ Apt "
    "Hospital St. Boston MA Madrid in @ gmail.com http:// años ninety son 🙂 é e\u0301 ß İ ² ٣ 王 's < >"
)
PIECES = st.sampled_from([*WORDS.split(), *" ,.-/:()\n'", " ", " ", ", ", "\r\n"]) | st.characters()


@st.composite
def notes(draw, id="n1"):
    pieces = draw(st.lists(PIECES, min_size=1, max_size=25))
    text = "".join(pieces)
    spans = []
    for _ in range(draw(st.integers(0, 4))):
        start = draw(st.integers(0, len(text) - 1))
        spans.append(Span(start, draw(st.integers(start + 1, len(text))), draw(st.sampled_from([*Kind, "UNKNOWN"]))))
    return Note(id, text, "p1", tuple(spans))


@settings(max_examples=400)
@given(notes(), st.sampled_from(["en", "es"]), st.sampled_from(["hips", "hips", *PRESETS]))
def test_only_the_spans_change_and_the_answer_key_says_where(note, language, policy):
    (result,) = release([note], language=language, policy=PRESETS[policy])
    old = new = 0
    for each in result.replacements:
        assert old <= each.start < each.end
        assert note.text[old : each.start] == result.note.text[new : each.released_start]
        old, new = each.end, each.released_end
        assert each.kept == (note.text[each.start : old] == result.note.text[each.released_start : new])
    assert note.text[old:] == result.note.text[new:]
    assert all(any(r.start <= span.start and span.end <= r.end for r in result.replacements) for span in note.spans)


@given(notes("a"), notes("b"), notes("c"))
def test_the_order_of_the_notes_changes_nothing(a, b, c):
    assert release([a, b, c]) == release([c, b, a])[::-1]


def test_later_notes_leave_earlier_surrogates_as_they_were():
    first = marked("[PATIENT:A. Ruiz] of [CITY:Athol], [MRN:4471920], [PHONE:978-555-0142], seen [DATE:03/04/2021]")
    later = marked("[PATIENT:Ana Ruiz] of [CITY:Athol], MA [ZIP:01331] saw [DOCTOR:Tova Brill] [DATE:5/6/21]", id="n0")
    known = PatientRecord("p1", attributes={"ZIP": "01331"})  # There is an Athol in Idaho too.
    for key in KEYS:
        (alone,), (again, new) = release([first], key, known=known), release([first, later], key, known=known)
        assert again.note == alone.note
        assert replacing(new)[0][0] == replacing(alone)[0][0]


def test_a_released_note_has_new_ids_no_spans_and_no_metadata():
    one, other = release([marked("[PATIENT:Ana]", ward="4B", shift_days=7), marked("Well.", id="n2")])
    assert (one.source_id, one.note.spans, one.note.meta) == ("n1", None, {})
    assert len({one.note.id, other.note.id, one.note.patient, "n1", "n2", "p1"}) == 6
    assert one.note.patient == other.note.patient != release([marked("Well.")], KEYS[1])[0].note.patient


def test_the_patient_table_sets_the_study_id_and_the_shift():
    result = released("[DATE:2021-07-09]", known=PatientRecord("p1", study_id="S7", shift_days=-2))
    assert (result.note.patient, result.note.text) == ("S7", "2021-07-07")


def test_the_answer_keys_line_survives_json():
    result = released("Dr. [DOCTOR:Lee], [AGE:40], [DATE:99/99]")
    line = json.loads(json.dumps(result.answer_key_line()))
    assert (line["id"], line["released_id"]) == ("n1", result.note.id)
    assert tuple(map(Replacement.from_dict, line["replacements"])) == result.replacements
    assert "Lee" not in json.dumps(line).title()


def test_a_kept_label_does_not_shield_a_span_that_overlaps_it():
    note = Note("n1", "aged 45 quill", spans=(Span(0, 13, "AGE"), Span(8, 13, "PATIENT")))
    (result,) = release([note])
    assert [(each.start, each.end, each.label) for each in result.replacements] == [(0, 13, "PATIENT")]
    assert "quill" not in result.note.text


@pytest.mark.parametrize("spans", [None, (Span(2, 9, "DATE"),), (Span(-1, 2, "DATE"),)])
def test_an_unseen_note_or_a_bad_span_stops_the_release(spans):
    with pytest.raises(NoteFailedError, match="note n2 cannot be released"):
        release([marked("Well."), Note("n2", "Ana", "p1", spans)])


def test_a_failing_replacer_stops_the_release_without_quoting_the_note(monkeypatch):
    monkeypatch.setattr(Names, "surrogate", lambda self, mention: {}[mention.text])
    note = marked("[PATIENT:Quillford]")
    with pytest.raises(NoteFailedError) as raised:
        release([note])
    assert "Quillford" not in "".join(traceback.format_exception(raised.value))
    assert pickle.loads(pickle.dumps(raised.value)).note_id == "n1"


@pytest.mark.parametrize("shift", [30, "30", 30.0, " +30 "])
def test_a_shift_may_come_from_a_table_as_text_or_a_float(shift):
    assert released("[DATE:2021-07-09]", shift=shift).note.text == "2021-08-08"


@pytest.mark.parametrize("shift", ["soon", 1.5, True, [7], 10**7])
def test_a_shift_that_is_no_number_of_days_is_refused(shift):
    with pytest.raises(InputError, match="note n1: shift_days must be a whole number"):
        released("Well.", shift=shift)


def test_a_patient_cannot_have_two_shifts():
    with pytest.raises(InputError, match="note n2: shift_days differs"):
        release([marked("a", shift_days=7), marked("b", id="n2", shift_days=14)])


@pytest.mark.parametrize(
    ("field", "value", "expected"),
    [
        ("specialty", "Urology", "Urology"),
        ("ward", "2019", "2019"),
        ("stage", "3/4", "3/4"),
        ("date", "2021-07-09", "2021-08-08"),
        ("seen", "2021-07-09T08:15:00+02:00", "2021-08-08T08:15:00+02:00"),
        ("seen", date(2021, 7, 9), "2021-08-08"),
        ("title", "Visit of July 9, 2021 (ward 2019)", "Visit of August 8, 2021 (ward 2019)"),
        ("chartdate", 20210709, 20210808),
        ("admit_month", 7, 8),
        ("visits", [{"on": "07/09/2021", "shift_days": 30}], [{"on": "08/08/2021"}]),
        ("birthDate", "1925-01-02", "1931-02-01"),
        ("age", 93, "90+"),
        ("age", 45, 45),
        ("age_days", 95, 95),
        ("date", None, None),
    ],
)
def test_metadata_leaves_only_when_asked_for_and_with_its_dates_shifted(field, value, expected):
    note = replace(marked("[DATE:03/04/2021]"), meta={field: value, "shift_days": 30, "name": "Ana"})
    assert release([note], keep_meta=[field, "shift_days", "absent"])[0].note.meta == {field: expected}


def test_safe_harbor_leaves_only_the_year_of_a_date_in_metadata():
    note = marked("Well.", date="2021-07-09")
    assert release([note], keep_meta=["date"], policy=PRESETS["safe-harbor"])[0].note.meta == {"date": "2021"}
