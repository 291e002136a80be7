import pytest

from apps.annotation.core import misses
from apps.annotation.core.assistance import Pass, effect
from apps.annotation.core.guidelines import advice_for, pieces
from apps.annotation.core.mentions import untagged_mentions
from apps.corpora.core.kinds import LANGUAGES, Kind
from apps.corpora.core.notes import Span
from apps.corpora.core.schemes import BUILTIN
from tests.annotation.mention_cases import MENTIONS


@pytest.mark.parametrize(("text", "tagged", "expected"), MENTIONS)
def test_other_mentions_are_whole_words_that_read_the_same(text, tagged, expected):
    found = untagged_mentions(text, text[slice(*tagged)], "NAME", [Span(*tagged, "NAME")])
    assert [(span.start, span.end) for span in found] == expected


def test_a_string_tagged_in_another_note_is_found_once_at_its_longest():
    other = "Ana Ruiz, or Ruiz, is 46", [Span(0, 8, "PATIENT"), Span(13, 17, "PATIENT"), Span(22, 24, "AGE")]
    text = "ana ruiz had 46 mg. Ruiz left. Ruiz."
    found = misses.tagged_elsewhere(text, [Span(31, 35, "PATIENT")], misses.tagged_strings([other]))
    assert found == [Span(0, 8, "PATIENT"), Span(20, 24, "PATIENT")]


def test_only_what_a_tagger_is_sure_of_and_gold_leaves_uncovered_is_a_possible_miss():
    text = "Jane E. Doe saw Lee in Leeds"
    predicted = [Span(0, 11, "PATIENT", 0.99), Span(16, 19, "NAME", 0.99), Span(23, 28, "CITY", 0.6)]
    gold = [Span(5, 11, "PATIENT"), Span(16, 19, "DOCTOR")]
    assert misses.sure_and_lacking(text, gold, predicted) == [Span(0, 11, "PATIENT")]


def test_suggestions_that_make_people_overlook_show_as_a_difference():
    passes = [Pass(n, True, 20, n % 2, 30) for n in range(20)] + [Pass(n, False, 20, 4, 90) for n in range(20, 30)]
    found = effect(passes)
    assert found.difference == pytest.approx(0.025 - 0.2)
    assert found.overlooking
    assert [arm.minutes_a_note for arm in found.arms] == [0.5, 1.5]
    assert effect(passes[:22]).interval is None
    assert effect(passes[:20]).difference is None


@pytest.mark.parametrize("language", LANGUAGES)
def test_guidelines_ship_with_an_example_for_every_label_and_kind(language):
    labels = [pair for scheme in BUILTIN.values() for pair in scheme.kinds.items()] + [("OWN", kind) for kind in Kind]
    for label, kind in labels:
        advice = advice_for(label, kind, language)
        assert advice.rule
        assert advice.examples
        assert all(any(tagged for _, tagged in pieces(example)) for example in advice.examples), label
