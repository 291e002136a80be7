import os
import re
import subprocess
import sys
from collections import Counter
from datetime import date
from itertools import pairwise

import pytest

from apps.corpora.core.schemes import DEFAULT_SCHEME
from apps.demo.core.corpus import demo_notes, demo_patients, demo_staff


@pytest.fixture(scope="module")
def notes():
    return demo_notes()


def test_there_are_300_distinct_notes_of_many_types_about_100_patients(notes):
    assert len({note.id for note in notes}) == len({note.text for note in notes}) == 300
    assert {note.patient for note in notes} == {patient.id for patient in demo_patients()}
    assert len(demo_patients()) == 100
    types = Counter(note.meta["note_type"] for note in notes)
    assert len(types) >= 8
    assert min(types.values()) >= 20


def test_the_corpus_is_the_same_in_another_process(notes):
    script = "from apps.demo.core.corpus import demo_notes; print(ascii(demo_notes()))"
    other = subprocess.check_output(
        [sys.executable, "-c", script], text=True, env={**os.environ, "PYTHONHASHSEED": "7"}
    )
    assert other.strip() == ascii(notes)


def test_spans_are_trimmed_ordered_and_in_the_hipaa_scheme(notes):
    for note in notes:
        assert all(left.end <= right.start for left, right in pairwise(note.spans))
        for span in note.spans:
            assert span.label in DEFAULT_SCHEME.kinds
            assert note.text[span.start : span.end] == note.text[span.start : span.end].strip() != ""


def test_no_template_notation_or_unlabelled_identifier_is_left(notes):
    numbers = {patient.id: patient.record_numbers[0] for patient in demo_patients()}
    for note in notes:
        outside = list(note.text)
        for span in note.spans:
            outside[span.start : span.end] = "_" * (span.end - span.start)
        rest = "".join(outside)
        assert not re.search(r"[{}\[\]|@]|\d{5}|\d+/\d+/\d+", rest)
        assert numbers[note.patient] not in rest


def test_each_patient_keeps_one_specialty_and_their_notes_are_in_order(notes):
    for earlier, later in pairwise(notes):
        if earlier.patient == later.patient:
            assert earlier.meta["specialty"] == later.meta["specialty"]
            assert date.fromisoformat(earlier.meta["date"]) <= date.fromisoformat(later.meta["date"])


def test_names_are_as_untidy_as_real_ones(notes):
    names = [
        (note.text[span.start : span.end], note.text[span.end : span.end + 1])
        for note in notes
        for span in note.spans
        if span.label in ("PATIENT", "DOCTOR", "NAME")
    ]
    assert sum(name.islower() for name, _ in names) > 30
    assert sum(name.isupper() and "," in name for name, _ in names) > 30
    assert sum(following.isalpha() for _, following in names) > 5


def test_the_roster_names_the_clinicians_in_the_notes(notes):
    roster = {member.name for member in demo_staff()}
    written = {note.text[s.start : s.end] for note in notes for s in note.spans if s.label == "DOCTOR"}
    assert len(roster & written) > 50
