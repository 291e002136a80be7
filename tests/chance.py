"""Takes chance out of each test: keys, ids, privacy noise and generated examples are the same in every run.

Set CLINSYNTH_TEST_SEED to try other draws. The processes that a test starts are not seeded.
"""

import math
import os
import random
import sys
import time
import zlib
from types import SimpleNamespace

import numpy as np
import pytest
from django.apps import apps
from django.core.management.color import no_style
from django.db import connection
from django.utils import timezone
from hypothesis.internal.conjecture import providers

SEED = os.environ.get("CLINSYNTH_TEST_SEED", "0")
_GO_BETWEENS = {"random", "secrets", "uuid", __name__}
_real = os.urandom

# Hypothesis mixes in the constants of whichever of our modules are loaded, so earlier tests would change its examples.
providers._get_local_constants = providers.Constants


class Chance:
    """A stream for each module that asks, so that one which asks only when it is first imported moves no other."""

    def __init__(self, seed):
        self._seed, self._streams, self._process = seed, {}, os.getpid()

    def __call__(self, count):
        if os.getpid() != self._process:  # A fork would repeat its parent's ids.
            return _real(count)
        frame = sys._getframe(1)
        while frame.f_back and frame.f_globals.get("__name__") in _GO_BETWEENS:
            frame = frame.f_back
        if (asker := frame.f_globals.get("__name__")) not in self._streams:
            self._streams.setdefault(asker, random.Random(f"{self._seed} {asker}"))
        return self._streams[asker].randbytes(count)


_current = _real


def _urandom(count):
    """One function for the whole run, since modules that are imported meanwhile keep it."""
    return _current(count)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    global _current
    seed = f"{SEED} {item.nodeid}"
    _current = Chance(seed)
    random.seed(seed)
    np.random.seed(zlib.crc32(seed.encode()))  # For libraries that are given no generator.
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(random.getrandbits(32))
    os.urandom = random._urandom = _urandom
    try:
        return (yield)
    finally:
        _current = _real


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(fixturedef):
    made = yield
    if fixturedef.argname == "db":
        restart_sequences()
    return made


def restart_sequences():
    """Splits and draws of patients follow their primary keys, which would count on from the tests that ran before."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence")
        else:
            cursor.execute(" ".join(connection.ops.sequence_reset_sql(no_style(), apps.get_models())))


@pytest.fixture(scope="session", autouse=True)
def _uploads_are_checked_within_the_request():
    """However slow the machine, unless a test says otherwise."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("apps.formats.surveys.SECONDS_IN_A_REQUEST", math.inf)
        yield


@pytest.fixture
def no_time_between_requests(monkeypatch):
    """For counting queries: a session or a token is written again whenever it has not been for a while."""
    seconds, now = time.time(), timezone.now()
    monkeypatch.setattr("apps.accounts.middleware.time", SimpleNamespace(time=lambda: seconds))
    monkeypatch.setattr("apps.accounts.authentication.timezone", SimpleNamespace(now=lambda: now))
