import shutil
import sys

import pytest
from django.db import connection, transaction
from hypothesis import settings as hypothesis

from apps.audit import triggers
from apps.base.core.site_keys import site_key
from clinsynth_web.home import make_home
from tests.factories import Team

pytest_plugins = ["tests.browser"]

hypothesis.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
hypothesis.load_profile("seeded")


@pytest.fixture(autouse=True)
def _ordinary_floats():
    """Training tells the processor to treat the smallest floats as zero, which Hypothesis refuses to run under."""
    yield
    if torch := sys.modules.get("torch"):
        torch.set_flush_denormal(False)


@pytest.fixture
def site(request, db, settings, tmp_path, monkeypatch):
    """A database and a home folder of the test's own, where jobs have ended by the time that starting them returns."""
    settings.HOME = make_home(tmp_path / "home")
    site_key(settings.HOME, "audit")
    triggers.install(connection)  # An earlier test may have had to remove them.
    if connection.in_atomic_block:
        _commit_at_the_tests_depth(monkeypatch)
        yield settings.HOME
    else:
        yield settings.HOME
        triggers.remove(connection)  # The next thing to happen is that every table is emptied.
    shutil.rmtree(settings.HOME)


def _commit_at_the_tests_depth(monkeypatch):
    """The test's own transaction never commits. Run `on_commit` work whenever the code's transactions would have."""
    depth, leave = len(connection.atomic_blocks), transaction.Atomic.__exit__

    def leave_and_commit(block, *error):
        leave(block, *error)
        if len(connection.atomic_blocks) == depth and error[0] is None:
            waiting, connection.run_on_commit = connection.run_on_commit, []
            for _, work, _ in waiting:
                work()

    monkeypatch.setattr(transaction.Atomic, "__exit__", leave_and_commit)


@pytest.fixture
def team(site):
    return Team()
