import os
import sys
from functools import partial

import pytest

from apps.base.core.errors import ClinSynthError, InputError
from apps.base.core.loading import slow_list
from apps.corpora.core.notes import Note
from apps.taggers.core.patients import map_patients

NOTES = [Note(f"n{n}", "x" * 20_000, None if n % 10 == 9 else f"p{n % 7}") for n in range(60)]


def companions(notes):
    return [(note.id, [other.id for other in notes], os.getpid()) for note in notes]


@pytest.mark.parametrize("workers", [1, 3])
def test_each_patient_is_seen_whole_and_results_keep_the_inputs_order(workers):
    results = list(map_patients(companions, iter(NOTES), workers=workers))
    expected = [(note.id, [other.id for other in NOTES if other.patient_key == note.patient_key]) for note in NOTES]
    assert [result[:2] for result in results] == expected
    assert ({result[2] for result in results} == {os.getpid()}) == (workers == 1)


def test_results_can_come_in_another_order():
    results = map_patients(companions, NOTES, workers=1, sort_key=lambda result: result[0])
    assert [result[0] for result in results] == sorted(note.id for note in NOTES)


def refuse_the_last(notes):
    if notes[0].patient == "p6":
        raise InputError("is refused", "notes.jsonl", 7)
    return notes


def die_on_the_last(notes):
    if notes[0].patient == "p6":
        os._exit(9)
    return notes


@pytest.mark.parametrize(
    ("function", "message"), [(refuse_the_last, "line 7: is refused"), (die_on_the_last, "killed")]
)
def test_a_workers_failure_reaches_the_caller_as_a_message(function, message):
    with pytest.raises(ClinSynthError, match=message):
        list(map_patients(function, NOTES, workers=2))


@slow_list
def reader_of(name):
    if name == "missing":
        raise InputError("cannot be read", "names.txt")
    return os.getpid()


def readers(notes):
    return [reader_of("names")] * len(notes)


@pytest.mark.skipif(sys.platform != "linux", reason="only forked workers share lists")
def test_a_slow_list_is_read_once_by_another_process_and_shared():
    found = set(map_patients(readers, NOTES, workers=2, lists=[partial(reader_of, "names")]))
    assert found == {reader_of("names")} != {os.getpid()}


@pytest.mark.skipif(sys.platform != "linux", reason="only forked workers share lists")
def test_a_list_that_cannot_be_read_stops_the_work():
    with pytest.raises(InputError, match="cannot be read"):
        list(map_patients(companions, NOTES, workers=2, lists=[partial(reader_of, "missing")]))
