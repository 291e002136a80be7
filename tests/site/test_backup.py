import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile

import pytest
from django.core.management import call_command
from django.db import connection

from apps.base.core import manifests
from apps.base.core.errors import ClinSynthError
from apps.corpora.core.notes import Note
from clinsynth_web.backups.making import MANIFEST, make_backup
from clinsynth_web.backups.restoring import restore_backup
from tests.command_line import clinsynth
from tests.department import DATABASE, new_database
from tests.server import PATIENCE, site_environment
from tests.site.test_upgrade import FIRST_RELEASE
from tests.test_routes import build_world, declared_routes

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("site")]


def contents(backup):
    with zipfile.ZipFile(backup) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewritten(backup, change):
    members = contents(backup)
    change(members)
    with zipfile.ZipFile(backup, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def with_manifest(**fields):
    def change(members):
        manifest = json.loads(members[MANIFEST])
        del manifest["checksum"]
        members[MANIFEST] = json.dumps(manifests.sealed(manifest | fields))

    return change


def run(environment, *arguments):
    done = clinsynth(*arguments, env=environment)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.whole_site
def test_every_row_and_file_of_a_site_with_one_of_everything_comes_back_the_same(team, tmp_path):
    declared_routes(build_world(team))
    team.corpus([Note("odd", "a\r\n\U0001f9b4 \u2028é\t", meta={"ñ": [1.5, None, {"a": 1e-7}]})])
    make_backup(tmp_path / "0.zip")
    databases = ["", *([new_database(os.environ[DATABASE])] if DATABASE in os.environ else [])]
    for step, database in enumerate(databases):
        environment = site_environment(tmp_path / f"home{step}", DATABASE_URL=database)
        run(environment, "restore", tmp_path / f"{step}.zip")
        run(environment, "backup", "--out", tmp_path / f"{step + 1}.zip")
    first, last = contents(tmp_path / "0.zip"), contents(tmp_path / f"{len(databases)}.zip")

    def rows(table):
        return sorted(json.dumps(json.loads(line), sort_keys=True) for line in table.splitlines())

    assert sum(table.count(b"\n") > 1 for name, table in first.items() if name.startswith("tables/")) > 50
    for name in first.keys() - {MANIFEST, "home/keys/audit.head"}:
        if name == "tables/audit_entry.jsonl":
            assert set(rows(first[name])) < set(rows(last[name]))
        else:
            assert rows(last[name]) == rows(first[name]) if name.startswith("tables/") else last[name] == first[name], (
                name
            )


@pytest.mark.whole_site
def test_a_backup_of_the_first_releases_database_is_restored_and_upgraded(tmp_path):
    old = site_environment(tmp_path / "old", DJANGO_SETTINGS_MODULE="clinsynth_web.settings")
    subprocess.run([sys.executable, "-c", FIRST_RELEASE], env=old, check=True)
    run(old, "backup", "--out", tmp_path / "old.zip")
    new = site_environment(tmp_path / "new")
    run(new, "restore", tmp_path / "old.zip")
    shown = "print(Corpus.objects.values_list('name', 'note_count', 'protection').get())"
    assert "('Notes', 3, '')" in run(new, "shell", "-c", shown)


def test_writes_go_on_during_a_backup_and_are_not_in_it(team, tmp_path):
    from concurrent.futures import ThreadPoolExecutor

    def write():
        team.corpus([Note("late", "Written meanwhile.")])
        connection.close()

    def meanwhile(*_):
        if not written:
            written.append(ThreadPoolExecutor().submit(write).result(timeout=PATIENCE))

    written = []
    make_backup(tmp_path / "backup.zip", meanwhile)
    assert team.project.corpora.count() == 1
    assert not any(b"meanwhile" in member for member in contents(tmp_path / "backup.zip").values())


def test_what_cannot_be_backed_up_or_restored_is_named_and_nothing_is_replaced(team, site, tmp_path):
    backup = tmp_path / "backup.zip"
    make_backup(backup)
    whole = backup.read_bytes()
    for target, cause in ((backup, "never overwritten"), (site / "backup.zip", "inside the home folder")):
        with pytest.raises(ClinSynthError, match=cause):
            make_backup(target)
    changes = [
        (lambda members: None, "already holds a site"),
        (lambda members: members.pop(MANIFEST), "is not a ClinSynth backup"),
        (lambda members: members.update({MANIFEST: members[MANIFEST].replace(b"made_at", b"x")}), "was edited"),
        (with_manifest(version=2), "newer release"),
        (with_manifest(migrations=[["corpora", "9999_later"]]), "later release"),
    ]
    for change, cause in changes:
        backup.write_bytes(whole)
        rewritten(backup, change)
        with pytest.raises(ClinSynthError, match=cause):
            restore_backup(backup)
    backup.write_bytes(whole[:-100])
    with pytest.raises(ClinSynthError, match="is damaged"):
        restore_backup(backup)


def test_a_backup_whose_files_are_swept_away_fails_and_is_not_left_without_them(team, site, tmp_path):
    """An erasure clears the scratch folder of what is old, and `serve` clears it when it starts."""

    def sweep(step, *_):
        for folder in (site / "tmp").iterdir() if step == "Rows" else ():
            shutil.rmtree(folder)

    with pytest.raises(ClinSynthError, match="back up again"):
        make_backup(tmp_path / "backup.zip", sweep)
    assert not (tmp_path / "backup.zip").exists()


def test_a_backup_to_a_stream_waits_in_the_home_folder(team, site, tmp_path, monkeypatch):
    (shared := tmp_path / "shared").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(shared))
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr(os, "umask", lambda _: 0)
    seen = []
    monkeypatch.setattr("apps.base.command.TerminalProgress.__call__", lambda *_: seen.extend(shared.iterdir()))
    with (tmp_path / "backup.zip").open("wb") as stream:
        call_command("backup", "--out", f"/dev/fd/{stream.fileno()}")
    assert "home/keys/audit.key" in contents(tmp_path / "backup.zip")
    assert not seen
