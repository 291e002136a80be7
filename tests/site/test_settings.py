import runpy

import pytest
from django.core.exceptions import ImproperlyConfigured

from clinsynth_web import settings


@pytest.fixture
def loaded(monkeypatch):
    def load(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"CLINSYNTH_{name}", value)
        return runpy.run_path(settings.__file__)

    return load


@pytest.mark.parametrize(("name", "value"), [("HTTPS", "enabled"), ("LOG_LEVEL", "loud"), ("TIME_ZONE", "Madrid")])
def test_a_value_that_means_nothing_is_refused_by_name(loaded, name, value):
    with pytest.raises(ImproperlyConfigured, match=f"CLINSYNTH_{name}"):
        loaded(**{name: value})


@pytest.mark.parametrize(("value", "is_on"), [("1", True), ("True ", True), ("on", True), ("0", False), ("off", False)])
def test_https_is_on_or_off_however_that_is_spelt(loaded, value, is_on):
    assert loaded(HTTPS=value).get("SESSION_COOKIE_SECURE", False) is is_on


def test_an_empty_value_is_the_default(loaded):
    found = loaded(HTTPS="", LOG_LEVEL="", TIME_ZONE="")
    assert (found["LOGGING"]["root"]["level"], found["TIME_ZONE"]) == ("WARNING", "UTC")


def test_hosts_may_have_spaces_between_them_and_a_token_any_first_character(loaded):
    found = loaded(ALLOWED_HOSTS="a.example, b.example", METRICS_TOKEN="$crape")
    assert (found["ALLOWED_HOSTS"][-2:], found["METRICS_TOKEN"]) == (["a.example", "b.example"], "$crape")
