from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connection

from apps.audit.extracts import verify_extract
from apps.audit.models import Entry
from apps.audit.verification import verify
from apps.base import command
from apps.base.core.errors import ClinSynthError
from apps.base.templatetags.figures import counted


class Command(command.Command):
    help = "Check that no entry of the audit trail was altered or removed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=["verify"])
        parser.add_argument("--demo", action="store_true", help="check the demo's trail")
        parser.add_argument("--file", type=Path, help="check an exported JSONL file against this site instead")

    def handle(self, *args: Any, **options: Any) -> None:
        if Entry._meta.db_table not in connection.introspection.table_names():
            hint = "; for the demo's, add --demo" if (settings.HOME / "demo").is_dir() else ""
            raise ClinSynthError(f"the site in {settings.HOME} has never run, so it has no audit trail{hint}")
        if options.get("file"):
            self.stdout.write(
                f"The file is as it was exported: {counted(verify_extract(options['file']), 'entry,entries')}."
            )
            return
        self.stdout.write(f"The audit trail is intact: {counted(verify(self.progress), 'entry,entries')}.")
