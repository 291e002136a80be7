"""What every engine that learns must do, and what is particular to those that learn by gradient descent."""

import json
import pickle
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.base.core.errors import ClinSynthError, InputError
from apps.corpora.core.notes import Note
from apps.corpora.core.scoring import score
from apps.taggers.core import store
from apps.taggers.core.budget import BudgetError
from apps.taggers.core.engines import ENGINES, train
from apps.taggers.core.findings import LEAST_DOUBT, widen
from apps.taggers.core.learning import epochs
from apps.taggers.core.learning.chain_model import ChainModel
from apps.taggers.core.learning.passages import Passage, Segment
from apps.taggers.core.learning.windows import Window, cut, with_context
from apps.taggers.core.neural_crf.model import HiddenLayer
from apps.taggers.core.patients import map_patients
from apps.taggers.core.pipeline import Tagging, budget_point, tag_patient
from apps.taggers.core.tokens import tokenize
from tests.taggers.core.samples import invented_notes, marked
from tests.tiny_models import save_encoder

UNSEEN = "Patient: [Ana Ruiz|PATIENT]MRN:[1234567|MRN]\nSeen on [3/4/2021|DATE] by Dr. [Lee|DOCTOR] for gout. "
QUICK = {
    "semi-crf": {"epochs": 3, "longest_span": 6},
    "neural-crf": {"epochs": 3, "hidden_size": 16},
    "bilstm": {"epochs": 3, "hidden_size": 16, "learning_rate": 0.02},
    "transformer": {"epochs": 4, "learning_rate": 0.003, "window": 512},
}
STORED = Path(__file__).parent / "stored"


@pytest.fixture(scope="module", params=QUICK)
def trained(request, tmp_path_factory):
    """The tagger, and its checkpoints by epoch."""
    settings, checkpoints = dict(QUICK[request.param]), {}
    if request.param == "transformer":
        settings["base_model"] = str(save_encoder(tmp_path_factory.mktemp("encoder")))
    options = {"settings": settings, "measure": False, "workers": 1, "checkpoint": checkpoints.__setitem__}
    return train(invented_notes(40), engine=request.param, **options), checkpoints


def test_an_engine_finds_identifiers_that_it_never_saw(trained):
    notes = invented_notes(20, seed=1)
    assert score((note, trained[0].find(note.text).spans) for note in notes).strict.f1 > 0.93


def test_the_dial_brings_back_what_the_best_reading_missed(trained):
    notes = invented_notes(40, seed=1)
    found = [trained[0].find(note.text) for note in notes]
    plain, dialled = (
        score((note, widen(note.text, own, threshold)) for note, own in zip(notes, found, strict=True))
        for threshold in (1, 0.003)
    )
    assert dialled.leaks < plain.leaks
    assert plain.over_scrub_rate < dialled.over_scrub_rate < 0.5


def test_a_long_note_is_read_to_its_end(trained):
    note = marked((UNSEEN + "Takes 5 mg daily. Ice helps.\n") * 180)
    dates = {span for span in note.spans if span.label == "DATE"}
    assert len(tokenize(note.text)) > 5000
    assert dates <= set(trained[0].find(note.text).spans)


@pytest.mark.parametrize("text", ["", " \n", "\x00", "\ud800 Ana\u200b", "[SEP] " * 9, "x" * 3000, "😀 Dr. Ine\u0301s"])
def test_any_text_gives_findings_in_order_that_do_not_overlap(trained, text):
    findings = trained[0].find(text)
    found = sorted([*findings.spans, *findings.doubts])
    assert all(a.end <= b.start for a, b in pairwise(found))
    assert all(0 <= span.start < span.end <= len(text) and 0 < span.score <= 1 for span in found)
    assert all(doubt.score >= LEAST_DOUBT for doubt in findings.doubts)


def test_a_model_is_stored_without_pickle_and_reads_as_before(trained, tmp_path):
    tagger, text = trained[0], invented_notes(1, seed=2)[0].text
    store.save(tagger, tmp_path)
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".gz", ".safetensors"}
    for copy in (store.load(tmp_path), pickle.loads(pickle.dumps(tagger))):
        assert [span.as_dict() for span in copy.find(text).spans] == [s.as_dict() for s in tagger.find(text).spans]
    with pytest.raises(InputError, match="newer release"):
        ENGINES[tagger.engine].module.read(tmp_path, version=2, language="en", scheme=tagger.scheme)


def test_a_checkpoint_stays_as_the_tagger_then_was(trained):
    tagger, checkpoints = trained
    assert list(checkpoints) == list(range(1, QUICK[tagger.engine]["epochs"] + 1))
    assert checkpoints[len(checkpoints)] is tagger
    text = marked(UNSEEN).text
    assert checkpoints[1].find(text).uncertainty != tagger.find(text).uncertainty


def test_workers_forked_after_the_model_has_run_tag_as_it_does(trained, monkeypatch):
    monkeypatch.setattr("apps.taggers.core.patients._LEAST_BATCH", 1)
    notes, tagging = invented_notes(8, seed=3), Tagging(trained[0])
    assert list(map_patients(tagging, notes, workers=2)) == list(map_patients(tagging, notes, workers=1))


@pytest.mark.parametrize("engine", ["semi-crf", "neural-crf", "bilstm", "transformer"])
def test_a_model_of_version_1_keeps_its_output_for_ever(engine):
    """If this fails, users' stored models have changed. Add a new version, and leave these files."""
    expected = json.loads((STORED / f"{engine}-1.json").read_bytes())
    spans = store.load(STORED / f"{engine}-1").find(expected["text"]).spans
    assert [span.as_dict() for span in spans] == [
        span | {"score": pytest.approx(span["score"], abs=0.002)} for span in expected["spans"]
    ]


def test_the_crf_has_checkpoints_too():
    seen = {}
    tagger = train(invented_notes(10), settings={"iterations": "16"}, measure=False, checkpoint=seen.__setitem__)
    assert (list(seen), tagger.curve) == ([1, 2, 4, 8, 16], None)
    note = invented_notes(1)[0]
    assert seen[1].find(note.text).spans != seen[16].find(note.text).spans == note.spans


@pytest.mark.parametrize("engine", ["crf", "neural-crf"])
def test_training_in_the_calling_process_is_cancelled_by_raising(engine):
    reports = []

    def progress(step, done=0, total=None):
        if done >= 3:
            reports.append(done)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(invented_notes(10), engine=engine, progress=progress, measure=False)
    assert len(reports) == 1


def test_one_fold_measures_on_a_held_out_quarter_and_none_measures_nothing():
    def fit(folds):
        return train(invented_notes(96), engine="neural-crf", settings={"epochs": 2, "folds": folds})

    tagger, unmeasured = fit(1), fit(0)
    assert (tagger.curve.patients, tagger.curve.folds) == (12, 1)
    assert budget_point(tagger, tagger.curve.lowest_budget).upper_bound <= tagger.curve.lowest_budget
    # The same seed gives the same model, whatever is measured beside it.
    assert all(np.array_equal(array, unmeasured.learnt.arrays[name]) for name, array in tagger.learnt.arrays.items())
    with pytest.raises(BudgetError, match="folds"):
        tag_patient(unmeasured, [Note("n", "Seen.")], max_leak_rate=0.5)


@pytest.mark.parametrize("engine", [*QUICK, "ensemble"])
def test_notes_with_no_spans_are_refused(engine):
    with pytest.raises(ClinSynthError, match="no spans to learn from"):
        train([Note("a", "Seen.", spans=())], engine=engine)


@pytest.mark.parametrize("measure", [True, False])
def test_running_out_of_memory_says_what_to_do(monkeypatch, measure):
    monkeypatch.setattr(ChainModel, "step", lambda *_: np.empty(1 << 60, np.uint8))
    with pytest.raises(ClinSynthError, match="training ran out of memory; set a lower batch_tokens"):
        train(invented_notes(2), engine="neural-crf", measure=measure)


def test_torch_is_not_imported_until_a_model_is_built():
    code = (
        "import sys; from apps.taggers.core.engines import ENGINES; [engine.module for engine in ENGINES.values()];"
        "import apps.taggers.core.semi_crf.model, apps.taggers.core.neural_crf.model;"
        "sys.exit('torch' in sys.modules or 'transformers' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[3], check=False).returncode == 0


def test_the_hidden_layers_gradient_is_its_slope(monkeypatch):
    monkeypatch.setattr("apps.taggers.core.neural_crf.model._HIDDEN_DROPOUT", 0)
    generator = np.random.default_rng(0)
    vectors, direction, outer = (generator.normal(size=shape) for shape in ((5, 4), (5, 4), (5, 3)))
    arrays = {"bias": generator.normal(size=4), "output": generator.normal(size=(4, 3))}
    layer = HiddenLayer(arrays, {"seed": 0, "learning_rate": 0.0})
    moved, still = ((layer.scores([], vectors + step * direction, training=True) * outer).sum() for step in (1e-6, 0))
    assert (moved - still) / 1e-6 == pytest.approx((layer.learn(outer, 1) * direction).sum(), rel=1e-4)


@given(st.text("ab. \n", min_size=1).filter(str.strip), st.integers(1, 9), st.integers(0, 4), st.randoms())
def test_windows_cover_a_passage_once_within_their_size(text, size, margin, random):
    passage = Passage(text, tokenize(text), None)
    costs = np.array([random.randint(1, 3) for _ in passage.tokens])
    windows = list(cut(passage, size, costs))
    assert [at for _, first, stop in windows for at in range(first, stop)] == list(range(len(costs)))
    for own, wide in zip(windows, with_context(windows, margin, costs), strict=True):
        assert own.length == 1 or costs[own.first : own.stop].sum() <= size
        assert wide.first <= own.first < own.stop <= wide.stop
        assert max(costs[wide.first : own.first].sum(), costs[own.stop : wide.stop].sum()) <= margin


def test_a_window_ends_with_a_line_but_not_within_gold():
    text = "a b c\nd e f\ng h i"
    assert next(cut(Passage(text, tokenize(text), None), 7)).stop == 6
    assert next(cut(Passage(text, tokenize(text), None, [Segment(5, 7, 1)]), 7)).stop == 3


def test_epochs_keep_to_the_windows_that_are_hard():
    passage, seen = Passage("", [], None, [Segment(0, 100, 1)]), []

    def step(batch, pace):
        seen.extend(window.first for window in batch)
        return np.array([float(window.first < 50) for window in batch])

    options = {"batch_tokens": 500, "easy_share": 0.2, "generator": np.random.default_rng(0), "progress": lambda *_: 0}
    windows = [Window(passage, at, at + 1) for at in range(4000)]
    for epoch in epochs.run_epochs(step, windows, epochs=2, **options):
        assert (set(range(50)) <= set(seen), set(range(50, 100)) <= set(seen)) == (True, epoch == 1)
        assert 700 < len(seen) < 1000
        seen.clear()
