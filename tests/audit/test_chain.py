import uuid

import pytest
from django.db import IntegrityError, connection, transaction

from apps.audit import head, triggers
from apps.audit.actions import Action
from apps.audit.models import Entry
from apps.audit.verification import BrokenTrail, verify

TESTED = Action("test.happen", "Something happened")


@pytest.fixture
def trail(site):
    for count in range(5):
        TESTED.record(actor=None, target=uuid.uuid4(), count=count, ids=[uuid.uuid4()])


@pytest.fixture
def unguarded(trail):
    """As someone with full rights in the database would have it."""
    triggers.remove(connection)


def test_an_untouched_trail_verifies(trail):
    assert verify() == 5


def test_entries_that_are_written_together_are_chained(trail, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        written = TESTED.record_each([(uuid.uuid4(), {"count": count}) for count in range(3)], actor=None)
        assert TESTED.record_each([], actor=None) == []
    assert ([one.number for one in written], head.read().number, verify()) == ([6, 7, 8], 8, 8)


@pytest.mark.parametrize("change", [lambda rows: rows.update(action="x"), lambda rows: rows.delete()])
def test_the_database_refuses_to_change_an_entry(trail, change):
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        change(Entry.objects.filter(number=2))


@pytest.mark.parametrize(
    "change",
    [
        {"action": "note.read"},
        {"actor": uuid.UUID(int=1)},
        {"project": uuid.UUID(int=1)},
        {"target": None},
        {"details": {"count": 9}},
        {"at": "2020-01-01T00:00:00Z"},
        {"version": 2},
    ],
)
def test_a_change_to_any_field_is_found(unguarded, change):
    Entry.objects.filter(number=3).update(**change)
    with pytest.raises(BrokenTrail, match="entry 3 was altered"):
        verify()


def test_a_removed_entry_is_found(unguarded):
    Entry.objects.filter(number=3).delete()
    with pytest.raises(BrokenTrail, match="entry 3 is missing"):
        verify()


def test_a_trail_cut_short_is_found_and_later_entries_do_not_hide_it(unguarded):
    Entry.objects.filter(number__gt=3).delete()
    with pytest.raises(BrokenTrail, match="4 to 5 were removed"):
        verify()
    for _ in range(4):
        TESTED.record(actor=None)
    with pytest.raises(BrokenTrail, match="removed and written again"):
        verify()


def test_a_missing_head_is_reported(trail):
    head.path().unlink()
    with pytest.raises(BrokenTrail, match="is missing"):
        verify()


def test_an_entry_is_rolled_back_with_its_change(trail):
    with transaction.atomic():
        TESTED.record(actor=None)
        transaction.set_rollback(True)
    assert verify() == 5


@pytest.mark.parametrize("value", ["Ana Ruiz", ["Ruiz"], {"name": "x"}, 0.5])
def test_details_cannot_hold_free_text(site, value):
    with pytest.raises(TypeError, match="must be a count"):
        TESTED.record(actor=None, detail=value)
