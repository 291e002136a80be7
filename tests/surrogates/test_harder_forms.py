import re

import pytest

from tests.surrogates.marking import surrogates, under_many_keys


@pytest.mark.parametrize(
    ("language", "written", "shifted"),
    [
        ("en", "3/4/21@0815", "2/11/21@0815"),
        ("en", "04/Mar/2021:08:15:00 -0500", "11/Feb/2021:08:15:00 -0500"),
        ("en", "March 3, 5 and 9, 2021", "February 10, 12 and 16, 2021"),
        ("en", "04MAR21-09MAR21", "11FEB21-16FEB21"),
        ("en", "04-Mar-21 - 09-Mar-21", "11-Feb-21 - 16-Feb-21"),
        ("en", "3/4-9", "2/11-16"),
        ("en", "May. 20", "Apr. 29"),
        ("en", "January fourth, two thousand twenty-one", "December fourteenth, two thousand twenty"),
        ("en", "2021年3月4日", "2021年2月11日"),
        ("es", "3-IV-2016", "13-III-2016"),
        ("es", "3 de enero de 2.016", "13 de diciembre de 2.015"),
        ("es", "tres de enero de dos mil diez", "trece de diciembre de dos mil nueve"),
    ],
)
def test_rarer_forms_of_date_are_shifted_as_written(language, written, shifted):
    assert surrogates(f"[DATE:{written}]", shift=-21, language=language) == [shifted]


@pytest.mark.parametrize("written", ["hundred and two", "ninety-fifth", "95th", "mid-nineties", "centenarian"])
def test_old_ages_in_words_are_folded(written):
    assert surrogates(f"[AGE:{written}]") == ["90+"]


def test_a_folded_year_of_birth_agrees_with_the_folded_birth_date():
    born, _, year = surrogates("DOB [DATE:02/03/1928], seen [DATE:03/04/2021], born in [DATE:1928]", shift=-21)
    assert born[-4:] == year == "1931"


def test_a_family_in_the_plural_follows_its_surname():
    for name, family in under_many_keys("Mr. [PATIENT:Weller] and [NAME:the Wellers]"):
        assert family in (f"the {name}s", f"the {name}es")


def test_bank_and_prescriber_numbers_pass_their_checks():
    for iban, dea in under_many_keys("[ID:GB82 WEST 1234 5698 7654 32] [ID:AB1234563]"):
        moved = (iban[4:] + iban[:4]).replace(" ", "")
        assert int("".join(str(int(mark, 36)) for mark in moved)) % 97 == 1
        digits = [int(digit) for digit in dea[2:]]
        assert (sum(digits[0:6:2]) + 2 * sum(digits[1:6:2])) % 10 == digits[6]


def test_hexadecimal_codes_and_addresses_stay_valid():
    for device, address in under_many_keys("[ID:00:1A:2B:3C:4D:5E] [IPADDR:192.168.001.010:8080]"):
        assert re.fullmatch(r"(?:[\dA-F]{2}:){5}[\dA-F]{2}", device)
        assert max(map(int, address.partition(":")[0].split("."))) < 256


def test_two_phones_in_one_span_are_each_replaced_as_alone():
    one, other, both = surrogates("[PHONE:617-555-0142], [PHONE:617-555-0199], [PHONE:617-555-0142 617-555-0199]")
    assert both == f"{one} {other}"


def test_a_name_in_a_web_address_follows_its_owner():
    name, address = surrogates("[PATIENT:Ana Ruiz] [URL:www.example.com/ana.ruiz]")
    assert address.endswith("/" + name.lower().replace("'", "").replace(" ", "."))


def test_no_short_word_or_rare_type_of_a_street_survives():
    for (street,) in under_many_keys("[CALLE:Urb. San Blas, C/ Sol 5]", language="es"):
        assert not re.search(r"\b(?:Urb|San|Blas|Sol|5)\b", street)
        assert ", C/ " in street
