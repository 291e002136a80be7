"""Each short cut of the rule tagger and the second pass, against the plain way of doing the same."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.taggers.core.rules import ages, casual_names, codes, dates, on_request, places, recasing
from apps.taggers.core.rules.finds import words_before
from apps.taggers.core.rules.landmarks import Landmarks
from apps.taggers.core.rules.precedence import find_all
from apps.taggers.core.tokens import fold, tokenize
from apps.taggers.core.words import placed_words, words_of


def texts(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=24).map("".join)


PHRASES = [
    *("(617) 555-0142", "+44 20 7946 0958", "call 555-0142", "10.20.30.140", "14 Elm Street", "P.O. Box 12"),
    *("K1A 0B1.", "SW1A 1AA.", "3/14/2019", "Christmas 2019", "APRİL 3", "ſept 4", "4 de setiembre", "in 2019"),
    *("ninety-two years old", "one hundred years old", "94 yo", "forty-two years old", "in her Forties"),
    *("dr. okafor", "pt name: ana ruiz", "maría called", "in chicago", "st. anne's hospital", "millbrook clinic"),
    *("DrSmith", "mrsjones", "Maria123 Ruiz456", "WWW.example.xyz"),
]
NOTES = texts(*PHRASES, *"     \n.,(_é²٣9x")


class Everywhere(Landmarks):
    """Tries each pattern at every character, and never skips one."""

    def matches(self, pattern, starts):
        return pattern.finditer(self.text)

    def has_letters(self, letters):
        return True


RULES = [
    ages.find_ages,
    codes.find_addresses,
    codes.find_phones,
    dates.find_dates,
    on_request.find_bare_years,
    on_request.find_young_ages,
    places.find_streets,
    recasing.recased,
    lambda marks: casual_names.find_casual_names(marks, []),
]


@settings(max_examples=150)
@given(NOTES)
def test_a_rule_finds_at_landmarks_all_that_it_finds_anywhere(text):
    for rule in RULES:
        assert list(rule(Landmarks(text))) == list(rule(Everywhere(text)))


@pytest.mark.parametrize("phrase", PHRASES)
def test_each_of_those_phrases_is_found(phrase):
    assert find_all(phrase, english=True, every_age=True, bare_years=True)


@settings(max_examples=300)
@given(texts(*"aabABC19 -’") | texts(*"abAB1 é²٣\u0301"))
def test_words_are_the_tokens_that_are_words(text):
    places = [(start, end) for start, end in tokenize(text) if text[start].isalnum()]
    words = [fold(text[start:end]) for start, end in places]
    assert placed_words(text) == (places, words)
    assert words_of(text) == words


@given(texts(*"aB1 _.#@é\x1c"))
def test_the_words_before_are_the_same_in_any_alphabet(text):
    assert words_before(text, len(text), 3) == ["", "", "", *re.findall(r"[^\W_]+|[@#]", text.lower())][-3:]
