"""What is asked of every parser: a sound result or a clear refusal, soon and in little memory."""

import json
import math
import random
import resource
import signal
import traceback
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from apps.base.core.errors import ClinSynthError
from tests.fuzz.damage import damage

# Every sample note says this, and no message may.
CONFIDENCE = "has told nobody about the relapse"


@dataclass(frozen=True)
class Target:
    """`samples` gives whole files by name. `read` takes a file's path, and asserts that what it gets is sound."""

    samples: Callable[[], dict[str, bytes]]
    read: Callable[[Path], object]
    is_folder: bool = False  # The zip only carries a folder's files, so it is never damaged itself.
    is_slow: bool = False

    @cached_property
    def seeds(self):
        return {name: one.encode() if isinstance(one, str) else one for name, one in self.samples().items()}


class Fault(NamedTuple):
    kind: str  # The same for all inputs that fail alike.
    detail: str


class Hang(BaseException):
    """No `Exception`, which the code under trial might catch."""


def cases(name, target, count):
    """The same in every run. Hypothesis would not do: its draws depend on the modules that happen to be loaded."""
    for number in range(count):
        rng = random.Random(f"{name} {number}")
        file, data = rng.choice(sorted(target.seeds.items()))
        for _ in range(rng.choice([1, 1, 1, 2, 4])):
            data = damage(data, rng, outside=not target.is_folder)
        yield file, data


def trial(target, path, data, most_seconds=120, most_mb=500):
    """`True` if the file was read, `False` if it was refused as it should be, and else the fault."""
    path.write_bytes(data)
    try:
        with _bounded(most_seconds, most_mb):
            try:
                target.read(path)
            except ClinSynthError as refusal:
                assert_clear(str(refusal))
                return False
    except (Exception, Hang) as error:
        frames = [one for one in traceback.extract_tb(error.__traceback__) if "site-packages" not in one.filename]
        place = next(one for one in reversed(frames) if "/lib/python" not in one.filename)
        kind = f"{type(error).__name__} in {Path(place.filename).stem}.{place.name}, line {place.lineno}"
        return Fault(kind, "".join(traceback.format_exception(error, limit=-8)))
    finally:
        path.unlink()
    return True


def assert_clear(message):
    assert len(message.splitlines()) == 1, f"a refusal is not one line: {message[:300]!a}"
    assert CONFIDENCE not in message, f"a refusal quotes a note: {message[:300]!a}"
    assert_storable(message)


def assert_storable(value):
    """PostgreSQL takes no NUL, no half of a character and, in JSON, no infinity."""
    if is_dataclass(value):
        value = [getattr(value, field.name) for field in fields(value)]
    if isinstance(value, dict | list | tuple):
        for each in value.items() if isinstance(value, dict) else value:
            assert_storable(each)
    elif isinstance(value, str):
        assert "\0" not in value, f"NUL in {value[:300]!a}"
        value.encode()
    elif isinstance(value, float):
        json.dumps(value, allow_nan=False)


def assert_within(spans, text):
    for span in spans:
        assert type(span.start) is type(span.end) is int
        assert 0 <= span.start < span.end <= len(text)
        assert isinstance(span.label, str)
        assert_storable(span)


@contextmanager
def _bounded(seconds, most_mb):
    """By the processor's time, so that a busy machine is no hang."""

    def stop(*_):
        raise Hang

    peak, earlier = _peak_mb(), signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, earlier)
    assert _peak_mb() - peak < most_mb, "too much memory"


def _peak_mb():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def assert_withstands(name, target, folder, count):
    """Its whole samples are read, and no damaged one is a fault."""
    # The first file also loads the libraries, however large they are.
    whole = [trial(target, folder / file, data, most_mb=math.inf) for file, data in target.seeds.items()]
    damaged = [trial(target, folder / file, data) for file, data in cases(name, target, count)]
    faults = {one.kind: one.detail for one in (*whole, *damaged) if isinstance(one, Fault)}
    assert not faults, "\n".join(faults.values())
    assert all(whole), f"a whole sample is refused: {dict(zip(target.seeds, whole, strict=True))}"
