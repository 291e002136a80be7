import json
import pickle
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.base.core.errors import InputError
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.schemes import DEFAULT_SCHEME
from apps.taggers.core import store
from apps.taggers.core.budget import Cover, CurvePoint, LeakCurve
from apps.taggers.core.defence import training
from apps.taggers.core.defence.signs import Signs, words_of
from apps.taggers.core.defence.weighing import Rate, Weighing, learn_weighing, with_second_opinion
from apps.taggers.core.engines import train, undefended
from apps.taggers.core.findings import Findings, widen
from apps.taggers.core.pipeline import tag_patient
from tests.taggers.core.samples import invented_notes, marked, markup_of

NOTHING = Findings(())
WEIGHING = Weighing(Signs.built_in("en"), {"occupation": Rate(0.3, "PROFESSION")}, frozenset({"the", "and"}))


def doubted(text, **scores):
    doubts = (Span(w.start, w.end, "PATIENT", scores[w.key]) for w in words_of(text) if w.key in scores)
    return Findings((), tuple(doubts))


def tagged(text, findings, threshold):
    return markup_of(Note("n", text, spans=tuple(widen(text, findings, threshold))))


def test_a_sign_counts_only_as_far_as_the_gold_bears_it_out():
    gold = [marked("A [welder|JOB], married."), marked("Two [miners|JOB] and a pilot, both married.")]

    weighing = learn_weighing([(note, NOTHING) for note in gold], "en")

    assert weighing.rates == {"occupation": Rate(0.49, "JOB")}
    text = "A married plumber."
    assert tagged(text, weighing.apply(text, NOTHING, DEFAULT_SCHEME), 0.1) == "A married [plumber|JOB]."


def test_spanish_signs_are_inflected_and_follow_cues_to_the_end_of_the_phrase():
    words = words_of("Viuda, japonesa y PROFESORA de canto. Trabajaba en una mina, fuma 20.")

    found = [(words[at].key, sign) for at, sign in Signs.built_in("es").among(words)]

    assert found == [
        *[("viuda", "description"), ("japonesa", "description"), ("profesora", "occupation")],
        *[("de", "after-occupation"), ("canto", "after-occupation"), ("una", "after-cue"), ("mina", "after-cue")],
    ]


def test_over_scrubbing_goes_to_words_that_make_decoys_and_spares_numbers():
    text = "the; evening; Glasgow; 400"
    findings = doubted(text, the=0.01, evening=0.01, glasgow=0.01, **{"400": 0.01})

    weighed = WEIGHING.apply(text, findings, DEFAULT_SCHEME)

    ranked = sorted(weighed.doubts, key=lambda doubt: -doubt.score)
    assert [text[doubt.start : doubt.end] for doubt in ranked] == ["evening", "Glasgow", "400", "the"]


def test_short_words_between_two_doubts_are_tagged_with_them():
    text = "Bausch and Lomb"

    weighed = WEIGHING.apply(text, doubted(text, bausch=0.3, lomb=0.2), DEFAULT_SCHEME)

    assert tagged(text, weighed, 0.2) == "[Bausch and Lomb|PATIENT]"
    assert tagged(text, weighed, 0.3) == "[Bausch|PATIENT] and Lomb"


_WORDS = ["welder", "of", "the", "Ana", "40", "works", "as", "and", "RuizMRN", "é"]


@given(
    st.lists(st.tuples(st.sampled_from(_WORDS), st.sampled_from([" ", ", ", ""]), st.integers(0, 3), st.integers(0, 3)))
)
def test_a_defence_keeps_the_spans_and_its_doubts_overlap_nothing(parts):
    text = "".join(word + gap for word, gap, *_ in parts)

    def reading(which):
        states = [
            (Span(w.start, w.end, "PATIENT", 0.1), part[which]) for w, part in zip(words_of(text), parts, strict=False)
        ]
        return Findings(*(tuple(span for span, state in states if state == wanted) for wanted in (1, 2)))

    first = reading(2)
    defended = WEIGHING.apply(text, with_second_opinion(text, first, reading(3)), DEFAULT_SCHEME)

    assert defended.spans == first.spans
    assert all(a.end <= b.start for a, b in pairwise(sorted(defended.spans + defended.doubts)))
    assert {span.start for span in reading(3).spans} <= {span.start for span in defended.spans + defended.doubts}


def test_a_tight_budget_scrubs_on_until_the_leaks_are_covered_or_the_allowance_is_spent():
    def chosen(budget, words, leaks=10):
        dial = [
            (1.0, 0.02, 0.001),
            (0.1, 0.009, 0.002),
            (0.01, 0.008, 0.005),
            (0.005, 0.007, 0.008),
            (0.001, 0.006, 0.02),
        ]
        points = tuple(CurvePoint(threshold, leaks, 0.005, bound, over, leaks) for threshold, bound, over in dial)
        curve = LeakCurve(points, 2000, 100, 3, cover=Cover(words))
        return LeakCurve.from_dict(curve.as_dict()).point_for(budget).threshold

    assert [chosen(0.01, words) for words in (1_000_000, 100_000, 1000)] == [0.1, 0.01, 0.005]
    assert (chosen(0.02, 1000), chosen(0.006, 1000), chosen(0.01, 1000, leaks=0)) == (1, 0.001, 0.1)


@pytest.fixture(scope="module")
def defended():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "FEWEST_SPANS", 0)
        patch.setattr(training, "SECOND_SETTINGS", {"epochs": 2, "hidden_size": 8})
        return train(invented_notes(60), settings={"iterations": 20, "folds": 2})


def test_the_defence_is_stored_with_the_model_and_changes_nothing_without_a_budget(defended, tmp_path):
    notes = [replace(note, patient="p", spans=None) for note in invented_notes(20, seed=1)]
    store.save(defended, tmp_path / "model")
    budget = defended.curve.lowest_budget

    for copy in (store.load(tmp_path / "model"), pickle.loads(pickle.dumps(defended))):
        assert (copy.defence.second.engine, copy.curve) == ("neural-crf", defended.curve)
        assert tag_patient(copy, notes) == tag_patient(undefended(defended), notes)
        assert tag_patient(copy, notes, max_leak_rate=budget) == tag_patient(defended, notes, max_leak_rate=budget)
    # An earlier release, which would not run the defence, finds no curve to trust.
    assert json.loads((tmp_path / "model" / store.MANIFEST).read_text())["curve"] is None
    (tmp_path / "model" / "defence" / "defence.json").write_text("{}")
    with pytest.raises(InputError, match="checksum differs"):
        store.load(tmp_path / "model")


def test_a_budget_runs_the_defence(defended, monkeypatch):
    monkeypatch.setattr(
        defended,
        "defence",
        replace(defended.defence, weighing=replace(WEIGHING, rates={"occupation": Rate(0.9, "JOB")})),
    )
    note = Note("n", "Takes 5 mg daily for gout as a welder")

    (under_budget,) = tag_patient(defended, [note], max_leak_rate=defended.curve.lowest_budget)

    assert "[welder|JOB]" in markup_of(under_budget)
    assert "JOB" not in markup_of(tag_patient(defended, [note])[0])


def test_the_defence_can_be_turned_off():
    plain = train(invented_notes(24), settings={"iterations": 5, "folds": 2, "defence": "off"})

    assert undefended(plain) is plain
    assert plain.curve.cover is None
