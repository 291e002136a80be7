"""Restoring a backup into a new site, on either database, and bringing it up to this release."""

import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.db import DataError, IntegrityError, connection, transaction

from apps.audit.hooks import RESTORED
from apps.audit.models import Entry
from apps.audit.verification import verify
from apps.base.core import manifests
from apps.base.core.errors import ClinSynthError, InputError
from apps.base.core.progress import Progress, unwatched
from apps.base.core.shapes import require_shape
from apps.base.core.site_keys import site_key
from apps.base.core.vault import Vault
from apps.base.vault import site_vault
from clinsynth_web.backups import rows, schema
from clinsynth_web.backups.making import HOME, MANIFEST, TABLES, VERSION, Contents, kept_files

# In the home folder while its files may be a backup's and its database is not yet.
UNFINISHED = "restore-unfinished"

_USUAL_MASTER = "keys/master.key"
_BAD_ROWS = (ArithmeticError, IntegrityError, RecursionError, TypeError, ValidationError, ValueError)


def restore_backup(source: Path, progress: Progress = unwatched) -> Contents:
    home = Path(settings.HOME)
    try:
        with zipfile.ZipFile(source) as archive, tempfile.TemporaryDirectory(dir=home / "tmp") as folder:
            _check_packing(archive, source)
            manifest = _manifest(archive, Path(folder), source)
            migrations = {(app, name) for app, name in manifest["migrations"]}
            if migrations - schema.known():
                raise InputError(f"was made by a later release of ClinSynth, {manifest['clinsynth']}; upgrade", source)
            _check_new(home, migrations)
            staged = _unpack(archive, manifest["files"], Path(folder), progress)
            places = _places(manifest["files"], home)
            _check_keys(staged, places, source)
            (home / UNFINISHED).touch()
            schema.migrate_to(migrations)
            with transaction.atomic():
                _load(archive, manifest["tables"], migrations, source, progress)
                for name, place in places.items():
                    place.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                    shutil.move(staged / name, place)
            (home / UNFINISHED).unlink()
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, NotImplementedError, ValueError) as error:
        raise InputError("is damaged, or is not a ClinSynth backup", source) from error
    site_key.cache_clear()
    call_command("migrate", verbosity=0)
    verify(progress)
    RESTORED.record(actor=None)
    return Contents(sum(manifest["tables"].values()), len(manifest["files"]))


def _check_packing(archive: zipfile.ZipFile, source: Path) -> None:
    size, names = source.stat().st_size, archive.namelist()
    if MANIFEST not in names and any(name.endswith(f"/{MANIFEST}") for name in names):
        raise InputError("was unpacked and zipped again with its folder; zip what is inside that folder", source)
    for member in archive.infolist():
        if not 0 <= member.header_offset < size:
            raise zipfile.BadZipFile
        if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(
                "is encrypted, or compressed otherwise than by Deflate; give the zip as it was made", source
            )


def _manifest(archive: zipfile.ZipFile, folder: Path, source: Path) -> dict[str, Any]:
    try:
        manifest = manifests.read_sealed(Path(archive.extract(MANIFEST, folder)), VERSION, "use another backup")
    except InputError as error:
        raise InputError(error.cause, source) from error
    for name, shape in (("migrations", list[list[str]]), ("tables", dict[str, int]), ("files", list[str])):
        require_shape(manifest[name], shape)
    return manifest


def _check_new(home: Path, migrations: set[schema.Migration]) -> None:
    """A restore never replaces anything. Loading the settings has made Django's own key, and nothing else."""
    if Entry._meta.db_table in connection.introspection.table_names() and Entry.objects.exists():
        raise ClinSynthError("the database already holds a site; restore into a new home folder and an empty database")
    if schema.applied() - migrations:
        raise ClinSynthError("the database has tables that are newer than the backup's; restore into an empty one")
    allowed = {home / "keys" / "django.key", settings.MASTER_KEY_FILE}
    if not (home / UNFINISHED).exists() and any(path not in allowed for path in kept_files(home)):
        raise InputError("already holds files; set CLINSYNTH_HOME to a new folder", home)


def _unpack(archive: zipfile.ZipFile, names: list[str], folder: Path, progress: Progress) -> Path:
    for done, name in enumerate(names):
        progress("Files", done, len(names))
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise ValueError("a path that leaves the home folder")
        Path(archive.extract(f"{HOME}/{name}", folder)).chmod(0o600)
    return folder / HOME


def _places(names: list[str], home: Path) -> dict[str, Path]:
    """Where each file goes. A site that keeps its master key apart gets no copy of it among its data."""
    places, master = {name: home / name for name in names}, site_vault().master
    if _USUAL_MASTER in places and master not in places.values():
        if master.exists():
            del places[_USUAL_MASTER]
        else:
            places[_USUAL_MASTER] = master
    return places


def _check_keys(staged: Path, places: dict[str, Path], source: Path) -> None:
    master = site_vault().master
    carried = next((staged / name for name, place in places.items() if place == master), None)
    try:
        Vault(staged / "keys", carried or master).check()
    except InputError as error:
        if carried:
            raise
        raise InputError(
            "needs the master key that the site had when it was made, which may be a retired one; "
            "put that in the file that CLINSYNTH_MASTER_KEY_FILE names",
            source,
        ) from error


def _load(
    archive: zipfile.ZipFile,
    counts: dict[str, int],
    migrations: set[schema.Migration],
    source: Path,
    progress: Progress,
) -> None:
    tables, done = schema.tables(migrations), 0
    for name, expected in counts.items():
        progress("Rows", done, sum(counts.values()))
        try:
            with archive.open(f"{TABLES}/{name}.jsonl") as lines:
                if rows.load(tables[name], lines) != expected:
                    raise ValueError("rows are missing")
        except DataError as error:  # Its own message may quote a note.
            cause = type(error.__cause__).__name__
            raise ClinSynthError(f"this database refuses a value in the table {name} ({cause})") from error
        except _BAD_ROWS:  # So may theirs.
            raise InputError(f"is damaged in the table {name}; use another backup", source) from None
        done += expected
    try:
        connection.check_constraints()
    except IntegrityError:
        raise InputError("is damaged: a row refers to one that is missing; use another backup", source) from None
