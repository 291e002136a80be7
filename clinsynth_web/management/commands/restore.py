import os
import shutil
import sys
import tempfile
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings

from apps.base import command
from apps.base.templatetags.figures import counted
from clinsynth_web.backups.restoring import restore_backup
from clinsynth_web.preparing import database_errors_explained, only_server


class Command(command.Command):
    help = "Fill a new home folder and an empty database, SQLite or PostgreSQL, from a backup."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("backup", type=Path, metavar="FILE.zip", help="or /dev/stdin")

    def handle(self, *args: Any, **options: Any) -> None:
        os.umask(0o077)
        with only_server(), database_errors_explained(), _as_a_file(options["backup"]) as source:
            kept = restore_backup(source, self.progress)
        self.notice(
            f"Restored {counted(kept.rows, 'row')} and {counted(kept.files, 'file')}, and the audit trail is intact. "
            "Repeat any erasure, opt-out, revocation or deactivation that came after the backup."
        )


@contextmanager
def _as_a_file(source: Path) -> Iterator[Path]:
    """A zip is read from its end, which a pipe does not allow."""
    if source != Path("/dev/stdin"):
        yield source
        return
    with tempfile.TemporaryDirectory(dir=settings.HOME / "tmp") as folder:
        with (copy := Path(folder, "standard input")).open("wb") as file:
            shutil.copyfileobj(sys.stdin.buffer, file)
        yield copy
