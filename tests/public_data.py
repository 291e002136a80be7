"""The public corpora, which are not in the repository. Tests that need one skip without it."""

import os
from pathlib import Path

import pytest

DATA = Path(os.environ.get("CLINSYNTH_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data")


def public_data(name):
    path = DATA / name
    if not path.exists():
        pytest.skip(f"needs the public data set {name}: set CLINSYNTH_TEST_DATA (see docs/development.md)")
    return path
