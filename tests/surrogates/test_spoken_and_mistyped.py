"""Dates, ages and numbers as they are dictated or mistyped."""

from dataclasses import replace
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.surrogates.core.counting import in_words, numbers_in
from apps.surrogates.core.patient import Doubt
from apps.surrogates.core.policies import DEFAULT_POLICY
from tests.surrogates.marking import marked, release, released, replacing, surrogates, under_many_keys

JITTER = replace(DEFAULT_POLICY, age_jitter=3)
DATES = {
    "en": {
        "March twenty first": "January twentieth",
        "April twenty first": "February twentieth",
        "May twenty first": "March twenty second",
        "March three": "January two",
        "February third, twenty twenty-one": "December fifth, twenty twenty",
        "January twenty twenty twenty-one": "November twenty-one twenty twenty",
        "January twenty twenty": "November twenty nineteen",
        "January fifth nineteen eighty-four": "November sixth nineteen eighty-three",
        "January fifth, nineteen oh five": "November sixth, nineteen oh four",
        "January fifth, twenty ten": "November sixth, two thousand nine",
        "Q1 2021": "Q4 2020",
        "1Q21": "4Q20",
        "2021-Q1": "2020-Q4",
        "first quarter of 2021": "fourth quarter of 2020",
        "2nd quarter 2021": "1st quarter 2021",
        "second half of 2021": "second half of 2021",
        "03/??/2021": "01/??/2021",
        "2021-03-00": "2021-01-00",
        "2019/2020": "2019/2020",
        "Marhc 3, 2021": "January 2, 2021",
        "Decmber 2020": "October 2020",
        "Febr. 3 2021": "Dec. 5 2020",
        "3 rd March 2021": "2nd January 2021",
        "3-May": "4-Mar",
        "the nineties": "the nineties",
    },
    "es": {
        "1.º de marzo de 2021": "31 de diciembre de 2020",
        "1ro de marzo de 2021": "31 de diciembre de 2020",
        "quince de enero de mil novecientos ochenta y dos": "dieciséis de noviembre de mil novecientos ochenta y uno",
        "cinco de enero de dos mil": "seis de noviembre de mil novecientos noventa y nueve",
        "primer trimestre de 2021": "cuarto trimestre de 2020",
        "III-2021": "I-2021",
        "año 2.005": "año 2.005",
        "los años 90": "los años 90",
        "3 de març de 2021": "2 de enero de 2021",
        "15 de febero de 2021": "17 de diciembre de 2020",
        "03/03/2021 14h30": "02/01/2021 14h30",
        "03/03/2021 a las 14.30": "02/01/2021 a las 14.30",
        "15 del 3 de 2021": "14 del 1 de 2021",
        "3demarzode2021": "2deenerode2021",
    },
}


@pytest.mark.parametrize(("language", "written"), [(language, one) for language in DATES for one in DATES[language]])
def test_a_date_is_shifted_in_its_own_form(language, written):
    result = released(f"[DATE:{written}]", shift=-60, language=language)
    assert (result.note.text, result.replacements[0].doubt) == (DATES[language][written], None)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.dates(date(1902, 1, 1), date(1999, 12, 31)), st.integers(-364, -1))
def test_a_date_in_words_moves_as_it_does_in_figures(day, shift):
    def said(one):
        return (
            f"{one:%B} {in_words(one.day, 'en')}, nineteen {'oh ' * (one.year < 1910)}{in_words(one.year % 100, 'en')}"
        )

    assert surrogates(f"[DATE:{said(day)}]", shift=shift) == [said(day + timedelta(shift))]


@pytest.mark.parametrize("written", ["Match 2021", "Marco 3", "\x01\x01 \x02\x02\x02 33 x"])
def test_what_is_only_a_little_like_a_date_is_not_read_as_one(written):
    assert released(f"[DATE:{written}]").replacements[0].doubt == Doubt.UNPARSED


def test_a_name_that_is_taken_for_a_misspelt_month_never_stays():
    assert surrogates("[DATE:Marco 20, 2021]", shift=-7) == ["March 13, 2021"]


@pytest.mark.parametrize("source", ["the [DATE:Fourth of July] weekend", "a [DATE:9/11] responder"])
def test_a_day_that_names_a_public_event_moves_apart(source):
    assert released(source).replacements[0].doubt == Doubt.PUBLIC_DATE


@pytest.mark.parametrize("language", ["en", "es"])
def test_every_number_is_read_as_it_is_written(language):
    for number in range(1, 100):
        written = in_words(number, language, before_noun=number % 20 == 1)
        assert list(numbers_in(written.upper(), language)) == [(0, len(written), number)]


@pytest.mark.parametrize(
    ("language", "written", "form"),
    [("en", "Sixty-one-year-old", "{}-year-old"), ("en", "sixty one", "{}"), ("es", "sesenta y un años", "{} años")],
)
def test_an_age_in_words_is_jittered_as_its_figures_are(language, written, form):
    for figures, words in under_many_keys(f"[AGE:61], [AGE:{written}]", policy=JITTER, language=language):
        assert words.lower() == form.format(in_words(int(figures), language, before_noun=True))


def test_weeks_ranks_and_the_young_are_not_jittered():
    ages = ["thirty-seven weeks", "sixty-first", "twelve"]
    assert surrogates(", ".join(f"[AGE:{age}]" for age in ages), policy=JITTER) == ages


@pytest.mark.parametrize("written", ["one hundred and thirteen", "ninty-two", "Ninety Six"])
def test_nothing_is_left_of_an_old_age_in_words(written):
    assert surrogates(f"[AGE:{written}]") == ["90+"]


@pytest.mark.parametrize(
    "source", ["DOB [DATE:03/03/1925], aged [AGE:ninety-six]", "[DATE:03/03/1925] (DOB), seen [DATE:04/04/2021]"]
)
def test_the_birth_date_of_the_very_old_is_folded(source):
    assert surrogates(source, shift=-7)[0] == "02/24/1931"


def test_a_dictated_number_has_the_surrogate_of_its_figures():
    result = released("[PHONE:617-555-0142 (home)], [PHONE:six one seven five five five zero one four two]")
    figures, words = replacing(result)
    assert figures.endswith(" (home)")
    assert words.split() == [in_words(int(d), "en") if int(d) else "zero" for d in figures if d.isdecimal()]
    assert result.replacements[0].entity == result.replacements[1].entity


@pytest.mark.parametrize(
    ("language", "source", "expected"),
    [
        ("en", "[DATE:12]/[DATE:09]/[DATE:2021]", "01/08/2022"),
        ("en", "[DATE:December] [DATE:9th], [DATE:2021]", "January 8th, 2022"),
        ("en", "[DATE:December 9], [DATE:2021] and [DATE:March 3]", "January 8, 2022 and April 2"),
        ("en", "[DATE:Dec 28] - [DATE:30, 2021]", "Jan 27 - 29, 2022"),
        ("en", "[DATE:3/4/2021] [DATE:3/5/2021], [DATE:2019], [DATE:2020]", "4/3/2021 4/4/2021, 2019, 2020"),
        ("es", "[DATE:28] de [DATE:abril] de [DATE:2016]", "28 de mayo de 2016"),
    ],
)
def test_a_date_that_was_tagged_in_pieces_moves_as_one(language, source, expected):
    result = released(source, shift=30, language=language)
    assert (result.note.text, len(result.replacements)) == (expected, source.count("["))


def test_metadata_in_seconds_since_1970_is_shifted_and_prose_is_not():
    meta = {"created_at": 1614816005, "ts": "1614816005123", "count": 1614816005, "remark": "may one day"}
    (result,) = release([marked("", shift_days=-7, **meta)], keep_meta=list(meta))
    assert result.note.meta == {**meta, "created_at": 1614211205, "ts": "1614211205123"}
