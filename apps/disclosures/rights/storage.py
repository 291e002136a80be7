"""What lies outside a project's rows: sessions, leftover files, and the parts of the database that are out of use."""

import shutil
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.db import connection
from django.db.models import Min
from django.utils import timezone

from apps.audit.models import Entry
from apps.base.core.errors import ClinSynthError
from apps.base.models import in_batches
from apps.formats.models import Upload, uploads_folder
from apps.jobs.models import Job, State
from apps.jobs.run import Run
from apps.projects.models import Project

# Anything younger may be a download or an upload that someone is making now.
LEFTOVER_AFTER = timedelta(minutes=10)
ON_POSTGRESQL = "PostgreSQL still has old versions of the rows on disk. Have its administrator run VACUUM FULL."
BACKUPS = "Backups that were made before now still hold what was removed. Replace them."

_CHECKPOINT_TRIES = 4
_LONGEST_REWRITE = timedelta(hours=1)


def forget_searches(project: Project) -> None:
    """Of everyone who ever worked in the project. A search may be for part of a name, so none is told from another."""
    people = {
        str(one)
        for one in Entry.objects.filter(project=project.id).order_by().values_list("actor", flat=True).distinct()
    }
    store = SessionStore()
    for sessions in in_batches(Session.objects.all()):
        for session in sessions:
            held = store.decode(session.session_data)
            kept = {name: value for name, value in held.items() if name not in ("searches", "_messages")}
            if kept != held and held.get("_auth_user_id") in people:
                Session.objects.filter(pk=session.pk).update(session_data=store.encode(kept))


def remove(path: Path) -> None:
    """Unlike the clearing up after a job, this fails if anything stays."""
    try:
        with suppress(FileNotFoundError):
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    except OSError as error:
        place = path.relative_to(settings.HOME).parts[0]
        raise ClinSynthError(f"A file in the home folder's “{place}” cannot be removed: {error.strerror}.") from error


def remove_leftovers(run: Run) -> None:
    """Files that a crash left behind belong to no project, and may be about anyone."""
    running = Job.objects.filter(state=State.RUNNING).exclude(id=run.job.id).aggregate(since=Min("started_at"))["since"]
    before = min(timezone.now() - LEFTOVER_AFTER, running or timezone.now()).timestamp()
    known = {str(one) for one in Upload.objects.values_list("id", flat=True)}
    orphans = (folder for folder in uploads_folder().glob("*") if folder.name not in known)
    # Libraries keep things there too, for as long as their process lives, under names of their own.
    temporary = (one for one in (Path(settings.HOME) / "tmp").glob("*") if one.name.startswith(("tmp", ".clinsynth-")))
    for path in (*temporary, *orphans):
        with suppress(FileNotFoundError):
            if max(one.lstat().st_mtime for one in (path, *path.rglob("*"))) < before:
                remove(path)


def compact(run: Run) -> list[str]:
    """Leave nothing of deleted rows in the database's files. Returns what is left for an administrator to do.

    SQLite zeroes what it frees, but moving rows between pages leaves copies, and its log keeps whole old pages.
    """
    if connection.vendor != "sqlite":
        return [ON_POSTGRESQL, BACKUPS]
    if connection.in_atomic_block:
        return ["The database's file could not be rewritten inside a transaction. Run VACUUM on it.", BACKUPS]
    run.progress("Rewriting the database's file")
    # No heartbeat can be written meanwhile, and a lapsed lease would start the job again.
    run.claim.update(lease_until=timezone.now() + _LONGEST_REWRITE)
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
        for _ in range(_CHECKPOINT_TRIES):  # Each waits for readers for as long as the connection's timeout.
            if not cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                return [BACKUPS]
    raise ClinSynthError("The database's log cannot be emptied while something, such as a backup, is reading it.")
