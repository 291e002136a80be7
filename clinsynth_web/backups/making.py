"""A backup: one zip of a site's tables, files and keys at one moment, made while the site runs."""

import json
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.db import OperationalError, connection
from django.utils import timezone

from apps.audit.home import check_home
from apps.audit.hooks import BACKED_UP
from apps.base.core import manifests
from apps.base.core.errors import ClinSynthError, InputError
from apps.base.core.outputs import atomic_file
from apps.base.core.progress import Progress, unwatched
from apps.base.vault import site_vault
from clinsynth_web import __version__
from clinsynth_web.backups import rows, schema

VERSION = 1
MANIFEST, TABLES, HOME = "clinsynth-backup.json", "tables", "home"

_NOT_KEPT = ("tmp", "cache", "demo")


@dataclass(frozen=True, slots=True)
class Contents:
    rows: int
    files: int


def make_backup(target: Path, progress: Progress = unwatched) -> Contents:
    home = Path(settings.HOME)
    if target.resolve().is_relative_to(home.resolve()):
        raise InputError("is inside the home folder; keep backups somewhere else", target)
    if target.is_file() and target.stat().st_size:
        raise InputError("exists already, and a backup is never overwritten; name a new file", target)
    if not (migrations := schema.applied()):
        raise ClinSynthError(f"the site in {home} has never run, so there is nothing to back up")
    if migrations - schema.known():
        raise ClinSynthError("the database belongs to a later release of ClinSynth; back it up with that one")
    check_home()
    # First, so that the backup's own trail says that it was made. A full disk must not stop the backup that saves it.
    with suppress(OSError, OperationalError):
        BACKED_UP.record(actor=None)
    with (
        atomic_file(target) as staged,
        tempfile.TemporaryDirectory(dir=home / "tmp") as folder,
        zipfile.ZipFile(staged, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive,
    ):
        pinned, counts = Path(folder), {}
        # The trail's head is pinned before the snapshot, so it is never ahead of it. Files that are about to be deleted
        # are pinned before it too, and those that were published meanwhile after.
        _pin(home, pinned)
        with rows.snapshot():
            _pin(home, pinned)
            files = [path.relative_to(pinned).as_posix() for path in sorted(pinned.rglob("*")) if path.is_file()]
            for name, model in schema.tables(migrations).items():
                counts[name] = -1  # The first line names the columns.
                with archive.open(f"{TABLES}/{name}.jsonl", "w", force_zip64=True) as member:
                    for line in rows.dump(model):
                        member.write(line)
                        counts[name] += 1
                        if not counts[name] % 1000:
                            progress("Rows", sum(counts.values()))
        for done, name in enumerate(files):
            progress("Files", done, len(files))
            try:
                archive.write(pinned / name, f"{HOME}/{name}")
            except FileNotFoundError as error:
                raise ClinSynthError("an erasure or a restart cleared the backup's files; back up again") from error
        manifest = {
            "version": VERSION,
            "clinsynth": __version__,
            "made_at": timezone.now().isoformat(),
            "migrations": sorted(migrations),
            "tables": counts,
            "files": files,
        }
        archive.writestr(MANIFEST, json.dumps(manifests.sealed(manifest), indent=1))
    return Contents(sum(counts.values()), len(files))


def _pin(home: Path, pinned: Path) -> None:
    """Give each file a second name, which keeps its content when the first is replaced or deleted."""
    with site_vault().unchanged():
        for path in kept_files(home):
            twin = pinned / path.relative_to(home)
            twin.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError, FileNotFoundError):
                try:
                    os.link(path.resolve(), twin)
                except OSError:  # A file system without links, or another one.
                    if not twin.exists():
                        shutil.copy2(path, twin)


def kept_files(home: Path) -> Iterator[Path]:
    database = Path(str(connection.settings_dict["NAME"])).name if connection.vendor == "sqlite" else "broker.sqlite3"
    for folder, folders, names in os.walk(home, followlinks=True):
        at_top = Path(folder) == home
        folders[:] = [one for one in folders if not one.startswith(".clinsynth-") and not (at_top and one in _NOT_KEPT)]
        for name in names:
            is_database = at_top and (name.startswith(database) or ".sqlite3" in name)
            if not is_database and not name.endswith(".lock"):
                yield Path(folder) / name
