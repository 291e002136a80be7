import ipaddress
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.surrogates.core.gazetteers import gazetteer
from tests.surrogates.marking import KEYS, surrogates, under_many_keys


def shape(text):
    return re.sub(r"\d", "9", re.sub("[a-z]", "a", re.sub("[A-Z]", "A", text)))


def passes_luhn(number):
    digits = [int(digit) for digit in reversed(re.sub(r"\D", "", number))]
    return sum(digit if place % 2 == 0 else sum(divmod(2 * digit, 10)) for place, digit in enumerate(digits)) % 10 == 0


@given(st.from_regex(r"[A-Z]{0,3}[0-9]{1,9}([-/ .][0-9]{1,5}){0,3}", fullmatch=True), st.sampled_from(KEYS))
def test_a_number_keeps_its_shape_and_loses_its_digits(number, key):
    (new,) = surrogates(f"[ID:{number}]", key=key)
    assert shape(new) == shape(number)
    assert new != number
    assert not {group for group in re.findall(r"\d+", number) if len(group.lstrip("0")) > 2} & set(
        re.findall(r"\d+", new)
    )


def test_a_number_has_one_surrogate_however_it_is_written():
    plain, spaced, padded = surrogates("[MRN:4471920] [MRN:MRN# 447-1920] [MRN:004471920]")
    assert (spaced, padded) == (f"MRN# {plain[:3]}-{plain[3:]}", f"00{plain}")


@pytest.mark.parametrize(
    ("number", "is_valid"),
    [
        ("4111 1111 1111 1111", passes_luhn),
        ("1234567893", lambda npi: passes_luhn("80840" + npi)),
        ("12345678Z", lambda dni: dni[8] == "TRWAGMYFPDXBNJZSQVHLCKE"[int(dni[:8]) % 23]),
        ("X1234567L", lambda nie: nie[0] == "X" and nie[8] == "TRWAGMYFPDXBNJZSQVHLCKE"[int(nie[1:8]) % 23]),
        ("281234567840", lambda nass: int(nass[:10]) % 97 == int(nass[10:])),
        ("123-45-6789", lambda ssn: re.fullmatch(r"(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}", ssn)),
    ],
)
def test_a_valid_number_stays_valid(number, is_valid):
    assert is_valid(number)
    assert all(is_valid(new) and new != number for (new,) in under_many_keys(f"[ID:{number}]"))


def test_a_phone_number_could_be_dialled_and_agrees_with_its_other_forms():
    for full, local, foreign in under_many_keys("[PHONE:(617) 555-0142] [PHONE:555-0142] [PHONE:+1 617.555.0142 x12]"):
        area, exchange, line = re.fullmatch(r"\((\d{3})\) ([2-9]\d\d)-(\d{4})", full).groups()
        assert area in gazetteer("en").area_codes.keys() - {"617"}
        assert exchange != "555"
        assert local == f"{exchange}-{line}"
        assert re.fullmatch(rf"\+1 {area}\.{exchange}\.{line} x(?!12)\d\d", foreign)


def test_a_spanish_mobile_stays_a_mobile():
    for mobile, landline in under_many_keys("[PHONE:+34 630 75 89 15] [PHONE:91 336 87 85]", language="es"):
        assert re.fullmatch(r"\+34 6\d\d \d\d \d\d \d\d", mobile)
        assert re.fullmatch(r"[89]\d \d{3} \d\d \d\d", landline)


def test_addresses_on_the_internet_stay_well_formed():
    for url, four, six in under_many_keys(
        "[URL:https://www.mercy.org/ruiz/4471.html] [IPADDR:10.0.0.1] [IPADDR:fe80::1a]"
    ):
        assert re.fullmatch(r"https://www\.(?!mercy\.)\w+\.org/(?!ruiz)\w{4}/(?!4471)\d{4}\.html", url)
        assert (ipaddress.ip_address(four).version, ipaddress.ip_address(six).version) == (4, 6)
        assert not {"10", "0", "1"} & set(four.split("."))


def test_an_unknown_label_is_replaced_by_shape():
    for (new,) in under_many_keys("[BADGE:Ada Quill-7B]"):
        assert shape(new) == "Aaa Aaaaa-9A"
        assert not {"Ada", "Quill", "7", "B"} & set(re.findall(r"\d+|[A-Za-z]+", new))


def test_a_profession_keeps_its_article_and_gender():
    assert all(new[0][0] in "aeiou" and new[0] != "engineer" for new in under_many_keys("an [PROFESSION:engineer]"))
    assert not any(new[0].endswith(("o", "or")) for new in under_many_keys("[PROFESION:soldadora]", language="es"))
