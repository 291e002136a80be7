from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from apps.base import command
from apps.base.core.errors import InputError
from apps.base.templatetags.figures import counted
from apps.base.vault import site_vault
from clinsynth_web.backups.making import make_backup
from clinsynth_web.preparing import database_errors_explained, keep_files_private


class Command(command.Command):
    help = "Write the site's database, files and keys to one zip. The server may go on running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--out", type=Path, required=True, metavar="FILE.zip")

    def handle(self, *args: Any, **options: Any) -> None:
        keep_files_private()  # A backup to a stream waits among the scratch files.
        with database_errors_explained():
            kept = make_backup(options["out"], self.progress)
        self.notice(
            f"Wrote {counted(kept.rows, 'row')} and {counted(kept.files, 'file')} to {options['out']}. "
            "It holds the original notes, unencrypted."
        )
        try:
            if site_vault().check() and settings.MASTER_KEY_FILE:
                self.notice(f"To restore it you will also need today's master key, {settings.MASTER_KEY_FILE}.")
        except InputError as error:
            self.notice(f"It cannot be restored without a master key that opens all of its keys: {error}.")
