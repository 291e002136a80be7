import random

from hypothesis import given, settings
from hypothesis import strategies as st

from apps.readers.core.lineups import LEAST_WORDS, Candidate, excerpt, match, opening


def test_an_excerpt_keeps_the_words_and_loses_the_marks_of_its_source():
    tidy = 'Plan: "rest" - café twice. Then home.'
    marked = "\ufeff  Plan:\r\n\r\n\u201crest\u201d\u00a0\u2013\tcafe\u0301  twi\u200bce.\x00 Then home."
    assert excerpt(marked, 5, keep_lines=False) == excerpt(tidy, 5, keep_lines=False) == 'Plan: "rest" - café twice …'
    assert excerpt(marked, 3, keep_lines=True) == 'Plan:\n"rest" - …'
    assert opening(marked, 99) == tuple(tidy.split())


def candidates(first):
    rows = st.tuples(st.integers(0, 9), st.sampled_from("ab"), st.integers(0, 12), st.integers(LEAST_WORDS - 2, 30))
    return st.lists(rows, max_size=20).map(
        lambda found: [
            Candidate(first + at, patient, label, (str(word),) * length)
            for at, (patient, label, word, length) in enumerate(found)
        ]
    )


@settings(max_examples=60, derandomize=True, deadline=None)
@given(candidates(0), candidates(100), candidates(200))
def test_pairs_share_a_label_stop_before_either_note_ends_and_repeat_nobody(real, first, second):
    notes = {one.note: one for one in (*real, *first, *second)}
    found = match(real, [first, second], 4, 20, random.Random(0))
    pairs = [(notes[one.real], notes[one.synthetic]) for one in found]
    for one, (own, made) in zip(found, pairs, strict=True):
        assert own.label == made.label
        assert LEAST_WORDS / 2 < one.words < min(len(own.opening), len(made.opening), 20)
        assert (one.real // 100, one.synthetic // 100) == (0, one.source + 1)
    assert len({own.patient for own, _ in pairs}) == len(found)
    assert len({note.opening for pair in pairs for note in pair}) == 2 * len(found)


def test_sources_take_turns_and_a_partner_is_long_enough_where_one_is():
    def of(note, length):
        return Candidate(note, note, "a", (str(note),) * length)

    real, sources = [of(1, 15), of(2, 40), of(3, 90)], [[of(10, 30), of(11, 30)], [of(20, 30), of(21, 30)]]
    found = match(real, sources, 2, 100, random.Random(0))
    assert [(one.real, one.synthetic) for one in found] == [(2, 10), (3, 20), (1, 11)]
