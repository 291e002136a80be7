import re
from collections import Counter
from string import ascii_uppercase

import pytest

from apps.corpora.core.people import PatientRecord
from apps.surrogates.core.name_lists import name_lists
from apps.surrogates.core.name_sources import Role
from apps.surrogates.core.spelling import fold
from tests.surrogates.marking import KEYS, marked, release, released, replacing, surrogates, under_many_keys


def test_every_form_of_a_name_follows_one_surrogate():
    forms = ["Ana Ruiz", "RUIZ, ANA", "A. Ruiz", "Ms. Ruiz's", "ana", "AnaRuiz", "anaruiz", "A.R.", "AR", "Ana R."]
    for full, *others in under_many_keys("; ".join(f"[PATIENT:{form}]" for form in forms)):
        first, last = full.split()
        assert others == [
            f"{last}, {first}".upper(),
            f"{first[0]}. {last}",
            f"Ms. {last}'s",
            first.lower(),
            first + last,
            (first + last).lower(),
            f"{first[0]}.{last[0]}.",
            first[0] + last[0],
            f"{first} {last[0]}.",
        ]
        assert first[0] != "A"
        assert last[0] != "R"


def test_relatives_share_a_surname_and_never_merge():
    for ana, alba, one, other in under_many_keys("[PATIENT:Ana Ruiz] [NAME:Alba Ruiz] [NAME:L. Ruiz] [NAME:M. Ruiz]"):
        assert len({ana, alba, one, other}) == 4
        assert len({name.split()[1] for name in (ana, alba, one, other)}) == 1


def test_the_forms_of_one_person_share_an_entity():
    result = released("[PATIENT:Ana Ruiz] [PATIENT:RUIZ, ANA] [PATIENT:A. Ruiz] [PATIENT:Ana] [NAME:Luis Ruiz]")
    *forms, brother = [each.entity for each in result.replacements]
    assert set(forms) == {forms[0]} != {brother}


def test_hundreds_of_names_with_one_initial_all_stay_apart():
    names = [f"X{first}{second}tero" for first in "aeiou" for second in "bcdfghjklmnprstvz"]
    new = surrogates(" ".join(f"Dr. [DOCTOR:{name}]" for name in names * 2))
    assert len(set(new)) == len(names)
    assert not set(new) & set(names)


def test_all_26_initials_stay_apart_and_change():
    for new in under_many_keys(" ".join(f"[NAME:{letter}.]" for letter in ascii_uppercase)):
        assert len(set(new)) == 26
        assert all(initial[0] != letter for initial, letter in zip(new, ascii_uppercase, strict=True))


@pytest.mark.parametrize(
    ("source", "language", "sex"),
    [
        ("[PATIENT:Robert Hale]", "en", Role.MALE),
        ("[PATIENT:HALE, SUSAN]", "en", Role.FEMALE),
        ("her daughter [NAME:Ngozi]", "en", Role.FEMALE),
        ("Mr. [PATIENT:Zorvana Hale]", "en", Role.MALE),
        ("[PATIENT:Tamsyn Hale] says that she is well", "en", Role.FEMALE),
        ("[PATIENT:José María Gil]", "es", Role.MALE),
        ("[PATIENT:Mª José Gil]", "es", Role.FEMALE),
    ],
)
def test_sex_is_kept(source, language, sex):
    found = []
    for (name,) in under_many_keys(source, language=language):
        given = name.split()[1:] if "," in name else name.split()[:-1] or [name]
        found += [name_lists(language).sex_of(fold(word)) for word in given]
    assert set(found) - {None} == {sex}
    assert found.count(None) < len(found) / 4


@pytest.mark.parametrize(
    ("name", "language", "shape"),
    [
        ("Dr. John van der Berg Jr., M.D.", "en", r"Dr\. \w+ van der [\w']+ Jr\., M\.D\."),
        ("Ann Lee-Park, RN", "en", r"\w+ [\w']+-[\w']+, RN"),
        ("Ana  Ruiz\r\nGil", "en", r"\w+  [\w']+\r\n[\w']+"),
        ("Dra. Ana de la Fuente y Gil", "es", r"Dra\. \w+ de la \w+ y \w+"),
    ],
)
def test_titles_particles_and_punctuation_are_kept(name, language, shape):
    for (new,) in under_many_keys(f"[DOCTOR:{name}]", language=language):
        assert re.fullmatch(shape, new)


@pytest.mark.parametrize(
    "name",
    ["Minh Do", "Van Nguyen", "Le", "MS", "Ben Carter", "Mary Ben Roe", "O'Brien", "Иван Петров", "Ine\u0301s Pa"],
)
def test_a_name_that_looks_like_a_title_or_particle_is_replaced(name):
    for (new,) in under_many_keys(f"[PATIENT:{name}]"):
        assert not set(fold(name).split()) & set(fold(new).split())
        assert new.isascii() or "ñ" in new


def test_nicknames_and_typos_follow_the_name():
    pairs = {"Robert": "Bob", "William": "Bill", "James": "Jim", "Michael": "Mike", "John": "Johnny", "David": "Dave"}
    seen = 0
    for full, nickname, typo in under_many_keys("[PATIENT:Thomas Weller] [PATIENT:Tom] [PATIENT:Wellre]"):
        first, last = full.split()
        assert sorted(typo.lower()) == sorted(last.lower())
        if first in pairs:
            assert nickname == pairs[first]
            seen += 1
    assert seen


def test_a_surrogate_is_never_one_of_the_patients_own_names():
    common = "Smith Johnson Williams Jones Brown Davis Miller Wilson Moore Taylor"
    known = PatientRecord("p1", names=("James John Robert Michael",))
    for new in under_many_keys(" ".join(f"[NAME:Carl {name}]" for name in common.split()), known=known):
        assert not set(" ".join(new).split()) & {*common.split(), *known.names[0].split()}


def test_surrogates_are_drawn_for_each_patient_by_real_frequency():
    drawn = Counter(replacing(release([marked("Dr. [DOCTOR:Hale]", patient=str(n))])[0])[0] for n in range(1500))
    shares = name_lists("en").shares[Role.SURNAME]
    common = sum(count for name, count in drawn.items() if shares.get(name.lower(), 0) > 0.001)
    unlisted = sum(count for name, count in drawn.items() if name.lower().replace("'", "") not in shares)
    assert len(drawn) > 900
    assert 0.12 < common / 1500 < 0.25  # The census gives those surnames 17% of people.
    assert 0.04 < unlisted / 1500 < 0.14


def test_spanish_fields_tell_surnames_from_given_names():
    surnames = name_lists("es").shares[Role.SURNAME]
    drawn = [new[1] for new in under_many_keys("Nombre: [PATIENT:Eva].\nApellidos: [PATIENT:Vicente]", language="es")]
    assert sum(fold(name) in surnames for name in drawn) > len(KEYS) / 2
    assert sum(name_lists("es").given_share(fold(name)) > 0.001 for name in drawn) < 3


def test_dropped_accents_are_dropped_from_the_surrogate_too():
    assert all(new[0].isascii() for new in under_many_keys("Dr. [DOCTOR:Gonzalez]", language="es"))
    assert not all(new[0].isascii() for new in under_many_keys("Dr. [DOCTOR:González]", language="es"))


def test_an_email_follows_its_owner():
    source = "[PATIENT:Ana Ruiz] [EMAIL:ana.ruiz@gmail.com] [EMAIL:aruiz77@mercyhealth.org] [USERNAME:ruiza]"
    for name, private, work, user in under_many_keys(source):
        first, last = fold(name).replace("'", "").split()
        assert re.fullmatch(rf"{first}\.{last}@(?!gmail)\w+\.(com|net)", private)
        assert re.fullmatch(rf"{first[0]}{last}(?!77)\d\d@(?!mercyhealth)\w+\.org", work)
        assert user == last + first[0]
