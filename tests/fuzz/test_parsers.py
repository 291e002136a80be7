"""A short run, the same each time. `python -m benchmarks.fuzzing` is the long one."""

import time

import pytest

from apps.base.core.errors import InputError
from apps.formats.core.names import TITLES
from apps.formats.core.reading import READERS, preview
from tests.fuzz.samples import TEXT
from tests.fuzz.targets import TARGETS
from tests.fuzz.trials import Target, assert_withstands, cases, trial


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.whole_site] * one.is_slow) for name, one in TARGETS.items()]
)
def test_a_damaged_file_is_read_soundly_or_refused_clearly(name, tmp_path):
    assert_withstands(name, TARGETS[name], tmp_path, 25 if TARGETS[name].is_slow else 50)


@pytest.mark.parametrize("reader", READERS)
def test_every_reader_has_a_sample_that_reaches_it(reader, tmp_path):
    found = set()
    for file, data in TARGETS[reader].seeds.items():
        (tmp_path / file).write_bytes(data)
        found |= preview(tmp_path / file).report.formats.keys()
    assert (reader if reader in TITLES else "text") in found


@pytest.mark.parametrize("name", ["xlsx", "parquet", "brat"])
def test_cases_owe_nothing_to_the_clock(name, monkeypatch):
    first = list(cases(name, TARGETS[name], 5))
    monkeypatch.setattr(time, "time", lambda: 2e9)
    assert list(cases(name, Target(TARGETS[name].samples, None), 5)) == first


def raising(error):
    def read(path):
        raise error

    return read


def forever(path):
    while True:
        pass


@pytest.mark.parametrize(
    ("read", "kind"),
    [(raising(KeyError()), "KeyError"), (raising(InputError(f"bad row: {TEXT}")), "AssertionError"), (forever, "Hang")],
)
def test_a_crash_a_quoted_note_and_a_hang_are_faults(read, kind, tmp_path):
    outcome = trial(Target(dict, read), tmp_path / "file", b"", 0.05 if read is forever else 120)
    assert outcome.kind.startswith(kind)
