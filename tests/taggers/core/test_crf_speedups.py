"""The quick ways to tokenise, score and decode, each against the obvious one."""

import re
from itertools import pairwise
from pathlib import Path

import numpy as np
import pycrfsuite
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.base.core.errors import InputError
from apps.taggers.core import store, tokens
from apps.taggers.core.crf import decoding, features_v1
from apps.taggers.core.crf.features_v1 import Features
from apps.taggers.core.crf.lexicon import Lexicon
from apps.taggers.core.crf.scoring_v1 import Scorer
from apps.taggers.core.crf.weights_file import Weights, read_weights
from apps.taggers.core.learning import chain
from tests.taggers.core.samples import invented_notes

STORED = Path(__file__).parent / "stored/crf-1"
PIECES = [
    *("Ana", "RUIZ", "RuizMRN", "NSAIDs", "MRNRuiz", "de", "the", "New", "York", "hermanos", "tres", "Muñárriz"),
    *("ÉLAN", "ß", "ǅa", "tm", "®", "½", "²", "|", "=", "<>", "x", "X", "d", "3", "12", "2021", "12345", "612345678"),
    *("03/14/2021", "14th", "May", "mAY", "septiembre", "a@b.org", "www.a.org", "mg", "中文", "🙂"),
    *(":", ":", "(", ")", ".", ",", "-", "/", " ", " ", " ", " ", "  ", "\n", "\r", "\0", "\ud800", "\u0301"),
    *(" de ", " del año ", "(617) 555-0199", "Nombre: ", "Ciudad: ", " a b c d e f g h i j k l ", "so " * 9),
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=70).map("".join).filter(str.strip)
LEXICON = Lexicon(
    {"ana": "first zipf4", "the": "zipf6 ordinary", "hermanos": "relatives", "tres": "number-words", "may": "months"},
    {"new": "", "new york": "city", "ana": "town"},
)
EXAMPLES = settings(max_examples=150, deadline=None, derandomize=True)


@EXAMPLES
@given(TEXTS | st.text())
def test_tokens_are_runs_cut_where_the_case_changes(text):
    expected = []
    for match in re.finditer(rf"{tokens._LETTERS}|\d+|\S", text):
        cuts = [match.start() + cut for cut in tokens._case_changes(match[0])]
        expected += pairwise([match.start(), *cuts, match.end()])
    assert tokens.tokenize(text) == expected


@EXAMPLES
@given(TEXTS, TEXTS)
def test_scores_are_the_sums_of_the_spelled_out_features(text, other):
    rows, others = (Features(LEXICON).of(one, tokens.tokenize(one)) for one in (text, other))
    # The other text's features are there to be picked up by mistake.
    names = sorted({name for row in (*rows, *others) for name in row})
    weights = np.random.default_rng(0).normal(size=(len(names), 2))
    by_name = dict(zip(names, weights, strict=True))
    scorer = Scorer(Weights(["O", "B0"], names, weights, np.zeros((2, 2))), LEXICON)
    assert np.allclose(scorer.of(text, tokens.tokenize(text)), [sum(by_name[name] for name in row) for row in rows])


@EXAMPLES
@given(TEXTS)
def test_patterns_sought_near_digits_find_what_the_whole_text_holds(text):
    own = tokens.tokenize(text)
    near = list(features_v1.patterns(text, own))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(features_v1, "_NEEDS_DIGIT", ())
        assert near == list(features_v1.patterns(text, own))


@pytest.mark.parametrize(("length", "stickiness"), [(1, 0), (16, 0), (17, 0), (700, 0), (700, 12), (300, 250)])
def test_stretches_give_the_marginals_and_path_of_one_walk(length, stickiness):
    """A sticky chain does not forget where it began."""
    generator = np.random.default_rng(length)
    scores = generator.normal(scale=1 if stickiness else 6, size=(length, 5))
    transitions = generator.normal(size=(5, 5)) + stickiness * np.eye(5)
    after_outside = scores.copy()
    after_outside[0] -= transitions[0]
    chances = decoding.marginals(scores, transitions)
    assert np.allclose(chances, chain.posterior(after_outside, np.array([length]), transitions).tags, atol=1e-8)
    assert decoding.best_path(scores, transitions, chances).tolist() == chain.best_path(after_outside, transitions)


def test_a_trained_model_reads_as_crfsuite_reads_it(crf):
    crf = crf.plain
    theirs, model = pycrfsuite.Tagger(), read_weights(crf._weights)
    theirs.open_inmemory(crf._weights)
    for note in invented_notes(5, seed=11):
        own = tokens.tokenize(note.text)
        tags, scores = theirs.tag(Features(crf._lexicon).of(note.text, own)), crf._scorer.of(note.text, own)
        chances = decoding.marginals(scores, model.transitions)
        assert [model.tags[at] for at in decoding.best_path(scores, model.transitions, chances)] == tags
        assert np.allclose(chances, [[theirs.marginal(tag, at) for tag in model.tags] for at in range(len(own))])


@pytest.mark.parametrize(
    "damage",
    [lambda whole: whole[:9], lambda whole: whole[:-99], lambda whole: whole[:48] + b"\xff" * (len(whole) - 48)],
)
def test_weights_that_were_damaged_before_they_were_summed_are_named(damage, tmp_path):
    tagger = store.load(STORED)
    tagger._weights = damage(tagger._weights)
    store.save(tagger, tmp_path / "model")
    with pytest.raises(InputError, match=r"weights\.crfsuite: is damaged"):
        store.load(tmp_path / "model")
