"""The site's keys, when it is moved, checked, or pointed at the wrong folder."""

import io
import os
import sys
import tempfile
from contextlib import ExitStack
from unittest import mock

import pytest
from django.core.management import call_command
from django.db import transaction

from apps.accounts import second_factor
from apps.accounts.models import SecondFactor
from apps.audit import head
from apps.audit.models import Entry
from apps.base.core.errors import ClinSynthError
from apps.base.vault import site_vault
from clinsynth_web import preparing, supervisor
from clinsynth_web.backups import making, restoring, rows, schema
from clinsynth_web.home import make_home
from tests.factories import ward_notes
from tests.releases.making import release_of

pytestmark = pytest.mark.usefixtures("site")


@pytest.fixture(autouse=True)
def _commands_leave_this_process_alone(monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr(os, "umask", lambda _: 0)
    monkeypatch.setattr(tempfile, "tempdir", tempfile.gettempdir())
    monkeypatch.setattr(supervisor, "become", lambda _: pytest.fail("a process would have started"))


@pytest.fixture(autouse=True)
def _only_the_trail_is_backed_up(monkeypatch):
    """With no migration to load or to run, which takes seconds."""
    for name in ("known", "applied"):
        monkeypatch.setattr(schema, name, lambda: {("audit", "0001_initial")})
    monkeypatch.setattr(schema, "tables", lambda _: {"audit_entry": Entry})
    monkeypatch.setattr(rows, "snapshot", ExitStack)
    for module, name in ((schema, "migrate_to"), (restoring, "call_command"), (preparing, "call_command")):
        monkeypatch.setattr(module, name, mock.Mock())


@pytest.fixture
def backed_up(settings, site, tmp_path):
    """Make a backup of a site with one encrypted key, and leave an empty database and a new home folder."""

    def back_up(master=None):
        settings.MASTER_KEY_FILE = master
        with transaction.atomic():
            site_vault().write(site / "keys" / "a.key", b"a secret")
            head.advance(making.BACKED_UP.record(actor=None))
            making.make_backup(tmp_path / "backup.zip")
            transaction.set_rollback(True)
        settings.HOME = make_home(tmp_path / "new")
        return tmp_path / "backup.zip"

    return back_up


def secret():
    return site_vault().read(site_vault().folder / "a.key")


@pytest.mark.parametrize("is_there", [False, True], ids=["from the backup", "copied beforehand"])
def test_a_site_that_keeps_its_master_key_apart_does_so_after_a_restore(backed_up, settings, site, tmp_path, is_there):
    backup = backed_up()
    settings.MASTER_KEY_FILE = tmp_path / "master.key"
    if is_there:
        settings.MASTER_KEY_FILE.write_bytes((site / "keys" / "master.key").read_bytes())
    restoring.restore_backup(backup)
    assert secret() == b"a secret"
    assert not (settings.HOME / "keys" / "master.key").exists()


def test_a_master_key_under_another_name_in_the_home_folder_comes_back(backed_up, settings, site):
    backup = backed_up(site / "own" / "key")
    settings.MASTER_KEY_FILE = settings.HOME / "own" / "key"
    restoring.restore_backup(backup)
    assert secret() == b"a secret"


def test_a_restore_says_which_master_key_it_needs_and_replaces_none(backed_up, settings, site, tmp_path):
    backup, new = backed_up(master := tmp_path / "master.key"), settings.HOME
    settings.HOME = site
    retired, current = site_vault().rotate()[1], master.read_bytes()
    settings.HOME = new
    for settings.MASTER_KEY_FILE in (None, master):
        with pytest.raises(ClinSynthError, match="needs the master key that the site had"):
            restoring.restore_backup(backup)
    settings.MASTER_KEY_FILE = retired
    restoring.restore_backup(backup)
    assert (secret(), master.read_bytes()) == (b"a secret", current)


def test_a_backup_is_restored_from_standard_input(backed_up, settings, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(backed_up().read_bytes())))
    call_command("restore", "/dev/stdin")
    assert secret() == b"a secret"
    assert not list((settings.HOME / "tmp").iterdir())


def test_a_backup_that_its_master_key_would_not_restore_says_so(settings, site, tmp_path, capsys):
    site_vault().write(site / "keys" / "a.key", b"a secret")
    site_vault().master.unlink()
    call_command("backup", "--out", tmp_path / "backup.zip")
    assert "cannot be restored" in capsys.readouterr().err


@pytest.mark.parametrize("command", ["invite", "backup", "keys", "upgrade", "worker"])
def test_another_folder_than_the_databases_own_is_refused_before_it_signs_or_rotates(team, settings, tmp_path, command):
    settings.MASTER_KEY_FILE = tmp_path / "master.key"
    second_factor.new_secret()
    before = Entry.objects.count(), settings.MASTER_KEY_FILE.read_bytes()
    settings.HOME = make_home(tmp_path / "wrong")
    with pytest.raises(ClinSynthError, match="not this database's home folder"):
        call_command(command, *{"backup": ["--out", tmp_path / "backup.zip"], "keys": ["rotate"]}.get(command, []))
    assert (Entry.objects.count(), settings.MASTER_KEY_FILE.read_bytes()) == before


def test_a_site_can_go_on_without_a_lost_home_folder_and_its_trail_says_so(team, settings, tmp_path, monkeypatch):
    monkeypatch.setattr(preparing, "current_app", mock.MagicMock())
    settings.HOME = make_home(tmp_path / "new")
    call_command("upgrade", "--keys-lost")
    assert Entry.objects.first().action == "site.keys-lost"
    preparing.check_upgraded()


def test_no_process_starts_on_half_a_restore(site):
    (site / restoring.UNFINISHED).touch()
    with pytest.raises(ClinSynthError, match="did not finish"):
        call_command("worker")


@pytest.mark.parametrize("lost", ["releases/*.key", "second-factor.key"])
def test_verify_finds_a_key_that_is_missing(team, site, capsys, lost):
    release_of(team, team.corpus(ward_notes(1)))
    SecondFactor.objects.create(user=team.manager, secret=second_factor.new_secret(), last_step=0)
    call_command("keys", "verify")
    assert "opens 2 keys" in capsys.readouterr().out
    (path := next((site / "keys").glob(lost))).unlink()
    with pytest.raises(ClinSynthError, match="missing"):
        call_command("keys", "verify")
    assert not path.exists()
