import os
import secrets
import sys
import uuid
from types import ModuleType

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import chance
from tests.factories import ward_notes


def test_keys_and_ids_repeat_under_one_seed_and_differ_under_another(monkeypatch):
    def drawn(seed):
        monkeypatch.setattr(chance, "_current", chance.Chance(seed))
        noise = np.random.default_rng().random()
        return [secrets.token_hex(8), secrets.token_hex(8), uuid.uuid4(), os.urandom(8), noise]

    assert drawn("a") == drawn("a")
    assert len({*drawn("a"), *drawn("b")}) == 10


def test_examples_owe_nothing_to_the_modules_that_are_loaded(monkeypatch, tmp_path):
    seen = []

    @given(st.lists(st.integers(7_000_000, 7_001_000), min_size=20, max_size=20))
    def collect(numbers):
        seen.append(numbers)

    collect()
    before, module = seen.copy(), ModuleType("loaded_later")
    module.__file__ = str(tmp_path / "loaded_later.py")
    (tmp_path / "loaded_later.py").write_text("NUMBERS = 7_000_123, 7_000_456")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    collect()
    assert seen == before * 2


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("turn", ["first", "second"])
def test_primary_keys_start_anew_in_each_test(team, turn):
    assert list(team.corpus(ward_notes(1)).notes.values_list("pk", "patient")) == [(1, 1)]
