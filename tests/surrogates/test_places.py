import re

import pytest
import zipcodes

from apps.corpora.core.schemes import BUILTIN
from apps.surrogates.core.gazetteers import gazetteer, place_key
from apps.surrogates.core.policies import PRESETS
from tests.surrogates.marking import surrogates, under_many_keys


def is_an_address(city, state, code):
    return [(row["city"], row["state"]) for row in zipcodes.matching(code)] == [(city, state)]


def test_city_state_and_zip_code_move_together():
    for city, state, code, spelt in under_many_keys("[CITY:Springfield], [STATE:IL] [ZIP:62701]. [STATE:Illinois]"):
        assert is_an_address(city, state, code)
        assert state != "IL"
        assert spelt == gazetteer("en").by_code[state].name


@pytest.mark.parametrize("address", ["14 Elm Street, Boston, MA 02114", "14 Elm Street Boston MA 02114"])
@pytest.mark.parametrize("label", ["STREET", "LOCATION"])
def test_a_whole_address_in_one_span_agrees_with_itself(address, label):
    for (new,) in under_many_keys(f"[{label}:{address}]"):
        number, city, state, code = re.fullmatch(r"(\d\d) .+ Street,? (.+?),? ([A-Z]{2}) (\d{5})", new).groups()
        assert is_an_address(city, state, code)
        assert number != "14"
        assert not re.search(r"\b(Elm|Boston|MA)\b", new)


def test_a_state_that_stays_in_the_text_keeps_its_towns():
    for city, code in under_many_keys("[CITY:Quincy], MA [ZIP:02169]", scheme=BUILTIN["i2b2-2014"]):
        assert is_an_address(city, "MA", code)
        assert city != "Quincy"


def test_towns_leave_their_state_only_under_a_scheme_that_tags_states():
    def states(scheme):
        return {
            zipcodes.matching(code)[0]["state"] for (code,) in under_many_keys("[ZIP:02169]", scheme=BUILTIN[scheme])
        }

    assert states("hipaa") == {"MA"}
    assert "MA" not in states("i2b2-2014")


def test_spanish_towns_provinces_and_postal_codes_agree():
    places = gazetteer("es")
    source = "Localidad: [TERRITORIO:Getafe], [TERRITORIO:Madrid].\nCP: [TERRITORIO:28905]. País: [PAIS:España]"
    for town, capital, code, country in under_many_keys(source, language="es"):
        region = places.by_code[code[:2]]
        assert region.code != "28"
        assert capital == places.capital(region).name
        assert region in [own.region for own in places.towns_named(place_key(town))]
        assert country == "España"


def test_a_foreign_country_becomes_another_under_any_of_its_names():
    for short, long in under_many_keys("[PAIS:EE. UU.] [PAIS:Estados Unidos]", language="es"):
        assert short == long != "Estados Unidos"


@pytest.mark.parametrize(
    ("street", "language", "shape"),
    [
        ("12 N Court St, Apt 4B", "en", r"(?!12)\d\d [SEW] (?!Court).+ St, Apt [^4][ACDEF]"),
        ("5th Avenue", "en", r"(1st|2nd|3rd|[46789]th) Avenue"),
        ("PO Box 120", "en", r"PO Box (?!120)\d{3}"),
        ("Avenue K", "en", r"Avenue [^K]"),
        ("C/ de la Paloma, 34, 2º Izq", "es", r"C/ (?!.*Paloma).+, (?!34)\d\d, [^2]º Izq"),
        ("Avda. Valdecilla s/n", "es", r"Avda\. (?!Valdecilla).+ s/n"),
    ],
)
def test_a_street_keeps_its_form_and_loses_its_name_and_numbers(street, language, shape):
    for (new,) in under_many_keys(f"[STREET:{street}]", language=language):
        assert re.fullmatch(shape, new)


@pytest.mark.parametrize(
    ("name", "language", "shape"),
    [
        ("Harlow Memorial Hospital", "en", r"(?!Harlow).+ Memorial Hospital"),
        ("ST. LUKE'S CLINIC", "en", r"ST\. (?!LUKE)[A-Z]+'S CLINIC"),
        ("General Hospital", "en", r"(?!General).+ Hospital"),
        ("MGH", "en", r"(?!MGH)[A-Z]{3}"),
        ("Hospital Universitario 12 de Octubre", "es", r"Hospital Universitario (?!.*Octubre)\D+"),
    ],
)
def test_an_organisation_keeps_its_type(name, language, shape):
    for (new,) in under_many_keys(f"[HOSPITAL:{name}]", language=language):
        assert re.fullmatch(shape, new)


def test_an_organisation_follows_its_town_and_its_acronym_follows_it():
    source = "[CITY:Athol]. [HOSPITAL:Athol Medical Center] ([HOSPITAL:AMC])"
    for town, hospital, acronym in under_many_keys(source):
        assert hospital == f"{town} Medical Center"
        assert acronym != "AMC"
        assert acronym == "".join(word[0] for word in hospital.split()).upper() or re.fullmatch(r"A\w+", town)


def test_a_limited_data_set_keeps_the_town_of_an_address_but_not_its_street():
    (new,) = surrogates("[LOCATION:14 Elm Street, Boston, MA 02114]", policy=PRESETS["limited-data-set"])
    assert new.endswith(" Street, Boston, MA 02114")
    assert "Elm" not in new
