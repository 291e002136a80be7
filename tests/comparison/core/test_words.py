import random
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from sacrebleu.metrics import BLEU

from apps.comparison.core.bleu import Ngrams, bleu
from apps.comparison.core.groups import measure
from apps.comparison.core.keyness import effect_size, g_squared
from apps.comparison.core.words import every_word
from apps.corpora.core.notes import Note
from tests.comparison.core.notes import compared, figures, make_notes, renamed, shuffled_within


def random_texts(rng, count, longest):
    words = ["Pain", "pain", "in", "the", "chest,", "chest.", "2.5", "mg/dl", "(é)", "x-ray", "&amp;", "\n"]
    return [" ".join(rng.choices(words, k=rng.randint(0, longest))) for _ in range(count)]


def sacre(order, texts, references):
    """`references` has a list for each text."""
    metric = BLEU(lowercase=True, smooth_method="none", max_ngram_order=order)
    most = max(map(len, references))
    streams = [[own[at % len(own)] for own in references] for at in range(most)]
    return metric.corpus_score(texts, streams).score / 100


def test_the_worked_g_squared_and_effect_size():
    assert g_squared(30, 10, 10_000, 8_000) == pytest.approx(6.499, abs=5e-4)
    assert effect_size(30, 10, 10_000, 8_000) == pytest.approx(1.255e-4, abs=5e-8)


def test_a_word_on_one_side_has_a_g_squared_but_a_rare_one_no_effect_size():
    assert g_squared(2, 0, 100, 100) == pytest.approx(4 * np.log(2))
    assert np.isnan(effect_size(2, 0, 100, 100))


@pytest.mark.parametrize("seed", range(6))
def test_bleu_agrees_with_sacrebleu(seed):
    rng = random.Random(seed)
    # Short texts bring in the brevity penalty, and long ones the clipping.
    texts, references = (
        random_texts(rng, 6, 60 if seed % 2 else 7),
        [f"a b c d e f {t}" for t in random_texts(rng, 4, 25)],
    )
    sums = Ngrams(texts + references).against(slice(6), slice(6, 10)).sum(axis=0)
    for order in (1, 2, 3):
        assert bleu(sums, order) == pytest.approx(sacre(order, texts, [references] * 6), abs=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_self_bleu_agrees_with_sacrebleu_on_other_patients_notes(seed):
    texts, patients = (
        [f"a {text}" for text in random_texts(random.Random(seed), 7, 40)],
        np.array([0, 0, 1, 2, 2, 2, 3]),
    )
    others = [[text for text, whose in zip(texts, patients, strict=True) if whose != own] for own in patients]
    sums = Ngrams(texts).against_each_other(slice(7), patients).sum(axis=0)
    assert bleu(sums, 3) == pytest.approx(sacre(3, texts, others), abs=1e-9)


def test_jaccard_and_the_mean_g_squared_on_a_worked_case():
    def notes(side, text):
        return [Note(f"{side}{at}", text, f"{side}{at}") for at in range(20)]

    found = figures("words", compared(notes("s", "a a b x"), notes("r", "A b c d"), []))
    assert found["jaccard"].value == 2 / 5
    each = partial(g_squared, c=80, d=80)
    assert found["mean_g2"].value == pytest.approx((each(40, 20) + 3 * each(20, 0)) / 5)
    assert found["bleu_1"].value == 2 / 4
    assert found["bleu_1"].ceiling is None


def test_scrambled_notes_keep_their_words_and_lose_their_phrases():
    found = figures("words", compared(shuffled_within(make_notes("synthetic"))))
    assert found["bleu_1"].value == pytest.approx(found["bleu_1"].ceiling, abs=0.03)
    assert found["bleu_3"].interval[1] < found["bleu_3"].ceiling_interval[0]
    assert "clearly higher" in found["bleu_3"].sentence


def test_a_generator_that_repeats_itself_scores_well_on_bleu_and_is_shown_by_self_bleu():
    found = figures("words", compared(renamed(make_notes("real")[:2] * 40)))
    assert found["bleu_3"].value > found["bleu_3"].ceiling
    assert found["self_bleu"].value > 0.95 > found["self_bleu"].ceiling


def test_lengths_are_measured_before_the_cut():
    found = figures("words", compared(make_notes("synthetic", sentences=(1, 1))))
    assert found["length"].value < 8 < 25 < found["length"].ceiling
    assert found["length_gap"].value == 1


def test_over_and_under_used_words_are_listed_and_kept_from_the_plain_part():
    comparison = compared(
        [replace(note, text=note.text.replace("reports", "zebra")) for note in make_notes("synthetic")]
    )
    result = measure("words", comparison)
    assert [table.rows[0][0] for table in result.quoting_tables] == ["zebra", "reports"]
    assert "reports" not in str(result.as_dict())
    rows = every_word(comparison).rows
    assert np.mean([row[3] for row in rows]) == pytest.approx(result.figure("mean_g2").value)
