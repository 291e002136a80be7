"""The scripted readers, against chance."""

import random
from statistics import fmean

import pytest

from apps.readers.core import cues
from apps.readers.core.keys import Instance, Keyed, with_entities
from apps.readers.core.scoring import Key
from apps.readers.core.scripts import heuristic_reader, random_reader, run_scripts, sights_of
from apps.readers.core.significance import ALPHA
from tests.factories import note

RUNS = 600


def names(leaked_sizes, other_sizes):
    """A note for each entity, with as many mentions as its size."""
    sizes = [(size, True) for size in leaked_sizes] + [(size, False) for size in other_sizes]
    return [
        Keyed(
            "",
            f"p{entity}",
            "Ana " * size,
            tuple(Instance(4 * at, 4 * at + 3, "date", leaked, entity=entity) for at in range(size)),
        )
        for entity, (size, leaked) in enumerate(sizes)
    ]


def scores_of(notes, *, whole, counts=None):
    key, sights = Key(dict(enumerate((one.instances for one in notes), 1)), ["date"]), sights_of(notes, ["date"])
    marks = (random_reader(sights, random.Random(run), counts, whole=whole) for run in range(RUNS))
    return [key.score(key.place(own).on)["date"] for own in marks]


CORPORA = {
    "alike": names([1, 2, 3, 6] * 3, [1, 2, 3, 6] * 15),
    "leaks recur": names([8] * 6, [1] * 120),
    "surrogates recur": names([1] * 25, [5] * 35),
}


@pytest.mark.parametrize("whole", [False, True], ids=["mentions", "entities"])
@pytest.mark.parametrize("corpus", CORPORA)
def test_a_random_reader_matches_chance_and_is_significant_no_more_than_the_level_allows(corpus, whole):
    scores = scores_of(CORPORA[corpus], whole=whole)
    precision = sum(one.found for one in scores) / sum(one.marks for one in scores)
    assert precision == pytest.approx(scores[0].chance, rel=0.1)
    assert fmean(one.is_significant(ALPHA) for one in scores) <= ALPHA


def test_chi_square_is_fooled_by_chance_where_whole_entities_are_marked():
    scores = scores_of(CORPORA["alike"], whole=True)
    assert fmean(bool(one.published_test and one.published_test[1] < ALPHA) for one in scores) > 2 * ALPHA


def test_in_stage_2_the_random_reader_marks_exactly_the_count_and_matches_chance():
    scores = scores_of(CORPORA["alike"], whole=True, counts={"date": 36})
    assert {one.marks for one in scores} == {36}
    assert fmean(one.precision for one in scores) == pytest.approx(scores[0].chance, rel=0.1)
    assert fmean(one.is_significant(ALPHA) for one in scores) <= ALPHA


def keyed(*texts):
    notes = [note("", text) for text in texts]
    return with_entities(
        [Keyed("", "p", one.text, tuple(Instance(s.start, s.end, s.label) for s in one.spans)) for one in notes]
    )


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        (
            "en",
            "[Dana Weller](patient_name), Ms [Weller](patient_name), Ms [Ruiz](patient_name)",
            {"Ruiz": cues.OTHER_NAME},
        ),
        ("en", "Dr. [Ruiz](clinician_name)MRN:12, Dr. [McKay](clinician_name)", {"Ruiz": cues.RUN_TOGETHER}),
        ("en", "Seen by [ruiz](clinician_name).", {"ruiz": cues.ODD_CAPITALS}),
        (
            "en",
            "Born [1/2/1950](date). In [3/4/2021](date), out [March 9, 2021](date), seen [11/5/2021](date).",
            {"11/5/2021": cues.OUT_OF_SEQUENCE},
        ),
        (
            "es",
            "Ingreso [3/4/2021](date), alta [9 de abril de 2021](date), control [11/5/2021](date), [3/11/2021](date).",
            {"3/11/2021": cues.OUT_OF_SEQUENCE},
        ),
        ("en", "[44](age), a [44-year-old](age), now [46](age), son [12](age)", {"46": cues.OTHER_AGE}),
        ("en", "[Christmas](date), [??](date), [forty](age)", {}),
    ],
)
def test_the_heuristic_reader_marks_odd_names_and_dates_out_of_sequence(language, text, expected):
    notes = keyed(text)
    marks = heuristic_reader(
        sights_of(notes, ["patient_name", "clinician_name", "date", "age"]), language, random.Random(0)
    )
    assert {notes[0].text[one.start : one.end]: one.reason for one in marks.get(1, [])} == expected


def test_no_script_sees_which_instances_leaked():
    one, other = names([2] * 5, [2] * 15), names([], [2] * 20)
    assert run_scripts(one, {"date": 10}, "en", 3) == run_scripts(other, {"date": 10}, "en", 3)
