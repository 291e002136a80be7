import re

import pytest

from apps.corpora.core.kinds import Kind
from apps.surrogates.core.policies import DEFAULT_POLICY, PRESETS, Policy
from apps.surrogates.core.rewriting import kept_on_purpose
from tests.surrogates.marking import released, surrogates, under_many_keys


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("[AGE:89]", "89"),
        ("[AGE:90]", "90+"),
        ("[AGE:93] h/o CHF", "90+ h/o CHF"),
        ("[AGE:102-year-old]", "90+-year-old"),
        ("[AGE:92.5 years]", "90+ years"),
        ("[AGE:93yoF]", "90+yoF"),
        ("[AGE:Ninety-three]", "90+"),
        ("[AGE:one hundred and two]", "90+"),
        ("[AGE:noventa y dos años]", "90+ años"),
        ("[AGE:95] days old", "95 days old"),
        ("[AGE:90s]", "90s"),
        ("[RELATIVE:Mother, aged 94]", "Mother, aged 90+"),
    ],
)
def test_only_ages_over_89_are_folded(source, expected):
    result = released(source)
    assert result.note.text == expected
    assert result.replacements[0].kept == ("90+" not in expected)


def test_a_jittered_age_keeps_step_with_the_birth_date():
    policy = Policy.from_dict({"actions": {"age": "surrogate"}})
    source = "[AGE:50], DOB [DATE:01/20/1971], seen [DATE:06/20/2021], son [AGE:3]"
    results = under_many_keys(source, shift=-7, policy=policy)
    assert {age for age, *_ in results} == {"48", "49", "51", "52"}
    assert all((born, child) == (f"01/13/{2021 - int(age)}", "3") for age, born, _, child in results)


def test_sex_and_kinship_are_kept():
    source = "[SEXO_SUJETO_ASISTENCIA:Varón], [FAMILIARES_SUJETO_ASISTENCIA:Tía paterna de 37 años]"
    assert surrogates(source, language="es") == ["Varón", "Tía paterna de 37 años"]


def test_a_name_date_or_number_inside_a_kept_span_is_replaced():
    source = "[NAME:Teresa Gil] [RELATIVE:mother Teresa Gil] [RELATIVE:son, john] [AGE:3/4/1950] [SEX:F 4471920]"
    name, mother, son, age, sex = surrogates(source, shift=1)
    assert mother == f"mother {name}"
    assert re.fullmatch(r"son, (?!john)[a-z]+", son)
    assert age == "3/5/1950"
    assert re.fullmatch(r"F (?!4471920)\d{7}", sex)
    assert surrogates("[RELATIVE:mother Teresa Gil]", policy=PRESETS["safe-harbor"]) == ["mother [OTHER NAME]"]


def test_surrogates_for_sex_agree_with_each_other_and_cannot_be_undone():
    policy = Policy.from_dict({"actions": {"sex": "surrogate"}})
    assert {tuple(new) for new in under_many_keys("[SEX:Male] [SEX:man]", policy=policy)} == {
        ("Male", "man"),
        ("Female", "woman"),
    }


@pytest.mark.parametrize(
    ("text", "kind", "kept"),
    [
        ("45", Kind.AGE, True),
        ("93", Kind.AGE, False),
        ("wife", Kind.RELATIVE, True),
        ("wife Mary", Kind.RELATIVE, False),
        ("Ana", Kind.PATIENT_NAME, False),
    ],
)
def test_a_missed_span_is_no_leak_only_if_it_would_have_been_kept(text, kind, kept):
    assert kept_on_purpose(text, kind, policy=DEFAULT_POLICY, language="en") == kept
