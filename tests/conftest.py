import gc
import shutil
import sys

import pytest
from django.db import connection, transaction
from hypothesis import settings as hypothesis
from pytest_django.plugin import blocking_manager_key

from apps.audit import triggers
from apps.base.core.site_keys import site_key
from clinsynth_web.home import make_home
from tests.factories import Team

pytest_plugins = ["tests.browser", "tests.chance"]

hypothesis.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
hypothesis.load_profile("seeded")


UNGUARDED = pytest.StashKey()

# Long files start first, so that no process is left with one while the others are idle.
LONGEST = ("test_serving", "test_faults", "walkthrough", "test_routes", "browser", "test_editor", "test_serve")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"db", "transactional_db", "live_server"} & set(item.fixturenames):
            item.add_marker("database")
    yield
    items.sort(key=lambda item: next((n for n, name in enumerate(LONGEST) if name in item.path.stem), len(LONGEST)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item, nextitem):
    """Put the triggers back between tests. After doing so inside one, SQLite reads its schema at every rollback."""
    try:
        return (yield)
    finally:
        if nextitem and item.stash.get(UNGUARDED, False):
            with item.config.stash[blocking_manager_key].unblock():
                triggers.install(connection)


def pytest_collection_finish(session):
    # Otherwise each full collection walks all that torch and the rest have imported.
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000)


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
    if request.config.getoption("nomigrations"):
        triggers.install(connection)
    if connection.in_atomic_block:
        _commit_at_the_tests_depth(monkeypatch)
        yield settings.HOME
    else:
        yield settings.HOME
        triggers.remove(connection)  # The next thing to happen is that every table is emptied.
        request.node.stash[UNGUARDED] = True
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
