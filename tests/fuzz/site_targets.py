"""The parsers that need a site. `site_targets` must be entered with a migrated database that has no entries."""

import json
import tempfile
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from unittest import mock
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.test import override_settings

from apps.accounts.models import User
from apps.audit import head
from apps.audit.extracts import verify_extract, write_extract
from apps.audit.models import Entry
from apps.base.core.site_keys import site_key
from apps.projects.models import Membership, Project
from clinsynth_web.backups import making, restoring, rows, schema
from clinsynth_web.home import make_home
from tests.fuzz.damage import unzipped, zipped
from tests.fuzz.folders import resealed
from tests.fuzz.trials import CONFIDENCE, Target, assert_storable

_NOON = datetime(2020, 1, 2, 12, tzinfo=UTC)
_TABLES = ("accounts_user", "audit_entry", "projects_project", "projects_membership")


@contextmanager
def _undone():
    """A new home folder, and a database that is left as it was."""
    with tempfile.TemporaryDirectory() as folder, override_settings(HOME=make_home(Path(folder))), transaction.atomic():
        try:
            yield settings.HOME
        finally:
            transaction.set_rollback(True)
            site_key.cache_clear()


@contextmanager
def _small_site():
    """With no chance and no clock in it, so that its files are the same in every run."""
    with _undone() as home, mock.patch("django.utils.timezone.now", return_value=_NOON):
        (home / "keys").mkdir()
        (home / "keys" / "audit.key").write_text(f"clinsynth-site-key-1:{'0f' * 32}\n")
        for _ in range(2):
            head.advance(making.BACKED_UP.record(actor=None, target=UUID(int=1), rows=2))
        yield home


def _backup():
    with _small_site(), tempfile.TemporaryDirectory() as folder:
        user = User(id=UUID(int=2), username="eva")
        project = Project(id=UUID(int=3), name=CONFIDENCE)
        for row in (user, project, Membership(id=UUID(int=4), user=user, project=project, role="manager")):
            _stamped(row).save_base(raw=True)
        tables = {name: model for name, model in schema.tables(schema.known()).items() if name in _TABLES}
        with mock.patch.object(rows, "snapshot", ExitStack), mock.patch.object(schema, "tables", return_value=tables):
            making.make_backup(Path(folder, "backup.zip"))
        return {"backup.zip": zipped(unzipped(Path(folder, "backup.zip").read_bytes()))}


def _stamped(row):
    for field in row._meta.fields:
        if field.get_internal_type() == "DateTimeField":
            setattr(row, field.attname, _NOON)
    return row


def _restore(path):
    with _undone():
        restoring.restore_backup(path)


def _restore_resealed(path):
    path.write_bytes(zipped(resealed(unzipped(path.read_bytes()) or {}, making.MANIFEST)))
    _restore(path)


def _extract():
    with _small_site() as home:
        write_extract(Entry.objects.all(), home / "trail.jsonl", {"action": "site.backup"})
        return {"trail.jsonl": (home / "trail.jsonl").read_bytes()}


def _verify_extract(path):
    with _small_site():
        assert verify_extract(path) == 2


def _read_head(path):
    with mock.patch.object(head, "path", return_value=path):
        assert_storable(known := head.read())
    Entry.objects.filter(number=known.number, mac=known.mac).exists()


@contextmanager
def site_targets():
    """Migrations take seconds to load and to run, and no backup changes them, so a restore is spared both."""
    known, tables = schema.known(), cache(schema.tables)
    with (
        mock.patch.object(schema, "known", return_value=known),
        mock.patch.object(schema, "applied", return_value=known),
        mock.patch.object(schema, "tables", lambda migrations: tables(frozenset(migrations))),
        mock.patch.object(schema, "migrate_to"),
        mock.patch.object(restoring, "call_command"),
    ):
        yield {
            "backup": Target(_backup, _restore_resealed, is_folder=True),
            "backup-archive": Target(_backup, _restore),
            "audit-extract": Target(_extract, _verify_extract),
            "audit-head": Target(
                lambda: {"audit.head": json.dumps({"version": 1, "number": 2, "mac": "0f"})}, _read_head
            ),
        }
