import random
from dataclasses import replace
from difflib import SequenceMatcher

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from apps.comparison.core import runs
from apps.comparison.core.groups import measure
from apps.comparison.core.neighbours import nearest_neighbours
from apps.comparison.core.ngrams import encode
from apps.corpora.core.notes import Note
from tests.comparison.core.notes import compared, figures, make_notes, renamed, shuffled_within


def longest_run(first, second):
    return SequenceMatcher(None, first, second, autojunk=False).find_longest_match().size


@pytest.mark.parametrize("seed", range(12))
def test_longest_runs_equal_a_search_of_every_pair(seed, monkeypatch):
    monkeypatch.setattr(runs, "_CHUNK", 37)
    rng = random.Random(seed)

    def words(most):
        return rng.choices("abcdefgh"[: 1 + seed % 8], k=rng.randint(0, most))

    real, patients = [words(70) for _ in range(8)], np.arange(8) // 2
    asked = [words(9) + rng.choice(real)[rng.randint(0, 20) : rng.randint(0, 70)] + words(9) for _ in range(12)]
    asked += [[], ["z"], real[0] + real[1]]
    found = runs.longest_runs(encode(map(" ".join, real + asked)), patients)
    for at, own in enumerate(asked):
        length = found.lengths[at]
        assert length == max(longest_run(own, other) for other in real)
        if length:
            run = own[found.starts[at] :][:length]
            assert run == real[found.sources[at]][found.source_starts[at] :][:length]
            assert found.sharers[at] == len(
                {at // 2 for at, other in enumerate(real) if "".join(run) in "".join(other)}
            )


def test_distances_equal_those_of_scikit_learn():
    real, asked = ([note.text for note in make_notes(*side)] for side in (("real", 300), ("synthetic", 80)))
    vectoriser = TfidfVectorizer(sublinear_tf=True).fit(real)
    cosines = (vectoriser.transform(asked) @ vectoriser.transform(real).T).toarray()
    nearest, distances = nearest_neighbours(encode(real + asked), np.zeros(80, dtype=int))
    assert distances == pytest.approx(1 - cosines.max(axis=1), abs=1e-4)
    assert (nearest == cosines.argmax(axis=1)).all()


def test_the_search_among_many_finds_near_copies_and_never_understates_a_distance():
    real = make_notes("real", 1500)
    asked = shuffled_within(real[:50]) + make_notes("synthetic", 50)
    encoded, hints = encode(note.text for note in real + asked), np.zeros(100, dtype=int)
    exact, quick = (nearest_neighbours(encoded, hints, most_exact=most)[1] for most in (2000, 0))
    assert (quick[:50] == 0).all()
    assert (quick >= exact - 1e-4).all()
    assert np.mean(quick - exact) < 0.02


def test_new_notes_are_not_flagged():
    result = measure("copying", compared())
    assert not result.flagged
    assert result.figure("verbatim").value == 0
    assert result.figure("verbatim").interval[1] == pytest.approx(0.046, abs=0.002)


@pytest.mark.parametrize("holdout", [None, []])
def test_a_copy_of_the_training_set_is_flagged(holdout):
    found = figures("copying", compared(renamed(make_notes("real")), holdout=holdout))
    assert (found["copied"].value, found["verbatim"].value, found["nearest_distance"].value) == (1, 1, 0)
    assert [figure.flagged for figure in found.values()] == [True, True, holdout is None, holdout is None]


def test_a_scrambled_copy_is_flagged_by_its_distance():
    found = figures("copying", compared(renamed(shuffled_within(make_notes("real")))))
    assert [name for name, figure in found.items() if figure.flagged] == ["copied", "nearest_distance"]


def test_one_copied_passage_is_found_beyond_the_sample_whatever_its_case_and_accents():
    passage = " ".join(f"lesión{at}" for at in range(60))
    real = [*make_notes("real", 200), Note("source", f"😀 Before. {passage}. After.", "victim")]
    disguised = passage.upper().replace("Ó", "O\u0301").replace(" ", ",\n")
    synthetic = [*make_notes("synthetic", 200), Note("copy", f"Other words: {disguised} and more")]
    result = measure("copying", compared(synthetic, real, options={"most_notes": 20}))
    assert result.figure("copied").flagged
    pair = result.pairs[0]
    assert (pair.synthetic.note, pair.real.note) == ("copy", "source")
    assert pair.synthetic.excerpt(synthetic[-1].text)[1] == disguised
    assert pair.real.excerpt(real[-1].text) == ("😀 Before. ", passage, ". After.")
    assert pair.sentence == "A run of 60 words, found in one patient's training notes."
    assert "source" not in str(result.as_dict())


def test_a_template_that_held_out_notes_share_too_is_not_flagged():
    template = " ".join(f"form{at}" for at in range(60))
    sides = ([replace(note, text=f"{template} {note.text}") for note in make_notes(side)] for side in ("s", "r", "h"))
    result = measure("copying", compared(*sides))
    assert result.figure("copied").value == result.figure("copied").ceiling == 1
    assert not result.flagged


def test_one_whole_copy_is_not_put_down_to_chance():
    found = figures("copying", compared([*make_notes("synthetic"), *renamed(make_notes("real", 1))]))
    assert found["verbatim"].flagged
    assert not [name for name, figure in found.items() if figure.flagged and "chance" in figure.sentence]
    assert "may be chance" in found["longest_run"].sentence
